// Package shell has the tool that runs commands. It is not an API.
package shell

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/terminal"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

const (
	usualDeadline = 10 * time.Minute
	// stopTime is the longest that stopping a command may take.
	stopTime = 10 * time.Second
)

// Shell makes the tool for one conversation.
type Shell struct {
	Place     config.Place
	Terminals terminal.Terminals
	Secrets   text.Secrets
	MaxBytes  int
	// Deadline, if set, is the most that any command gets.
	Deadline time.Duration
	// Refusal, if set, is why no command may run.
	Refusal string
}

// Tool returns shell.
func (s *Shell) Tool() tool.Tool {
	return tool.Tool{
		Tool: record.Tool{
			Name: "shell",
			Description: "Run a command in a new shell and wait for it to end. It has no input and no terminal. " +
				"You get its exit code and its output; of long output, both ends and a handle.",
			Schema: []byte(`{"type":"object","properties":{"action":{"type":"string","enum":["run"]},"command":{"type":"string"},"cwd":{"type":"string"},` +
				`"timeout_ms":{"type":"integer","description":"Kills it after this long. Default 600000"},` +
				`"profile":{"type":"string","enum":["user","clean"],"description":"clean skips the user's shell start-up files"}},"required":["action","command"]}`),
		},
		Category: reviewer.CategoryBash, Prepare: s.prepare, Settle: s.settle,
	}
}

func (s *Shell) prepare(call *tool.Call) (*tool.Plan, error) {
	r, err := parse(call.Arguments)
	if err != nil {
		return nil, err
	}
	if s.Refusal != "" {
		return nil, tool.Rejected("unavailable", s.Refusal)
	}
	dir, err := tool.Resolve(s.Place, cmp.Or(r.Dir, "."))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir.Real); err != nil || !info.IsDir() {
		return nil, tool.Invalid("shell: cwd %s is not a folder.", dir.Shown)
	}
	spec := process.Spec{Command: r.Command, Dir: dir.Real, Clean: r.Profile == "clean", TimeoutMS: cmp.Or(r.TimeoutMS, s.Deadline.Milliseconds(), usualDeadline.Milliseconds())}
	if s.Deadline > 0 {
		spec.TimeoutMS = min(spec.TimeoutMS, s.Deadline.Milliseconds())
	}
	return &tool.Plan{
		Action: reviewer.Action{Targets: []string{r.Command}, Command: &reviewer.Command{Text: r.Command, Dir: dir.Real}},
		Dir:    dir.Real,
		Intend: func() (*record.Intent, error) {
			return &record.Intent{Command: &record.Command{Text: r.Command, Dir: dir.Real}}, nil
		},
		Run: func(ctx context.Context) (*record.Result, error) {
			spec.ID = call.Intent.Operation
			notice, err := s.Terminals.Start(ctx, spec)
			if err != nil && ctx.Err() == nil {
				// The keeper may have died just after it forked.
				if neverRan, _ := s.Terminals.Abandon(spec.ID, time.Now()); !neverRan {
					return s.follow(ctx, call, "")
				}
			}
			if err != nil {
				return nil, err
			}
			return s.follow(ctx, call, notice)
		},
	}, nil
}

// settle picks up a command that an earlier attempt may have started.
func (s *Shell) settle(ctx context.Context, call *tool.Call) (*record.Result, error) {
	id := call.Intent.Operation
	if neverRan, err := s.Terminals.Abandon(id, call.IntendedAt); neverRan {
		return nil, nil
	} else if err != nil {
		return nil, tool.ErrUnknownOutcome
	}
	switch call.Ending {
	case "":
		return s.follow(ctx, call, "")
	case messages.Interrupted: // the user has moved on, but has not asked to stop it
		status, err := s.Terminals.Next(ctx, id, -1)
		if err != nil {
			return nil, tool.ErrUnknownOutcome
		}
		return s.report(call, status, ""), nil
	default:
		return s.stop(ctx, call)
	}
}

// follow shows a command's output until it ends or the call is cancelled.
func (s *Shell) follow(ctx context.Context, call *tool.Call, notice string) (*record.Result, error) {
	live := liveOutput{Shell: s, call: call}
	for seen := int64(0); ; {
		status, err := s.Terminals.Next(ctx, call.Intent.Operation, seen)
		if errors.Is(context.Cause(ctx), actors.ErrInterrupted) {
			return s.stop(ctx, call)
		} else if err != nil {
			return nil, tool.Advised("It may have partly run. Check its effects before you repeat it.", "fx lost track of the command: %w", err)
		}
		if live.show(status); status.State != process.Running {
			return s.report(call, status, notice), nil
		}
		seen = status.Written
	}
}

func (s *Shell) stop(ctx context.Context, call *tool.Call) (*record.Result, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	if s.Terminals.Stop(ctx, call.Intent.Operation, false) != nil {
		return nil, tool.ErrUnknownOutcome
	}
	status, err := s.Terminals.Next(ctx, call.Intent.Operation, 1<<62)
	if err != nil {
		return nil, tool.ErrUnknownOutcome
	}
	return s.report(call, status, ""), nil
}
