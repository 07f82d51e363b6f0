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
