package agent

// This file sends one request to the model, and follows its reply. Text is saved in Partial records
// while it streams, so that a crash loses little of it. A repair is a change to a request that the
// provider has refused, and an epoch is a run of requests with the same system prompt and tools.

import (
	"context"
	"slices"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent/internal/state"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// RepairTopic is the topic of a notice about a repair.
const RepairTopic = "repair"

// Streamed text is first saved after firstSaveDelay, so that a quick reply costs no extra record,
// and from then on every saveInterval.
const (
	firstSaveDelay = 200 * time.Millisecond
	saveInterval   = time.Second
)

// streaming is the phase in which a request is under way, with its retries and repairs.
type streaming struct {
	task   taskID
	worker actors.Task
	turn   messages.TurnID

	// unsaved is the text that no Partial record has yet.
	unsaved []byte
	// withdrawn says that the text so far is no part of the reply, because the request is being
	// retried or the text was really reasoning. It is kept until other text takes its place.
	withdrawn bool
	// replacesSaved says that unsaved takes the place of the saved text, and does not follow it.
	replacesSaved bool

	saveDelay time.Duration
	// cancelSave is nil while no save is planned.
	cancelSave func() bool
}

func (a *agent) startRequest() {
	a.joinPrompts()

	flushed := make(chan error, 1)
	a.deps.Journal.Flush(func(err error) { flushed <- err })
	a.warnOfHiddenImages()

	task := newTaskID()
	self := a.self
	client := a.config.Client
	request := a.nextRequest()
	a.sentToolChoice = request.ToolChoice

	observer := model.Observer{
		Deltas:   func(d []model.Delta) { self.Post(deltas{task: task, deltas: d}) },
		Retry:    func(r model.Retry) { self.Post(retrying{task: task, retry: r}) },
		Repaired: func(r model.Repaired) { self.Post(repaired{task: task, repaired: r}) },
	}

	work := func(ctx context.Context) message {
		// Encoding a long conversation takes about as long as the write to disk, so they overlap.
		encoded := client.Encode(request)

		// The model is told nothing that a crash could take back.
		if err := <-flushed; err != nil {
			return saveFailed{task: task, err: err}
		}

		response, failure := client.Complete(ctx, encoded, observer)
		if failure != nil {
			return failed{task: task, failure: failure}
		}
		return replied{task: task, response: response}
	}
	crashed := func(err error) message { return failed{task: task, failure: crashFailure(err)} }

	a.phase = &streaming{
		task:      task,
		worker:    actors.StartTask(self, "model", work, crashed),
		turn:      a.turnID(),
		saveDelay: firstSaveDelay,
	}
}

// joinPrompts moves the waiting prompts into the history.
func (a *agent) joinPrompts() {
	waiting := a.state.Waiting()
	if len(waiting) == 0 {
		return
	}

	// Those that the turn was opened for have been announced with it.
	turn := a.state.Turn()
	for _, prompt := range waiting {
		if prompt.Seq > turn.OpenedFor {
			a.publish(messages.Steered{Turn: turn.ID, Text: prompt.Text})
			a.publish(messages.PromptTaken{Turn: turn.ID, Prompt: prompt.ID, Text: prompt.Text, Shown: prompt.Shown})
		}
	}
	a.commit(&record.PromptsJoined{Through: waiting[len(waiting)-1].Seq})
}

// warnOfHiddenImages tells the user once of each image that the model does not get.
func (a *agent) warnOfHiddenImages() {
	images := a.state.ImageCount()
	if images <= a.imagesWarnedOf || !a.model().LacksVision() {
		return
	}
	a.imagesWarnedOf = images

	advice := "choose a model that can"
	if slices.ContainsFunc(a.config.Tools.Tools, func(t tool.Tool) bool { return t.OnlyWithoutVision }) {
		advice = "it can have another model describe them"
	}

	id := a.config.Settings.Model.ID
	a.publish(messages.Notice{Text: id + " cannot see images, and is told only their names; " + advice})
}

func (a *agent) nextRequest() model.Request {
	current := a.model()
	epoch := a.state.Epoch()

	request := current.EmptyRequest()
	request.System = epoch.System
	request.Tools = epoch.Tools
	request.Messages = a.state.Messages()
	request.Encoded = a.encoded
	request.RefusedBefore = a.state.RefusedBefore()
	request.LoadImages = imageLoader{blobs: a.config.Tools.Blobs, lacksVision: current.LacksVision()}.load

	// These are the MCP tools, whose schemas are the first suspects if the provider refuses one.
	for _, selected := range slices.Concat(a.alwaysOffered, a.state.Selected()) {
		request.ForeignTools = append(request.ForeignTools, selected.Tool.Name)
	}
	if a.state.Turn().Steps == 0 && a.config.Settings.FirstStepTextOnly {
		request.ToolChoice = model.ToolChoiceNone
	}
	return request
}

// imageLoader adds the content of images to messages, since the history does not keep it in memory.
type imageLoader struct {
	blobs       tool.Blobs
	lacksVision bool
}

func (l imageLoader) load(originals []model.Message) []model.Message {
	if !slices.ContainsFunc(originals, func(m model.Message) bool { return len(m.Images) > 0 }) {
		return originals
	}

	copies := slices.Clone(originals)
	for i := range copies {
		l.loadInto(&copies[i])
	}
	return copies
}

func (l imageLoader) loadInto(m *model.Message) {
	if l.lacksVision && len(m.Images) > 0 {
		m.User += "\n" + state.Note("You cannot see images. Use the vision tool if you have it; "+
			"otherwise tell the user, and do not guess at what they show.")
		return
	}

	for _, image := range m.Images {
		content, err := l.blobs.Get(image.Blob)
		if err != nil {
			m.User += "\n" + state.Note(text.EscapeTags("The image "+image.Path+" is lost."))
			continue
		}
		m.LoadedImages = append(m.LoadedImages, model.Image{MediaType: image.MediaType, Data: content})
	}
}

func (*streaming) label() string           { return "streaming" }
func (p *streaming) owns(task taskID) bool { return task == p.task }
func (p *streaming) interrupt(*agent)      { p.worker.Interrupt() }

func (p *streaming) receive(a *agent, r report) {
	switch r := r.(type) {
	case deltas:
		for _, delta := range r.deltas {
			p.show(a, delta)
		}

	case partialDue:
		p.savePartial(a)

	case retrying:
		p.withdrawn = true
		a.publish(retryEvent(p.turn, r.retry))

	case repaired:
		a.commit(&record.Repaired{Origin: a.model().Origin, Repairs: r.repaired.Repairs})
		a.encoded = model.Transcript{}
		publishRepair(a.deps.Publish, r.repaired)

	case replied:
		if p.cancelSave != nil {
			p.cancelSave()
		}
		a.phase = nil
		a.onReplied(r.response)

	case failed:
		p.savePartial(a)
		a.phase = nil
		a.onRequestFailed(r.failure)

	case saveFailed:
		a.phase = nil
		a.stop(messages.Paused, saveError(r.err))
	}
}

func (p *streaming) show(a *agent, delta model.Delta) {
	switch {
	case delta.Call != nil:
		a.publish(messages.ToolArriving{
			Turn:    p.turn,
			Name:    delta.Call.Name,
			Subject: a.config.Tools.Describe(delta.Call.Name, delta.Call.Arguments(), nil).Subject,
			Lines:   delta.Call.Lines,
			Bytes:   delta.Call.Bytes,
		})
	case delta.Retract:
		p.withdrawn = true
		a.publish(messages.Retracted{Turn: p.turn})
	case delta.Reasoning:
		a.publish(messages.Reasoning{Turn: p.turn, Text: delta.Text})
	default:
		a.publish(messages.Text{Turn: p.turn, Text: delta.Text})
		p.saveLater(a, delta.Text)
	}
}

func (p *streaming) saveLater(a *agent, text string) {
	if p.withdrawn {
		p.withdrawn = false
		p.unsaved = nil
		p.replacesSaved = true
	}
	p.unsaved = append(p.unsaved, text...)

	if p.cancelSave == nil {
		p.cancelSave = a.self.After(p.saveDelay, partialDue{task: p.task})
	}
}

// savePartial records the text that is unsaved, so that it survives a kill or a failure.
func (p *streaming) savePartial(a *agent) {
	if p.cancelSave == nil {
		return
	}
	p.cancelSave()

	a.commit(&record.Partial{Text: string(p.unsaved), Restart: p.replacesSaved})

	p.unsaved = nil
	p.replacesSaved = false
	p.saveDelay = saveInterval
	p.cancelSave = nil
}

func (a *agent) onReplied(response *model.Response) {
	a.encoded = response.Encoded

	reply := response.Reply
	// The provider may mark a reply as interim, which does not end the turn. After too many in a row,
	// one is taken as the answer.
	reply.Interim = reply.Interim && a.state.Turn().AllowsRemark()
	for i := range reply.Calls {
		reply.Calls[i].ID = newCallID()
	}
	a.commit(reply)

	turn := a.state.Turn()
	// The provider has run these searches itself. A front end is shown each as a finished call.
	for _, part := range reply.Parts {
		if part.Search != nil {
			started, finished := view.SearchEvents(turn.ID, newCallID(), part.Search, a.config.Tools.Describe)
			a.publish(started)
			a.publish(finished)
		}
	}

	cutOff := reply.Finish == record.FinishLength
	a.publish(messages.Replied{Turn: turn.ID, Usage: reply.Usage, ServedBy: reply.ServedBy, Continued: cutOff})
	if cutOff {
		a.publish(messages.Notice{Text: "the reply was cut off at the model's output limit"})
	}

	// A call that was written amid other text does not run, whether it looks like an example
	// (QuotesCall) or seems meant (StrayCall). The user is told so, unless the model is about to be
	// asked whether it meant the call.
	holdsCall := response.QuotesCall || reply.StrayCall
	if holdsCall && !turn.AsksAboutStrayCall() {
		a.publish(messages.Notice{Text: "the reply holds a tool call as text, which fx took for an example and did not run"})
	}
}

// onRequestFailed takes a failure that package model could not repair. The agent can repair two
// more, which need a new epoch: it compacts a context that is too long, and it stops sending
// images to a model that takes none.
func (a *agent) onRequestFailed(failure *model.Failure) {
	current := a.model()

	switch {
	case failure.Cause == model.TooLong && a.state.CompactedFor() != state.CauseTooLong:
		// The next move compacts. If the request is refused again after that, the turn fails.
		a.setbacks.TooLong = failure

	case failure.Cause == model.NoImages && a.state.HasImages() && !current.LacksVision():
		a.commit(&record.Repaired{Origin: current.Origin, Repairs: []record.Repair{{Kind: record.AvoidImages}}})

		// The user hears of it even if the images are from an earlier run.
		a.imagesWarnedOf = 0

	case failure.Cause == model.OverBudget:
		// The turn has reached its cap on tokens, and the next move suspends it.
		a.setbacks.OverBudget = true

	default:
		a.stop(outcomeOf(failure), requestError(failure, a.config.Client.Credential.Source))
	}
}

func newCallID() messages.CallID { return messages.CallID(actors.NewID()) }

func publishRepair(publish func(messages.Event), repair model.Repaired) {
	if repair.Notice != "" {
		publish(messages.Notice{Topic: RepairTopic, Text: repair.Notice})
	}
}

func retryEvent(turn messages.TurnID, retry model.Retry) messages.Retrying {
	return messages.Retrying{
		Turn:    turn,
		Attempt: retry.Attempt,
		Limit:   model.MaxAttempts,
		DelayMS: retry.Delay.Milliseconds(),
		Cause:   string(retry.Failure.Cause),
		Message: retry.Failure.Message,
	}
}
