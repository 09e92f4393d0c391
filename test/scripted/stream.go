package scripted

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"strings"
	"unicode/utf8"
)

// protocol is the server's side of a wire protocol. All methods but parse return the data of
// server-sent events.
type protocol interface {
	// parse fills in a request from its Header and Body, or says why a provider would refuse it.
	parse(*Request) error

	reasoning(text string) []string

	// The text is in three parts, because a reply can pause between its words and before its end.
	textStart() []string
	textDelta(word string) string
	textEnd(text string) []string

	// call returns at least two events. See cutShort for those that a cut stream keeps.
	call(index int, call Call) []string

	// finish takes the reason in the words of Chat Completions: "stop", "tool_calls", "length" or
	// "content_filter".
	finish(reason string, inputTokens, outputTokens int) []string
}

// protocols has the protocol of each path.
var protocols = map[string]protocol{
	ChatPath:      chat{},
	GatewayPath:   gateway{},
	ResponsesPath: responses{},
	AnthropicPath: anthropic{},
}

// send writes a reply as an HTTP response. A raw reply needs no protocol.
func (r Reply) send(ctx context.Context, w http.ResponseWriter, wire protocol, inputTokens int) {
	maps.Copy(w.Header(), r.Header)
	w.Header().Set("Content-Type", "text/event-stream")
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))

	out := eventWriter{w: w, bytewise: r.Bytewise}
	if r.Raw != "" || r.Status != 0 {
		out.write(r.Raw)
		return
	}

	if r.Reasoning != "" || r.thinks {
		out.emit(wire.reasoning(r.Reasoning)...)
	}

	out.emit(wire.textStart()...)
	for _, word := range words(r.Text) {
		out.emit(wire.textDelta(word))
		if r.Sent != nil && ctx.Err() == nil {
			out.flush()
			r.Sent(word)
		}
	}
	if r.Hold != nil {
		out.flush()
		select {
		case <-r.Hold:
		case <-ctx.Done():
			return
		}
	}
	out.emit(wire.textEnd(r.Text)...)

	for i, call := range r.Calls {
		events := wire.call(i, call)
		if r.Cut && i == len(r.Calls)-1 {
			events = cutShort(events)
		}
		if r.HoldCall != nil && i == len(r.Calls)-1 {
			// In every protocol, the first half of the arguments is within the first two events, and
			// the last event is needed to complete the call.
			sent := min(2, len(events)-1)
			out.emit(events[:sent]...)
			out.flush()
			events = events[sent:]

			select {
			case <-r.HoldCall:
			case <-ctx.Done():
				return
			}
		}
		out.emit(events...)
	}

	if !r.Cut {
		outputTokens := 1 + len(r.Text)/bytesPerToken
		out.emit(wire.finish(r.finishReason(), inputTokens, outputTokens)...)
	}
}

func (r Reply) finishReason() string {
	switch {
	case r.Finish != "":
		return r.Finish
	case len(r.Calls) > 0:
		return "tool_calls"
	default:
		return "stop"
	}
}

// cutShort drops the last two events of a call, but never the first. That leaves the call incomplete
// in every protocol.
func cutShort(events []string) []string {
	return events[:max(1, len(events)-2)]
}

// words splits a text into the pieces in which it streams. An empty text is one empty piece.
func words(text string) []string {
	return strings.SplitAfter(text, " ")
}

// halves splits a text near its middle, between two characters.
func halves(text string) (string, string) {
	middle := len(text) / 2
	for middle > 0 && !utf8.RuneStart(text[middle]) {
		middle--
	}
	return text[:middle], text[middle:]
}

// eventWriter writes server-sent events. It ignores errors, because many tests kill the client.
type eventWriter struct {
	w        http.ResponseWriter
	bytewise bool
}

func (e eventWriter) emit(events ...string) {
	for _, event := range events {
		e.write("data: " + event + "\n\n")
	}
}

func (e eventWriter) write(data string) {
	if !e.bytewise {
		_, _ = io.WriteString(e.w, data)
		return
	}

	for i := range len(data) {
		_, _ = io.WriteString(e.w, data[i:i+1])
		e.flush()
	}
}

func (e eventWriter) flush() {
	_ = http.NewResponseController(e.w).Flush()
}
