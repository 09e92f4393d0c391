package anthropic

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/model/family"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// This file decodes a streamed reply. The server signs the model's thinking, and wants the signature
// back in later requests, so it is stored with its part as replay data.

// event has the fields of all the event types that matter.
type event struct {
	Type string `json:"type"`
	// Index is the position of the content block that the event is about.
	Index   int   `json:"index"`
	Block   block `json:"content_block"`
	Delta   delta `json:"delta"`
	Usage   usage `json:"usage"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
}

// delta extends a content block or the message. Only the fields for that one are set.
type delta struct {
	Text        string `json:"text"`
	Thinking    string `json:"thinking"`
	Signature   string `json:"signature"`
	PartialJSON string `json:"partial_json"`
	StopReason  string `json:"stop_reason"`
}

type usage struct {
	Input      *int64 `json:"input_tokens"`
	Output     *int64 `json:"output_tokens"`
	CacheRead  *int64 `json:"cache_read_input_tokens"`
	CacheWrite *int64 `json:"cache_creation_input_tokens"`
	Details    struct {
		Thinking *int64 `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

// decoder reads one response. Each block of text or thinking becomes a part, whose id is the
// block's index.
type decoder struct {
	out   *model.Builder
	calls []*openCall
	// callsByIndex has the latest call that has started with each index.
	callsByIndex map[int]*openCall
	// signatures holds the signature so far of each thinking block, by index.
	signatures map[int]string
	// usage is as the server counts, so its Input excludes what was cached.
	usage      messages.Usage
	stopReason string
}

// openCall is a tool call whose arguments are still arriving.
type openCall struct {
	start     block
	arguments []byte
}

// Decoder implements model.Protocol.
func (Protocol) Decoder(reply *model.Builder, _ family.Traits) model.Decoder {
	return &decoder{out: reply, callsByIndex: map[int]*openCall{}, signatures: map[int]string{}}
}

// Event implements model.Decoder.
func (d *decoder) Event(data []byte) (bool, *model.Failure) {
	data = bytes.TrimSpace(data)
	if !bytes.HasPrefix(data, []byte("{")) {
		return false, nil
	}

	// Valid JSON that does not fit the struct is a block of an unknown shape, which is no failure.
	// Only invalid JSON is.
	var e event
	if err := wire.Unmarshal(data, &e); err != nil && !wire.IsJSON(data) {
		return false, model.Garbled()
	}

	switch e.Type {
	case "message_start":
		d.updateUsage(e.Message.Usage)
	case "content_block_start":
		d.startBlock(e.Index, &e.Block)
	case "content_block_delta":
		d.extendBlock(e.Index, &e.Delta)
	case "message_delta":
		d.updateUsage(e.Usage)
		d.stopReason = cmp.Or(e.Delta.StopReason, d.stopReason)
	case "message_stop":
		d.stopReason = cmp.Or(d.stopReason, "end_turn")
		return true, nil
	case "error":
		return false, model.StreamFailure(data)
	}
	return false, nil
}

// startBlock ignores other types of block, such as those of the tools that the server runs.
func (d *decoder) startBlock(index int, start *block) {
	id := strconv.Itoa(index)

	switch start.Type {
	case "text":
		d.out.Write(id, model.TextPart, start.Text)
	case "thinking":
		if start.Thinking != nil {
			d.out.Write(id, model.ReasoningPart, *start.Thinking)
		}
		d.extendSignature(index, start.Signature)
	case "redacted_thinking":
		d.out.SetReplay(id, model.ReasoningPart, wire.Marshal(block{Type: start.Type, Data: start.Data}))
	case "tool_use":
		d.out.Count(model.PieceBytes + len(start.ID) + len(start.Name) + len(start.Input))
		call := &openCall{start: *start}
		d.calls = append(d.calls, call)
		d.callsByIndex[index] = call
		d.out.StartCall(start.Name)
	}
}

// extendBlock need not look at the delta's type, since adding an empty string does nothing.
func (d *decoder) extendBlock(index int, delta *delta) {
	id := strconv.Itoa(index)
	d.out.Write(id, model.TextPart, delta.Text)
	d.out.Write(id, model.ReasoningPart, delta.Thinking)
	d.extendSignature(index, delta.Signature)

	if call := d.callsByIndex[index]; call != nil {
		d.out.Count(len(delta.PartialJSON))
		call.arguments = append(call.arguments, delta.PartialJSON...)
		d.out.WriteCall(delta.PartialJSON)
	}
}

func (d *decoder) extendSignature(index int, more string) {
	if more == "" {
		return
	}

	// All of the signature is encoded anew, so all of it counts.
	d.signatures[index] += more
	d.out.Count(len(d.signatures[index]))
	replay := wire.Marshal(block{Type: "thinking", Signature: d.signatures[index]})
	d.out.SetReplay(strconv.Itoa(index), model.ReasoningPart, replay)
}

// updateUsage takes the counts that an event has. They are totals, and not increments.
func (d *decoder) updateUsage(latest usage) {
	d.usage = messages.Usage{
		Input:      cmp.Or(latest.Input, d.usage.Input),
		Output:     cmp.Or(latest.Output, d.usage.Output),
		CacheRead:  cmp.Or(latest.CacheRead, d.usage.CacheRead),
		CacheWrite: cmp.Or(latest.CacheWrite, d.usage.CacheWrite),
		Reasoning:  cmp.Or(latest.Details.Thinking, d.usage.Reasoning),
	}
}

// End implements model.Decoder.
func (d *decoder) End() bool {
	reply := &d.out.Reply
	reply.Finish = finishFor(d.stopReason)
	for _, call := range d.calls {
		reply.Calls = append(reply.Calls, call.build())
	}

	// fx counts cached tokens as part of the input.
	reply.Usage = d.usage.
		Plus(messages.Usage{Input: d.usage.CacheRead}).
		Plus(messages.Usage{Input: d.usage.CacheWrite})

	// A stream that has ended without a stop reason was cut short.
	return d.stopReason != ""
}

func (c openCall) build() record.Call {
	// Some compatible servers put the whole input in the first event.
	arguments := string(c.arguments)
	if arguments == "" || arguments == "{}" {
		arguments = cmp.Or(string(c.start.Input), arguments)
	}
	return record.Call{WireID: c.start.ID, Name: c.start.Name, Arguments: arguments}
}

func finishFor(stopReason string) record.Finish {
	switch stopReason {
	case "max_tokens", "model_context_window_exceeded", "pause_turn":
		// After each of these, the model needs another request to go on.
		return record.FinishLength
	case "refusal":
		return record.FinishFiltered
	}
	return record.FinishStop
}
