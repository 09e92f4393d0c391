// Package chat speaks OpenAI Chat Completions, in the dialects of the many
// servers that offer it. It is not an API.
package chat

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

// Protocol implements model.Protocol for one connection.
type Protocol struct {
	Connection config.Connection
}

type body struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int              `json:"max_tokens,omitzero"`
	MaxCompletionTokens int              `json:"max_completion_tokens,omitzero"`
	ReasoningEffort     string           `json:"reasoning_effort,omitzero"`
	Tools               []tool           `json:"tools,omitempty"`
	ToolChoice          model.ToolChoice `json:"tool_choice,omitzero"`
}

type tool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  jsontext.Value `json:"parameters"`
	} `json:"function"`
}

type message struct {
	Role             string     `json:"role"`
	ToolCallID       string     `json:"tool_call_id,omitzero"`
	Content          *string    `json:"content"`
	ReasoningContent *string    `json:"reasoning_content,omitzero"`
	Reasoning        *string    `json:"reasoning,omitzero"`
	ReasoningDetails []detail   `json:"reasoning_details,omitempty"`
	ToolCalls        []toolCall `json:"tool_calls,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent jsontext.Value `json:"extra_content,omitzero"` // Gemini's thought signature
}

// replay is the stored form of what a reply needs beside its reasoning text.
type replay struct {
	Field   string   `json:"field,omitzero"` // the one in which the reasoning came
	Details []detail `json:"details,omitempty"`
}

// Envelope implements model.Protocol.
func (p Protocol) Envelope(request model.Request) model.Envelope {
	fields := body{Model: request.Model.ID, Stream: true, MaxTokens: request.MaxOutput}
	fields.StreamOptions.IncludeUsage = true
	for _, t := range request.Tools {
		entry := tool{Type: "function"}
		entry.Function.Name, entry.Function.Description, entry.Function.Parameters = t.Name, t.Description, jsontext.Value(t.Schema)
		fields.Tools = append(fields.Tools, entry)
	}
	if p.Connection.SendToolChoice && len(fields.Tools) > 0 {
		fields.ToolChoice = cmp.Or(request.ToolChoice, model.AnyOrNone)
	}
	if strings.HasPrefix(p.Connection.URL, "https://api.openai.com/") {
		fields.MaxTokens, fields.MaxCompletionTokens = 0, request.MaxOutput
		// These refuse tools with reasoning.
		if len(fields.Tools) > 0 && model.IsGPTFrom(request.Model.ID, 5, 6) {
			fields.ReasoningEffort = "none"
		}
	}
	return model.NewEnvelope(p.Connection.URL+"/chat/completions", fields, "messages", message{Role: "system", Content: &request.System})
}

// Encode implements model.Protocol.
func (Protocol) Encode(modelID string, m model.Message) []byte {
	switch {
	case m.Reply != nil:
		return model.Marshal(assistant(modelID, m.Reply))
	case m.Results != nil:
		results := make([][]byte, len(m.Results))
		for i, result := range m.Results {
			results[i] = model.Marshal(message{Role: "tool", ToolCallID: result.WireID, Content: &result.Output})
		}
		if len(results) == 1 {
			return results[0] // without another copy
		}
		return bytes.Join(results, []byte(","))
	}
	if len(m.Pictures) > 0 {
		return model.Marshal(illustrated(m))
	}
	return model.Marshal(message{Role: "user", Content: &m.User})
}

type imageURL struct {
	URL string `json:"url"`
}

type userPart struct {
	Type  string    `json:"type"`
	Text  string    `json:"text,omitzero"`
	Image *imageURL `json:"image_url,omitzero"`
}

type userMessage struct {
	Role    string     `json:"role"`
	Content []userPart `json:"content"`
}

func illustrated(m model.Message) userMessage {
	user := userMessage{"user", []userPart{{Type: "text", Text: m.User}}}
	for _, picture := range m.Pictures {
		user.Content = append(user.Content, userPart{Type: "image_url", Image: &imageURL{picture.URL()}})
	}
	return user
}

func assistant(modelID string, reply *record.Reply) message {
	m := message{Role: "assistant"}
	if text := reply.Text(); text != "" || len(reply.Calls) == 0 {
		m.Content = &text
	}
	for _, call := range reply.Calls {
		entry := toolCall{ID: call.WireID, Type: "function", ExtraContent: jsontext.Value(call.Replay)}
		entry.Function.Name, entry.Function.Arguments = call.Name, call.Arguments
		m.ToolCalls = append(m.ToolCalls, entry)
	}
	var kept replay
	_ = model.Unmarshal(reply.Replay, &kept) // absent when there was no reasoning
	m.ReasoningDetails = kept.Details
	reasoning := reply.Reasoning()
	switch id := strings.ToLower(modelID); {
	case strings.Contains(id, "deepseek-r1"): // refuses its own reasoning
	case kept.Field == "reasoning":
		m.Reasoning = &reasoning
	case kept.Field == "reasoning_content", strings.HasPrefix(id, "deepseek-"): // which wants the field even when empty
		m.ReasoningContent = &reasoning
	}
	return m
}
