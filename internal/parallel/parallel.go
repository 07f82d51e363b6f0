// Package parallel spreads work over the cores, and keeps its order.
package parallel

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers is about where the one goroutine that takes the results becomes the limit.
const maxWorkers = 8

// loops counts the Maps that are running. They share the cores, and so the memory.
var loops atomic.Int32

// Map yields work's result for each input, in order. Only a few inputs are in
// hand at once. The inputs are drawn on another goroutine, and nothing is still
// running when the loop ends. A panic in work is raised in the loop.
func Map[In, Out any](inputs iter.Seq[In], work func(In) Out) iter.Seq[Out] {
	return func(yield func(Out) bool) {
		var running sync.WaitGroup
		defer running.Wait()
		stopped := make(chan struct{})
		defer close(stopped)

		workers := min(max(runtime.GOMAXPROCS(0)/int(loops.Add(1)), 1), maxWorkers)
		defer loops.Add(-1)
		inOrder, waiting := make(chan *task[In, Out], 2*workers), make(chan *task[In, Out], 2*workers)
		running.Go(func() {
			defer close(inOrder)
			defer close(waiting)
			for input := range inputs {
				next := &task[In, Out]{input: input, done: make(chan struct{})}
				select {
				case inOrder <- next:
					waiting <- next
				case <-stopped:
					return
				}
			}
		})
		for range workers {
			running.Go(func() {
				for next := range waiting {
					next.run(work)
				}
			})
		}
		for next := range inOrder {
			if <-next.done; next.panicked != nil {
				panic(next.panicked)
			}
			if !yield(next.output) {
				return
			}
		}
	}
}

type task[In, Out any] struct {
	input    In
	output   Out
	panicked any
	done     chan struct{}
}

func (t *task[In, Out]) run(work func(In) Out) {
	defer close(t.done)
	defer func() { t.panicked = recover() }()
	t.output = work(t.input)
}
