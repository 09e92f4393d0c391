package headless

// This file runs `fx ask`, from its parsed flags to its exit status. With --finish there is no
// prompt, and the command continues the conversation's last turn instead.

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/control"
	"github.com/fx/fx/supervisor/remote"
)

// Execute runs `fx ask`, and returns the exit status.
func (c *Command) Execute(global supervisor.Options) int {
	return c.execute(global).ExitCode
}

// Refuse reports bad arguments or input, and returns the exit status.
func (c *Command) Refuse(err error) int {
	return c.refuse(err).ExitCode
}

// execute runs the command, and returns the result that it has reported.
func (c *Command) execute(global supervisor.Options) result {
	c.started = time.Now()

	options, err := c.options(global)
	if err != nil {
		return c.refuse(err)
	}

	var prompt messages.Prompt
	if !c.Finish {
		prompt, err = c.readPromptBy(options.Deadline)
		if err != nil {
			return c.refuse(err)
		}
	}

	if err := c.enterWorktree(&options); err != nil {
		return c.refuse(err)
	}

	if c.Detach {
		return c.report(c.detach(options, prompt))
	}
	return c.report(c.converse(options, prompt))
}

// detach leaves the work to a background process. With --finish, the prompt is empty.
func (c *Command) detach(options supervisor.Options, prompt messages.Prompt) (result, error) {
	started, err := remote.Detach(remote.Job{Options: options, Prompt: prompt.Text, Images: prompt.Images})
	for _, notice := range started.Notices {
		output.Complain("ask", notice)
	}

	if err == nil && !c.JSON {
		_, err = fmt.Println(started.ID)
	}
	return result{Model: started.Model, SessionID: started.ID}, err
}

const (
	// A run of more than maxCallsOfShortRun calls does not notice the time of one garbage collection.
	maxCallsOfShortRun = 400
	// closingGCPercent has the first collection come at 16 MB.
	closingGCPercent = 400
)

// converse does the work in this process. With --finish, the prompt is empty. If a signal arrives,
// converse does not return.
func (c *Command) converse(options supervisor.Options, prompt messages.Prompt) (result, error) {
	signals := catchSignals()

	conversation, err := remote.Open(options)
	if err != nil {
		return result{}, err
	}
	signals.onArrival(func(hungUp bool) {
		conversation.Controls().Hurry()

		// After SIGHUP, HandOver closes the conversation but leaves its turn open for another
		// process. The errors can be dropped, because the later call of Close returns the same one.
		if hungUp {
			_ = conversation.Controls().HandOver()
		}
		_ = conversation.Close()
	})

	var past control.PastTerms
	if c.Finish {
		past = conversation.Controls().PastTerms()
	}

	// JSON that has yet to be validated is of no use to the reader.
	hasSchema := c.OutputSchema != nil || past.HasSchema
	display := c.newDisplay(c.Final || hasSchema, signals.outputClosed)
	tally := newTally(conversation.Model(), conversation.ID())
	tally.countsOnly = !c.printsJSON()
	handle := func(event messages.Event) {
		tally.add(event)
		display.show(event)
	}

	if c.Ultrafast != nil && *c.Ultrafast {
		display.show(messages.Notice{Text: "--ultrafast has no effect in this fx"})
	}

	promptID, sendErr := c.begin(conversation, prompt)
	if sendErr == nil {
		// A question at the terminal must not outlast the turn.
		deadline := options.Deadline
		if past.TimeLimit > 0 && deadline.IsZero() {
			deadline = time.Now().Add(past.TimeLimit)
		}
		follow(conversation, promptID, deadline, handle)
	}

	if c.leftInputUnread() {
		const notice = "standard input was not read, because a prompt was given; add --stdin to append it"
		display.show(messages.Notice{Text: notice})
	}
	if conversation.Controls().Setup().Interface.SoundAtTurnEnd && isTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\a")
	}

	// This puts the next garbage collection off. Closing the conversation's database allocates about 5
	// MB, which would start one just before the process ends. Skipping that takes a one-step run from
	// 29 ms to 27 ms (7%). The collector stays on, since the close may read many records for a checkpoint.
	if tally.result.Steps <= maxCallsOfShortRun {
		debug.SetGCPercent(closingGCPercent)
	}

	// Closing produces the last events, which tell the user about commands that keep running.
	closeErr := conversation.Close()
	for event := range conversation.Events() {
		handle(event)
	}

	outcome, turnErr := tally.finish()
	outcome.dropMissingOutputFiles()
	if c.printsJSON() {
		outcome.CostUSD = costOf(conversation.Conversation)
	}
	displayErr := display.finish()
	signals.dieIfCaught()
	return outcome, cmp.Or(sendErr, turnErr, displayErr, closeErr)
}

// begin sends the work, and returns the id that it has given the prompt. With --finish there is no
// prompt, and so no id.
func (c *Command) begin(conversation *remote.Conversation, prompt messages.Prompt) (messages.PromptID, error) {
	if c.Finish {
		return "", conversation.Send(messages.Finish{})
	}

	// The conversation may have been taken over from a background process in the middle of a turn.
	// That turn goes on, and the prompt joins it.
	if conversation.Unfinished() {
		if err := conversation.Send(messages.Finish{}); err != nil {
			return "", err
		}
	}

	prompt.ID = messages.PromptID(record.AskPrefix + rand.Text())
	return prompt.ID, conversation.Send(prompt)
}

// liveConversation is what follow needs of a [remote.Conversation].
type liveConversation interface {
	Events() iter.Seq[messages.Event]
	Send(messages.Command) error
	Rest() bool
}

// follow passes each event to handle, and puts questions to the user, until the work is over or the
// conversation is closed. The prompt is the id of the one that was sent, or empty if none was.
func follow(conversation liveConversation, prompt messages.PromptID, deadline time.Time, handle func(messages.Event)) {
	for event := range conversation.Events() {
		handle(event)

		// Sending an answer fails only after Close, which ends this loop too.
		switch event := event.(type) {
		case messages.ApprovalNeeded:
			_ = conversation.Send(Approve(event, deadline))

		case messages.InputNeeded:
			_ = conversation.Send(userAtTerminal(deadline).provide(event))

		case messages.Idle:
			// Idle says that the conversation has no work left. If begin sent a Finish before the
			// prompt, an Idle may be about that alone.
			coversPrompt := prompt == "" || event.LastPrompt == prompt

			// Rest stops `fx send` from adding prompts, so that fx can exit. It returns false if
			// one has arrived meanwhile, and then another Idle follows.
			if coversPrompt && conversation.Rest() {
				return
			}
		}
	}
}

// refuse reports an error in the arguments or the input. With JSON, standard error stays empty.
func (c *Command) refuse(err error) result {
	if c.printsJSON() {
		return c.printJSON(result{ExitCode: 1, Error: wire.Coded(err).Code, Message: err.Error()})
	}
	return c.report(result{}, err)
}

// report prints how the run ended, and returns the result with its exit status.
func (c *Command) report(r result, err error) result {
	if err != nil {
		output.Complain("ask", err.Error())
		r.fail(wire.Coded(err))
	}

	if c.printsJSON() {
		return c.printJSON(r)
	}
	return r
}

func (c *Command) printJSON(r result) result {
	if !c.started.IsZero() {
		r.DurationMS = time.Since(c.started).Milliseconds()
	}
	if c.StreamJSON {
		r.Type = "result"
	}

	switch err := output.JSON(r); {
	case errors.Is(err, syscall.EPIPE):
		// The reader has left, as head does. Other programs die of SIGPIPE then, without a word.
		r.ExitCode = 128 + int(syscall.SIGPIPE)
	case err != nil:
		output.Complain("ask", "cannot print the result: "+err.Error())
		r.ExitCode = 1
	}
	return r
}
