package opencode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracectl/tracectl/trace"
)

// release is a version as major, minor and patch. It is nil when unknown.
type release []int

// The first releases that behave as the current one does.
var (
	cacheApartSince     = release{1, 0, 62}
	reasoningApartSince = release{1, 3, 16}
	trueStartsSince     = release{1, 18, 26}
	secondMajor         = release{2, 0, 0}
)

// parseRelease gives nil for a development build, whose version is "local" or "0.0.0-...".
func parseRelease(version string) release {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil || major+minor+patch == 0 {
		return nil
	}
	return release{major, minor, patch}
}

func (r release) before(other release) bool { return r != nil && slices.Compare(r, other) < 0 }

// tokens are the counts of one request, or a session's sums of them.
type tokens struct {
	Total     int64 `json:"total"`
	Input     int64 `json:"input"`
	Output    int64 `json:"output"`
	Reasoning int64 `json:"reasoning"`
	Cache     struct {
		Read  int64 `json:"read"`
		Write int64 `json:"write"`
	} `json:"cache"`
}

// tokenRule says which counts are already inside others. The zero value is today's rule.
type tokenRule struct {
	cacheInInput, reasoningInOutput bool
}

func ruleOf(version release, provider string) tokenRule {
	anthropic := strings.Contains(provider, "anthropic") || strings.Contains(provider, "bedrock")
	return tokenRule{version.before(cacheApartSince) && !anthropic, version.before(reasoningApartSince)}
}

// correct amends a rule by what the counts prove, because a session can outlive an upgrade.
func (t tokens) correct(rule tokenRule) tokenRule {
	// Some providers leave the cache out of their total.
	for _, prompt := range [...]int64{t.Input, t.Input + t.Cache.Read + t.Cache.Write} {
		switch t.Total {
		case prompt + t.Output + t.Reasoning:
			rule.reasoningInOutput = false
		case prompt + t.Output:
			rule.reasoningInOutput = true
		}
	}
	rule.reasoningInOutput = rule.reasoningInOutput && t.Reasoning <= t.Output
	rule.cacheInInput = rule.cacheInInput && t.Total == 0 && t.Cache.Read <= t.Input
	return rule
}

// spend converts the counts. OpenCode writes zeros for usage that it never
// learned, and for the cost of a model whose price it does not know.
func (t tokens) spend(rule tokenRule, cost float64) trace.Spend {
	var spend trace.Spend
	if cost > 0 {
		spend.Cost = trace.Some(cost)
	}
	if t == (tokens{}) {
		return spend
	}
	rule = t.correct(rule)
	input, output := t.Input+t.Cache.Write, t.Output
	if !rule.cacheInInput {
		input += t.Cache.Read
	}
	if !rule.reasoningInOutput {
		output += t.Reasoning
	}
	spend.Usage = trace.Usage{
		Input: trace.Some(input), CacheRead: trace.Some(t.Cache.Read), CacheWrite: trace.Some(t.Cache.Write),
		Output: trace.Some(output), Reasoning: trace.Some(t.Reasoning),
	}
	return spend
}
