package shell

import (
	"strings"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

// largestReport is the most that a command's result takes of the model's context.
const largestReport = 16 << 10

// report is the result that the model gets.
type report struct {
	State      process.State `json:"state"`
	ExitCode   *int          `json:"exit_code,omitzero"`
	Signal     *int          `json:"signal,omitzero"`
	DurationMS int64         `json:"duration_ms"`
	Error      string        `json:"error,omitzero"`
	Notice     string        `json:"notice,omitzero"`
	Incomplete bool          `json:"output_incomplete,omitzero"`
	Truncated  bool          `json:"output_truncated,omitzero"`
	Handle     string        `json:"full_output_handle,omitzero"`
	Output     string        `json:"output_delta"`
}

func (s *Shell) report(call *tool.Call, status process.Status, notice string) *record.Result {
	id := call.Intent.Operation
	r := report{State: status.State, ExitCode: status.ExitCode, Signal: status.Signal, DurationMS: status.DurationMS}
	code, why := judge(status, &r)
	r.Notice = strings.TrimSpace(notice + " " + why)
	if code != "" || status.State == process.Running {
		r.Handle = record.CommandHandle + id
	}
	command := &messages.CommandResult{
		Command: call.Intent.Command.Text, Dir: call.Intent.Command.Dir, ExitCode: status.ExitCode, Signal: status.Signal,
		TimedOut: status.TimedOut, DurationMS: status.DurationMS, OutputBytes: status.Written,
	}
	if output, err := s.Terminals.Output(id); err != nil {
		r.Incomplete = true
	} else {
		s.fit(&r, output, 0, status.Written, record.CommandHandle+id)
		command.Truncated, command.OutputFile = r.Truncated, output.File()
		_ = output.Close()
	}
	result := &record.Result{Output: string(model.Marshal(r)), Command: command}
	if code != "" {
		result.Error = &messages.ToolError{Category: tool.CommandFailed, Code: code}
	}
	return result
}

// judge returns the code of a failure, if it is one, and what to tell the model.
func judge(status process.Status, r *report) (code, why string) {
	switch {
	case status.State == process.Running:
		return "", "fx was restarted and this command is still running. Do not start it again; its handle gives the output as it comes."
	case status.State == process.Lost:
		return "lost", "The command was interrupted and may have partly run: " + status.Problem + "."
	case status.TimedOut:
		r.Error = "TimeoutExpired"
		return r.Error, "The command was stopped at its deadline."
	case status.State == process.Stopped:
		r.Error = "Cancelled"
		return "cancelled", "The command was stopped because the turn was cancelled."
	case status.Problem != "":
		r.Incomplete = true
		return "output_incomplete", "The command ran, but " + status.Problem + "."
	case status.Signal != nil:
		return "signal", ""
	case status.ExitCode != nil && *status.ExitCode != 0:
		return "nonzero_exit", ""
	}
	return "", ""
}

// fit puts as much of the output from start to end in r as the encoded report has
// room for. It never reads more than that, however much there is.
func (s *Shell) fit(r *report, output process.Output, start, end int64, handle string) {
	limit := min(largestReport, s.MaxBytes)
	// Twice the room leaves some for colours, and for a secret that a cut would split.
	window := int64(2 * limit)
	clean := func(from, to int64) string { return s.Secrets.Mask(text.Plain(readRange(output, from, to))) }
	head := clean(start, min(end, start+window))
	tail := head
	if end-start > window {
		tail = clean(end-window, end)
	} else if r.Output = head; len(model.Marshal(r)) <= limit {
		return
	}
	r.Truncated, r.Handle, r.Output = true, handle, ""
	for room := limit - len(model.Marshal(r)); room > 0; room = room * 9 / 10 {
		if r.Output = text.Excerpt(head, tail, end-start, room); len(model.Marshal(r)) <= limit {
			return
		}
	}
}

// readRange returns what is left of the output between two offsets.
func readRange(output process.Output, from, to int64) string {
	buffer := make([]byte, to-from)
	n, _ := output.ReadAt(buffer, from) // a short read shows as less output
	return string(buffer[:n])
}
