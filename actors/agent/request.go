package agent

import (
	"context"
	"strings"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

const (
	// Streamed text is first saved after firstSave, so a quick reply costs no extra
	// record, and from then on every saveInterval.
	firstSave    = 200 * time.Millisecond
	saveInterval = time.Second
)

// stream is the model request in flight.
type stream struct {
	id string
	// unsaved is text that no Partial record has yet.
	unsaved   []byte
	replacing bool // the next text is the first of a new attempt
	restart   bool // unsaved replaces the saved text
	delay     time.Duration
	stopTimer func() bool // nil while no save is planned
}

// progress is what a request says, from its first word to its end. One field is set.
type progress struct {
	id      string
	deltas  []model.Delta
	retry   *model.Retry
	saveDue bool
	reply   *record.Reply
	sent    model.Transcript // with reply
	failure *model.Failure
	unsaved error
}

// startRequest takes the waiting prompts in, and asks the model.
func (a *agent) startRequest() {
	if len(a.waiting) > 0 {
		for _, prompt := range a.waiting {
			if prompt.Seq > a.turn.openedFor {
				a.Publish(messages.Steered{Turn: a.turn.id, Text: prompt.Text})
			}
		}
		a.commit(&record.Joined{Through: a.waiting[len(a.waiting)-1].Seq})
	}
	self, client, id, flushed := a.self, a.Client, actors.NewID(), make(chan error, 1)
	a.Journal.Flush(func(err error) { flushed <- err })

	a.warnOfBlindness()
	choice, fresh, blobs, blind := a.Settings.Model, a.history.messages[a.transcript.Len():], a.Tools.Blobs, a.blind()
	request := model.Request{
		Model: choice, System: a.epoch.System, Tools: a.epoch.Tools, Messages: a.transcript,
		MaxOutput: client.Connection.Info(choice.ID).MaxOutputTokens,
	}
	if a.turn.steps == 0 && a.Settings.FirstStepTextOnly {
		request.ToolChoice = model.NoTool
	}
	a.stream, a.phase = stream{id: id, delay: firstSave}, a.streaming
	a.spawn("model", func(ctx context.Context) actors.Message {
		request.Messages = request.Messages.Extend(client.Protocol, choice.ID, withPictures(fresh, blobs, blind))
		// The model is told nothing that a crash could take back.
		if err := <-flushed; err != nil {
			return progress{id: id, unsaved: err}
		}
		reply, failure := client.Complete(ctx, request, model.Observer{
			Deltas: func(deltas []model.Delta) { self.Post(progress{id: id, deltas: deltas}) },
			Retry:  func(retry model.Retry) { self.Post(progress{id: id, retry: &retry}) },
		})
		return progress{id: id, reply: reply, failure: failure, sent: request.Messages}
	}, func(err error) actors.Message {
		return progress{id: id, failure: &model.Failure{Cause: model.Internal, Message: err.Error()}}
	})
}

func (a *agent) streaming(message actors.Message) {
	switch p, _ := message.(progress); {
	case p.id != a.stream.id: // left over from an earlier request
	case p.reply != nil:
		a.transcript = p.sent
		a.accept(p.reply)
	case p.unsaved != nil:
		a.rest()
		a.stop(messages.Paused, unsaved(p.unsaved))
	case p.failure != nil && p.failure.Cause == model.TooLong && a.compactedFor != tooLong:
		a.savePartial()
		a.rest()
		a.compaction.overflow = p.failure
	case p.failure != nil && p.failure.Cause == model.NoImages && a.hasImages() && !a.blind():
		a.rest()
		a.commit(&record.Window{Origin: a.origin(), Tokens: a.usableInput(), NoImages: true})
	case p.failure != nil && p.failure.Cause == model.OverBudget:
		a.savePartial()
		a.rest()
		a.starved = true
	case p.failure != nil:
		a.savePartial()
		a.rest()
		a.stop(modelFailure(p.failure, a.Client.Credential.Source))
	case p.retry != nil:
		a.stream.replacing = true
		a.Publish(retrying(a.turn.id, *p.retry))
	case p.saveDue:
		a.savePartial()
	default:
		for _, delta := range p.deltas {
			a.show(delta)
		}
	}
}

func retrying(turn messages.TurnID, retry model.Retry) messages.Retrying {
	return messages.Retrying{
		Turn: turn, Attempt: retry.Attempt, Limit: model.AttemptLimit, DelayMS: retry.Delay.Milliseconds(),
		Cause: string(retry.Failure.Cause), Message: retry.Failure.Message,
	}
}

func (a *agent) show(delta model.Delta) {
	if delta.Reasoning {
		a.Publish(messages.Reasoning{Turn: a.turn.id, Text: delta.Text})
		return
	}
	a.Publish(messages.Text{Turn: a.turn.id, Text: delta.Text})
	s := &a.stream
	if s.replacing {
		s.unsaved, s.replacing, s.restart = nil, false, true
	}
	if s.unsaved = append(s.unsaved, delta.Text...); s.stopTimer == nil {
		s.stopTimer = a.self.After(s.delay, progress{id: s.id, saveDue: true})
	}
}

func (a *agent) savePartial() {
	if s := &a.stream; s.stopTimer != nil {
		s.stopTimer()
		a.commit(&record.Partial{Text: string(s.unsaved), Restart: s.restart})
		s.unsaved, s.restart, s.delay, s.stopTimer = nil, false, saveInterval, nil
	}
}

func (a *agent) accept(reply *record.Reply) {
	if a.stream.stopTimer != nil {
		a.stream.stopTimer()
	}
	a.stream = stream{}
	a.rest()
	for i := range reply.Calls {
		reply.Calls[i].ID = messages.CallID(actors.NewID())
	}
	a.commit(reply)
	for _, part := range reply.Parts {
		if search := part.Search; search != nil {
			started, finished := tool.Searched(a.turn.id, messages.CallID(actors.NewID()), search)
			a.Publish(started)
			a.Publish(finished)
		}
	}
	a.Publish(messages.Replied{Turn: a.turn.id, Usage: reply.Usage, ServedBy: reply.ServedBy, Continued: reply.Finish == record.FinishLength})
	switch {
	case reply.Finish == record.FinishLength:
		a.Publish(messages.Notice{Text: "the reply was cut off at the model's output limit"})
	case a.turn.answered && strings.TrimSpace(a.turn.answer) == "":
		a.Publish(messages.Notice{Text: "the model stopped without writing an answer"})
	case a.turn.answered && strings.HasPrefix(strings.TrimSpace(a.turn.answer), "<tool_call>"):
		a.Publish(messages.Notice{Text: "the model wrote a tool call as text, so nothing ran; its server needs a chat template that knows this model's tool calls"})
	}
}
