package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// widestBatch bounds the calls that run side by side.
const widestBatch = 16

// intends asks the agent to save an intent, and to answer when it is on disk.
type intends struct {
	intent *record.Intent
	reply  actors.Reply[error]
}

// startTools starts the first call without a result. If that only reads, the
// adjacent ones that only read start with it.
func (a *agent) startTools() {
	for i := range a.turn.calls {
		c := &a.turn.calls[i]
		if c.result != nil {
			continue
		}
		t := a.Tools.Find(c.Name)
		readOnly := t != nil && t.ReadOnly
		if len(a.tasks) == 0 || readOnly {
			a.startCall(c, readOnly)
		}
		if !readOnly || len(a.tasks) == widestBatch {
			break
		}
	}
	a.phase = a.runningTools(len(a.tasks))
}

func (a *agent) startCall(c *call, readOnly bool) {
	self, runner, publish, turn, id := a.self.Ref(), a.Tools, a.Publish, a.turn.id, c.ID
	call := &tool.Call{
		Turn: turn, ID: id, Name: c.Name, Arguments: c.Arguments,
		Intent: c.intent, IntendedAt: time.UnixMilli(c.intendedMS),
		Unseen: a.unseenScopes(), Terminals: a.terminals, History: a.historyText, Requests: slices.Clip(a.requests), Results: slices.Clone(a.turn.results),
		Print: func(text string) { publish(messages.ToolOutput{Turn: turn, Call: id, Text: text}) },
		Save: func(ctx context.Context, intent *record.Intent) error {
			failure, err := actors.Ask(ctx, self, func(reply actors.Reply[error]) actors.Message { return intends{intent, reply} })
			return errors.Join(err, failure)
		},
	}
	if !readOnly {
		call.Versions, call.Commands = maps.Clone(a.versions), slices.Clip(a.commands)
	}
	if a.turn.stopping != nil {
		call.Ending = a.turn.stopping.Outcome
	} else if c.misplaced {
		call.Ending = messages.Interrupted
	}
	if a.isAnnounced(c) {
		arguments, _ := model.ArgumentsObject(c.Arguments)
		action, subject := tool.Describe(arguments, a.terminals...)
		a.Publish(messages.ToolStarted{Turn: turn, Call: id, Name: c.Name, Arguments: arguments, Action: action, Subject: subject})
		a.announced[id] = true
	}
	a.spawn("tool",
		func(ctx context.Context) actors.Message { return runner.Run(ctx, call) },
		func(err error) actors.Message { return tool.Crashed(id, err) })
}

// isAnnounced is false for calls that nobody will see start: those of a turn from
// before this process, and those that a stopping turn will not get to.
func (a *agent) isAnnounced(c *call) bool {
	return a.running() && (a.turn.stopping == nil || c.intent != nil)
}

func (a *agent) runningTools(running int) func(actors.Message) {
	return func(message actors.Message) {
		switch message := message.(type) {
		case intends:
			if c := a.turn.find(message.intent.Call); c != nil && c.result == nil {
				a.commit(message.intent)
				a.Journal.Flush(message.reply)
			}
		case *record.Result:
			if c := a.turn.find(message.Call); c != nil && c.result == nil {
				a.finishCall(c.Name, message)
				if running--; running == 0 {
					a.rest()
				}
			}
		}
	}
}

func (a *agent) finishCall(name string, result *record.Result) {
	a.commit(result)
	if a.announced[result.Call] {
		delete(a.announced, result.Call)
		a.Publish(messages.ToolFinished{
			Turn: a.turn.id, Call: result.Call, Name: name, Output: result.Output,
			Error: result.Error, Deferred: result.Deferred, Diff: result.Diff, Command: result.Command,
		})
	}
}
