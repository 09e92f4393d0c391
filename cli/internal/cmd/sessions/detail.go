package sessions

// This file has the JSON that `fx session show` and `fx session export` print for a whole
// conversation. The format is that of Vercel's fx, with which this one is compatible.

import (
	"cmp"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// executionVersion is the version of that format which detailExecution follows.
const executionVersion = 3

// detail is a whole conversation.
type detail struct {
	Kind      string       `json:"kind"`
	ID        string       `json:"id"`
	CreatedMS int64        `json:"created_at_ms"`
	UpdatedMS int64        `json:"updated_at_ms"`
	Turns     int          `json:"history_len"`
	Language  string       `json:"conversation_language"`
	History   []detailTurn `json:"history"`
	Title     string       `json:"title"`
	Workspace *string      `json:"workspace_root"`
}

type detailTurn struct {
	Kind string       `json:"kind"`
	User detailPrompt `json:"user"`
	// Assistant is the final answer, if the turn got that far.
	Assistant *string `json:"assistant"`
	// Interrupted is nil for a completed turn. Otherwise its members appear among the turn's own.
	Interrupted *interruption   `json:",embed"`
	Execution   detailExecution `json:"execution"`
}

type detailPrompt struct {
	Text   string        `json:"text"`
	Images []detailImage `json:"images"`
}

type detailImage struct {
	Path      string `json:"path"`
	MediaType string `json:"media_type"`
}

// interruption says how far a turn got that did not complete.
type interruption struct {
	// Call is the first call without a result.
	Call      *detailCall `json:"tool_call"`
	Completed []string    `json:"completed_tool_names"`
	Reason    string      `json:"terminal_reason"`
}

// detailExecution is what happened between the prompt and the final answer.
type detailExecution struct {
	Version  int          `json:"schema_version"`
	Steps    []detailStep `json:"tool_steps"`
	Files    []detailFile `json:"files"`
	Steering []steering   `json:"steering,omitempty"`
}

// steering is a prompt that joined a turn which was already running. After is how many steps came
// before it.
type steering struct {
	Text  string `json:"text"`
	After int    `json:"after_tool_step_count"`
}

// detailStep is one reply of the model, with the tool calls that it asked for and their results.
type detailStep struct {
	Assistant *string        `json:"assistant"`
	Calls     []detailCall   `json:"tool_calls"`
	Results   []detailResult `json:"tool_results"`
}

type detailCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments_json"`
}

type detailResult struct {
	ID     string `json:"tool_call_id"`
	Name   string `json:"tool_name"`
	Status string `json:"status"`
	Output string `json:"output"`
}

func newDetail(t transcript) detail {
	s := newSummary(t.summary)
	d := detail{
		Kind:      "session_detail",
		ID:        s.ID,
		CreatedMS: s.CreatedMS,
		UpdatedMS: s.UpdatedMS,
		Turns:     len(t.turns),
		Language:  s.Language,
		Title:     s.Title,
		Workspace: s.Workspace,
	}
	for _, turn := range t.turns {
		d.History = append(d.History, newDetailTurn(turn))
	}
	return d
}

func newDetailTurn(turn *view.Turn) detailTurn {
	d := detailTurn{Kind: "assistant", Execution: detailExecution{Version: executionVersion, Files: filesOfTurn(turn)}}
	if turn.Outcome != messages.Completed {
		d.Kind = "interrupted"
		d.Interrupted = newInterruption(turn)
	}

	// An entry is a prompt or a reply. The first prompt began the turn, and a last reply without
	// calls is its final answer.
	execution := &d.Execution
	for i, entry := range turn.Entries {
		hasCalls := len(entry.Calls) > 0
		switch {
		case entry.Prompt != nil && i == 0:
			d.User = newDetailPrompt(entry)
		case entry.Prompt != nil:
			joined := steering{Text: entry.Prompt.Text, After: len(execution.Steps)}
			execution.Steering = append(execution.Steering, joined)
		case !hasCalls && i == len(turn.Entries)-1:
			d.Assistant = &entry.Text
		case hasCalls || hasText(entry):
			execution.Steps = append(execution.Steps, newDetailStep(entry))
		}
	}
	return d
}

func newDetailPrompt(entry view.Entry) detailPrompt {
	prompt := detailPrompt{Text: entry.Prompt.Text}
	for _, image := range entry.Prompt.Images {
		prompt.Images = append(prompt.Images, detailImage{Path: image.Path, MediaType: image.MediaType})
	}
	return prompt
}

func newInterruption(turn *view.Turn) *interruption {
	stopped := &interruption{Reason: outcomeName(turn)}
	for _, entry := range turn.Entries {
		for _, call := range entry.Calls {
			switch {
			case call.Result != nil:
				stopped.Completed = append(stopped.Completed, call.Name)
			case stopped.Call == nil:
				stopped.Call = new(newDetailCall(call))
			}
		}
	}
	return stopped
}

func newDetailStep(entry view.Entry) detailStep {
	step := detailStep{Assistant: output.Nullable(entry.Text)}
	for _, call := range entry.Calls {
		made := newDetailCall(call)
		step.Calls = append(step.Calls, made)
		if call.Result == nil {
			continue
		}

		step.Results = append(step.Results, detailResult{
			ID:     made.ID,
			Name:   call.Name,
			Status: statusOf(call.Result),
			Output: call.Result.ForPrograms(),
		})
	}
	return step
}

func statusOf(result *record.Result) string {
	if result.Error != nil {
		return "failure"
	}
	return "success"
}

// newDetailCall prefers the id that the provider gave the call.
func newDetailCall(call *view.Call) detailCall {
	return detailCall{ID: cmp.Or(call.WireID, string(call.ID)), Name: call.Name, Arguments: call.Arguments}
}
