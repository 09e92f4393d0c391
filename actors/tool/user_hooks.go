package tool

// This file raises the events of a call for the user's hooks, and acts on what they decide.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// maxHookDiffBytes is the largest change by a hook that the model is shown. After a larger one it must
// read the file again.
const maxHookDiffBytes = 8 << 10

// errHooksFirst says that a person would be asked about a call, and that the hooks have yet to be.
var errHooksFirst = errors.New("the hooks are asked first")

// hookedCall is what the user's hooks have made of a call so far. It outlasts an attempt.
type hookedCall struct {
	// screened says that PreToolUse has been raised, and asked that PermissionRequest has.
	screened bool
	asked    bool

	stance reviewer.HookStance
	// reason is why a hook wants a person to be asked.
	reason string
	// rewritten says that the call's arguments are a hook's.
	rewritten bool
	// context is for the model, beside the result.
	context []string

	// ran is set once the call has run. Its action is empty if that was before a crash.
	ran     bool
	action  policy.Action
	started time.Time
}

// screen raises PreToolUse, and returns the plan of the call as the hooks leave it.
func (r *Runner) screen(ctx context.Context, call *Call, plan *Plan) (*Plan, error) {
	if call.hooked.screened || !r.UserHooks.Has(config.PreToolUse) {
		return plan, nil
	}
	call.hooked.screened = true

	decision := r.UserHooks.Raise(ctx, r.occasion(config.PreToolUse, call, plan.Action))
	switch decision.Permission {
	case hooks.Allow:
		call.hooked.stance = reviewer.HookAllows
	case hooks.Ask:
		call.hooked.stance = reviewer.HookAsks
		call.hooked.reason = r.UserHooks.ForUser(decision.PermissionReason)
	case hooks.Undecided:
	}
	return r.obey(ctx, call, plan, decision)
}

// askHooks raises PermissionRequest for a call about which a person would be asked.
func (r *Runner) askHooks(ctx context.Context, call *Call, plan *Plan) (*Plan, error) {
	call.hooked.asked = true

	decision := r.UserHooks.Raise(ctx, r.occasion(config.PermissionRequest, call, plan.Action))
	switch {
	case decision.Permission != hooks.Allow:
	case decision.Arguments == "":
		call.hooked.stance = reviewer.HookAnswers
	default:
		// The question was about another call, so it is no answer to a rule that asks about this one.
		call.hooked.stance = reviewer.HookAllows
	}
	return r.obey(ctx, call, plan, decision)
}

// obey refuses a call that the hooks have blocked, and plans one anew whose arguments they have replaced.
func (r *Runner) obey(ctx context.Context, call *Call, plan *Plan, decision hooks.Decision) (*Plan, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	r.note(call, decision.Context, decision)

	switch {
	case decision.Halted:
		return nil, Rejected(record.CodeHookDenied, "Not run: one of the user's hooks has ended the turn.")
	case decision.Blocked:
		return nil, Rejected(record.CodeHookDenied, "Not run: one of the user's hooks has denied it.\n"+decision.Reason)
	case decision.Arguments == "" || wire.SameArguments(decision.Arguments, plan.Action.Arguments):
		return plan, nil
	}

	call.Arguments = decision.Arguments
	call.hooked.rewritten = true
	call.hooked.context = append(call.hooked.context, "It has changed the arguments of this call.")
	return r.Prepare(call)
}

// note keeps a text for the model, and the reason why the turn is to end.
func (r *Runner) note(call *Call, forModel string, decision hooks.Decision) {
	if forModel != "" {
		call.hooked.context = append(call.hooked.context, forModel)
	}
	if decision.Halted {
		call.Halt = r.UserHooks.ForUser(decision.HaltReason)
	}
}

func (r *Runner) occasion(event config.HookEvent, call *Call, action policy.Action) hooks.Occasion {
	tool := r.Find(call.Name)

	return hooks.Occasion{
		Event:    event,
		Key:      string(call.ID),
		Agent:    call.Agent.ForHooks,
		Call:     &hooks.Call{ID: call.ID, Name: call.Name, Arguments: action.Arguments, Action: action},
		Recorded: tool != nil && !tool.ReadOnly,
	}
}

// finishHooks raises the event that follows a call which has run, and adds all that the hooks have said to
// its result.
func (r *Runner) finishHooks(ctx context.Context, call *Call, result *record.Result) {
	event := config.PostToolUse
	if result.Error != nil {
		event = config.PostToolUseFailure
	}

	isOver := call.hooked.ran && call.Ending == "" && !IsSuspended(result)
	if isOver && r.UserHooks.Has(event) {
		r.raiseAfter(ctx, event, call, result)
	}

	if said := call.hooked.context; len(said) > 0 {
		result.Output += "\n\nFrom the user's hooks:\n" + strings.Join(said, "\n")
	}
}

func (r *Runner) raiseAfter(ctx context.Context, event config.HookEvent, call *Call, result *record.Result) {
	action := call.hooked.action
	isRecovered := action.Tool == ""
	if isRecovered {
		action = recoveredAction(call, result)
	}

	occasion := r.occasion(event, call, action)
	occasion.Call.Result = copyOf(result)
	occasion.Call.Duration = time.Since(call.hooked.started)

	decision := r.UserHooks.Raise(ctx, occasion)
	if ctx.Err() == nil {
		r.UserHooks.ForgetResult(call.ID)
	}

	r.note(call, decision.ForModel(), decision)
	if decision.Output != nil {
		result.Output = *decision.Output
		result.Report = nil
		result.Styled = ""
	}

	// After a crash it is not known whether the rules let the model see the files.
	if occasion.Recorded {
		mayShow := !isRecovered && !call.Policy.HidesOldContent(action)
		for _, written := range writtenFiles(result) {
			r.catchUp(call, written, mayShow)
		}
	}
}

// copyOf copies all that the hooks' decisions may change in a result.
func copyOf(result *record.Result) *record.Result {
	copied := *result
	copied.Change = nil
	copied.Patched = slices.Clone(result.Patched)
	if result.Seen != nil {
		copied.Seen = new(*result.Seen)
	}
	return &copied
}

// recoveredAction returns what hooks are told of a call whose plan was lost in a crash.
func recoveredAction(call *Call, result *record.Result) policy.Action {
	w := call.Workspace
	fields, _ := withoutAnnotations(call.Arguments) // The tool has accepted them.
	action := policy.Action{Arguments: string(fields.JSON())}

	if command := call.Intent.Command; command != nil {
		line := shellscan.Analyse(command.Text, command.Dir, w.Paths.Home, w.ShellPaths())
		action.Command = &policy.Command{Text: command.Text, Dir: command.Dir, Line: line}
	}
	for _, written := range writtenFiles(result) {
		action.Paths = append(action.Paths, workspace.Of(w.Paths, written.path))
	}
	return action
}

// writtenFile is a file that a call has written. Its version points into the call's result.
type writtenFile struct {
	path    string
	version *string
}

func writtenFiles(result *record.Result) []writtenFile {
	var files []writtenFile
	if result.Seen != nil {
		files = append(files, writtenFile{path: result.Seen.Name, version: &result.Seen.Value})
	}
	for i := range result.Patched {
		if file := &result.Patched[i]; file.Version != "" {
			files = append(files, writtenFile{path: file.Path, version: &file.Version})
		}
	}
	return files
}

// catchUp shows the model what a hook, such as a formatter, has made of a file that the call has written.
// The model then knows the new version, so that its next change is neither refused nor aimed at old text.
func (r *Runner) catchUp(call *Call, written writtenFile, mayShow bool) {
	now, err := call.Workspace.Read(written.path, workspace.MaxFileBytes)
	if err != nil || now.Hash == *written.version {
		return
	}
	name := workspace.Of(call.Workspace.Paths, written.path).Shown

	said := fmt.Sprintf("%s has been changed after this call. Read it again before you edit it.", name)
	if before, err := r.Blobs.Get(*written.version); err == nil && now.Exists() && mayShow {
		diff := udiff.Unified(name, name, string(before), now.Content)

		// What is masked has not been seen.
		if len(diff) <= min(maxHookDiffBytes, call.MaxResultBytes/4) && r.Secrets.Mask(diff) == diff {
			said = fmt.Sprintf("%s has been changed after this call:\n%s", name, diff)
			*written.version = now.Hash
		}
	}
	call.hooked.context = append(call.hooked.context, said)
}
