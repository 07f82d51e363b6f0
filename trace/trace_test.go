package trace_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tracectl/tracectl/trace"
)

func FuzzTextAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`plain`, `\u00e9\n\/`, `\ud83d\ude00`, `\ud83d alone`, "bad \xff byte", `\\\"`, `\u0000`} {
		f.Add(seed, 3)
	}
	f.Fuzz(func(t *testing.T, escaped string, size int) {
		var want string
		var text trace.Text
		encoded := []byte(`"` + escaped + `"`)
		if json.Unmarshal(encoded, &want) != nil {
			return
		}
		if err := json.Unmarshal(encoded, &text); err != nil || text.String() != want || text != trace.NewText(want) {
			t.Fatalf("got %q, want %q: %v", text, want, err)
		}
		if head := text.Head(size).String(); !utf8.ValidString(head) || !strings.HasPrefix(want, head) {
			t.Fatalf("the head %q is no start of %q", head, want)
		}
	})
}

func request(id string, input int64, calls ...*trace.Call) *trace.Step {
	spend := trace.Spend{Usage: trace.Usage{Input: trace.Some(input)}}
	return &trace.Step{ID: id, Kind: trace.StepRequest, Request: &trace.Request{Spend: spend, Calls: calls}}
}

func TestSpendCountsEachTokenOnce(t *testing.T) {
	child := &trace.Run{ID: "child", Steps: []*trace.Step{request("1", 20)}}
	run := &trace.Run{ID: "root", Steps: []*trace.Step{request("1", 1, &trace.Call{ID: "c", Children: []*trace.Run{child}})}}
	run.Unattributed.Usage.Input, run.Reported.Usage.Input = trace.Some[int64](300), trace.Some[int64](4000)
	own, tree := run.Spend().Usage, run.TreeSpend().Usage
	if own.Input.Value != 301 || tree.Input.Value != 321 || tree.Output.Known {
		t.Errorf("own %v, tree %v", own, tree)
	}
}

func TestValidateNamesWhatIsBroken(t *testing.T) {
	for want, damage := range map[string]func(*trace.Run){
		"it has no id":          func(r *trace.Run) { r.ID = "" },
		`"1" is repeated`:       func(r *trace.Run) { r.Steps = append(r.Steps, request("1", 0)) },
		`"root" is repeated`:    func(r *trace.Run) { r.Children = []*trace.Run{r} },
		"has no request":        func(r *trace.Run) { r.Steps[0].Request = nil },
		"copied history":        func(r *trace.Run) { r.Steps[0].Copied = true },
		"negative":              func(r *trace.Run) { r.Steps[0] = request("1", -1) },
		"a call is nil":         func(r *trace.Run) { r.Steps[0] = request("1", 1, nil) },
		"ends before it starts": func(r *trace.Run) { r.Steps[0].Interval = trace.Interval{Start: time.Unix(2, 0), End: time.Unix(1, 0)} },
	} {
		run := &trace.Run{ID: "root", Steps: []*trace.Step{request("1", 1)}}
		if err := run.Validate(); err != nil {
			t.Fatal(err)
		}
		if damage(run); run.Validate() == nil || !strings.Contains(run.Validate().Error(), want) {
			t.Errorf("got %v, want %q", run.Validate(), want)
		}
	}
}
