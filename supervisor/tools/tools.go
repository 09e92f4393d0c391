// Package tools answers a front end's questions about fx's tools, without an open conversation.
// It is not an API.
package tools

import (
	"context"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/builtin"
	"github.com/fx/fx/actors/tool/skills"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/actors/workspace/local"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// Info returns what a tool says of itself. For one that is not fx's own, that is the zero value.
func Info(name string) view.ToolInfo { return builtin.Info(name) }

// Verbs returns the words with which to say what a call does. The action tells the uses of one tool
// apart, such as the shell's "run" and "stop". It comes from the call's summary or its ToolStarted.
func Verbs(name, action string) view.Verbs { return builtin.Verbs(name, action) }

// Describe summarises a call. It is a [view.Describer]. A call about one of the terminals has that
// terminal's command as its subject; terminals may be nil.
func Describe(name, arguments string, terminals record.Terminals) view.CallSummary {
	return builtin.Describe(name, arguments, terminals)
}

// Arguments returns a call's arguments without the wrapper that some models put around them.
func Arguments(arguments string) jsontext.Value {
	unwrapped, _ := tool.Unwrap(arguments) // Bad arguments are reported by the call's result.
	return unwrapped
}

// IsNameOrCategory reports whether a permission rule with this name would cover one of fx's tools.
func IsNameOrCategory(name string) bool { return builtin.IsNameOrCategory(name) }

// IsSkillName reports whether a skill may have a name.
func IsSkillName(name string) bool { return skills.IsName(name) }

// Replay is [view.Replay] for a conversation that has fx's tools. It adds the FilesChanged events.
func Replay(agent string, records []record.Record) iter.Seq2[record.Record, messages.Event] {
	return withChanges(view.Replay(agent, records, Describe), rewind.ChangedAtEnds(records))
}

// ReplayRecent yields those events of [Replay] that come from the recent records.
func ReplayRecent(recent *view.Recent) iter.Seq2[record.Record, messages.Event] {
	return withChanges(recent.Replay(Describe), recent.Changed)
}

func withChanges(
	events iter.Seq2[record.Record, messages.Event], changed map[record.Seq][]string,
) iter.Seq2[record.Record, messages.Event] {
	return func(yield func(record.Record, messages.Event) bool) {
		for saved, event := range events {
			ended, isEnd := event.(messages.TurnEnded)
			files := changed[saved.Seq]
			if isEnd && len(files) > 0 && !yield(saved, messages.FilesChanged{Turn: ended.Turn, Files: files}) {
				return
			}

			if !yield(saved, event) {
				return
			}
		}
	}
}

// LocalWorkspace returns this machine's files, as the tools would see them. It runs no commands.
func LocalWorkspace(paths config.Paths, getenv func(name string) string) *workspace.Workspace {
	w := local.New(paths)
	w.Getenv = getenv
	return w
}

// Action works out what a call would do, without doing it.
func Action(w *workspace.Workspace, settings config.Settings, name, arguments string) (policy.Action, error) {
	runner := tool.Runner{Tools: builtin.Tools(builtin.Config{Settings: settings, OfferTerminals: true})}

	plan, err := runner.Prepare(&tool.Call{Name: name, Arguments: arguments, Workspace: w})
	if err != nil {
		return policy.Action{}, err
	}

	// This adds what the permission policy needs to know of the files, such as whether an undo could
	// restore them.
	runner.Survey(context.Background(), w, &plan.Action)
	return plan.Action, nil
}

// ListFiles returns the relative paths of the files that a person may want to name, in order.
func ListFiles(ctx context.Context, w *workspace.Workspace) []string {
	return builtin.ListFiles(ctx, w)
}
