package trajectory

import (
	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/trace"
)

type ownEval struct {
	Experiment string               `json:"experiment,omitzero"`
	Dataset    string               `json:"dataset,omitzero"`
	Case       string               `json:"case,omitzero"`
	Trial      string               `json:"trial,omitzero"`
	Group      string               `json:"group,omitzero"`
	Input      trace.JSON           `json:"input,omitzero"`
	Expected   trace.JSON           `json:"expected,omitzero"`
	Metadata   trace.JSON           `json:"metadata,omitzero"`
	Setup      ownTimes             `json:"setup,omitzero"`
	Task       ownTimes             `json:"task,omitzero"`
	Teardown   ownTimes             `json:"teardown,omitzero"`
	Scoring    ownTimes             `json:"scoring,omitzero"`
	Scores     []ownScore           `json:"scores,omitzero"`
	Passed     trace.Optional[bool] `json:"passed,omitzero"`
	Error      string               `json:"error,omitzero"`
}

type ownScore struct {
	Name        string                  `json:"name"`
	Value       trace.Optional[float64] `json:"value,omitzero"`
	Explanation string                  `json:"explanation,omitzero"`
	Checks      []ownCheck              `json:"checks,omitzero"`
	Judges      []ownJudge              `json:"judges,omitzero"`
}

type ownCheck struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Notes  string `json:"notes,omitzero"`
}

type ownJudge struct {
	Model    string     `json:"model,omitzero"`
	Provider string     `json:"provider,omitzero"`
	System   trace.Text `json:"system,omitzero"`
	Prompt   trace.Text `json:"prompt,omitzero"`
	Output   trace.JSON `json:"output,omitzero"`
	Spend    ownSpend   `json:"metrics,omitzero"`
	ownTimes
}

// setEval writes the eval context whole, and its scores again where Intake reads them.
func (x *rootExtra) setEval(e *trace.Eval) {
	if e == nil {
		return
	}
	x.Own.Eval = &ownEval{
		Experiment: e.Experiment, Dataset: e.Dataset, Case: e.Case, Trial: e.Trial, Group: e.Group,
		Input: e.Input, Expected: e.Expected, Metadata: e.Metadata,
		Setup: ownTimes(e.Setup), Task: ownTimes(e.Task), Teardown: ownTimes(e.Teardown), Scoring: ownTimes(e.Scoring),
		Scores: convertAll(e.Scores, newOwnScore), Passed: e.Passed, Error: e.Error,
	}
	rewards := map[string]trace.JSON{}
	for _, score := range e.Scores {
		if value := jsonl.From(score.Value); !value.IsZero() {
			rewards[score.Name] = value
		}
	}
	if len(rewards) == 0 {
		return
	}
	x.VerifierResult = &verifierResult{Rewards: rewards}
	if e.Scoring.Duration().Known {
		x.Verifier = &verifierTimes{formatTime(e.Scoring.Start), formatTime(e.Scoring.End)}
	}
}

func newOwnScore(s trace.Score) ownScore {
	return ownScore{
		Name: s.Name, Value: s.Value, Explanation: s.Explanation,
		Checks: convertAll(s.Checks, func(c trace.Check) ownCheck { return ownCheck(c) }),
		Judges: convertAll(s.Judges, func(j trace.Judge) ownJudge {
			return ownJudge{j.Model, j.Provider, j.System, j.Prompt, j.Output, newOwnSpend(j.Spend), ownTimes(j.Interval)}
		}),
	}
}

// convertAll gives nil for an empty list.
func convertAll[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, element := range list {
		converted = append(converted, convert(element))
	}
	return converted
}
