package enrich

// Key describes a call by its content. Calls pair only within their kind.
type Key struct {
	Kind string
	// Text is what must be equal on both sides.
	Text string
}

// align returns, for each printed call, the index of the recorded call that it
// is, or -1.
func align(printed, recorded []Key) []int {
	unused := map[Key][]int{}
	for i, key := range recorded {
		unused[key] = append(unused[key], i)
	}
	pairs := make([]int, len(printed))
	for i, key := range printed {
		pairs[i] = -1
		if candidates := unused[key]; len(candidates) > 0 {
			pairs[i], unused[key] = candidates[0], candidates[1:]
		}
	}
	return pairs
}
