package remote

// This file has both sides of detaching, which moves a conversation to a background process. Detach runs fx
// again with Flag, and writes a job to its standard input. Main, in the new process, answers with one line
// once the job is on disk, and then works on alone.

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/supervisor"
)

// Flag is the argument that makes fx a detached process.
const Flag = "--fx-internal-detached"

// Job is what a detached process does. Without a prompt it finishes the open turn.
type Job struct {
	Options supervisor.Options

	Prompt string
	Images []messages.Image
	// Agent is the named subagent that the prompt is for, or empty for the main agent.
	Agent string

	// OnlyIfFree fails the job if a detached process has the conversation, instead of taking it over.
	OnlyIfFree bool
}

// Started is a job that is on disk and under way.
type Started struct {
	ID      string          `json:"id"`
	Model   string          `json:"model"`
	Notices []string        `json:"notices"`
	Error   *messages.Error `json:"error"`
}

// Detach gives a job to a new process, which outlives this one and its terminal.
func Detach(job Job) (Started, error) {
	// A call that needs a person waits, until one takes the conversation back.
	job.Options.Attended = true

	encoded, err := encodeJob(job)
	if err != nil {
		return Started{}, err
	}
	program, err := process.Program()
	if err != nil {
		return Started{}, err
	}

	// The job is not among the arguments, which any user can read.
	command := exec.Command(program, Flag)
	command.Stdin = bytes.NewReader(encoded)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	answers, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return Started{}, fmt.Errorf("cannot start a detached fx: %w", err)
	}

	started, err := readLine[Started](bufio.NewReader(answers))
	if err == nil && started.Error == nil {
		return started, nil
	}

	// The conversation is free again only when the process has exited.
	_ = command.Wait()

	if err != nil {
		return started, errors.New("the detached fx ended before it had begun; run the same without detaching to see why")
	}
	return started, started.Error
}

// encodedJob is a Job as it is sent. Where an upgrade has replaced the binary, an older fx may send
// one to finish a turn, so the names of the fields must stay.
type encodedJob struct {
	Options supervisor.Options
	// Command is the prompt, in the form of wire.EncodeCommand. It is absent if there is none.
	Command    json.RawMessage `json:",omitempty"`
	Agent      string
	OnlyIfFree bool
}

func encodeJob(job Job) ([]byte, error) {
	encoded := encodedJob{Options: job.Options, Agent: job.Agent, OnlyIfFree: job.OnlyIfFree}
	if job.Prompt != "" {
		encoded.Command = wire.EncodeCommand(messages.Prompt{Text: job.Prompt, Images: job.Images})
	}
	return json.Marshal(encoded)
}

func decodeJob(from io.Reader) (Job, error) {
	var encoded encodedJob
	if err := json.NewDecoder(from).Decode(&encoded); err != nil {
		return Job{}, err
	}

	job := Job{Options: encoded.Options, Agent: encoded.Agent, OnlyIfFree: encoded.OnlyIfFree}
	if encoded.Command == nil {
		return job, nil
	}

	command, err := wire.DecodeCommand(encoded.Command)
	if prompt, ok := command.(messages.Prompt); ok {
		job.Prompt = prompt.Text
		job.Images = prompt.Images
	}
	return job, err
}

// Main is the detached process, and returns its exit status. It ends when the conversation is idle,
// or has been handed over.
func Main() int {
	// With SIGPIPE caught, the process lives on if the one that started it has gone.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	if err := runJob(); err != nil {
		report(Started{Error: wire.Coded(err)})
		return 1
	}
	return 0
}

// runJob returns an error only if the job could not be started. Later there is nobody to tell.
func runJob() error {
	job, err := decodeJob(os.Stdin)
	if err != nil {
		return err
	}

	const detached = true
	c, err := open(job, detached)
	if err != nil {
		return err
	}
	defer c.Close() //nolint:errcheck // There is nobody to tell.

	if err := c.startJob(job); err != nil {
		return err
	}

	// SIGTERM and SIGINT cancel the turn. A hang-up leaves it open, to be finished later.
	stopClosing := onSignal(c.Close, syscall.SIGTERM, syscall.SIGINT)
	defer stopClosing()
	stopHandingOver := onSignal(c.Controls().HandOver, syscall.SIGHUP)
	defer stopHandingOver()

	c.reportAndWait()
	return nil
}

func (c *Conversation) startJob(job Job) error {
	// Finish continues the open turn. That is the whole of a job without a prompt. A prompt joins
	// the turn if the conversation was taken over in the middle of one.
	if job.Prompt == "" || c.Unfinished() {
		if err := c.Send(messages.Finish{}); err != nil {
			return err
		}
	}

	switch {
	case job.Prompt == "":
		return nil
	case job.Agent != "":
		return c.Controls().Deliver(job.Agent, job.Prompt)
	}
	id := messages.PromptID(record.AskPrefix + rand.Text())
	return c.Send(messages.Prompt{ID: id, Text: job.Prompt, Images: job.Images})
}

// reportAndWait reports the start of the job, and returns when there is no work left.
func (c *Conversation) reportAndWait() {
	started := Started{ID: c.ID(), Model: c.Model()}
	reported := false

	for event := range c.Events() {
		notice, isNotice := event.(messages.Notice)

		switch {
		case reported:
		case isNotice:
			started.Notices = append(started.Notices, notice.Text)
		default:
			// An event comes only when all before it is on disk, so the job is safe. If the first
			// event is already an end, the job was refused.
			if ended, ok := event.(messages.TurnEnded); ok {
				started.Error = ended.Error
			}
			report(started)
			reported = true
		}

		// Rest fails if another process has just sent a prompt, and another Idle follows then.
		if _, ok := event.(messages.Idle); ok && c.Rest() {
			return
		}
	}
}

// report answers the process that has called Detach, if it is still there.
func report(started Started) { _, _ = os.Stdout.Write(wire.Line(started)) }

// onSignal calls action at the first of some signals, until the function that it returns is called.
func onSignal(action func() error, signals ...os.Signal) func() {
	signalled, release := signal.NotifyContext(context.Background(), signals...)
	cancelAction := context.AfterFunc(signalled, func() { _ = action() })

	return func() {
		cancelAction()
		release()
	}
}
