package scripted

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
)

// Encode returns a reply of text and calls as the server-sent events of the protocol at path, for a
// server that answers other agents than fx. Each call must have its id.
func Encode(path string, reply Reply, inputTokens int) []byte {
	if path == AnthropicPath {
		return encodeAnthropic(reply, inputTokens)
	}

	recorder := httptest.NewRecorder()
	reply.send(context.Background(), recorder, protocols[path], inputTokens)
	return recorder.Body.Bytes()
}

// encodeAnthropic adds what Anthropic's own clients demand and fx does not: the name of each event, an
// opening message, and blocks that are numbered without gaps.
func encodeAnthropic(reply Reply, inputTokens int) []byte {
	const opening = `{"type":"message_start","message":{"id":"msg_%s","type":"message","role":"assistant",` +
		`"model":"small","content":[],"usage":{"input_tokens":%d,"output_tokens":1}}}`

	// A client merges the replies that have the same id.
	id := fmt.Sprint("text_", inputTokens)
	if len(reply.Calls) > 0 {
		id = reply.Calls[0].ID
	}
	events := []string{fmt.Sprintf(opening, id, inputTokens)}

	block := 0
	if reply.Text != "" {
		events = append(events, blockStart(block, `{"type":"text","text":""}`))
		for _, word := range words(reply.Text) {
			events = append(events, blockDelta(block, "text_delta", "text", word))
		}
		events = append(events, blockStop(block))
		block++
	}
	for i, call := range reply.Calls {
		events = append(events, anthropic{}.call(block+i-firstCallBlock, call)...)
	}

	outputTokens := 1 + len(reply.Text)/bytesPerToken
	events = append(events, anthropic{}.finish(reply.finishReason(), inputTokens, outputTokens)...)

	var stream bytes.Buffer
	for _, event := range events {
		name, _, _ := strings.Cut(strings.TrimPrefix(event, `{"type":"`), `"`)
		fmt.Fprintf(&stream, "event: %s\ndata: %s\n\n", name, event)
	}
	return stream.Bytes()
}
