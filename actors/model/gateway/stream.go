package gateway

import (
	"bytes"
	"cmp"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/model/family"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// event has the fields of all the event types that matter. What differs in shape
// between types, or between versions of the protocol, stays raw.
type event struct {
	Type             string         `json:"type"`
	ID               jsontext.Value `json:"id"`
	Delta            jsontext.Value `json:"delta"`
	ToolCallID       string         `json:"toolCallId"`
	ToolName         string         `json:"toolName"`
	Input            jsontext.Value `json:"input"`
	Result           jsontext.Value `json:"result"`
	IsError          bool           `json:"isError"`
	Preliminary      bool           `json:"preliminary"`
	ProviderExecuted bool           `json:"providerExecuted"`
	ProviderMetadata jsontext.Value `json:"providerMetadata"`
	Error            jsontext.Value `json:"error"`
	FinishReason     jsontext.Value `json:"finishReason"`
	Usage            jsontext.Value `json:"usage"`
}

// decoder reads one response. The provider metadata of a part or a call, such as a signature, must
// be sent back in later requests, so it is stored as that part's or call's replay data.
type decoder struct {
	out *model.Builder
	// inputMetadata is what came with a call's input before the call itself, by call id.
	inputMetadata map[string]jsontext.Value
	// searches are the calls that the provider is running itself, by call id.
	searches map[string]*record.Search
}

// Decoder implements model.Protocol.
func (Protocol) Decoder(reply *model.Builder, _ family.Traits) model.Decoder {
	return &decoder{
		out:           reply,
		inputMetadata: map[string]jsontext.Value{},
		searches:      map[string]*record.Search{},
	}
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

	switch e.Type {
	case "text-start", "text-delta", "text-end":
		d.extendPart(model.TextPart, &e)
	case "reasoning-start", "reasoning-delta", "reasoning-end":
		d.extendPart(model.ReasoningPart, &e)
	case "tool-input-start", "tool-input-delta", "tool-input-end":
		if e.Type == "tool-input-start" {
			d.out.StartCall(e.ToolName)
		}
		d.out.WriteCall(wire.StringOrJSON(e.Delta))

		// The input itself comes once more, whole, with the call.
		id := wire.StringOrJSON(e.ID)
		d.extendInput(id, &e)
	case "tool-call":
		// The only tool that the provider runs itself is the web search.
		if !e.ProviderExecuted {
			return false, d.addCall(&e)
		}
		d.out.Count(model.PieceBytes + len(data))
		d.startSearch(&e)
	case "tool-result":
		d.out.Count(len(data))
		d.endSearch(&e)
	case "error":
		return false, model.StreamFailure(e.Error)
	case "finish":
		return true, d.finish(&e)
	}
	return false, nil
}

// End implements model.Decoder.
func (d *decoder) End() bool { return d.out.Reply.Finish != "" }

// extendPart handles the start, a delta or the end of a part. Any of them may carry metadata.
func (d *decoder) extendPart(kind model.PartKind, e *event) {
	id := wire.StringOrJSON(e.ID)
	d.out.Write(id, kind, wire.StringOrJSON(e.Delta))
	d.out.SetReplay(id, kind, mergeMetadata(d.out.Replay(id, kind), e.ProviderMetadata))

	if strings.HasSuffix(e.Type, "-end") {
		d.out.Close(id, kind)
	}
}

func (d *decoder) extendInput(id string, e *event) {
	earlier, isKnown := d.inputMetadata[id]
	if !isKnown {
		d.out.Count(model.PieceBytes + len(id))
	}

	d.inputMetadata[id] = mergeMetadata(earlier, e.ProviderMetadata)
	d.out.Count(len(e.Delta) + len(d.inputMetadata[id]) - len(earlier))
}

func (d *decoder) addCall(e *event) *model.Failure {
	added := d.out.AddCall(record.Call{
		WireID:    e.ToolCallID,
		Name:      e.ToolName,
		Arguments: wire.StringOrJSON(e.Input),
		Replay:    []byte(mergeMetadata(d.inputMetadata[e.ToolCallID], e.ProviderMetadata)),
	})
	if !added {
		// The cause is a temporary one, so that the request is sent again.
		const message = "the reply holds two different versions of one tool call"
		return &model.Failure{Cause: model.CutStream, Message: message}
	}
	return nil
}

func (d *decoder) startSearch(e *event) {
	input, _ := wire.ArgumentsObject(wire.StringOrJSON(e.Input))
	d.searches[e.ToolCallID] = &record.Search{WireID: e.ToolCallID, Name: e.ToolName, Input: input}
}

// endSearch adds a search to the reply once its final result has come.
func (d *decoder) endSearch(e *event) {
	search := d.searches[e.ToolCallID]
	if search == nil || e.Preliminary || len(e.Result) == 0 {
		return
	}
	delete(d.searches, e.ToolCallID)

	search.Result = []byte(wire.Clean(e.Result))
	search.Failed = e.IsError
	d.out.AddSearch(search)
}

// finish reads the last event. Each of its members is optional, and one in an unknown shape
// must not lose the reply, so the functions that read them ignore errors.
func (d *decoder) finish(e *event) *model.Failure {
	reply := &d.out.Reply
	reply.ServedBy = readServedBy(e.ProviderMetadata)
	reply.Usage = readUsage(e.Usage)

	reason := readFinishReason(e.FinishReason)
	switch reason {
	case "length":
		reply.Finish = record.FinishLength
	case "content-filter":
		reply.Finish = record.FinishFiltered
	case "error", "interrupted":
		return model.Aborted(reason)
	default:
		reply.Finish = record.FinishStop
	}
	return nil
}

// readFinishReason accepts both {"unified":"stop"} and "stop".
func readFinishReason(raw jsontext.Value) string {
	var reason struct {
		Unified string `json:"unified"`
	}
	if err := wire.Unmarshal(raw, &reason); err != nil {
		return wire.StringOrJSON(raw)
	}
	return reason.Unified
}

func readUsage(raw jsontext.Value) messages.Usage {
	var usage struct {
		Input struct {
			Total      *int64 `json:"total"`
			CacheRead  *int64 `json:"cacheRead"`
			CacheWrite *int64 `json:"cacheWrite"`
		} `json:"inputTokens"`
		Output struct {
			Total     *int64 `json:"total"`
			Reasoning *int64 `json:"reasoning"`
		} `json:"outputTokens"`
	}
	_ = wire.Unmarshal(raw, &usage)

	return messages.Usage{
		Input:      usage.Input.Total,
		Output:     usage.Output.Total,
		CacheRead:  usage.Input.CacheRead,
		CacheWrite: usage.Input.CacheWrite,
		Reasoning:  usage.Output.Reasoning,
	}
}

// readServedBy returns the provider to which the Gateway sent the request, or "".
func readServedBy(raw jsontext.Value) string {
	var metadata struct {
		Gateway struct {
			Routing struct {
				Final    string `json:"finalProvider"`
				Resolved string `json:"resolvedProvider"`
			} `json:"routing"`
		} `json:"gateway"`
	}
	_ = wire.Unmarshal(raw, &metadata)

	route := metadata.Gateway.Routing
	return cmp.Or(route.Final, route.Resolved)
}

// mergeMetadata lays later provider metadata over earlier, key by key within each provider,
// because a signature may come with a delta and an item id with the start. A null changes nothing.
func mergeMetadata(earlier, later jsontext.Value) jsontext.Value {
	if later.Kind() != '{' {
		return earlier
	}
	if len(earlier) == 0 {
		return later
	}

	var merged, update map[string]map[string]jsontext.Value
	if err := wire.Unmarshal(earlier, &merged); err != nil {
		return later
	}
	if err := wire.Unmarshal(later, &update); err != nil {
		return later
	}

	for provider, fields := range update {
		if merged[provider] == nil {
			merged[provider] = map[string]jsontext.Value{}
		}
		maps.DeleteFunc(fields, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' })
		maps.Copy(merged[provider], fields)
	}
	return wire.Marshal(merged)
}
