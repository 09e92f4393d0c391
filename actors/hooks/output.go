package hooks

// This file works out what a hook has decided, from its exit status and its output.

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

const (
	// blockingStatus is the exit status with which a hook blocks.
	blockingStatus = 2
	// maxTextBytes is how much the model is given of one text. It can read the rest.
	maxTextBytes = 10_000

	noReason = "The hook gave no reason."
)

// Permission is what hooks say about whether a call may run, short of blocking it. A later value beats an
// earlier one.
type Permission int

const (
	// Undecided leaves the call to the reviewer.
	Undecided Permission = iota
	// Allow spares it a question or a review.
	Allow
	// Ask has a person decide.
	Ask
)

// Decision is what the hooks of an occasion have decided. With the zero value, all goes on as without them.
type Decision struct {
	// Blocked has a meaning for each event, such as that a call is denied. Reason is never empty then.
	Blocked bool
	Reason  string
	// Halted ends the turn, whatever else is decided. HaltReason is for the user.
	Halted     bool
	HaltReason string
	// Context is for the model.
	Context string

	Permission Permission
	// PermissionReason is for the person who is asked.
	PermissionReason string
	// Arguments, if set, replace those of the call. They are in fx's form.
	Arguments string
	// Output, if set, replaces that of the call's result.
	Output *string
}

// add takes in the decision of a hook that comes later in the files. Of two replacements, that one wins.
func (d *Decision) add(later Decision) {
	d.Blocked = d.Blocked || later.Blocked
	d.Reason = joinTexts(d.Reason, later.Reason)
	d.Halted = d.Halted || later.Halted
	d.HaltReason = joinTexts(d.HaltReason, later.HaltReason)
	d.Context = joinTexts(d.Context, later.Context)

	if later.Permission > d.Permission {
		d.Permission = later.Permission
		d.PermissionReason = later.PermissionReason
	}
	d.Arguments = cmp.Or(later.Arguments, d.Arguments)
	d.Output = cmp.Or(later.Output, d.Output)
}

// joinTexts leaves out a repetition, as from a hook that has run for each file of a patch.
func joinTexts(first, second string) string {
	if first == "" || second == "" || strings.HasSuffix("\n"+first, "\n"+second) {
		return cmp.Or(first, second)
	}
	return first + "\n" + second
}

// ForModel returns the reason for a block and the context as one text.
func (d Decision) ForModel() string { return joinTexts(d.Reason, d.Context) }

// reply is the JSON that a hook may print.
type reply struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`

	Specific *specificReply `json:"hookSpecificOutput"`
}

type specificReply struct {
	Event   config.HookEvent `json:"hookEventName"`
	Context string           `json:"additionalContext"`

	Permission       string `json:"permissionDecision"`
	PermissionReason string `json:"permissionDecisionReason"`
	UpdatedInput     object `json:"updatedInput"`

	Decision struct {
		Behavior     string `json:"behavior"`
		UpdatedInput object `json:"updatedInput"`
		Message      string `json:"message"`
		Interrupt    bool   `json:"interrupt"`
	} `json:"decision"`

	UpdatedOutput    jsontext.Value `json:"updatedToolOutput"`
	UpdatedMCPOutput jsontext.Value `json:"updatedMCPToolOutput"`
}

// decide returns a hook's decision, and tells the user what is for them.
func (r *Runner) decide(j job, ended *record.HookEnded) Decision {
	decision, notices := interpret(j, ended)
	for _, notice := range notices {
		r.notify(j.hook, notice)
	}

	decision.Reason = r.forModel(decision.Reason)
	decision.Context = r.forModel(decision.Context)
	return decision
}

// forModel stores a text that is too long, and returns its start with a handle for the rest.
func (r *Runner) forModel(said string) string {
	said = r.deps.Secrets.Mask(text.Valid(strings.TrimSpace(said)))
	if len(said) <= maxTextBytes {
		return said
	}

	blob, err := r.deps.Store([]byte(said))
	if err != nil {
		return text.Head(said, maxTextBytes)
	}
	return text.Head(said, maxTextBytes) + record.HandleNote(blob)
}

// interpret also returns the notices for the user. Each completes a sentence that starts with the hook.
func interpret(j job, ended *record.HookEnded) (decision Decision, notices []string) {
	status := ended.Status
	switch {
	case status.TimedOut:
		return Decision{}, []string{fmt.Sprintf("took longer than %v, and was stopped", j.timeout())}
	case status.State == process.Lost:
		return Decision{}, []string{"has no outcome: " + status.Problem}
	case status.State != process.Completed || status.ExitCode == nil:
		return Decision{}, []string{"did not finish: " + status.Describe()}
	}

	stdout := strings.TrimSpace(string(text.Decode([]byte(ended.Stdout))))
	stderr := strings.TrimSpace(ended.Stderr)
	event := j.occasion.Event
	isJSON := strings.HasPrefix(stdout, "{") && wire.IsJSON([]byte(stdout))

	switch code := *status.ExitCode; {
	case isJSON:
		decision, notices = interpretJSON(j, stdout)
	case strings.HasPrefix(stdout, "{") && len(ended.Stdout) >= maxOutputBytes:
		notices = append(notices, "printed JSON that is ignored: it has more than 4 MiB")
	case code == 0 && (event == config.SessionStart || event == config.UserPromptSubmit):
		decision.Context = stdout
	case code != 0 && code != blockingStatus:
		notices = append(notices, strings.TrimSuffix(fmt.Sprintf("failed with exit status %d: %s", code, stderr), ": "))
	}

	// At PermissionRequest only JSON decides.
	if *status.ExitCode == blockingStatus && event != config.PermissionRequest {
		decision.Blocked = true
	}
	if !decision.Blocked {
		return decision, notices
	}

	decision.Reason = cmp.Or(strings.TrimSpace(decision.Reason), stderr, noReason)
	if !canBlock(event) && !j.hook.Rewake {
		if event != config.Notification {
			notices = append(notices, "says: "+decision.Reason)
		}
		decision.Blocked = false
		decision.Reason = ""
	}
	return decision, notices
}

func canBlock(event config.HookEvent) bool {
	switch event {
	case config.SessionStart, config.SubagentStart, config.PostCompact, config.Notification, config.SessionEnd:
		return false
	default:
		return true
	}
}

func interpretJSON(j job, stdout string) (Decision, []string) {
	var said reply
	var decision Decision

	err := wire.Unmarshal([]byte(stdout), &said)
	if err == nil {
		err = decision.take(j, said)
	}
	if err != nil {
		return Decision{}, []string{"printed JSON that is ignored: " + err.Error()}
	}

	if said.SystemMessage != "" {
		return decision, []string{"says: " + said.SystemMessage}
	}
	return decision, nil
}

// take fails for a reply of the wrong shape.
func (d *Decision) take(j job, said reply) error {
	event := j.occasion.Event

	if said.Continue != nil && !*said.Continue {
		d.Halted = true
		d.HaltReason = cmp.Or(said.StopReason, noReason)
	}

	switch said.Decision {
	case "":
	case "block":
		d.Blocked = event != config.PermissionRequest
		d.Reason = said.Reason
	case "approve":
		if event == config.PreToolUse {
			d.Permission = Allow
		}
	default:
		return fmt.Errorf(`"decision" is %q, and must be "block" or "approve"`, said.Decision)
	}

	specific := said.Specific
	if specific == nil {
		return nil
	}
	if specific.Event != event {
		return fmt.Errorf(`"hookSpecificOutput.hookEventName" is %q, and must be %q`, specific.Event, event)
	}
	d.Context = specific.Context

	switch event {
	case config.PreToolUse:
		return d.takePermission(j.call, specific)
	case config.PermissionRequest:
		return d.takeAnswer(j.call, specific)
	case config.PostToolUse:
		for _, updated := range []jsontext.Value{specific.UpdatedMCPOutput, specific.UpdatedOutput} {
			if len(updated) > 0 && updated.Kind() != 'n' {
				d.Output = new(outputOf(updated))
			}
		}
	default:
	}
	return nil
}

func (d *Decision) takePermission(call *shownCall, said *specificReply) error {
	switch said.Permission {
	case "":
	case "allow":
		d.Permission = Allow
	case "ask", "defer":
		// Where nobody can be asked, the run ends and can be resumed, which is what "defer" is for.
		d.Permission = Ask
		d.PermissionReason = said.PermissionReason
	case "deny":
		d.Blocked = true
		d.Reason = said.PermissionReason
	default:
		return fmt.Errorf(`"permissionDecision" is %q, and must be "allow", "deny", "ask" or "defer"`, said.Permission)
	}

	d.takeInput(call, said.UpdatedInput)
	return nil
}

func (d *Decision) takeAnswer(call *shownCall, said *specificReply) error {
	answer := said.Decision

	switch answer.Behavior {
	case "":
	case "allow":
		d.Permission = Allow
		d.takeInput(call, answer.UpdatedInput)
	case "deny":
		d.Blocked = true
		d.Reason = answer.Message
		if answer.Interrupt {
			d.Halted = true
			d.HaltReason = cmp.Or(answer.Message, noReason)
		}
	default:
		return fmt.Errorf(`"behavior" is %q, and must be "allow" or "deny"`, answer.Behavior)
	}
	return nil
}

// takeInput blocks a call that cannot be changed as the hook wants, since the hook has not accepted it as it is.
func (d *Decision) takeInput(call *shownCall, updated object) {
	if updated == nil || d.Blocked {
		return
	}

	arguments, ok := call.argumentsFor(updated)
	if !ok {
		d.Blocked = true
		d.Reason = "It wants to change this call, and cannot change a patch. Use edit_file or write_file."
	}
	d.Arguments = arguments
}
