package inflate_test

import (
	"io"
	"testing"

	"github.com/tracectl/tracectl"
	"github.com/tracectl/tracectl/bench/inflate"
	"github.com/tracectl/tracectl/trace"
)

const golden = "../../testdata/golden"

func convert(tb testing.TB, path, to string, want inflate.Totals) {
	tb.Helper()
	run, err := tracectl.Read(tb.Context(), path, tracectl.ReadOptions{})
	if err != nil {
		tb.Fatal(err)
	}
	if err := tracectl.Write(tb.Context(), io.Discard, run, tracectl.WriteOptions{To: to}); err != nil {
		tb.Fatal(err)
	}
	usage := run.TreeSpend().Usage
	got := inflate.Totals{PromptTokens: usage.Input.Value, CompletionTokens: usage.Output.Value}
	for _, step := range run.Steps {
		if step.Request != nil {
			got.Requests++
			got.Calls += int64(len(step.Request.Calls))
		}
	}
	if got != want {
		tb.Fatalf("got %+v, want %+v", got, want)
	}
	for _, found := range run.Report.Diagnostics {
		if found.Severity == trace.Fault {
			tb.Error(found)
		}
	}
}

// The sessions are long enough to be decoded on several goroutines.
func TestLargeSessionsHaveTheirTotals(t *testing.T) {
	for _, harness := range inflate.Harnesses {
		path, want, err := inflate.Session(harness, golden, 3e6, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		convert(t, path, "atif", want)
	}
}

func BenchmarkConvert(b *testing.B) {
	const size = 100e6
	for _, harness := range inflate.Harnesses {
		path, want, err := inflate.Session(harness, golden, size, b.TempDir())
		if err != nil {
			b.Fatal(err)
		}
		for _, to := range []string{"atif", "otlp", "otlp-json", "intake", "braintrust", "parquet"} {
			b.Run(harness+"/"+to, func(b *testing.B) {
				b.SetBytes(size)
				for b.Loop() {
					convert(b, path, to, want)
				}
			})
		}
	}
}
