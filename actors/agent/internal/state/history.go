package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/wire"
)

const (
	// A wire name or id is the one that a provider sees, as opposed to fx's own.
	maxWireNameBytes = 64
	// maxWireIDBytes is OpenAI's limit, which is the lowest except for Mistral's.
	maxWireIDBytes = 40
)

// history is the one place where records become messages that every provider accepts. Each call has
// a unique id, a plain name, an object for its arguments and exactly one result, and no message is
// empty.
//
// Within an epoch, which is a run of requests with the same system prompt and tools, the history
// only grows. The exception is a repair: a change that a provider has needed before it would accept
// a request, such as leaving out reasoning.
type history struct {
	messages []model.Message
	// marks has one entry for each message, and size is the size of all of them.
	marks []mark
	size  int

	// wireIDs are the ids of calls that the provider has seen since the last compaction, or that stayed then.
	wireIDs map[string]bool
	// now is the mark of the record that is being applied.
	now mark
}

// mark says where a message comes from.
type mark struct {
	seq  record.Seq
	turn messages.TurnID
	// contextNote marks a note about the surroundings, which a new epoch tells afresh.
	contextNote bool
}

func (h *history) addMarked(message model.Message, from mark) {
	h.messages = append(h.messages, message)
	h.marks = append(h.marks, from)
	h.size += message.Size()
}

func (h *history) add(message model.Message) { h.addMarked(message, h.now) }

func (h *history) addUser(text string) { h.add(model.Message{User: text}) }

func (h *history) addNote(text string) { h.addUser(Note(text)) }

// addContextNote takes a text that has its tags already.
func (h *history) addContextNote(text string) {
	from := h.now
	from.contextNote = true
	h.addMarked(model.Message{User: text}, from)
}

// addReply adds a reply unless it is empty, and a note if the model has to go on after it.
func (h *history) addReply(received *record.Reply) {
	reply := *received
	reply.Parts = h.usableParts(received.Parts)
	reply.Calls = nil

	// After any other finish, calls do not run and would have no results.
	if received.Finish == record.FinishCalls {
		for _, call := range received.Calls {
			call.Name = plainName(call.Name)
			call.WireID = h.uniqueID(call.WireID, call.ID)
			call.Arguments, _ = wire.ArgumentsObject(call.Arguments)
			reply.Calls = append(reply.Calls, call)
		}
	}

	searched := slices.ContainsFunc(reply.Parts, func(p record.Part) bool { return p.Search != nil })
	if len(reply.Calls) > 0 || searched || strings.TrimSpace(reply.Text()) != "" {
		// Some protocols need an id for each reply, and derive it from Key.
		h.add(model.Message{Reply: &reply, Key: uint64(h.now.seq)})
	}

	if received.IsCommentary() {
		h.addNote(remarkNote)
	}
	if received.EndsWithSearch() {
		h.addNote(searchNote)
	}
	if received.Finish == record.FinishLength {
		h.addNote(cutOffNote)
	}
}

// usableParts leaves out empty text, and gives each search a usable id and name.
func (h *history) usableParts(received []record.Part) []record.Part {
	isEmpty := func(p record.Part) bool { return !p.Reasoning && p.Text == "" && p.Search == nil }
	parts := slices.DeleteFunc(slices.Clone(received), isEmpty)

	for i, part := range parts {
		if part.Search == nil {
			continue
		}

		search := *part.Search
		search.Name = plainName(search.Name)
		search.WireID = h.uniqueID(search.WireID, messages.CallID(fmt.Sprintf("search%d_%d", h.now.seq, i)))
		parts[i].Search = &search
	}
	return parts
}

// addPartialReply adds the text of a reply that was cut short, if there is any.
func (h *history) addPartialReply(partial string) {
	h.addReply(&record.Reply{Parts: []record.Part{{Text: partial}}, Finish: record.FinishStop})
}

// addResults answers the last message, whose calls these are.
func (h *history) addResults(step []Call) {
	asked := h.messages[len(h.messages)-1].Reply.Calls
	results := make([]model.Result, len(step))

	for i, call := range step {
		output := call.Result.ForModel()
		if call.failures >= warnAtFailures {
			output += "\n" + Note(repeatedFailureNote(call.failures))
		}

		results[i] = model.Result{
			WireID: asked[i].WireID,
			Name:   asked[i].Name,
			Output: output,
			Failed: call.Result.Error != nil,
			Denied: record.IsDenial(call.Result.Error),
		}
	}
	h.add(model.Message{Results: results})
}

// uniqueID returns the provider's id for a call, or one made from fx's own if the provider's is
// missing or has been used.
func (h *history) uniqueID(id string, ours messages.CallID) string {
	if id == "" || h.wireIDs[id] {
		id = "call_" + string(ours)
	}

	if h.wireIDs == nil {
		h.wireIDs = map[string]bool{}
	}
	h.wireIDs[id] = true
	return id
}

// plainName makes a name or an id fit [A-Za-z0-9_-]{1,64}.
func plainName(name string) string {
	if name == "" {
		return "unnamed"
	}

	plain := strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '-':
			return r
		}
		return '_'
	}, name)
	return text.Prefix(plain, maxWireNameBytes)
}

// takeAll empties the history, and returns what it held. Requests may still use those slices.
func (h *history) takeAll() ([]model.Message, []mark) {
	old := *h
	*h = history{wireIDs: old.wireIDs, now: old.now}
	return old.messages, old.marks
}

func (h *history) dropContextNotes() {
	if !slices.ContainsFunc(h.marks, func(m mark) bool { return m.contextNote }) {
		return
	}

	all, marks := h.takeAll()
	h.messages = make([]model.Message, 0, cap(all))
	h.marks = make([]mark, 0, cap(marks))

	for i, message := range all {
		if !marks[i].contextNote {
			h.addMarked(message, marks[i])
		}
	}
}

// replaceStart puts some texts in place of the messages that come from records before keep.
func (h *history) replaceStart(keep record.Seq, texts []string) {
	all, marks := h.takeAll()

	for _, text := range texts {
		// The mark sorts before all that stays, so the next compaction replaces these texts too.
		h.addMarked(model.Message{User: text}, mark{seq: keep - 1})
	}
	for i, message := range all {
		if marks[i].seq >= keep {
			h.addMarked(message, marks[i])
		}
	}
	h.forgetOldIDs()
}

// forgetOldIDs keeps only the ids that the messages have, since an id must be unique only within a request.
func (h *history) forgetOldIDs() {
	h.wireIDs = map[string]bool{}

	for _, message := range h.messages {
		if message.Reply == nil {
			continue
		}

		for _, call := range message.Reply.Calls {
			h.wireIDs[call.WireID] = true
		}
		for _, part := range message.Reply.Parts {
			if part.Search != nil {
				h.wireIDs[part.Search.WireID] = true
			}
		}
	}
}

// shortenResults cuts the middle out of each result that is over a limit. It returns the names and
// arguments of all the calls in the history, by which the loop guard recognises a repeat.
func (h *history) shortenResults(limit int) string {
	var calls strings.Builder

	for i, message := range h.messages {
		if message.Results == nil {
			continue
		}

		results := slices.Clone(message.Results)
		for j, call := range h.messages[i-1].Reply.Calls {
			calls.WriteString(call.Name + call.Arguments)
			if len(results[j].Output) > limit {
				results[j].Output = text.Shorten(results[j].Output, limit-len(shortenedAdvice)) + shortenedAdvice
			}
		}

		h.messages[i].Results = results
		h.size += h.messages[i].Size() - message.Size()
	}
	return calls.String()
}

// repair applies those of the repairs that change past messages.
func (h *history) repair(repairs ...record.Repair) {
	h.messages = model.RepairMessages(h.messages, repairs)

	h.size = 0
	for _, message := range h.messages {
		h.size += message.Size()
	}
}

// makePortable readies the history for another provider or model, which would refuse the old
// one's signed reasoning and perhaps its ids of calls.
func (h *history) makePortable() {
	h.messages = slices.Clone(h.messages)
	h.wireIDs = make(map[string]bool, len(h.wireIDs))

	for i, message := range h.messages {
		if message.Reply == nil {
			continue
		}

		reply := textAndCalls(message.Reply)
		h.messages[i].Reply = reply
		if len(reply.Calls) == 0 {
			continue
		}

		results := slices.Clone(h.messages[i+1].Results)
		for j := range reply.Calls {
			call := &reply.Calls[j]
			// Replay is data that only the old provider understands.
			call.Replay = nil
			call.WireID = h.uniqueID(text.Prefix(plainName(call.WireID), maxWireIDBytes), call.ID)
			results[j].WireID = call.WireID
		}
		h.messages[i+1].Results = results
	}
}

// textAndCalls returns a copy of a reply without its reasoning and its searches.
func textAndCalls(original *record.Reply) *record.Reply {
	reply := &record.Reply{Calls: slices.Clone(original.Calls)}
	said := original.Text()

	switch {
	case strings.TrimSpace(said) != "":
		reply.Parts = []record.Part{{Text: said}}
	case len(reply.Calls) == 0:
		// A reply with neither text nor calls is in the history only for its search.
		reply.Parts = []record.Part{{Text: "[I searched the web.]"}}
	}
	return reply
}
