// Package anthropic speaks Anthropic's Messages protocol. It is not an API.
package anthropic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

const (
	// usualOutput is for a model whose limit is not known: the protocol wants one.
	usualOutput, oldOutput = 32000, 8192
	leastThinking          = 1024
)

var cacheMark = jsontext.Value(`{"type":"ephemeral"}`)

// Protocol implements model.Protocol for one connection.
type Protocol struct {
	Connection config.Connection
}

type body struct {
	Model      string         `json:"model"`
	MaxTokens  int            `json:"max_tokens"`
	Stream     bool           `json:"stream"`
	Cache      jsontext.Value `json:"cache_control"`
	Thinking   *thinking      `json:"thinking,omitzero"`
	Output     *outputConfig  `json:"output_config,omitzero"`
	Tools      []tool         `json:"tools,omitempty"`
	ToolChoice *typed         `json:"tool_choice,omitzero"`
	System     []block        `json:"system"`
}

type typed struct {
	Type string `json:"type"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitzero"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"input_schema"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type      string         `json:"type"`
	Text      string         `json:"text,omitzero"`
	Thinking  *string        `json:"thinking,omitzero"`
	Signature string         `json:"signature,omitzero"`
	Data      string         `json:"data,omitzero"`
	ID        string         `json:"id,omitzero"`
	Name      string         `json:"name,omitzero"`
	Input     jsontext.Value `json:"input,omitzero"`
	ToolUseID string         `json:"tool_use_id,omitzero"`
	Content   jsontext.Value `json:"content,omitzero"`
	IsError   bool           `json:"is_error,omitzero"`
	Source    *source        `json:"source,omitzero"`
	Cache     jsontext.Value `json:"cache_control,omitzero"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Envelope implements model.Protocol. One cache mark ends the system prompt, which other
// conversations share. The other is at the top level, where the server moves it to the end
// of the messages, so that no earlier byte has to change.
func (p Protocol) Envelope(request model.Request) model.Envelope {
	id := request.Model.ID
	fields := body{
		Model: id, MaxTokens: cmp.Or(request.MaxOutput, usualOutput), Stream: true, Cache: cacheMark,
		System: []block{{Type: "text", Text: request.System, Cache: cacheMark}},
	}
	if strings.HasPrefix(id, "claude-3") && request.MaxOutput == 0 {
		fields.MaxTokens = oldOutput
	}
	for _, t := range request.Tools {
		fields.Tools = append(fields.Tools, tool{t.Name, t.Description, jsontext.Value(t.Schema)})
		fields.ToolChoice = &typed{strings.Replace(string(cmp.Or(request.ToolChoice, model.AnyOrNone)), string(model.MustCall), "any", 1)}
	}
	switch effort := strings.Replace(request.Model.Effort, "minimal", "low", 1); {
	case effort == "" || effort == "none" || request.ToolChoice == model.MustCall:
	case !takesBudget(id):
		fields.Thinking, fields.Output = &thinking{Type: "adaptive"}, &outputConfig{effort}
	case fields.MaxTokens >= 2*leastThinking:
		wanted := cmp.Or(map[string]int{"low": 2 << 10, "medium": 8 << 10}[effort], 16<<10)
		fields.Thinking = &thinking{Type: "enabled", Budget: min(wanted, fields.MaxTokens/2)}
	}
	return model.NewBareEnvelope(p.Connection.Endpoint("/messages"), fields, "messages")
}

// takesBudget is true of the models from before adaptive thinking, which came with 4.6.
func takesBudget(id string) bool {
	return strings.HasSuffix(id, "-4") || slices.ContainsFunc([]string{"claude-3", "-4-0", "-4-1", "-4-2025", "-4-5"}, func(sign string) bool { return strings.Contains(id, sign) })
}

// Encode implements model.Protocol. The server joins adjacent messages of one role.
func (Protocol) Encode(_ string, m model.Message) []byte {
	if m.Reply != nil {
		return model.Marshal(assistant(m.Reply))
	}
	user := message{Role: "user"}
	for _, result := range m.Results {
		user.Content = append(user.Content, block{Type: "tool_result", ToolUseID: result.WireID, Content: model.Marshal(result.Output), IsError: result.Failed})
	}
	if m.Results == nil {
		user.Content = []block{{Type: "text", Text: m.User}}
	}
	for _, picture := range m.Pictures {
		user.Content = append(user.Content, block{Type: "image", Source: &source{"base64", picture.MediaType, picture.Data}})
	}
	return model.Marshal(user)
}

func assistant(reply *record.Reply) message {
	m := message{Role: "assistant"}
	for _, part := range reply.Parts {
		var kept block
		switch _ = model.Unmarshal(part.Replay, &kept); { // only reasoning has any
		case !part.Reasoning && strings.TrimSpace(part.Text) != "":
			m.Content = append(m.Content, block{Type: "text", Text: part.Text})
		case kept.Data != "":
			m.Content = append(m.Content, block{Type: "redacted_thinking", Data: kept.Data})
		case kept.Signature != "":
			m.Content = append(m.Content, block{Type: "thinking", Thinking: &part.Text, Signature: kept.Signature})
		}
	}
	for _, call := range reply.Calls {
		m.Content = append(m.Content, block{Type: "tool_use", ID: call.WireID, Name: call.Name, Input: jsontext.Value(call.Arguments)})
	}
	return m
}
