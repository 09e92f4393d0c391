package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
)

// chat is OpenAI Chat Completions.
type chat struct{}

// chatContent is a string, or parts.
type chatContent struct{ Message }

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.Text)
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.Text += part.Text
		c.addImage(part.Image.URL)
	}
	return err
}

func (chat) around(string, bool) (before, after []string) { return nil, nil }

func (chat) parse(r *Request) error {
	type function struct{ Name, Arguments string }
	var body struct {
		Model    string
		Stream   bool
		Tools    []struct{ Function function }
		Messages []struct {
			Role      string
			Content   chatContent
			Reasoning string `json:"reasoning_content"`
			CallID    string `json:"tool_call_id"`
			Calls     []struct {
				ID       string
				Function function
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	if !body.Stream || body.Model == "" {
		return errors.New("the request needs a model and must stream")
	}
	r.Model = body.Model
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	for i, m := range body.Messages {
		if m.Role == "system" && i == 0 {
			r.System = m.Content.Text
			continue
		} else if m.Role == "system" {
			return errors.New("only the first message may be the system's")
		}
		message := Message{Role: m.Role, Text: m.Content.Text, Images: m.Content.Images, Reasoning: m.Reasoning, CallID: m.CallID}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, Call{call.ID, call.Function.Name, call.Function.Arguments})
		}
		r.Messages = append(r.Messages, message)
	}
	return nil
}

const chunk = `{"id":"chat_1","object":"chat.completion.chunk","created":1,"model":"small",`

func delta(members string) string {
	return chunk + `"choices":[{"index":0,"delta":{` + members + `},"finish_reason":null}]}`
}

func (chat) text(piece string, reasoning bool) string {
	if reasoning {
		return delta(`"reasoning_content":` + quote(piece))
	}
	return delta(`"content":` + quote(piece))
}

func (chat) call(index int, call Call) []string {
	first, second := halves(call.Arguments)
	return []string{
		delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}]`, index, quote(call.ID), quote(call.Name), quote(first))),
		delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, index, quote(second))),
	}
}

func (chat) finish(reason string, input, output int) []string {
	return []string{
		fmt.Sprintf(chunk+`"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, reason),
		fmt.Sprintf(chunk+`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}}`, input, output, input+output),
		"[DONE]",
	}
}
