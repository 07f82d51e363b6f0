package parallel_test

import (
	"slices"
	"testing"

	"github.com/tracectl/tracectl/internal/parallel"
)

func counting(yield func(int) bool) {
	for n := 0; yield(n); {
		n++
	}
}

func TestMapKeepsOrderAndStops(t *testing.T) {
	want := 0
	for got := range parallel.Map(counting, func(n int) int { return 2 * n }) {
		if got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
		if want += 2; want > 5000 {
			break
		}
	}
}

func TestAPanicReachesTheLoop(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "cause" {
			t.Errorf("recovered %v", cause)
		}
	}()
	t.Error("got", slices.Collect(parallel.Map(counting, func(int) int { panic("cause") })))
}
