package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// preferHugePages marks the start of the heap for huge pages, which many
// systems give only on request. Without them, page faults take a fifth of a
// large conversion. The runtime has no setting for it, but it reuses what is freed.
func preferHugePages() {
	_ = unix.Madvise(make([]byte, 128<<20), unix.MADV_HUGEPAGE) // It is only a hint.
	runtime.GC()
}

// isMemoryCapped reports whether ulimit -v or -d is in force.
func isMemoryCapped() bool {
	for _, resource := range []int{unix.RLIMIT_AS, unix.RLIMIT_DATA} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY {
			return true
		}
	}
	return false
}
