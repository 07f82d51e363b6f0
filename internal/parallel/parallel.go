// Package parallel spreads work over the cores, and keeps its order.
package parallel

import (
	"iter"
	"runtime"
	"sync"
)

// maxWorkers is about where the one goroutine that takes the results becomes the limit.
const maxWorkers = 8

// Map yields work's result for each input, in order. Only a few inputs are in
// hand at once. The inputs are drawn on another goroutine, and nothing is still
// running when the loop ends. A panic in work is raised in the loop.
func Map[In, Out any](inputs iter.Seq[In], work func(In) Out) iter.Seq[Out] {
	type result struct {
		value    Out
		panicked any
	}
	return func(yield func(Out) bool) {
		var workers sync.WaitGroup
		defer workers.Wait()
		stopped := make(chan struct{})
		defer close(stopped)

		queue := make(chan chan result, 2*min(runtime.GOMAXPROCS(0), maxWorkers))
		workers.Go(func() {
			defer close(queue)
			for input := range inputs {
				done := make(chan result, 1)
				select {
				case queue <- done:
				case <-stopped:
					return
				}
				workers.Go(func() {
					var next result
					defer func() {
						next.panicked = recover()
						done <- next
					}()
					next.value = work(input)
				})
			}
		})
		for done := range queue {
			next := <-done
			if next.panicked != nil {
				panic(next.panicked)
			}
			if !yield(next.value) {
				return
			}
		}
	}
}
