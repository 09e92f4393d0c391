package model

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// PartKind tells a reply's text from its reasoning.
type PartKind int

// The kinds of part that a decoder writes to.
const (
	TextPart PartKind = iota
	ReasoningPart
)

const (
	// maxReplyBytes ends the reply of a model that never stops. The longest real ones have about 1 MiB.
	maxReplyBytes = 16 << 20
	// PieceBytes is what a part or a call counts for, beside its content. That bounds their number.
	PieceBytes = 1 << 10
)

// Builder collects a reply while it streams. Its zero value is ready to use.
//
// A reply is a list of parts. A decoder names a part by its kind and an id of the decoder's own
// choice, and the first write to that name appends the part to the list.
//
// A part's replay data is whatever the provider wants back with it in later requests, such as the
// signature of reasoning.
type Builder struct {
	// Reply is the reply so far, except for its parts. The decoder sets the other fields.
	Reply record.Reply

	// callsByID has the position in Reply.Calls of the first call that AddCall has taken with each id.
	callsByID map[string]int

	parts  []*partBuilder
	deltas deltaQueue
	// gate holds back text that may turn out to be a tool call.
	gate callGate
	// retracted says that Retract has been called.
	retracted bool
	// size is about how many bytes the reply takes, with what its decoder holds.
	size int

	// partialCall is the latest call whose arguments have streamed. It had reportedCallBytes in the last delta.
	partialCall       PartialCall
	reportedCallBytes int
}

// Count adds to the size of the reply. A decoder calls it for what it holds itself, such as half a call.
func (b *Builder) Count(bytes int) { b.size += bytes }

type partBuilder struct {
	id   string
	kind PartKind
	// closed says that the id no longer refers to this part.
	closed bool

	text   strings.Builder
	replay jsontext.Value
	// search is set for a part that is a web search which the provider has run. It has no text.
	search *record.Search
}

// Write adds text to a part.
func (b *Builder) Write(id string, kind PartKind, text string) {
	if text == "" {
		return
	}

	b.Count(len(text))
	b.openPart(id, kind).text.WriteString(text)
	if kind == TextPart {
		if b.gate.shut {
			b.WriteCall(text)
		}
		text = b.gate.write(text)
	}
	b.deltas.add(kind, text)
}

// Replay returns the replay data of a part, or nil.
func (b *Builder) Replay(id string, kind PartKind) jsontext.Value {
	part := b.findPart(id, kind)
	if part == nil {
		return nil
	}
	return part.replay
}

// SetReplay sets what must be sent back with a part in later requests.
func (b *Builder) SetReplay(id string, kind PartKind, replay jsontext.Value) {
	part := b.openPart(id, kind)
	b.Count(len(replay) - len(part.replay))
	part.replay = replay
}

// Close ends a part, so that the provider may use its id again.
func (b *Builder) Close(id string, kind PartKind) {
	b.openPart(id, kind).closed = true
}

// AddSearch adds a search that the provider has run. Later text makes a new part.
func (b *Builder) AddSearch(search *record.Search) {
	for _, part := range b.parts {
		part.closed = true
	}
	b.parts = append(b.parts, &partBuilder{closed: true, search: search})
}

// AddCall adds a whole call. One that repeats the id of an earlier call is merged with
// it, since some servers send a call twice, the first time with empty arguments. If the
// two differ in more than that, AddCall does nothing and reports false.
func (b *Builder) AddCall(call record.Call) bool {
	b.Count(PieceBytes + len(call.WireID) + len(call.Name) + len(call.Arguments) + len(call.Replay))

	if b.callsByID == nil {
		b.callsByID = map[string]int{}
	}

	i, isRepeated := b.callsByID[call.WireID]
	if !isRepeated || call.WireID == "" {
		b.callsByID[call.WireID] = len(b.Reply.Calls)
		b.Reply.Calls = append(b.Reply.Calls, call)
		return true
	}

	earlier := &b.Reply.Calls[i]
	if earlier.Name != call.Name {
		return false
	}
	if earlier.Arguments == call.Arguments {
		return true
	}

	merged, valid := wire.ArgumentsObject(earlier.Arguments + call.Arguments)
	if valid {
		earlier.Arguments = merged
	}
	return valid
}

// Text returns the text so far, without the reasoning.
func (b *Builder) Text() string {
	var texts []string
	for _, part := range b.parts {
		if part.kind == TextPart {
			texts = append(texts, part.text.String())
		}
	}
	return strings.Join(texts, "")
}

// HasReasoning reports whether any reasoning has been written.
func (b *Builder) HasReasoning() bool {
	return slices.ContainsFunc(b.parts, func(part *partBuilder) bool { return part.kind == ReasoningPart })
}

// Retract turns all text so far into reasoning. A decoder calls it when it finds
// the end of a thought whose start was never marked.
func (b *Builder) Retract() {
	thought := b.Text()

	b.parts = slices.DeleteFunc(b.parts, func(part *partBuilder) bool { return part.kind == TextPart })
	b.gate.reset()
	b.deltas.retractText()
	b.retracted = true

	b.Write("", ReasoningPart, thought)
}

// findPart returns the open part with this name, or nil. It searches from the end, because
// nearly every write goes to the last part.
func (b *Builder) findPart(id string, kind PartKind) *partBuilder {
	for _, part := range slices.Backward(b.parts) {
		if part.id == id && part.kind == kind && !part.closed {
			return part
		}
	}
	return nil
}

// openPart returns the open part with this name, and appends one if there is none.
func (b *Builder) openPart(id string, kind PartKind) *partBuilder {
	part := b.findPart(id, kind)
	if part == nil {
		b.Count(PieceBytes + len(id))
		part = &partBuilder{id: id, kind: kind}
		b.parts = append(b.parts, part)
	}
	return part
}

// build returns the finished reply. If the text that the gate held back is a call of one of the
// tools, it becomes that call. Otherwise it is queued as a last delta. Prose is the reply's text
// without such calls.
func (b *Builder) build(rules callRules) *record.Reply {
	reply := b.Reply
	prose := b.Text()
	complete := reply.Finish == record.FinishStop || reply.Finish == record.FinishCalls
	mayHaveTextCalls := len(reply.Calls) == 0 && b.gate.holding()

	switch {
	case mayHaveTextCalls && complete:
		prose, reply.Calls = parseTextCalls(prose, rules)
	// A model that was asked for calls as text may go on to invent their results, until it hits the
	// output limit. The calls at the start are whole all the same.
	case mayHaveTextCalls && rules.asked && reply.Finish == record.FinishLength:
		reply.Calls = leadingCalls(prose, rules.tools)
		if len(reply.Calls) > 0 {
			prose = ""
			complete = true
		}
	}

	if len(prose) > b.gate.passed {
		b.deltas.add(TextPart, prose[b.gate.passed:])
	}
	reply.Parts = b.buildParts(len(prose))
	// A stray call is one that was probably meant, but stands where fx does not run it.
	reply.StrayCall = b.gate.enabled && len(reply.Calls) == 0 && probablyMeantCall(prose, rules)

	// Some servers finish with "stop" after calls, and some with "tool_calls" after none.
	switch {
	case complete && len(reply.Calls) > 0:
		reply.Finish = record.FinishCalls
	case complete:
		reply.Finish = record.FinishStop
	}
	return &reply
}

// buildParts returns the parts that are not empty, with only the first textBytes of text.
func (b *Builder) buildParts(textBytes int) []record.Part {
	var parts []record.Part
	for _, part := range b.parts {
		text := part.text.String()
		if part.kind == TextPart {
			text = text[:min(len(text), textBytes)]
			textBytes -= len(text)
		}

		if text != "" || len(part.replay) > 0 || part.search != nil {
			parts = append(parts, record.Part{
				Reasoning: part.kind == ReasoningPart,
				Text:      text,
				Replay:    []byte(part.replay),
				Search:    part.search,
			})
		}
	}
	return parts
}
