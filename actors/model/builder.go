package model

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/record"
)

// Builder collects a reply while it streams.
type Builder struct {
	// Reply is the reply so far, but for its parts.
	Reply record.Reply

	parts []*partBuilder
	fresh []Delta // not yet reported
	run   strings.Builder
}

// Delta is new text or reasoning.
type Delta struct {
	Reasoning bool
	Text      string
}

type partBuilder struct {
	id        string
	reasoning bool
	text      strings.Builder
	replay    jsontext.Value
	search    *record.Search
}

// Write adds to the text or the reasoning part that has this id.
func (b *Builder) Write(id string, reasoning bool, text string) {
	if text == "" {
		return
	}
	b.part(id, reasoning).text.WriteString(text)
	if len(b.fresh) == 0 || b.fresh[len(b.fresh)-1].Reasoning != reasoning {
		b.closeRun()
		b.fresh = append(b.fresh, Delta{Reasoning: reasoning})
	}
	b.run.WriteString(text)
}

// Replay returns the replay data of a part, for the decoder to set.
func (b *Builder) Replay(id string, reasoning bool) *jsontext.Value {
	return &b.part(id, reasoning).replay
}

// Searched adds a search that the provider has run. Later text makes a new part.
func (b *Builder) Searched(search *record.Search) {
	for _, part := range b.parts {
		part.id = closed
	}
	b.parts = append(b.parts, &partBuilder{id: closed, search: search})
}

const closed = "\x00closed"

// Close ends a part, so that the provider may use its id again.
func (b *Builder) Close(id string, reasoning bool) { b.part(id, reasoning).id = closed }

func (b *Builder) part(id string, reasoning bool) *partBuilder {
	for i := len(b.parts) - 1; i >= 0; i-- {
		if part := b.parts[i]; part.id == id && part.reasoning == reasoning {
			return part
		}
	}
	b.parts = append(b.parts, &partBuilder{id: id, reasoning: reasoning})
	return b.parts[len(b.parts)-1]
}

func (b *Builder) closeRun() {
	if b.run.Len() > 0 {
		b.fresh[len(b.fresh)-1].Text = b.run.String()
		b.run.Reset()
	}
}

// takeDeltas returns what was written since the last call.
func (b *Builder) takeDeltas() []Delta {
	b.closeRun()
	deltas := b.fresh
	b.fresh = nil
	return deltas
}

func (b *Builder) build() *record.Reply {
	reply := b.Reply
	for _, part := range b.parts {
		if part.text.Len() > 0 || len(part.replay) > 0 || part.search != nil {
			reply.Parts = append(reply.Parts, record.Part{Reasoning: part.reasoning, Text: part.text.String(), Replay: []byte(part.replay), Search: part.search})
		}
	}
	// Some servers finish with "stop" after calls, and some with "tool_calls" after none.
	if reply.Finish == record.FinishStop && len(reply.Calls) > 0 {
		reply.Finish = record.FinishCalls
	} else if reply.Finish == record.FinishCalls && len(reply.Calls) == 0 {
		reply.Finish = record.FinishStop
	}
	return &reply
}

// StringOrJSON returns the content of a JSON string, or any other value as it is
// written. Providers send tool arguments both ways.
func StringOrJSON(value jsontext.Value) string {
	switch value.Kind() {
	case '"':
		// The error is about invalid UTF-8, which has been replaced.
		content, _ := jsontext.AppendUnquote(nil, value)
		return string(content)
	case 'n', jsontext.KindInvalid:
		return ""
	}
	return string(value)
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
