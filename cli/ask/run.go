package ask

import (
	"cmp"
	"errors"
	"os"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
)

// view shows the events of a turn in one of the output modes.
type view interface {
	show(messages.Event)
	// finish completes the output. It returns an error if some could not be written.
	finish() error
}

// Execute runs the request and returns the exit status.
func (c *Command) Execute(global supervisor.Options) int {
	options, err := c.options(global)
	if err != nil {
		return c.Refuse(err)
	}
	var command messages.Command = messages.Finish{}
	if !c.Finish {
		prompt, err := c.prompt()
		if command = (messages.Prompt{Text: prompt}); err != nil {
			return c.Refuse(err)
		}
	}
	signals := catchSignals()
	conversation, err := supervisor.Open(options)
	if err != nil {
		return c.report(&result{}, err)
	}
	signals.onArrival(func() { _ = conversation.Close() }) // the error is reported below

	view, tally := c.view(&stdout{closed: signals.outputClosed}), tally{result: result{Model: conversation.Model(), SessionID: conversation.ID()}}
	if c.Ultrafast != nil && *c.Ultrafast {
		view.show(messages.Notice{Text: "--ultrafast has no effect in this fx"})
	}
	if err = conversation.Send(command); err == nil {
		follow(conversation, view, &tally)
	}
	if len(c.Words) > 0 && !c.Stdin && !isTerminal(os.Stdin) && inputIsWaiting() {
		view.show(messages.Notice{Text: "standard input was not read, because a prompt was given; add --stdin to append it"})
	}
	unclean := conversation.Close()
	for event := range conversation.Events() {
		view.show(event)
	}
	err = cmp.Or(err, tally.finish(), view.finish(), unclean)
	signals.dieIfCaught()
	if coded, ok := errors.AsType[*messages.Error](err); ok && tally.ended != nil && tally.ended.Outcome == messages.Paused && tally.SessionID != "" {
		paused := *coded
		paused.Message += ". To go on: fx ask --resume " + tally.SessionID + " --finish"
		err = &paused
	}
	return c.report(&tally.result, err)
}

func follow(conversation *supervisor.Conversation, view view, tally *tally) {
	for event := range conversation.Events() {
		tally.add(event)
		view.show(event)
		switch event := event.(type) {
		case messages.ApprovalNeeded:
			_ = conversation.Send(approve(event)) // fails only once it is closed
		case messages.TurnEnded:
			return
		}
	}
}

func (c *Command) view(out *stdout) view {
	switch {
	case c.StreamJSON:
		return jsonView{out}
	case c.JSON, c.Quiet:
		return &plainView{}
	case isTerminal(os.Stdout):
		return newTerminalView(out, !c.NoColor && os.Getenv("NO_COLOR") == "")
	}
	return &plainView{answer: out}
}

// Refuse reports bad arguments or input, and returns the exit status.
func (c *Command) Refuse(err error) int {
	if c.JSON || c.StreamJSON {
		return c.print(&result{ExitCode: 1, Error: output.Coded(err).Code, Message: err.Error()})
	}
	return c.report(&result{}, err)
}

func (c *Command) report(r *result, err error) int {
	if err != nil {
		output.Complain("ask", err.Error())
		r.fail(output.Coded(err))
	}
	return c.print(r)
}

func (c *Command) print(r *result) int {
	if c.StreamJSON {
		r.Type = "result"
	}
	if c.JSON || c.StreamJSON {
		if err := output.JSON(r); err != nil {
			output.Complain("ask", "cannot print the result: "+err.Error())
			return 1
		}
	}
	return r.ExitCode
}
