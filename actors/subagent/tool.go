package subagent

// This file is the tool with which the main agent delegates. Before a call gives out its task, it
// saves a record, its intent, with the subagent's id. After a crash, that leads the call back to the same
// subagent and the same task.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// Name is what the model calls the tool.
const Name = "subagent"

const description = "Delegate to another agent, which has your tools and none of your context, and wait for its answer. " +
	"run gives a one-off task. message talks to a named agent, which is created at first use and remembers everything. " +
	"Calls in one reply run together. list shows the named agents; stop ends one's work and commands."

const (
	actionRun     = "run"
	actionMessage = "message"
	actionList    = "list"
	actionStop    = "stop"
)

const (
	maxTextBytes   = 64 << 10
	maxNameBytes   = 64
	maxModelBytes  = 256
	maxEffortBytes = 64
)

// forceStop is false, so that a subagent's commands get SIGTERM and a moment to clean up.
const forceStop = false

type arguments struct {
	Action       string `json:"action" enum:"run,message,list,stop"`
	Task         string `json:"task,omitzero"`
	Agent        string `json:"agent,omitzero" jsonschema:"A name of a-z, 0-9, - and _"`
	Message      string `json:"message,omitzero"`
	Instructions string `json:"instructions,omitzero" jsonschema:"Its standing role"`
	Type         string `json:"agent_type,omitzero"`
	Model        string `json:"model,omitzero"`
	Effort       string `json:"effort,omitzero"`
	Worktree     bool   `json:"worktree,omitzero" jsonschema:"Edit a private copy, merged at the end"`
}

// Definition returns the tool without a group behind it. It can describe calls, and cannot run them.
func Definition() tool.Tool { return Group{}.Tool() }

// Tool returns the tool that gives tasks to this group.
func (g Group) Tool() tool.Tool {
	return tool.Define(tool.Definition[arguments]{
		Name:        Name,
		Description: description + " agent_type is one of:\n" + g.agents.Catalog(),
		Category:    Name,
		Optional:    true,
		Kind:        view.KindDelegate,
		ActionVerbs: map[string]view.Verbs{
			actionRun:     {Doing: "Delegating", Done: "Delegated", Do: "Delegate"},
			actionMessage: {Doing: "Asking", Done: "Asked", Do: "Ask"},
			actionList:    {Doing: "Listing subagents", Done: "Listed subagents", Do: "List subagents"},
			actionStop:    {Doing: "Stopping", Done: "Stopped", Do: "Stop"},
		},
		Summarize: summarize,
		// The calls about one name keep their order.
		SerialKey: func(args arguments) string { return args.Agent },
		Decode:    decode,
		Prepare:   g.prepare,
		Recover:   g.recoverTask,
	})
}

func summarize(args arguments, _ record.Terminals) view.CallSummary {
	subject := strings.Trim(args.Agent+": "+args.Task+args.Message, ": ")
	return view.CallSummary{Action: args.Action, Subject: subject}
}

// decode reports its errors in the same forms as the tool's results.
func decode(call *tool.Call) (arguments, error) {
	args, err := tool.Decode[arguments](call)
	args.Action = cmp.Or(args.Action, args.impliedAction())

	switch {
	case errors.As(err, new(tool.UnknownArgumentError)):
		return args, reject("unknown_field", err.Error())
	case err != nil:
		return args, reject("invalid_field_type", err.Error())
	}
	return args, args.check()
}

// impliedAction returns the only action that takes the given arguments, or "".
func (a arguments) impliedAction() string {
	switch {
	case a.Task != "" && a.Agent == "" && a.Message == "":
		return actionRun
	case a.Task == "" && a.Agent != "" && a.Message != "":
		return actionMessage
	}
	return ""
}

func (a arguments) check() error {
	needsName := a.Action == actionMessage || a.Action == actionStop

	switch {
	case a.Action == "":
		return reject("missing_field", `subagent needs "action": run, message, list or stop.`)
	case !slices.Contains([]string{actionRun, actionMessage, actionList, actionStop}, a.Action):
		return reject("invalid_enum", `"action" must be run, message, list or stop.`)

	case a.Action == actionRun && a.Agent != "":
		return reject("unknown_field", `run takes no "agent". To create or continue a named agent, use the action message.`)
	case a.Action == actionRun && !isText(a.Task):
		return reject("invalid_task", `run needs "task": text of up to 64 KiB.`)
	case needsName && !isName(a.Agent):
		return reject("invalid_agent", `"agent" must be 1 to 64 of a-z, 0-9, - and _, and start with a letter or a digit.`)
	case a.Action == actionMessage && !isText(a.Message):
		return reject("invalid_message", `message needs "message": text of up to 64 KiB.`)

	case a.Instructions != "" && !isText(a.Instructions):
		return reject("invalid_instructions", `"instructions" must be text of up to 64 KiB.`)
	case text.Line(a.Model, maxModelBytes) != a.Model || text.Line(a.Effort, maxEffortBytes) != a.Effort:
		return reject("invalid_field_type", `"model" must be a model's id, and "effort" a level such as low or high.`)
	}
	return nil
}

func isText(s string) bool {
	return strings.TrimSpace(s) != "" && len(s) <= maxTextBytes && utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

func isName(s string) bool {
	if s == "" || len(s) > maxNameBytes || s[0] == '-' || s[0] == '_' {
		return false
	}
	return strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func (g Group) prepare(call *tool.Call, args arguments) (*tool.Plan, error) {
	switch args.Action {
	case actionList:
		return &tool.Plan{Run: g.listNamed}, nil
	case actionStop:
		stop := func(ctx context.Context) (*record.Result, error) { return g.stopNamed(ctx, call, args.Agent) }
		return &tool.Plan{Run: stop}, nil
	}

	if _, err := g.agents.Find(args.Type); err != nil {
		return nil, reject(codeUnknownType, err.Error())
	}

	buildIntent := func() (*record.Intent, error) {
		if args.Action == actionRun {
			return &record.Intent{Subagent: record.OneOffAgent(actors.NewID())}, nil
		}
		return &record.Intent{Subagent: record.NamedAgent(args.Agent)}, nil
	}
	run := func(ctx context.Context) (*record.Result, error) { return g.delegate(ctx, call, g.taskOf(call, args)) }
	return &tool.Plan{Action: policy.Action{Target: strings.ToLower(args.Type)}, BuildIntent: buildIntent, Run: run}, nil
}

// recoverTask takes up a call that had saved its intent before a crash or a restart.
func (g Group) recoverTask(ctx context.Context, call *tool.Call, args arguments) (*record.Result, error) {
	t := g.taskOf(call, args)
	t.recovering = true
	t.ending = call.Ending
	return g.delegate(ctx, call, t)
}

// taskOf returns the task of a call whose intent has been saved.
func (g Group) taskOf(call *tool.Call, args arguments) task {
	definition, _ := g.agents.Find(args.Type) // The group refuses a task whose definition is gone.

	t := task{
		child:     call.Intent.Subagent,
		operation: call.Intent.Operation,
		text:      args.Message,
		config: record.SubagentConfig{
			Instructions: args.Instructions,
			Model:        args.Model,
			Effort:       strings.ToLower(args.Effort),
			Type:         strings.ToLower(args.Type),
			Worktree:     args.Worktree || definition.Worktree,
		},
		call:      call.ID,
		turn:      call.Turn,
		requests:  call.Agent.Requests,
		exchanges: call.Agent.Exchanges,
		limits:    call.Agent.Limits,
	}

	if args.Action == actionRun {
		t.text = args.Task
	}
	return t
}

// delegate waits for a task to end. It waits even after a cancel, so that the whole tree is at
// rest when the turn ends. It returns nil for a task that was never begun.
func (g Group) delegate(ctx context.Context, call *tool.Call, t task) (*record.Result, error) {
	uncancelled := context.WithoutCancel(ctx)

	result, err := actors.AskRetrying(ctx, g.ref, &assign{task: t})
	if errors.Is(err, actors.ErrInterrupted) {
		// Assigning the same task again tells the group to stop it.
		t.ending = messages.Cancelled
		result, err = actors.AskRetrying(uncancelled, g.ref, &assign{task: t})
	}

	switch {
	case err != nil:
		return nil, tool.ErrUnknownOutcome
	case result.outcome == "":
		return nil, nil
	case result.suspended:
		return nil, tool.ErrSuspended
	}

	// Nobody is left to read the commands of a one-off subagent, though the user may attach to a
	// terminal. At worst, one that cannot be stopped runs until fx exits.
	oneOff := record.AgentName(t.child) == ""
	for _, command := range result.leftRunning {
		if oneOff && !command.TTY {
			_ = call.Workspace.Commands.Stop(uncancelled, command.ID, forceStop)
		}
	}

	changed := g.journal.ChangedByTask(t.operation, call.Workspace.Root())
	if result.worktree != nil {
		changed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(changed, result.worktree.Files))))
	}
	return result.report(changed, call.MaxResultBytes), nil
}

func (g Group) listNamed(ctx context.Context) (*record.Result, error) {
	subagents, err := g.List(ctx)

	var lines []string
	for _, s := range subagents {
		if s.Name != "" {
			lines = append(lines, fmt.Sprintf("%s: %s, %d turns; last message: %s", s.Name, s.State, s.Turns, s.Task))
		}
	}
	return success(cmp.Or(strings.Join(lines, "\n"), "There is no named agent.")), err
}

func (g Group) stopNamed(ctx context.Context, call *tool.Call, name string) (*record.Result, error) {
	id := record.NamedAgent(name)
	if err := g.Halt(ctx, id); err != nil {
		return nil, err
	}

	records, err := g.journal.LoadAgent(id)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, reject("child_unavailable", "There is no agent of that name. The action list shows them.")
	}

	for _, command := range leftRunning(records) {
		err = errors.Join(err, call.Workspace.Commands.Stop(ctx, command.ID, forceStop))
	}
	return success(name + " is idle, and its commands are stopped. It remembers everything; a message wakes it."), err
}
