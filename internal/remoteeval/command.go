package remoteeval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tracectl/tracectl/internal/batch"
	"github.com/tracectl/tracectl/internal/display"
	"github.com/tracectl/tracectl/internal/record"
	"github.com/tracectl/tracectl/internal/redact"
	"github.com/tracectl/tracectl/trace"
)

// runCommand gives the input to the eval's command, on stdin and in no other way.
func (p *Plan) runCommand(ctx context.Context, next Case) (*trace.Run, error) {
	dir, err := os.MkdirTemp("", "tracectl-case-")
	if err != nil {
		return nil, err
	}
	defer p.leave(next, dir)
	if workspace := p.job.Eval.Workspace; workspace != "" {
		if err := os.CopyFS(dir, os.DirFS(workspace)); err != nil {
			return nil, fmt.Errorf("cannot copy the workspace %s: %w", workspace, err)
		}
	}
	prompt := next.Input.Text()
	var stderr tail
	result, err := record.Run(ctx, record.Command{
		Argv: p.argv, Dir: dir, Env: append(slices.Clip(p.environ), "PWD="+dir),
		Stdin: strings.NewReader(prompt.String()), Stderr: &stderr, OwnGroup: true,
	}, record.Options{})
	if err != nil {
		return nil, err
	}

	var run *trace.Run
	if len(result.Runs) > 0 {
		run = result.Runs[len(result.Runs)-1]
		if run.Prompt().IsZero() {
			batch.AddPrompt(run, prompt)
		}
	}
	switch {
	case ctx.Err() != nil:
		return run, context.Cause(ctx)
	case result.Exit.Code != 0:
		err = fmt.Errorf("%s ended with %s", p.argv[0], result.Exit)
	case result.Err != nil:
		err = fmt.Errorf("%s left no trace: %w", p.argv[0], result.Err)
	case len(result.Runs) != 1:
		return run, fmt.Errorf("%s printed %d sessions, and a case is one; have it run one agent with JSON output", p.argv[0], len(result.Runs))
	default:
		return run, nil
	}
	if said := stderr.lastLines(p.redactor); said != "" {
		err = errors.Join(err, errors.New("its stderr ends: "+said))
	}
	return run, err
}

func (p *Plan) leave(next Case, dir string) {
	if p.engine.Keep {
		p.engine.Logf("%s: kept %s", next.Name, dir)
	} else if err := os.RemoveAll(dir); err != nil {
		p.engine.Logf("%s: %v", next.Name, err)
	}
}

// tail keeps the end of a stream: far more than is shown, so that a secret is
// still whole when it is looked for.
type tail struct{ kept []byte }

const tailKept, tailShown = 64 << 10, 1000

func (t *tail) Write(data []byte) (int, error) {
	if t.kept = append(t.kept, data...); len(t.kept) > 2*tailKept {
		t.kept = slices.Delete(t.kept, 0, len(t.kept)-tailKept)
	}
	return len(data), nil
}

func (t *tail) lastLines(redactor *redact.Redactor) string {
	text := strings.TrimSpace(redactor.String(display.Clean(string(t.kept))))
	return strings.ToValidUTF8(text[max(len(text)-tailShown, 0):], "")
}
