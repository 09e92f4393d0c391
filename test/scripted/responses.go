package scripted

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// responses is the scripted model's side of OpenAI's Responses protocol. It parses a request, and returns
// the server-sent events for each part of a reply.
type responses struct {
	// number, if set, goes into the ids of the reply's reasoning and message. They have none otherwise.
	number int
	// custom names the tool that the request offers as a custom one, whose input is bare text.
	custom string
}

type responsesRequest struct {
	Model        string
	Instructions string
	Store        *bool
	Stream       bool
	Tools        []responsesTool
	Input        []responsesItem
}

type responsesTool struct {
	Type       string
	Name       string
	Parameters json.RawMessage
	Format     struct{ Type, Syntax, Definition string }
}

// responsesItem has the fields of every type of item.
type responsesItem struct {
	Type string

	// These belong to a message.
	Role    string
	Content responsesContent

	// Summary belongs to reasoning.
	Summary []struct{ Text string }

	// These belong to calls and their outputs. A custom tool's call has Input in place of Arguments.
	CallID    string `json:"call_id"`
	Name      string
	Arguments string
	Input     *string
	Output    string
}

// responsesContent is sent as a string or as a list of parts.
type responsesContent struct{ content }

func (c *responsesContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}

	var parts []struct {
		Text     string
		ImageURL string `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		c.addPart(part.Text, part.ImageURL)
	}
	return nil
}

func (responses) parse(r *Request) error {
	var body responsesRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}

	// The system prompt is the instructions, or a leading item of the developer.
	r.Model = body.Model
	r.System = body.Instructions
	items := body.Input
	if len(items) > 0 && (items[0].Role == "developer" || items[0].Role == "system") {
		r.System += items[0].Content.text
		items = items[1:]
	}

	// OpenAI stores a response unless the request says otherwise.
	stored := body.Store == nil || *body.Store
	hasRequiredFields := r.Model != "" && r.System != ""
	if !hasRequiredFields || !body.Stream || stored {
		return errors.New("the request needs a model and a system prompt, and must stream and not be stored")
	}

	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, tool.Name)
		if tool.Type != "custom" {
			continue
		}

		hasGrammar := tool.Format.Type == "grammar" && tool.Format.Syntax == "lark" && tool.Format.Definition != ""
		if !hasGrammar || tool.Parameters != nil {
			return fmt.Errorf("the custom tool %s needs a grammar, and takes no parameters", tool.Name)
		}
		r.CustomTool = tool.Name
	}
	if err := checkCallTypes(items, r.CustomTool); err != nil {
		return err
	}

	for _, item := range items {
		// The reasoning, the text and the calls of one reply are separate items, but one Message.
		startsMessage := item.Role == "user" || strings.HasSuffix(item.Type, "_output") || r.lastRole() != "assistant"
		if startsMessage {
			r.Messages = append(r.Messages, Message{Role: "assistant"})
		}
		if err := item.addTo(&r.Messages[len(r.Messages)-1]); err != nil {
			return err
		}
	}
	return nil
}

// checkCallTypes demands that a call has the type of its tool, and an output that of its call.
func checkCallTypes(items []responsesItem, custom string) error {
	types := map[string]string{}

	for _, item := range items {
		callType, isOutput := strings.CutSuffix(item.Type, "_output")
		switch {
		case item.CallID == "":
		case isOutput && types[item.CallID] != callType:
			return fmt.Errorf("call %q is no %s", item.CallID, callType)
		case !isOutput && (item.Name == custom) != (callType == "custom_tool_call" && item.Input != nil):
			return fmt.Errorf("%s is not offered for a %s", item.Name, callType)
		}
		types[item.CallID] = callType
	}
	return nil
}

func (item responsesItem) addTo(m *Message) error {
	switch item.Type {
	case "", "message":
		m.Role = item.Role
		m.Text += item.Content.text
		m.Images = append(m.Images, item.Content.images...)
	case "reasoning":
		for _, part := range item.Summary {
			m.Reasoning += part.Text
		}
	case "function_call":
		m.Calls = append(m.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
	case "custom_tool_call":
		call := Tool(item.Name, "input", *cmp.Or(item.Input, new("")))
		call.ID = item.CallID
		m.Calls = append(m.Calls, call)
	case "function_call_output", "custom_tool_call_output":
		m.Role = "tool"
		m.CallID = item.CallID
		m.Text = item.Output
	default:
		return fmt.Errorf("there is no item of type %q", item.Type)
	}
	return nil
}

func (p responses) reasoning(text string) []string {
	var events []string
	for _, word := range words(text) {
		events = append(events, `{"type":"response.reasoning_summary_text.delta","delta":`+quote(word)+`}`)
	}

	const item = `{"type":"reasoning",%s"summary":[{"type":"summary_text","text":%s}],"encrypted_content":%q}`
	return append(events, itemDone(fmt.Sprintf(item, p.idMember("rs"), quote(text), Signature)))
}

func (p responses) textStart() []string {
	return []string{`{"type":"response.output_item.added","item":` + p.messageItem("") + `}`}
}

func (responses) textDelta(word string) string {
	const start = `{"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,`
	return start + `"delta":` + quote(word) + `}`
}

func (p responses) textEnd(text string) []string {
	return []string{itemDone(p.messageItem(`{"type":"output_text","text":` + quote(text) + `}`))}
}

func itemAdded(item string) string {
	return `{"type":"response.output_item.added","item":` + item + `}`
}

func (p responses) call(_ int, call Call) []string {
	var arguments struct{ Input *string }
	if call.Name == p.custom && json.Unmarshal([]byte(call.Arguments), &arguments) == nil && arguments.Input != nil {
		const item = `{"type":"custom_tool_call","call_id":%s,"name":%s,"input":%s}`
		first, _ := halves(*arguments.Input)
		return []string{
			itemAdded(fmt.Sprintf(item, quote(call.ID), quote(call.Name), `""`)),
			`{"type":"response.custom_tool_call_input.delta","delta":` + quote(first) + `}`,
			itemDone(fmt.Sprintf(item, quote(call.ID), quote(call.Name), quote(*arguments.Input))),
		}
	}

	const item = `{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`
	first, _ := halves(call.Arguments)
	return []string{
		itemAdded(fmt.Sprintf(item, quote(call.ID), quote(call.Name), `""`)),
		`{"type":"response.function_call_arguments.delta","delta":` + quote(first) + `}`,
		itemDone(fmt.Sprintf(item, quote(call.ID), quote(call.Name), quote(call.Arguments))),
	}
}

var responsesIncompleteReasons = map[string]string{
	"length":         "max_output_tokens",
	"content_filter": "content_filter",
}

func (responses) finish(reason string, inputTokens, outputTokens int) []string {
	status := "completed"
	incompleteReason, ok := responsesIncompleteReasons[reason]
	if ok {
		status = "incomplete"
	}

	const format = `{"type":"response.%s","response":{"id":"resp_1","status":%q,` +
		`"incomplete_details":{"reason":%q},` +
		`"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}}`
	totalTokens := inputTokens + outputTokens
	return []string{fmt.Sprintf(format, status, status, incompleteReason, inputTokens, outputTokens, totalTokens)}
}

// messageItem returns the assistant's message with one JSON part, or with none if part is empty.
func (p responses) messageItem(part string) string {
	return `{"type":"message",` + p.idMember("msg") + `"role":"assistant","content":[` + part + `]}`
}

// idMember returns an item's "id" member with its comma, or "" if the reply has no number.
func (p responses) idMember(prefix string) string {
	if p.number == 0 {
		return ""
	}
	return fmt.Sprintf(`"id":"%s_%050d",`, prefix, p.number)
}

func itemDone(item string) string {
	return `{"type":"response.output_item.done","item":` + item + `}`
}
