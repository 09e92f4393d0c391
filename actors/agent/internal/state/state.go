// Package state is the pure half of an agent: what it knows, and what it does next.
//
// A [State] is what results from applying the agent's records in order, and only [State.Apply]
// changes it. [State.Next] picks the next move from the state and from [Inputs], which hold all
// else that the choice depends on. Nothing here blocks, reads a clock or starts a goroutine.
//
// The slices and maps that a State returns must not be changed. It never changes their contents
// either, so a task may keep them while more records are applied. The exceptions are Turn.Calls and
// the versions of files in [State.ViewForCall].
package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fx/fx/actors/agent/internal/compact"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

// State is all that an agent's records say. The zero value is the state without any record.
type State struct {
	workspace string
	turn      Turn
	history   history

	// waiting are the prompts that have yet to join the history, oldest first.
	waiting []Prompt
	// pendingNotes wait for the open calls to end, since nothing may come between calls and
	// their results.
	pendingNotes []string

	// These are the records of the user's Finish and Compact commands, and 0 once they are carried out.
	finishRequestedAt     record.Seq
	compactionRequestedAt record.Seq
	// compactionFocus steers the next summary, also if a kill has come between the command and that.
	compactionFocus string
	// onlyIfShorter is that of the latest request for a compaction.
	onlyIfShorter bool

	// epoch has the system prompt and the tools that the current run of requests shares. It is nil
	// before the first request.
	epoch *record.Epoch
	// epochEnded says that a compaction has made way for another epoch.
	epochEnded bool
	// knownFacts is what the model has been told of its surroundings in this epoch, by name.
	knownFacts map[string]string

	// requests are all of the user's words that have reached the model, with a mark for each.
	requests     []string
	requestMarks []mark
	// exchanges are the user's latest answers, each with what the agent had said, for permission reviews.
	// lastAnswer is the agent's final reply, until the user has followed it up.
	exchanges  []reviewer.Exchange
	lastAnswer string
	// images are all that the model has been given. An image's id is its index plus one.
	images    []record.Image
	knowledge knowledge

	// gauge estimates the tokens of a request from its size in bytes.
	gauge compact.Gauge
	// compactedFor is the cause of a compaction, or of an attempt at one, since the last reply.
	compactedFor string

	// window is what the catalogs have said of the model that was looked up last.
	window record.Window
	// repairs are the changes that requests have needed before they were accepted. They are kept by
	// origin, which names a provider and a model.
	repairs map[string][]record.Repair
	// replies counts all of the model's replies, and repliedBy is the origin of the latest.
	replies   int
	repliedBy string
	// refused says that a turn has failed on a provider's refusal since that reply.
	refused bool

	hooks hookLog
}

// Prompt is a prompt that is saved, and that the model has not seen yet.
type Prompt struct {
	Seq  record.Seq
	ID   messages.PromptID
	Text string
	// Shown, if set, stands for Text on the screen.
	Shown string

	// attachments follow the text to the model, and are not the user's own words.
	attachments string
	images      []record.Image
	fromHook    bool
	// command is set if the text starts with a slash command.
	command *record.Invocation
}

// Fold returns the state of one agent after a journal's records.
func Fold(agent string, records []record.Record) *State {
	s := &State{}
	for _, r := range records {
		if r.Agent == agent {
			s.Apply(r)
		}
	}
	return s
}

// Apply takes the agent's next record.
func (s *State) Apply(r record.Record) {
	s.history.now = mark{seq: r.Seq, turn: s.turn.ID}
	s.applyForHooks(r)

	switch body := r.Body.(type) {
	// These come from the agent's parent.
	case *record.ModelSelected:
		s.moveTo(body.Workspace)
	case *record.SubagentConfig:
		s.moveTo(body.Workspace)
	case *record.Prompt:
		s.queuePrompt(body, r.Seq)
	case *record.FinishRequested:
		s.finishRequestedAt = r.Seq
	case *record.CompactionRequested:
		s.compactionRequestedAt = r.Seq
		s.compactionFocus = cmp.Or(body.Focus, s.compactionFocus)
		s.onlyIfShorter = body.OnlyIfShorter
	case *record.Undone:
		s.pendingNotes = append(s.pendingNotes, undoNote(body))
	case *record.Rewound:
		if note := rewindNote(body); note != "" {
			s.pendingNotes = append(s.pendingNotes, note)
		}
	case *record.UserCommand:
		s.pendingNotes = append(s.pendingNotes, userCommandNote(body))
		s.takeResult(body.Result, r.TimeMS)

	// These open and close turns.
	case *record.Withdrawn:
		s.withdrawPrompt(body.Prompt)
	case *record.TurnStarted:
		s.startTurn(body, r.Seq)
	case *record.TurnResumed:
		s.resumeTurn(r.Seq)
	case *record.Suspended:
		s.suspendTurn(r.Seq)
	case *record.TurnStopping:
		s.turn.Stopping = body
	case *record.TurnEnded:
		s.endTurn(body)

	// These make up a step.
	case *record.Epoch:
		s.startEpoch(body)
	case *record.Note:
		s.history.addContextNote(body.Text)
		s.learnFacts(body.Facts)
	case *record.TerminalUpdate:
		s.history.addNote(body.Text)
		s.knowledge.endTerminals(body.Ended)
	case *record.PromptsJoined:
		s.joinPrompts(body.Through)
	case *record.Partial:
		s.turn.takePartial(body)
	case *record.Reply:
		s.takeReply(body)
	case *record.Intent:
		s.turn.takeIntent(body, r.TimeMS)
	case *record.Result:
		s.takeResult(body, r.TimeMS)
	case *record.Continued:
		s.takeFollowUp(body.Text)

	// These hold an answer to the terms of its turn.
	case *record.AnswerValidated:
		s.takeValidation(body)
	case *record.CheckStarted:
		s.turn.Verification.Check = body
		s.turn.Verification.CheckStartedMS = r.TimeMS
	case *record.CheckEnded:
		s.takeCheck(body)

	// These fit the requests to the model.
	case *record.Window:
		s.window = *body
	case *record.Repaired:
		s.takeRepairs(body)
	case *record.Compacted:
		s.takeCompaction(body)
	case *record.NotCompacted:
		s.compactionRequestedAt = 0
		s.compactionFocus = ""

		// The record names no cause. Any will do to prevent another attempt before the next reply.
		s.compactedFor = cmp.Or(s.compactedFor, CauseThreshold)
	}

	if len(s.turn.Calls) == 0 {
		for _, pending := range s.pendingNotes {
			s.history.addNote(pending)
		}
		s.pendingNotes = nil
	}
}

// moveTo keeps calls that were meant for one folder from running in another.
func (s *State) moveTo(workspace string) {
	moved := s.workspace != "" && s.workspace != workspace
	if moved && s.history.size > 0 {
		s.pendingNotes = append(s.pendingNotes, movedNote(s.workspace, workspace))
		for i := range s.turn.Calls {
			s.turn.Calls[i].Misplaced = true
		}
	}
	s.workspace = workspace
}

func (s *State) queuePrompt(prompt *record.Prompt, seq record.Seq) {
	s.knowledge.addScopes(prompt.Scopes)
	s.waiting = append(s.waiting, Prompt{
		Seq:         seq,
		ID:          prompt.IDAt(seq),
		Text:        promptText(prompt),
		Shown:       prompt.Shown,
		attachments: attachments(prompt),
		images:      prompt.Images,
		fromHook:    prompt.FromHook,
		command:     prompt.Command,
	})
}

func (s *State) withdrawPrompt(seq record.Seq) {
	s.waiting = slices.DeleteFunc(slices.Clone(s.waiting), func(p Prompt) bool { return p.Seq == seq })
}

func (s *State) joinPrompts(through record.Seq) {
	for len(s.waiting) > 0 && s.waiting[0].Seq <= through {
		prompt := s.waiting[0]
		s.waiting = s.waiting[1:]
		s.turn.limits = append(slices.Clip(s.turn.limits), prompt.limits()...)

		s.history.add(model.Message{
			User:   prompt.Text + s.numberImages(prompt.images) + prompt.attachments,
			Prompt: true,
			Images: prompt.images,
		})
		s.requests = append(s.requests, prompt.command.Request(prompt.Text))
		s.requestMarks = append(s.requestMarks, s.history.now)
		s.addExchange(s.lastAnswer, prompt.Text)
		s.lastAnswer = ""
		s.turn.Answered = false
	}
}

// addExchange keeps the last few things that the user has said in answer to the agent.
func (s *State) addExchange(said, answered string) {
	const keptBefore = 3

	if said != "" {
		earlier := s.exchanges[max(len(s.exchanges)-keptBefore, 0):]
		s.exchanges = append(slices.Clip(earlier), reviewer.Exchange{AgentSaid: said, UserAnswered: answered})
	}
}

// numberImages gives images their ids, and returns a line for each.
func (s *State) numberImages(images []record.Image) string {
	var labels string
	for _, image := range images {
		s.images = append(s.images, image)
		labels += imageLabel(len(s.images), image)
	}
	return labels
}

func (s *State) startTurn(started *record.TurnStarted, seq record.Seq) {
	s.turn = Turn{ID: started.Turn, Open: true, OpenedFor: started.Through, activatedAt: seq}
	s.chooseModel()
	s.finishRequestedAt = 0
	s.compactedFor = ""
}

func (s *State) resumeTurn(seq record.Seq) {
	turn := &s.turn

	partial := string(turn.partialReply)
	switch {
	case strings.TrimSpace(partial) != "":
		s.history.addPartialReply(partial)
		s.history.addNote(restartedNote)
	case !turn.Open && !turn.Answered:
		s.history.addNote(finishNote)
	}

	// A turn that had run into one of its limits starts afresh against all of them.
	if !turn.Open || turn.MustStop() {
		turn.guard = loopGuard{}
		turn.stepsBeforeResume = turn.Steps
	}

	turn.Verification.resume(turn)

	turn.Open = true
	turn.Resumed = true
	turn.Stopping = nil
	turn.activatedAt = seq
	turn.suspendedAt = 0
	turn.partialReply = nil

	s.finishRequestedAt = 0
	s.compactedFor = ""
}

func (s *State) suspendTurn(seq record.Seq) {
	s.turn.activatedAt = 0
	s.turn.suspendedAt = seq
	s.finishRequestedAt = 0
}

func (s *State) endTurn(ended *record.TurnEnded) {
	// A turn that was stopped before its first request still keeps its prompts.
	s.joinPrompts(s.turn.OpenedFor)

	if ended.Outcome != messages.Completed {
		s.history.addPartialReply(string(s.turn.partialReply))
		s.history.addUser(abortedNote(ended.Outcome))
	}
	if isRefusal(ended.Error) {
		s.refused = true
	}

	s.turn.Open = false
	s.turn.outcome = ended.Outcome
	s.turn.partialReply = nil
	s.turn.suspendedAt = 0

	// Ending the turn also satisfies a pending Finish command.
	s.finishRequestedAt = 0
}

// isRefusal reports whether a turn's error means that the provider would not take its request.
func isRefusal(err *messages.Error) bool {
	if err == nil {
		return false
	}

	switch err.Code {
	case messages.CodeProviderError, messages.CodeContextCapacityExceeded, messages.CodeCompactionFailed:
		return true
	}
	return false
}

func (s *State) startEpoch(epoch *record.Epoch) {
	switch {
	case s.epoch == nil || s.epoch.Origin != epoch.Origin:
		s.history.makePortable()
		s.gauge = compact.Gauge{}
	case traitsOf(epoch.Origin, s.repairs[epoch.Origin]).BoundReasoning:
		// This model's reasoning is signed, and is valid only after the old system prompt and tools.
		s.history.repair(record.Repair{Kind: record.DropReasoning})
	}
	s.history.dropContextNotes()

	s.epoch = epoch
	s.epochEnded = false
	s.knownFacts = nil
	s.learnFacts(epoch.Facts)
}

func (s *State) learnFacts(facts []record.Fact) {
	known := make(map[string]string, len(s.knownFacts)+len(facts))
	maps.Copy(known, s.knownFacts)

	for _, fact := range facts {
		known[fact.Name] = fact.Value
	}
	s.knownFacts = known
}

func (s *State) takeReply(reply *record.Reply) {
	s.gauge.Measure(reply.Usage.Input, epochSize(s.epoch)+s.history.size)
	s.history.addReply(reply)
	s.turn.takeReply(reply)

	s.lastAnswer = ""
	if len(reply.Calls) == 0 {
		s.lastAnswer = reply.Text()
	}

	s.replies++
	s.refused = false
	s.compactedFor = ""
	if s.epoch != nil {
		s.repliedBy = s.epoch.Origin
	}
}

func (s *State) takeResult(result *record.Result, timeMS int64) {
	s.knowledge.takeResult(result, timeMS)
	for _, answer := range result.Answers {
		s.addExchange(answer.Name, answer.Value)
	}

	call := s.turn.find(result.Call)
	if call == nil {
		return
	}

	// A call saves an intent before any effect, so only one with an intent can have written a file. The
	// model knows its own change at once, so the next call of the same reply can build on it.
	if call.Intent != nil {
		s.knowledge.files.see(result)
	}

	step := s.turn.takeResult(call, result)
	if step != nil {
		s.finishStep(step)
	}
}

// finishStep gives the model the results of all the calls of its last reply.
func (s *State) finishStep(step []Call) {
	s.history.addResults(step)

	var images []record.Image
	for _, call := range step {
		// The model knows what it has read only from its next reply on.
		s.knowledge.files.see(call.Result)
		images = append(images, call.Result.Images...)
	}

	// Not every protocol takes images in a result, so they follow in a message of their own.
	if len(images) > 0 {
		s.history.add(model.Message{User: Note("From the results above:" + s.numberImages(images)), Images: images})
	}
}

// takeFollowUp takes the response to a final reply. Without a text, the answer stands.
func (s *State) takeFollowUp(followUp string) {
	s.turn.accepted = followUp == ""
	if followUp != "" {
		s.history.addNote(text.EscapeTags(followUp))
		s.turn.Answered = false
	}
}

func (s *State) takeRepairs(repaired *record.Repaired) {
	if s.repairs == nil {
		s.repairs = map[string][]record.Repair{}
	}
	s.repairs[repaired.Origin] = slices.Concat(s.repairs[repaired.Origin], repaired.Repairs)

	before := s.history.messages
	s.history.repair(repaired.Repairs...)

	// A repair may replace earlier prompts with a note, which clears their Prompt flag. A compaction
	// and a review quote the user's words, and must not bring back any that were withheld like that.
	for i, after := range s.history.messages {
		if before[i].Prompt && !after.Prompt {
			s.replaceRequest(s.history.marks[i].seq, before[i].User, after.User)
		}
	}
}

// replaceRequest replaces the user's words in a message that the record seq added to the history.
func (s *State) replaceRequest(seq record.Seq, message, replacement string) {
	s.requests = slices.Clone(s.requests)
	s.exchanges = nil

	for i, request := range s.requests {
		if s.requestMarks[i].seq == seq && strings.HasPrefix(message, record.TypedPart(request)) {
			s.requests[i] = replacement
			return
		}
	}
}

func (s *State) takeCompaction(compacted *record.Compacted) {
	s.history.replaceStart(compacted.Keep, append(slices.Clip(compacted.UserMessages), compacted.Handoff))
	if compacted.ResultBytes > 0 {
		calls := s.history.shortenResults(compacted.ResultBytes)
		s.turn.guard.checkOverflow(calls)
		s.knowledge.shortenResults(compacted.ResultBytes)
	}

	s.gauge.Forget()
	s.compactionRequestedAt = 0
	s.compactionFocus = ""
	s.compactedFor = compacted.Cause
	s.epochEnded = true
}

// Turn returns the open turn, or else the last one. Its ID is 0 if there has been none.
func (s *State) Turn() Turn { return s.turn }

// Call returns a call of the last reply, for as long as any of them lacks its result.
func (s *State) Call(id messages.CallID) (Call, bool) {
	call := s.turn.find(id)
	if call == nil {
		return Call{}, false
	}
	return *call, true
}

// Waiting returns the prompts that the model has not seen yet, oldest first.
func (s *State) Waiting() []Prompt { return slices.Clip(s.waiting) }

// Messages returns the conversation as the model gets it.
func (s *State) Messages() []model.Message { return slices.Clip(s.history.messages) }

// Epoch returns the latest epoch, or nil if there has been none.
func (s *State) Epoch() *record.Epoch { return s.epoch }

// EpochEnded reports whether a compaction has made way for another epoch.
func (s *State) EpochEnded() bool { return s.epochEnded }

// KnownFacts returns what the model has been told of its surroundings in this epoch, by name. It is nil
// only before the first epoch.
func (s *State) KnownFacts() map[string]string { return s.knownFacts }

// Scopes returns the folders below the workspace whose instructions apply.
func (s *State) Scopes() []string { return slices.Clip(s.knowledge.scopes) }

// Terminals returns the commands that have outlived their calls.
func (s *State) Terminals() record.Terminals { return s.knowledge.terminals }

// Selected returns the MCP tools that the model has asked to be offered.
func (s *State) Selected() []record.Selected { return s.knowledge.selected }

// Replies returns how many replies the agent has had, in all its turns.
func (s *State) Replies() int { return s.replies }

// RefusedBefore reports whether a turn has failed on a provider's refusal since the last reply.
func (s *State) RefusedBefore() bool { return s.refused }

// ImageCount returns how many images the model has been given.
func (s *State) ImageCount() int { return len(s.images) }

// HasImages reports whether the conversation has an image, if only in a waiting prompt.
func (s *State) HasImages() bool {
	return len(s.images) > 0 || slices.ContainsFunc(s.waiting, func(p Prompt) bool { return len(p.images) > 0 })
}

// ViewForCall returns what a call may know of the state. The versions of files are too many to copy
// for each call, so they are lent, and only to a call that runs alone: no record changes them until it has ended.
func (s *State) ViewForCall(sideBySide bool) tool.AgentView {
	view := tool.AgentView{
		Terminals: s.knowledge.terminals,
		Images:    slices.Clip(s.images),
		Selected:  s.knowledge.selected,
		Requests:  slices.Clip(s.requests),
		Exchanges: s.exchanges,
		Results:   slices.Clip(s.turn.results),
	}

	if epoch := s.Epoch(); epoch != nil {
		view.Offered = epoch.Tools
	}
	if !sideBySide {
		view.Versions = s.knowledge.files.versions
		view.Coverage = s.knowledge.files.coverage
		view.Commands = slices.Clip(s.knowledge.commands)
	}
	return view
}
