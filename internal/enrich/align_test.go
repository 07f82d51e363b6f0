package enrich

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// item is a key, with the number of the call that it describes.
type item struct {
	Key
	call int
}

// twoSides describes distinct calls twice, the printed ones in another order.
// Kinds share texts, and secrets are hidden by known and by unknown rules.
func twoSides(random *rand.Rand) (printed, recorded []item) {
	for call := range 1 + random.IntN(12) {
		saved := Key{Kind: []string{"shell", "edit", "mcp"}[call%3], Text: fmt.Sprint("run ", call/3, " token=secret"), Status: fmt.Sprint(random.IntN(2))}
		shown := saved
		switch masked := fmt.Sprint("run ", call/3, " token=", Hidden); random.IntN(4) {
		case 0:
			shown.Text, saved.Masked = masked, masked
		case 1:
			shown.Text = masked
		case 2:
			shown.Status, shown.Unfinished = "unfinished", true
		}
		printed, recorded = append(printed, item{shown, call}), append(recorded, item{saved, call})
	}
	random.Shuffle(len(printed), func(i, j int) { printed[i], printed[j] = printed[j], printed[i] })
	return printed, recorded
}

func keysOf(items []item) []Key {
	keys := make([]Key, len(items))
	for i, next := range items {
		keys[i] = next.Key
	}
	return keys
}

// checkPairs fails unless each printed call pairs with itself, but for one that pairs with nothing.
func checkPairs(t *testing.T, change string, printed, recorded []item, alone int) {
	t.Helper()
	for i, partner := range align(keysOf(printed), keysOf(recorded)) {
		if call := printed[i].call; (partner < 0) != (call == alone) || partner >= 0 && recorded[partner].call != call {
			t.Fatalf("%s: printed item %d pairs with %d\nprinted  %v\nrecorded %v", change, i, partner, printed, recorded)
		}
	}
}

func TestChangingOneItemChangesNoOtherPair(t *testing.T) {
	const none, extra = -1, -2
	for seed := range uint64(200) {
		printed, recorded := twoSides(rand.New(rand.NewPCG(seed, 0)))
		checkPairs(t, "unchanged", printed, recorded, none)
		for i := range printed {
			for _, side := range []*[]item{&printed, &recorded} {
				original := *side
				victim := original[i]
				check := func(change string, alone int, with ...item) {
					*side = slices.Replace(slices.Clone(original), i, i+1, with...)
					checkPairs(t, fmt.Sprint("seed ", seed, ", ", change, " at ", i), printed, recorded, alone)
					*side = original
				}
				otherKind, otherEnd := victim, victim
				otherKind.Kind, otherEnd.Status, otherEnd.Output = "web", "9", "other"
				check("dropped", victim.call)
				check("added", extra, item{Key{Kind: victim.Kind, Text: "stranger"}, extra}, victim)
				check("another text", victim.call, item{Key{Kind: victim.Kind, Text: "stranger"}, victim.call})
				check("another kind", victim.call, otherKind)
				check("another result", none, otherEnd)
			}
		}
	}
}

func TestIdenticalCommands(t *testing.T) {
	key := func(status, output string) Key {
		return Key{Kind: "shell", Text: "count", Status: status, Output: output}
	}
	recorded := []Key{key("0", "1"), key("1", "2"), key("0", "3")}
	for name, c := range map[string]struct {
		printed []Key
		want    []int
	}{
		"by output":                   {[]Key{key("0", "3"), key("0", "1")}, []int{2, 0}},
		"by exit code, then in order": {[]Key{key("1", "cut"), key("0", "cut"), key("0", "cut")}, []int{1, 0, 2}},
		"an unfinished one goes last": {[]Key{{Kind: "shell", Text: "count", Unfinished: true}, key("7", ""), key("7", "")}, []int{2, 0, 1}},
		"one too many":                {[]Key{key("7", ""), key("0", "1"), key("1", "2"), key("0", "3")}, []int{-1, 0, 1, 2}},
	} {
		if got := align(c.printed, recorded); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
