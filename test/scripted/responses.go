package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
)

// responses is OpenAI's Responses protocol.
type responses struct{}

func (responses) parse(r *Request) error {
	var body struct {
		Model, Instructions string
		Store               *bool
		Stream              bool
		Tools               []struct{ Name string }
		Input               []struct {
			Type, Role, Name, Arguments, Output string
			CallID                              string `json:"call_id"`
			Summary                             []struct{ Text string }
			Content                             []struct {
				Text  string
				Image string `json:"image_url"`
			}
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	} else if !body.Stream || body.Model == "" || body.Instructions == "" || body.Store == nil || *body.Store {
		return errors.New("the request needs a model and instructions, and must stream and not be stored")
	}
	r.Model, r.System = body.Model, body.Instructions
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, item := range body.Input {
		if item.Role == "user" || item.Type == "function_call_output" || r.lastRole() != "assistant" {
			r.Messages = append(r.Messages, Message{Role: "assistant"})
		}
		switch m := &r.Messages[len(r.Messages)-1]; item.Type {
		case "", "message":
			m.Role = item.Role
			for _, part := range item.Content {
				m.Text += part.Text
				m.addImage(part.Image)
			}
		case "reasoning":
			for _, part := range item.Summary {
				m.Reasoning += part.Text
			}
		case "function_call":
			m.Calls = append(m.Calls, Call{item.CallID, item.Name, item.Arguments})
		case "function_call_output":
			m.Role, m.CallID, m.Text = "tool", item.CallID, item.Output
		default:
			return fmt.Errorf("there is no item of type %q", item.Type)
		}
	}
	return nil
}

func itemDone(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }

func (responses) text(piece string, reasoning bool) string {
	if reasoning {
		return `{"type":"response.reasoning_summary_text.delta","delta":` + quote(piece) + `}`
	}
	return `{"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":` + quote(piece) + `}`
}

func (responses) around(whole string, reasoning bool) (before, after []string) {
	if reasoning {
		return nil, []string{itemDone(fmt.Sprintf(`{"type":"reasoning","summary":[{"type":"summary_text","text":%s}],"encrypted_content":%q}`, quote(whole), Signature))}
	}
	return []string{`{"type":"response.output_item.added","item":{"type":"message","role":"assistant","content":[]}}`},
		[]string{itemDone(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quote(whole) + `}]}`)}
}

func (responses) call(_ int, call Call) []string {
	first, _ := halves(call.Arguments)
	return []string{
		`{"type":"response.function_call_arguments.delta","delta":` + quote(first) + `}`,
		itemDone(fmt.Sprintf(`{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`, quote(call.ID), quote(call.Name), quote(call.Arguments))),
	}
}

func (responses) finish(reason string, input, output int) []string {
	status, why := "completed", map[string]string{"length": "max_output_tokens", "content_filter": "content_filter"}[reason]
	if why != "" {
		status = "incomplete"
	}
	return []string{fmt.Sprintf(`{"type":"response.%s","response":{"id":"resp_1","status":%[1]q,"incomplete_details":{"reason":%q},"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}}`, status, why, input, output, input+output)}
}
