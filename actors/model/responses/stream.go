package responses

// This file decodes a streamed reply. A reply is a list of items: messages, reasoning and calls.
// What must be sent back with one in later requests is stored as its replay data.

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/model/family"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// event has the fields of all the event types that matter. They stay raw until the type is known.
type event struct {
	Type     string         `json:"type"`
	Delta    jsontext.Value `json:"delta"`
	Item     jsontext.Value `json:"item"`
	Response jsontext.Value `json:"response"`
	Error    jsontext.Value `json:"error"`
}

// outputItem is a finished message, reasoning item or call.
type outputItem struct {
	Type      string         `json:"type"`
	ID        string         `json:"id"`
	Phase     string         `json:"phase"`
	CallID    string         `json:"call_id"`
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Input     jsontext.Value `json:"input"`
	Content   []content      `json:"content"`
}

// response is the summary that the last event carries.
type response struct {
	Status     string           `json:"status"`
	EndTurn    *bool            `json:"end_turn"`
	Error      jsontext.Value   `json:"error"`
	Output     []jsontext.Value `json:"output"`
	Usage      usage            `json:"usage"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

type usage struct {
	Input        *int64 `json:"input_tokens"`
	Output       *int64 `json:"output_tokens"`
	InputDetails struct {
		Cached     *int64 `json:"cached_tokens"`
		CacheWrite *int64 `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	OutputDetails struct {
		Reasoning *int64 `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
}

func (u *usage) convert() messages.Usage {
	return messages.Usage{
		Input:      u.Input,
		Output:     u.Output,
		CacheRead:  u.InputDetails.Cached,
		CacheWrite: u.InputDetails.CacheWrite,
		Reasoning:  u.OutputDetails.Reasoning,
	}
}

// decoder reads one response. It goes by the order of the items, because their ids may change
// between events and their indexes may be absent: a delta belongs to the first unfinished item
// of its kind.
type decoder struct {
	out *model.Builder

	// These count the finished items of each kind. The count is also the id of the current one.
	finishedMessages  int
	finishedReasoning int
	// sawFinishedItem says that an item of any type has come in an event of its own.
	sawFinishedItem bool

	// messageStreamed says that the current message has had a delta.
	messageStreamed bool
	// reasoningSinceCall holds the reasoning items after the latest call. A reply's parts all
	// precede its calls, so these items are stored with the next call to keep their place.
	reasoningSinceCall []jsontext.Value
}

// Decoder implements model.Protocol.
func (Protocol) Decoder(reply *model.Builder, _ family.Traits) model.Decoder {
	return &decoder{out: reply}
}

// Event implements model.Decoder.
func (d *decoder) Event(data []byte) (bool, *model.Failure) {
	data = bytes.TrimSpace(data)
	if !bytes.HasPrefix(data, []byte("{")) {
		return string(data) == "[DONE]", nil
	}

	var e event
	if err := wire.Unmarshal(data, &e); err != nil {
		return false, model.Garbled()
	}

	switch strings.TrimPrefix(e.Type, "response.") {
	case "output_text.delta", "refusal.delta":
		d.messageStreamed = true
		d.out.Write(d.messageID(), model.TextPart, wire.StringOrJSON(e.Delta))
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		d.out.Write(d.reasoningID(), model.ReasoningPart, wire.StringOrJSON(e.Delta))
	case "output_item.added":
		d.startItem(e.Item)
	case "function_call_arguments.delta":
		d.out.Count(len(e.Delta)) // The input comes once more, whole, with its item.
		d.out.WriteCall(wire.StringOrJSON(e.Delta))
	case "custom_tool_call_input.delta":
		d.out.Count(len(e.Delta))
		// The piece stays escaped, as it would be inside the string that startItem has opened.
		d.out.WriteCall(strings.TrimSuffix(strings.TrimPrefix(string(e.Delta), `"`), `"`))
	case "output_item.done":
		d.finishItem(e.Item)
	case "completed", "done", "incomplete", "failed":
		return true, d.finishResponse(&e)
	case "error":
		return false, model.StreamFailure(data)
	case "":
		// An error may also come as a bare {"error":{...}}.
		if e.Error.Kind() == '{' {
			return false, model.StreamFailure(data)
		}
	}
	return false, nil
}

// End implements model.Decoder.
func (d *decoder) End() bool { return d.out.Reply.Finish != "" }

// messageID names the part for the current message.
func (d *decoder) messageID() string { return strconv.Itoa(d.finishedMessages) }

// reasoningID names the part for the current reasoning item.
func (d *decoder) reasoningID() string { return strconv.Itoa(d.finishedReasoning) }

// startItem notes the start of a call. The call itself is taken from the finished item.
func (d *decoder) startItem(raw jsontext.Value) {
	var item outputItem
	_ = wire.Unmarshal(raw, &item)

	switch item.Type {
	case "function_call":
		d.out.StartCall(item.Name)
	case "custom_tool_call":
		d.out.StartCall(item.Name)
		d.out.WriteCall(`{"input":"`)
	}
}

// finishItem ignores an item of an unknown type or shape.
func (d *decoder) finishItem(raw jsontext.Value) {
	d.sawFinishedItem = true

	var item outputItem
	_ = wire.Unmarshal(raw, &item)

	switch item.Type {
	case "reasoning":
		d.finishReasoning(wire.Clean(raw))
	case "message":
		d.finishMessage(&item)
	case "function_call":
		d.finishCall(&item)
	case "custom_tool_call":
		item.Arguments = wire.Marshal(customArguments{Input: new(wire.StringOrJSON(item.Input))})
		d.finishCall(&item)
	}
}

func (d *decoder) finishReasoning(item jsontext.Value) {
	if len(d.out.Reply.Calls) > 0 {
		d.out.Count(len(item))
		d.reasoningSinceCall = append(d.reasoningSinceCall, item)
	} else {
		d.out.SetReplay(d.reasoningID(), model.ReasoningPart, item)
	}
	d.finishedReasoning++
}

func (d *decoder) finishMessage(item *outputItem) {
	// The item repeats the text of its deltas, but some servers send no deltas.
	if !d.messageStreamed {
		for _, piece := range item.Content {
			d.out.Write(d.messageID(), model.TextPart, piece.Text+piece.Refusal)
		}
	}

	if item.ID != "" || item.Phase != "" {
		replay := wire.Marshal(textReplay{ID: item.ID, Phase: item.Phase})
		d.out.SetReplay(d.messageID(), model.TextPart, replay)
	}

	d.finishedMessages++
	d.messageStreamed = false
}

func (d *decoder) finishCall(item *outputItem) {
	call := record.Call{WireID: item.CallID, Name: item.Name, Arguments: wire.StringOrJSON(item.Arguments)}
	if len(d.reasoningSinceCall) > 0 {
		call.Replay = wire.Marshal(d.reasoningSinceCall)
		d.reasoningSinceCall = nil
	}

	// AddCall refuses a call that has the id of an earlier one but differs from it. Some servers
	// give all calls one id, so it is kept as another call.
	added := d.out.AddCall(call)
	if !added {
		d.out.Reply.Calls = append(d.out.Reply.Calls, call)
	}
}

func (d *decoder) finishResponse(e *event) *model.Failure {
	// All of the summary is optional, so one in an unknown shape must not lose the reply.
	var summary response
	_ = wire.Unmarshal(e.Response, &summary)

	if e.Type == "response.failed" || summary.Status == "failed" {
		return model.StreamFailure(summary.Error)
	}

	// Some servers report their items only here.
	if !d.sawFinishedItem {
		for _, raw := range summary.Output {
			d.finishItem(raw)
		}
	}

	reply := &d.out.Reply
	reply.Usage = summary.Usage.convert()

	switch {
	case summary.Incomplete.Reason == "content_filter":
		reply.Finish = record.FinishFiltered
	case e.Type == "response.incomplete" || summary.Status == "incomplete":
		reply.Finish = record.FinishLength
	default:
		turnGoesOn := summary.EndTurn != nil && !*summary.EndTurn
		reply.Finish = record.FinishStop
		// An interim reply is a remark on the way, after which the model expects another request.
		reply.Interim = turnGoesOn && len(reply.Calls) == 0
	}
	return nil
}
