package model_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/model/anthropic"
	"github.com/fx/fx/actors/model/chat"
	"github.com/fx/fx/actors/model/family"
	"github.com/fx/fx/actors/model/gateway"
	"github.com/fx/fx/actors/model/responses"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// Each of these streams has reasoning, text and a call, with the replay data of its protocol.
var (
	chatEvents = []string{
		`{"choices":[{"delta":{"content":"<think>a</think>b","reasoning_details":[{"type":"t","signature":"s"}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"c","extra_content":{"a":"b"},` +
			`"function":{"name":"n","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
	}
	gatewayEvents = []string{
		`{"type":"reasoning-delta","id":"r","delta":"a","providerMetadata":{"p":{"s":"x"}}}`,
		`{"type":"tool-call","toolCallId":"s","toolName":"n","input":"{}","providerExecuted":true}`,
		`{"type":"tool-result","toolCallId":"s","result":{"a":"b"}}`,
		`{"type":"text-delta","id":"t","delta":"b"}`,
		`{"type":"tool-call","toolCallId":"c","toolName":"n","input":{"a":"b"}}`,
		`{"type":"finish","finishReason":{"unified":"stop"}}`,
	}
	responsesEvents = []string{
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"n","arguments":"{}"}}`,
		`{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"e"}}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"d"}}`,
		`{"type":"response.output_text.delta","delta":"a"}`,
		`{"type":"response.completed","response":{"usage":{"input_tokens":1}}}`,
	}
	anthropicEvents = []string{
		`{"type":"content_block_start","content_block":{"type":"thinking","thinking":"a","signature":"s"}}`,
		`{"type":"content_block_start","index":1,` +
			`"content_block":{"type":"tool_use","id":"c","name":"n","input":{"a":"b"}}}`,
		`{"type":"content_block_delta","index":2,"delta":{"text":"b"}}`,
		`{"type":"message_stop"}`,
	}
)

func streamOf(events []string) string {
	return "data: " + strings.Join(events, "\n\ndata: ")
}

func decodeStream(t *testing.T, protocol model.Protocol, stream string) (*model.Response, *model.Failure) {
	client, _ := newClient(answer{status: http.StatusOK, body: stream})
	client.Protocol = protocol

	request := model.Request{Tools: []record.Tool{{Name: "n", Schema: []byte("{}")}}}
	return client.Once(t.Context(), request, model.Observer{})
}

// sendBack returns the array of messages that the next request has for a reply.
func sendBack(protocol model.Protocol, reply *record.Reply) string {
	// The agent's history repairs the arguments in the same way.
	for i := range reply.Calls {
		reply.Calls[i].Arguments, _ = wire.ArgumentsObject(reply.Calls[i].Arguments)
	}
	return "[" + string(protocol.Encode(model.Message{Reply: reply}, family.Traits{})) + "]"
}

func TestAReplyGoesBackWithAllThatTheProviderNeeds(t *testing.T) {
	tests := []struct {
		protocol model.Protocol
		events   []string
		want     string
	}{
		{
			protocol: chat.Protocol{},
			events:   chatEvents,
			want: `[{"role":"assistant","content":"b","reasoning_details":[{"type":"t","signature":"s"}],` +
				`"tool_calls":[{"id":"c","type":"function","function":{"name":"n","arguments":"{}"},` +
				`"extra_content":{"a":"b"}}]}]`,
		},
		{
			protocol: gateway.Protocol{},
			events:   gatewayEvents,
			want: `[{"role":"assistant","content":[{"type":"reasoning","text":"a","providerOptions":{"p":{"s":"x"}}},` +
				`{"type":"tool-call","toolCallId":"s","toolName":"n","input":{}}]},` +
				`{"role":"tool","content":[{"type":"tool-result","toolCallId":"s","toolName":"n",` +
				`"output":{"type":"json","value":{"a":"b"}}}]},` +
				`{"role":"assistant","content":[{"type":"text","text":"b"},` +
				`{"type":"tool-call","toolCallId":"c","toolName":"n","input":{"a":"b"}}]}]`,
		},
		{
			protocol: responses.Protocol{},
			events:   responsesEvents,
			want: `[{"type":"message","id":"msg_3cd4643a5ed6189149cb56e079cd4e79","role":"assistant",` +
				`"status":"completed","content":[{"type":"output_text","text":"a","annotations":[]}]},` +
				`{"type":"function_call","call_id":"c","name":"n","arguments":"{}"},` +
				`{"type":"reasoning","encrypted_content":"e"},` +
				`{"type":"function_call","call_id":"d","arguments":"{}"}]`,
		},
		{
			protocol: anthropic.Protocol{},
			events:   anthropicEvents,
			want: `[{"role":"assistant","content":[{"type":"thinking","thinking":"a","signature":"s"},` +
				`{"type":"text","text":"b"},{"type":"tool_use","id":"c","name":"n","input":{"a":"b"}}]}]`,
		},
	}

	for _, test := range tests {
		response, failure := decodeStream(t, test.protocol, streamOf(test.events))
		if failure != nil {
			t.Fatalf("%T: %v", test.protocol, failure)
		}

		got := sendBack(test.protocol, response.Reply)
		if got != test.want {
			t.Errorf("%T:\n got %s\nwant %s", test.protocol, got, test.want)
		}
	}
}

func TestAStreamWithoutItsLastEventIsCut(t *testing.T) {
	tests := []struct {
		protocol model.Protocol
		events   []string
	}{
		{chat.Protocol{}, chatEvents},
		{gateway.Protocol{}, gatewayEvents},
		{responses.Protocol{}, responsesEvents},
		{anthropic.Protocol{}, anthropicEvents},
	}

	for _, test := range tests {
		_, failure := decodeStream(t, test.protocol, streamOf(test.events[:len(test.events)-1]))
		if failure == nil || failure.Cause != model.CutStream {
			t.Errorf("%T: got %v", test.protocol, failure)
		}
	}
}

// fuzzDecoder checks that any stream gives a failure, or a reply that can be stored and sent back.
// Its seeds are the events, and any small recorded streams whose file names have the prefix.
func fuzzDecoder(f *testing.F, protocol model.Protocol, prefix string, events []string) {
	const maxSeedBytes = 8 << 10

	f.Add(streamOf(events))
	paths, _ := filepath.Glob(os.Getenv("FX_TEST_SHARED") + "/cases/streams/" + prefix + "-*.sse")
	for _, path := range paths {
		stream, err := os.ReadFile(path)
		if err == nil && len(stream) < maxSeedBytes {
			f.Add(string(stream))
		}
	}

	f.Fuzz(func(t *testing.T, stream string) {
		response, failure := decodeStream(t, protocol, stream)
		if failure != nil {
			return
		}

		reply := response.Reply
		_, err := json.Marshal(reply)
		if err != nil || reply.Finish == "" {
			t.Fatalf("%+v cannot be stored: %v", reply, err)
		}

		sent := sendBack(protocol, reply)
		if !jsontext.Value(sent).IsValid() {
			t.Fatalf("it is sent back as %s", sent)
		}
	})
}

func FuzzChat(f *testing.F) {
	fuzzDecoder(f, chat.Protocol{}, "chat", chatEvents)
}

func FuzzGateway(f *testing.F) {
	fuzzDecoder(f, gateway.Protocol{}, "gateway", gatewayEvents)
}

func FuzzResponses(f *testing.F) {
	fuzzDecoder(f, responses.Protocol{}, "responses", responsesEvents)
}

func FuzzAnthropic(f *testing.F) {
	fuzzDecoder(f, anthropic.Protocol{}, "anthropic", anthropicEvents)
}

// endlessProvider repeats an event for ever, with a new number in the place of each "#".
type endlessProvider struct {
	first  string
	event  string
	count  int
	unread []byte
}

func (p *endlessProvider) RoundTrip(*http.Request) (*http.Response, error) {
	p.unread = []byte("data: " + p.first + "\n\n")
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(p)}, nil
}

func (p *endlessProvider) Read(buffer []byte) (int, error) {
	if len(p.unread) == 0 {
		p.count++
		p.unread = []byte("data: " + strings.ReplaceAll(p.event, "#", strconv.Itoa(p.count)))
	}

	n := copy(buffer, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func TestAReplyWithoutEndIsRefused(t *testing.T) {
	long := strings.Repeat("x", 64<<10)
	chatDelta := func(delta string) string { return `{"choices":[{"delta":` + delta + "}]}\n\n" }
	const claudeCall = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a"}}`
	claudeDelta := func(delta string) string {
		return `{"type":"content_block_delta","index":0,"delta":` + delta + "}\n\n"
	}

	for name, c := range map[string]struct {
		protocol model.Protocol
		event    string
	}{
		"text":        {chat.Protocol{}, chatDelta(`{"content":"` + long + `"}`)},
		"white space": {chat.Protocol{}, chatDelta(`{"content":"\n  "}`)},
		"details":     {chat.Protocol{}, chatDelta(`{"reasoning_details":[{"text":"` + long + `"}]}`)},
		"arguments":   {chat.Protocol{}, chatDelta(`{"tool_calls":[{"function":{"arguments":"` + long + `"}}]}`)},
		"calls":       {chat.Protocol{}, chatDelta(`{"tool_calls":[{"id":"#` + long[:4000] + `"}]}`)},
		"input":       {anthropic.Protocol{}, claudeDelta(`{"partial_json":"` + long + `"}`)},
		"signature":   {anthropic.Protocol{}, claudeDelta(`{"signature":"` + long[:100] + `"}`)},
		"parts":       {gateway.Protocol{}, `{"type":"text-start","id":"#` + long[:4000] + "\"}\n\n"},
		"tool input":  {gateway.Protocol{}, `{"type":"tool-input-delta","id":"a","delta":"` + long + "\"}\n\n"},
		"item":        {responses.Protocol{}, `{"type":"response.function_call_arguments.delta","delta":"` + long + "\"}\n\n"},
		"one event":   {chat.Protocol{}, long + "\n"},
	} {
		client, _ := newClient()
		client.Protocol = c.protocol
		client.Transport = &endlessProvider{first: claudeCall, event: c.event}

		_, failure := client.Once(t.Context(), model.Request{}, model.Observer{})
		if failure == nil || failure.Temporary() || !strings.Contains(failure.Message, " MiB") {
			t.Errorf("%s: got %+v", name, failure)
		}
	}
}
