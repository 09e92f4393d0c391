package chat

// This file decodes a streamed reply. It covers the quirks of many servers. The reply's replay data
// is what must be sent back with it in later requests.

import (
	"bytes"
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/model/family"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// partID is the id of both the text and the reasoning of a reply, since this protocol has only one
// of each.
const partID = ""

// chunk is one event of the stream.
type chunk struct {
	Choices []choice       `json:"choices"`
	Usage   *usage         `json:"usage"`
	Error   jsontext.Value `json:"error"`
	Object  jsontext.Value `json:"object"`
}

// isError recognizes both {"error":{...}} and {"object":"error",...}.
func (c *chunk) isError() bool {
	hasError := len(c.Error) > 0 && c.Error.Kind() != 'n'
	return hasError || string(c.Object) == `"error"`
}

type choice struct {
	Delta        delta  `json:"delta"`
	FinishReason string `json:"finish_reason"`
}

type delta struct {
	// Content is a string or, from Mistral, a list of contentBlock.
	Content          jsontext.Value `json:"content"`
	Refusal          string         `json:"refusal"`
	ReasoningContent *string        `json:"reasoning_content"`
	Reasoning        *string        `json:"reasoning"`
	ReasoningDetails []detail       `json:"reasoning_details"`
	ToolCalls        []callFragment `json:"tool_calls"`
}

type contentBlock struct {
	Text     string         `json:"text"`
	Thinking []contentBlock `json:"thinking"`
}

type usage struct {
	Prompt        *int64 `json:"prompt_tokens"`
	Completion    *int64 `json:"completion_tokens"`
	CacheHit      *int64 `json:"prompt_cache_hit_tokens"`
	PromptDetails struct {
		Cached     *int64 `json:"cached_tokens"`
		CacheWrite *int64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning *int64 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

func (u *usage) convert() messages.Usage {
	return messages.Usage{
		Input:      u.Prompt,
		Output:     u.Completion,
		CacheRead:  cmp.Or(u.PromptDetails.Cached, u.CacheHit),
		CacheWrite: u.PromptDetails.CacheWrite,
		Reasoning:  u.CompletionDetails.Reasoning,
	}
}

// decoder reads one response. The finish reason does not end the stream, because the usage
// comes in a later chunk. The stream ends with [DONE], or when the server closes it.
type decoder struct {
	out     *model.Builder
	content thinkSplitter
	calls   callList
	details detailList
	// chunk is the latest event. Its memory is used again, since a reply has thousands of them.
	chunk chunk

	// reasoningField names the field in which reasoning has come, if any has.
	reasoningField string
	// sawChoice says that some chunk has carried a part of a reply, and sawDone that [DONE] has
	// come.
	sawChoice bool
	sawDone   bool
}

// Decoder implements model.Protocol.
func (Protocol) Decoder(reply *model.Builder, traits family.Traits) model.Decoder {
	return &decoder{
		out:     reply,
		content: thinkSplitter{out: reply, expectThought: traits.UntaggedReasoning},
	}
}

// Event implements model.Decoder.
func (d *decoder) Event(data []byte) (bool, *model.Failure) {
	data = bytes.TrimSpace(data)
	if string(data) == "[DONE]" {
		d.sawDone = true
		return true, nil
	}
	if !bytes.HasPrefix(data, []byte("{")) {
		return false, nil // It is a keep-alive.
	}
	return false, d.readChunk(data)
}

func (d *decoder) readChunk(data []byte) *model.Failure {
	c := &d.chunk
	*c = chunk{Choices: c.Choices[:0], Object: c.Object[:0]}

	if err := wire.Unmarshal(data, c); err != nil {
		if d.out.Reply.Finish != "" {
			return nil // The reply is complete, and only its usage is lost.
		}
		return model.Garbled()
	}
	if c.isError() {
		return model.StreamFailure(data)
	}

	if c.Usage != nil {
		d.out.Reply.Usage = c.Usage.convert()
	}
	if len(c.Choices) == 0 {
		return nil
	}

	// fx never asks for more than one choice.
	first := &c.Choices[0]
	d.sawChoice = true
	d.readReasoning(&first.Delta)
	d.readContent(&first.Delta)
	for _, fragment := range first.Delta.ToolCalls {
		if fragment.Function.Name != "" && d.calls.callOf(fragment) == nil {
			d.out.StartCall(fragment.Function.Name)
		}
		d.out.WriteCall(wire.StringOrJSON(fragment.Function.Arguments))

		known := len(d.calls.all)
		d.calls.add(fragment)
		d.countFragment(len(d.calls.all) > known, len(fragment.Function.Arguments), fragment.headBytes())
	}
	return d.readFinishReason(first.FinishReason)
}

func (d *decoder) readReasoning(delta *delta) {
	// Servers that send both fields send the same text in them, so only one is read. An empty
	// reasoning_content on its own still shows that the server wants that field back.
	content := delta.ReasoningContent
	hasContent := content != nil && (*content != "" || delta.Reasoning == nil)

	switch {
	case hasContent:
		d.reasoningField = cmp.Or(d.reasoningField, fieldReasoningContent)
		d.out.Write(partID, model.ReasoningPart, *content)
	case delta.Reasoning != nil && *delta.Reasoning != "":
		d.reasoningField = fieldReasoning
		d.out.Write(partID, model.ReasoningPart, *delta.Reasoning)
	}
	// A server that sends reasoning in a field of its own has taken it out of the content, so the
	// content need not be watched for the end of a thought.
	if d.reasoningField != "" && d.out.HasReasoning() {
		d.content.serverSplits = true
	}

	for _, fragment := range delta.ReasoningDetails {
		known := len(d.details)
		d.details.add(fragment)
		d.countFragment(len(d.details) > known, len(fragment.Text)+len(fragment.Summary), fragment.headBytes())
	}
}

// countFragment counts a fragment of a call or of reasoning. Its content always adds to the reply. Its head
// does only in the first fragment, since some servers repeat it in each.
func (d *decoder) countFragment(isFirst bool, contentBytes, headBytes int) {
	d.out.Count(contentBytes)
	if isFirst {
		d.out.Count(model.PieceBytes + headBytes)
	}
}

func (d *decoder) readContent(delta *delta) {
	if delta.Content.Kind() == '[' {
		d.readBlocks(delta.Content)
	} else {
		d.content.write(wire.StringOrJSON(delta.Content))
	}

	// A model's refusal is shown like any other answer.
	d.content.write(delta.Refusal)
}

// readBlocks ignores a list whose shape it does not know.
func (d *decoder) readBlocks(list jsontext.Value) {
	var blocks []contentBlock
	if err := wire.Unmarshal(list, &blocks); err != nil {
		return
	}

	for _, block := range blocks {
		for _, thought := range block.Thinking {
			d.out.Write(partID, model.ReasoningPart, thought.Text)
		}
		d.content.write(block.Text)
	}
}

func (d *decoder) readFinishReason(reason string) *model.Failure {
	reply := &d.out.Reply

	switch reason {
	case "":
		// The reply goes on.
	case "length", "model_length", "max_tokens":
		reply.Finish = record.FinishLength
	case "content_filter":
		reply.Finish = record.FinishFiltered
	case "error", "abort", "network_error", "insufficient_system_resource":
		return model.Aborted(reason)
	default:
		// A later "stop" must not hide that the reply was cut.
		reply.Finish = cmp.Or(reply.Finish, record.FinishStop)
	}
	return nil
}

// End implements model.Decoder.
func (d *decoder) End() bool {
	d.content.flush()

	reply := &d.out.Reply
	reply.Calls = d.calls.build()
	if d.reasoningField != "" || len(d.details) > 0 {
		reply.Replay = wire.Marshal(replay{Field: d.reasoningField, Details: d.details.build()})
	}
	if reply.Finish != "" {
		return true
	}

	// A few servers end a whole reply with [DONE] and no finish reason. So does a proxy whose
	// upstream died, but then there is no reply at all, or a call with unfinished arguments.
	complete := d.sawDone && d.sawChoice && d.calls.whole()
	if complete {
		reply.Finish = record.FinishStop
	}
	return complete
}
