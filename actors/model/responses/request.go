// Package responses speaks OpenAI's Responses protocol, also in the dialects of the Codex
// and Grok subscriptions. It is not an API.
package responses

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

// Protocol implements model.Protocol for one conversation.
type Protocol struct {
	Connection config.Connection
	// Session keeps a conversation on the machine that has its prompt cached.
	Session string
}

type body struct {
	Model        string           `json:"model"`
	Store        bool             `json:"store"`
	Stream       bool             `json:"stream"`
	Instructions string           `json:"instructions"`
	Tools        []tool           `json:"tools,omitempty"`
	ToolChoice   model.ToolChoice `json:"tool_choice,omitzero"`
	Parallel     bool             `json:"parallel_tool_calls,omitzero"`
	Include      []string         `json:"include,omitempty"`
	Text         jsontext.Value   `json:"text,omitzero"`
	Reasoning    *reasoning       `json:"reasoning,omitzero"`
	ServiceTier  string           `json:"service_tier,omitzero"`
	MaxOutput    int              `json:"max_output_tokens,omitzero"`
}

type reasoning struct {
	Effort  string `json:"effort"`
	Summary string `json:"summary"`
}

type tool struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"`
	Strict      bool           `json:"strict"`
}

type item struct {
	Type      string    `json:"type,omitzero"`
	Role      string    `json:"role,omitzero"`
	Status    string    `json:"status,omitzero"`
	Phase     string    `json:"phase,omitzero"`
	Content   []content `json:"content,omitempty"`
	CallID    string    `json:"call_id,omitzero"`
	Name      string    `json:"name,omitzero"`
	Arguments string    `json:"arguments,omitzero"`
	Output    *string   `json:"output,omitzero"`
}

type content struct {
	Type        string         `json:"type"`
	Text        string         `json:"text,omitzero"`
	Refusal     string         `json:"refusal,omitzero"`
	Annotations jsontext.Value `json:"annotations,omitzero"`
	Detail      string         `json:"detail,omitzero"`
	ImageURL    string         `json:"image_url,omitzero"`
}

// Envelope implements model.Protocol.
func (p Protocol) Envelope(request model.Request) model.Envelope {
	choice, name := request.Model, p.Connection.Name
	fields := body{Model: choice.ID, Stream: true, Instructions: request.System, MaxOutput: request.MaxOutput}
	for _, t := range request.Tools {
		fields.Tools = append(fields.Tools, tool{"function", t.Name, t.Description, jsontext.Value(t.Schema), false})
		fields.ToolChoice, fields.Parallel = cmp.Or(request.ToolChoice, model.AnyOrNone), true
	}
	if !strings.HasPrefix(choice.ID, "gpt-4") && !strings.HasPrefix(choice.ID, "gpt-3") { // which refuse both
		fields.Include, fields.Text = []string{"reasoning.encrypted_content"}, jsontext.Value(`{"verbosity":"low"}`)
	}
	if !p.Connection.BuiltIn() && !strings.HasPrefix(choice.ID, "gpt-") {
		fields.Text = nil
	}
	if name == config.Codex {
		fields.MaxOutput, choice.Effort = 0, strings.Replace(choice.Effort, "minimal", "low", 1)
	}
	if choice.Effort != "" {
		fields.Reasoning = &reasoning{choice.Effort, "auto"}
	}
	if choice.Fast {
		fields.ServiceTier = "priority"
	}
	envelope := model.NewBareEnvelope(p.Connection.Endpoint("/responses"), fields, "input")
	switch set := envelope.Header.Set; name {
	case config.Codex:
		set("OpenAI-Beta", "responses=experimental")
		set("session-id", p.Session)
		set("x-client-request-id", p.Session)
	case config.Grok:
		set("x-grok-model-override", choice.ID)
		set("x-grok-conv-id", p.Session)
	}
	return envelope
}

// Encode implements model.Protocol.
func (Protocol) Encode(_ string, m model.Message) []byte {
	var items [][]byte
	switch {
	case m.Reply != nil:
		items = assistant(m.Reply)
	case m.Results != nil:
		for _, result := range m.Results {
			items = append(items, model.Marshal(item{Type: "function_call_output", CallID: result.WireID, Output: &result.Output}))
		}
	default:
		parts := []content{{Type: "input_text", Text: m.User}}
		for _, picture := range m.Pictures {
			parts = append(parts, content{Type: "input_image", Detail: "auto", ImageURL: picture.URL()})
		}
		return model.Marshal(item{Role: "user", Content: parts})
	}
	return bytes.Join(items, []byte(","))
}

// assistant gives each reasoning item back whole, in its place. A text part's replay is its
// phase, and a call's is the reasoning items that came between it and the call before.
func assistant(reply *record.Reply) (items [][]byte) {
	for _, part := range reply.Parts {
		if !part.Reasoning {
			said := []content{{Type: "output_text", Text: part.Text, Annotations: jsontext.Value("[]")}}
			items = append(items, model.Marshal(item{Type: "message", Role: "assistant", Status: "completed", Phase: model.StringOrJSON(jsontext.Value(part.Replay)), Content: said}))
		} else if len(part.Replay) > 0 {
			items = append(items, part.Replay)
		}
	}
	for _, call := range reply.Calls {
		if len(call.Replay) > len("[]") {
			items = append(items, call.Replay[1:len(call.Replay)-1])
		}
		items = append(items, model.Marshal(item{Type: "function_call", CallID: call.WireID, Name: call.Name, Arguments: call.Arguments}))
	}
	return items
}
