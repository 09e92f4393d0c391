//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// A prompt is what a model reads of a request, in the order in which providers cache it: the tools, the
// system prompt and the messages. Requests that say the same have the same prompt, however their JSON
// is ordered and escaped, and wherever their cache marks are.
type prompt struct {
	text     []byte
	hasTools bool
}

// envelopeMembers are the members of a message that carry it, and are not text for the model. They differ
// between the protocols, so counting them would favour one.
var envelopeMembers = []string{
	"cache_control", "type", "id", "call_id", "tool_call_id", "tool_use_id", "status", "phase", "signature",
}

// parsePrompt reads the body of a request in Chat Completions, Responses or Anthropic's Messages.
func parsePrompt(body []byte) (prompt, error) {
	// The content is decoded without structs, so that a member that nobody foresaw is counted too.
	var request struct {
		Tools        []map[string]any
		System       any
		Instructions any
		Messages     any
		Input        any
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return prompt{}, err
	}

	var text bytes.Buffer
	for _, tool := range request.Tools {
		writeTool(&text, tool)
	}
	for _, content := range []any{request.System, request.Instructions, request.Messages, request.Input} {
		writeContent(&text, content)
	}
	return prompt{text: text.Bytes(), hasTools: len(request.Tools) > 0}, nil
}

// writeTool writes a tool's name, description and schema, without the wrapping of its protocol.
func writeTool(text *bytes.Buffer, tool map[string]any) {
	if function, ok := tool["function"].(map[string]any); ok {
		tool = function
	}

	for _, name := range sortedMembers(tool, "name") {
		if value, isText := tool[name].(string); isText {
			writeContent(text, value)
		} else if name != "strict" {
			writeJSON(text, tool[name])
		}
	}
}

// writeContent writes each text within a decoded JSON value on a line. So a text counts the same whether
// it is sent as a string, or as a list of one part, as it must be to carry a cache mark.
func writeContent(text *bytes.Buffer, content any) {
	switch content := content.(type) {
	case string:
		if content != "" {
			text.WriteString(content + "\n")
		}
	case []any:
		for _, part := range content {
			writeContent(text, part)
		}
	case map[string]any:
		for _, name := range sortedMembers(content, "role") {
			if arguments := argumentsIn(name, content[name]); arguments != nil {
				writeJSON(text, arguments)
			} else {
				writeContent(text, content[name])
			}
		}
	}
}

// argumentsIn returns a call's arguments if a member has them, and nil otherwise. Anthropic's protocol
// has them as an object, and the others as JSON text.
func argumentsIn(name string, value any) map[string]any {
	var arguments map[string]any
	switch name {
	case "input":
		arguments, _ = value.(map[string]any)
	case "arguments":
		encoded, _ := value.(string)
		_ = json.Unmarshal([]byte(encoded), &arguments) // Anything else counts as plain text.
	}
	return arguments
}

// writeJSON writes a decoded value with its members sorted, and without needless escapes.
func writeJSON(text *bytes.Buffer, value any) {
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded can be encoded.
}

// sortedMembers returns the names of an object's members but for the envelope's, with one in front.
func sortedMembers(object map[string]any, first string) []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(object)), func(name string) bool {
		return name == first || slices.Contains(envelopeMembers, name)
	})
	if _, ok := object[first]; ok {
		names = slices.Insert(names, 0, first)
	}
	return names
}

// A bill counts what a provider would charge for the requests of one run.
type bill struct {
	prompts    [][]byte
	inputBytes int
	// uncachedBytes is what follows the longest beginning that each prompt shares with an earlier one.
	uncachedBytes int
}

func (b *bill) add(text []byte) {
	cached := 0
	for _, earlier := range b.prompts {
		cached = max(cached, commonPrefixLength(earlier, text))
	}

	b.prompts = append(b.prompts, text)
	b.inputBytes += len(text)
	b.uncachedBytes += len(text) - cached
}

func commonPrefixLength(a, b []byte) int {
	if bytes.HasPrefix(b, a) {
		return len(a)
	}

	length := 0
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}
