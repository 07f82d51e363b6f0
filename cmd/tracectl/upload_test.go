package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tracectl/tracectl/internal/upload/uploadtest"
)

// backEnds are one script's servers. Every variable that names a service points at them.
type backEnds struct {
	otlp       *uploadtest.OTLP
	intake     *uploadtest.Intake
	braintrust *uploadtest.Braintrust
}

type scriptCleaner struct{ *testscript.Env }

func (c scriptCleaner) Cleanup(stop func()) { c.Defer(stop) }

func TestUploadScripts(t *testing.T) {
	golden, err := filepath.Abs("../../testdata/golden")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/upload",
		Setup: func(env *testscript.Env) error {
			cleaner := scriptCleaner{env}
			b := backEnds{uploadtest.NewOTLP(cleaner), uploadtest.NewIntake(cleaner), uploadtest.NewBraintrust(cleaner)}
			b.intake.Configure(func() { b.intake.PageSize = 3 })
			b.braintrust.Configure(func() { b.braintrust.Limit = 8 << 10 })
			env.Values[backEnds{}] = b
			env.Vars = append(env.Vars, "GOLDEN="+golden, "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir),
				"OTEL_EXPORTER_OTLP_ENDPOINT="+b.otlp.URL, "NHX_BASE_URL="+b.intake.URL, "NHX_ACCESS_TOKEN="+uploadtest.Key,
				"BRAINTRUST_APP_URL="+b.braintrust.URL, "BRAINTRUST_API_URL="+b.braintrust.URL, "BRAINTRUST_API_KEY="+uploadtest.Key)
			return os.CopyFS(env.WorkDir, os.DirFS("testdata/upload/inputs"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "inject": inject, "requests": printRequests, "stored": printStored},
	})
}

func backEndsOf(ts *testscript.TestScript) backEnds { return ts.Value(backEnds{}).(backEnds) }

func backEndNamed(ts *testscript.TestScript, name string) *uploadtest.Server {
	b := backEndsOf(ts)
	return map[string]*uploadtest.Server{"otlp": b.otlp.Server, "intake": b.intake.Server, "braintrust": b.braintrust.Server}[name]
}

// inject is "inject SERVER PATH-SUFFIX STATUS BODY", or with "pass" for the last two.
func inject(ts *testscript.TestScript, _ bool, args []string) {
	var fault http.HandlerFunc
	if status, err := strconv.Atoi(args[2]); err == nil {
		fault = uploadtest.Answer(status, args[3], "Retry-After", "0")
	}
	backEndNamed(ts, args[0]).Inject(args[1], fault)
}

// printRequests is "requests SERVER PATH-SUFFIX". It prints a line for each.
func printRequests(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.Stdout()
	for _, request := range backEndNamed(ts, args[0]).Requests(args[1]) {
		fmt.Fprintf(out, "%s %s %s\n", request.Method, request.Path, request.Body)
	}
}

// printStored is "stored SERVER". It prints a line for each span, row or score.
func printStored(ts *testscript.TestScript, _ bool, args []string) {
	b, out := backEndsOf(ts), ts.Stdout()
	switch args[0] {
	case "otlp":
		for _, span := range b.otlp.Spans() {
			fmt.Fprintf(out, "%s %v\n", span.Name, span.Attributes)
		}
	case "braintrust":
		for _, row := range b.braintrust.Rows() {
			fmt.Fprintf(out, "%s%s %s %s\n", row.Experiment, row.Project, row.Attributes.Type, row.Raw)
		}
	default:
		rows, results := b.intake.Stored()
		for _, row := range rows {
			fmt.Fprintf(out, "%s %s %s %s %v\n", row.Session, row.Source, row.Kind, row.Status, row.Evaluation)
		}
		for _, result := range results {
			fmt.Fprintf(out, "%s score %s=%v\n", result.Session, result.Name, *result.Value)
		}
	}
}
