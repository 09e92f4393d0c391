package tool

// This file carries out one call: it has the tool prepare a plan, gets that reviewed, saves an
// intent and runs the plan. An intent is the record of what a call is about to do. It is saved
// before any effect, so that after a crash the tool can find out what happened instead of doing it
// twice.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/hooks"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

const (
	// maxStoredBytes is how much of a long output is stored, for the model to read with
	// read_tool_result.
	maxStoredBytes = 8 << 20
	// maxAttempts limits how often a call is planned again because its file was changed first. It
	// is more than the number of a conversation's agents that can be waiting to change that file.
	maxAttempts = 64
	// maxQuotedBytes is how much of unreadable arguments an error repeats.
	maxQuotedBytes = 200
)

const deferredOutput = "Not run yet: this folder has instructions that you had not seen. " +
	"They follow. Read them, then repeat the call or adjust it."

// Reviewer decides whether a call may run. Decide may block.
type Reviewer interface {
	Decide(ctx context.Context, request reviewer.Request) reviewer.Verdict
}

// Runner takes calls through the steps that the package comment lists. Any goroutine may use it.
// Find, Describe and Prepare need only the tools.
type Runner struct {
	Tools []Tool
	// Extensions may be nil.
	Extensions Extensions
	// Only, unless it is nil, refuses all other tools.
	Only Selection

	Reviewer Reviewer
	Hooks    hooks.Hooks
	// UserHooks may be nil.
	UserHooks *hooks.Runner
	Blobs     Blobs
	// Secrets are masked in errors. A tool masks its own output, if it should be masked.
	Secrets text.Secrets
	// ServerOf, if set, returns the MCP server of a tool and the tool's name there.
	ServerOf func(name string) (server, remote string)
}

// Find returns the tool of that name, or nil.
func (r *Runner) Find(name string) *Tool {
	i := slices.IndexFunc(r.Tools, func(t Tool) bool { return t.Name == name })
	if i >= 0 {
		return &r.Tools[i]
	}
	if r.Extensions == nil {
		return nil
	}
	return r.Extensions.Find(name)
}

// Run carries out a call. It always returns a result that can be sent to any provider, since a
// failure is a result too.
func (r *Runner) Run(ctx context.Context, call *Call) *record.Result {
	r.redirect(call)

	result, scopes, err := r.attempt(ctx, call)
	for attempts := 1; errors.Is(err, ErrOvertaken) && attempts < maxAttempts; attempts++ {
		// The attempt had no effect, so the next one must not try to recover it.
		call.Intent = nil
		call.hooked.ran = false
		result, scopes, err = r.attempt(ctx, call)
	}

	if err != nil {
		if advised, ok := errors.AsType[*advisedError](err); ok {
			advised.suggestion = r.inOfferedNames(call, advised.suggestion)
		}
		result = failureResult(call.Name, err)
		result.Output = r.Secrets.Mask(result.Output)
		if result.Report != nil {
			result.Report.JSON = r.Secrets.Mask(result.Report.JSON)
		}
	}

	result.Call = call.ID
	r.finishHooks(ctx, call, result)

	result.Scopes = scopes
	result.Output = text.Valid(result.Output)
	r.truncate(result, call.MaxResultBytes)
	return result
}

// redirect makes a call one of another tool, if its own tool says that it is. The hook, the rules and the
// review then know it only as that.
func (r *Runner) redirect(call *Call) {
	tool := r.Find(call.Name)
	if tool == nil || tool.Redirect == nil {
		return
	}

	// An earlier release, which had no such redirect, may have started a command for this call.
	if call.Intent != nil && call.Intent.Command != nil {
		return
	}

	arguments, _ := wire.ArgumentsObject(call.Arguments) // Prepare reports those that are not readable.
	if name, redirected := tool.Redirect(arguments); name != "" {
		call.Name = name
		call.Arguments = redirected
	}
}

// attempt takes a call through all steps once. The scopes are the folders whose instructions the
// model gets with the result, even if that is a failure.
func (r *Runner) attempt(ctx context.Context, call *Call) (result *record.Result, scopes []string, err error) {
	tool := r.Find(call.Name)

	// A call arrives with an intent only if fx stopped in the middle of an earlier attempt.
	if call.Intent != nil {
		given := call.Arguments
		call.Arguments = cmp.Or(call.Intent.Arguments, given)

		result, err := r.recoverCall(ctx, tool, call)
		if result != nil || err != nil {
			call.hooked = hookedCall{ran: true, started: call.IntendedAt}
			return result, nil, err
		}
		call.Arguments = given
	}
	// The turn is being stopped, so nothing new may start.
	if call.Ending != "" {
		return nil, nil, notRun(call.Ending)
	}

	plan, err := r.Prepare(call)
	if err != nil {
		return nil, nil, err
	}

	// A call that could change something waits until the model has read the folder's instructions.
	// The tool is not nil here, since Prepare has found it.
	scopes = unseenScopes(call, plan)
	if len(scopes) > 0 && !tool.ReadOnly {
		return &record.Result{Deferred: true, Output: deferredOutput}, scopes, nil
	}

	result, err = r.runPlan(ctx, call, plan)
	return result, scopes, err
}

// unseenScopes returns the folders of a plan whose instructions the model has not been given.
func unseenScopes(call *Call, plan *Plan) []string {
	scopes := call.Agent.Unseen(plan.Dir, plan.Action.Paths...)

	for _, dir := range slices.Compact(slices.Sorted(slices.Values(plan.OtherDirs))) {
		for _, scope := range call.Agent.Unseen(dir) {
			if !slices.Contains(scopes, scope) {
				scopes = append(scopes, scope)
			}
		}
	}
	return scopes
}

// recoverCall returns the result of an earlier attempt, or nil and no error if that had no effect.
func (r *Runner) recoverCall(ctx context.Context, tool *Tool, call *Call) (*record.Result, error) {
	// The arguments were readable when the call began.
	call.Arguments, _ = wire.ArgumentsObject(call.Arguments)

	if saved := r.UserHooks.SavedResult(call.ID); saved != nil {
		return copyOf(saved), nil
	}
	if tool == nil || tool.Recover == nil {
		return nil, ErrUnknownOutcome
	}
	return tool.Recover(ctx, call)
}

// Prepare works out what a call would do, without doing it. It repairs the encoding of
// call.Arguments.
func (r *Runner) Prepare(call *Call) (*Plan, error) {
	r.redirect(call)

	arguments, err := wire.ParseArguments(call.Arguments)
	if err != nil {
		const format = "The arguments are not a JSON object, so nothing ran: %v. They were: %s"
		return nil, Rejected(CodeMalformed, fmt.Sprintf(format, err, text.Line(call.Arguments, maxQuotedBytes)))
	}
	call.Arguments = arguments

	if err := r.checkLimits(call); err != nil {
		return nil, err
	}

	tool := r.Find(call.Name)
	if tool == nil {
		return nil, r.unknownTool(call)
	}
	if !r.Permits(tool) {
		return nil, notPermitted(tool)
	}

	plan, err := tool.Prepare(call)
	if err != nil {
		return nil, err
	}

	plan.Action.Tool = tool.Name
	plan.Action.Category = tool.Category

	// A plan that has an effect and names paths changes them. It is judged as an edit whatever its
	// tool declares, so that a wrong category cannot get a write past the rules or a read-only run.
	if plan.BuildIntent != nil && len(plan.Action.Paths) > 0 {
		plan.Action.Category = policy.CategoryEdit
	}

	if plan.Action.Arguments == "" {
		fields, _ := withoutAnnotations(arguments) // The tool has accepted them.
		plan.Action.Arguments = string(fields.JSON())
	}
	return plan, nil
}

// runPlan passes a call through the hooks and the review, saves its intent, and runs it.
func (r *Runner) runPlan(ctx context.Context, call *Call, plan *Plan) (*record.Result, error) {
	plan, err := r.screen(ctx, call, plan)
	if err != nil {
		return nil, err
	}
	plan, err = r.permit(ctx, call, plan)
	if err != nil {
		return nil, err
	}
	if err := saveIntent(ctx, call, plan); err != nil {
		return nil, err
	}

	call.hooked.ran = true
	call.hooked.action = plan.Action
	call.hooked.started = time.Now()

	result, err := plan.Run(ctx)
	// A rule may allow changing a file and deny reading it. Its old content must then not be shown or
	// saved.
	if result != nil && call.Policy.HidesOldContent(plan.Action) {
		result.Diff = policy.WithoutOldLines(result.Diff)
		result.Change = nil
	}
	return result, err
}

// permit returns the plan that may run. That is another one if a hook has changed the call in answer to
// the question about it.
func (r *Runner) permit(ctx context.Context, call *Call, plan *Plan) (*Plan, error) {
	if err := r.runHook(ctx, call); err != nil {
		return nil, err
	}

	err := r.review(ctx, call, plan)
	if !errors.Is(err, errHooksFirst) {
		return plan, err
	}

	answered, err := r.askHooks(ctx, call, plan)
	switch {
	case err != nil:
		return nil, err
	case answered != plan:
		return r.permit(ctx, call, answered)
	}
	return plan, r.review(ctx, call, plan)
}

func (r *Runner) runHook(ctx context.Context, call *Call) error {
	if !r.Hooks.Has(hooks.BeforeTool) {
		return nil
	}

	result := r.Hooks.Run(ctx, hooks.Event{Point: hooks.BeforeTool, Tool: call.Name, Arguments: call.Arguments})
	if result.Refusal != nil {
		return Rejected(codeHostDenied, "Not run: "+result.Refusal.Error())
	}
	return nil
}

// review waits for the verdict. If that allows the call, it sets its Policy, Approved and Confinement.
func (r *Runner) review(ctx context.Context, call *Call, plan *Plan) error {
	r.Survey(ctx, call.Workspace, &plan.Action)

	hooksFirst := !call.hooked.asked && r.UserHooks.Has(config.PermissionRequest)
	verdict := r.Reviewer.Decide(ctx, reviewer.Request{
		Turn:      call.Turn,
		Call:      call.ID,
		Subagent:  call.Agent.Subagent,
		Action:    plan.Action,
		Paths:     call.Workspace.Paths,
		Requests:  call.Agent.Requests,
		Exchanges: call.Agent.Exchanges,
		Results:   call.Agent.Results,

		Hooks:      call.hooked.stance,
		HookReason: call.hooked.reason,
		HooksFirst: hooksFirst,
		Limits:     call.Agent.Limits,
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if hooksFirst && verdict.Reason == reviewer.PermissionRequired {
		return errHooksFirst
	}
	if !verdict.Allowed {
		return refusal(plan.Action.Tool, verdict)
	}

	call.Policy = verdict.Policy
	call.Approved = verdict.Approved
	call.Confinement = verdict.Confinement
	return nil
}

// saveIntent returns once the plan's intent, if it has one, is on disk.
func saveIntent(ctx context.Context, call *Call, plan *Plan) error {
	if plan.BuildIntent == nil {
		return nil
	}

	// An error with advice is one that the model can work around. Any other is reported as a failure to save.
	intent, err := plan.BuildIntent()
	if _, isAdvised := errors.AsType[*advisedError](err); isAdvised {
		return err
	}
	if err != nil {
		return notSaved(err)
	}
	intent.Call = call.ID
	intent.Operation = actors.NewID()
	if call.hooked.rewritten {
		intent.Arguments = call.Arguments
	}
	call.Intent = intent

	if err := call.Save(ctx, intent); err != nil {
		return notSaved(err)
	}
	return nil
}

// truncate cuts a long output to its two ends. It stores the output, and adds a handle, which is
// the name by which read_tool_result finds it.
func (r *Runner) truncate(result *record.Result, maxBytes int) {
	if len(result.Output) <= maxBytes {
		return
	}

	trailer := "\n[The whole result could not be stored.]"
	blob, err := r.Blobs.Put([]byte(text.Shorten(result.Output, maxStoredBytes)))
	if err == nil {
		trailer = record.HandleNote(blob)
		result.Blob = blob
	}
	result.Output = text.Shorten(result.Output, maxBytes-len(trailer)) + trailer
}
