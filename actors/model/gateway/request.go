// Package gateway speaks the language-model protocol of Vercel AI Gateway. It is
// not an API.
package gateway

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/record"
)

// Protocol implements model.Protocol for one conversation.
type Protocol struct {
	URL string
	// Session keeps a conversation on the machine that has its prompt cached.
	Session string
}

type body struct {
	Tools           []tool      `json:"tools,omitempty"`
	ToolChoice      *toolChoice `json:"toolChoice,omitzero"`
	MaxOutputTokens int         `json:"maxOutputTokens,omitzero"`
	Reasoning       string      `json:"reasoning,omitzero"`
	ProviderOptions struct {
		Gateway routing `json:"gateway"`
	} `json:"providerOptions"`
}

type tool struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"inputSchema"`
}

type toolChoice struct {
	Type model.ToolChoice `json:"type"`
}

type routing struct {
	Caching string   `json:"caching"`
	Speed   string   `json:"speed,omitzero"`
	Order   []string `json:"order,omitempty"`
	Only    []string `json:"only,omitempty"`
}

type systemMessage struct {
	Role            string         `json:"role"`
	Content         string         `json:"content"`
	ProviderOptions jsontext.Value `json:"providerOptions,omitzero"`
}

type message struct {
	Role    string `json:"role"`
	Content []part `json:"content"`
}

type part struct {
	Type            string         `json:"type"`
	Text            *string        `json:"text,omitzero"`
	ToolCallID      string         `json:"toolCallId,omitzero"`
	ToolName        string         `json:"toolName,omitzero"`
	Input           jsontext.Value `json:"input,omitzero"`
	Output          *output        `json:"output,omitzero"`
	ProviderOptions jsontext.Value `json:"providerOptions,omitzero"`
}

type output struct {
	Type   string  `json:"type"`
	Value  *string `json:"value,omitzero"`
	Reason string  `json:"reason,omitzero"`
}

// Envelope implements model.Protocol.
func (p Protocol) Envelope(request model.Request) model.Envelope {
	choice := request.Model
	fields := body{MaxOutputTokens: request.MaxOutput, Reasoning: choice.Effort}
	if choice.Effort == "max" {
		fields.Reasoning = "xhigh"
	}
	for _, t := range request.Tools {
		fields.Tools = append(fields.Tools, tool{"function", t.Name, t.Description, jsontext.Value(t.Schema)})
		fields.ToolChoice = &toolChoice{cmp.Or(request.ToolChoice, model.AnyOrNone)}
	}
	route := routing{Caching: "auto", Order: choice.ProviderOrder}
	if choice.ProviderStrict {
		route.Order, route.Only = nil, choice.ProviderOrder
	}
	if choice.Fast {
		route.Speed = "fast"
	}
	fields.ProviderOptions.Gateway = route
	system := systemMessage{Role: "system", Content: request.System}
	if strings.HasPrefix(choice.ID, "anthropic/") {
		system.ProviderOptions = jsontext.Value(`{"anthropic":{"cacheControl":{"type":"ephemeral"}}}`)
	}

	envelope := model.NewEnvelope(p.URL, fields, "prompt", system)
	set := envelope.Header.Set
	set("ai-gateway-protocol-version", "0.0.1")
	set("ai-language-model-specification-version", "4")
	set("ai-language-model-id", choice.ID)
	set("ai-language-model-streaming", "true")
	set("x-vercel-gateway-extended-time", "true")
	set("HTTP-Referer", "https://github.com/fx/fx")
	set("X-Title", "fx-go")
	if p.Session != "" {
		set("x-session-id", p.Session)
		set("x-session-affinity", p.Session)
	}
	return envelope
}

// Encode implements model.Protocol.
func (Protocol) Encode(_ string, m model.Message) []byte {
	switch {
	case m.Reply != nil:
		return model.Marshal(assistant(m.Reply))
	case m.Results != nil:
		return model.Marshal(results(m.Results))
	}
	return model.Marshal(message{"user", []part{{Type: "text", Text: &m.User}}})
}

func assistant(reply *record.Reply) message {
	m := message{Role: "assistant"}
	for _, p := range reply.Parts {
		entry := part{Type: "text", Text: &p.Text, ProviderOptions: jsontext.Value(p.Replay)}
		if p.Reasoning {
			entry.Type = "reasoning"
		}
		m.Content = append(m.Content, entry)
	}
	for _, call := range reply.Calls {
		m.Content = append(m.Content, part{
			Type: "tool-call", ToolCallID: call.WireID, ToolName: call.Name,
			Input: jsontext.Value(call.Arguments), ProviderOptions: jsontext.Value(call.Replay),
		})
	}
	return m
}

func results(list []model.Result) message {
	m := message{Role: "tool"}
	for _, result := range list {
		out := output{Type: "text", Value: &result.Output}
		if result.Denied {
			out = output{Type: "execution-denied", Reason: result.Output}
		} else if result.Failed {
			out.Type = "error-text"
		}
		m.Content = append(m.Content, part{Type: "tool-result", ToolCallID: result.WireID, ToolName: result.Name, Output: &out})
	}
	return m
}
