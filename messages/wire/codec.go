package wire

// This file is the one JSON form of commands and events. Scripts read it, and it carries them between fx's
// processes and to and from the browser build. Each is an object whose member "type" names it. Readers skip
// the types and members that they do not know.

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
)

// EncodeEvent returns an event as one line, as `fx ask --stream-json` prints it.
func EncodeEvent(event messages.Event) []byte { return typedLine(event.Type(), Line(event)) }

// typedLine puts the member "type" first in a line that holds an object.
func typedLine(name string, line []byte) []byte {
	rest := line[1:]
	if rest[0] == '}' {
		return fmt.Appendf(nil, `{"type":%q%s`, name, rest)
	}
	return fmt.Appendf(nil, `{"type":%q,%s`, name, rest)
}

// DecodeEvent reverses EncodeEvent. It returns nil for a damaged line, and for an event of a
// later release.
func DecodeEvent(line []byte) messages.Event {
	name := typeOf(line)
	for _, decoder := range eventDecoders {
		if event, ok := decoder(name, line); ok {
			return event
		}
	}
	return nil
}

var eventDecoders = []func(name string, line []byte) (messages.Event, bool){
	decodeEvent[messages.Text],
	decodeEvent[messages.Reasoning],
	decodeEvent[messages.ToolOutput],
	decodeEvent[messages.ApprovalNeeded],
	decodeEvent[messages.Compacted],
	decodeEvent[messages.Compacting],
	decodeEvent[messages.Idle],
	decodeEvent[messages.InputDone],
	decodeEvent[messages.InputNeeded],
	decodeEvent[messages.Notice],
	decodeEvent[messages.PromptTaken],
	decodeEvent[messages.QuestionsAsked],
	decodeEvent[messages.Received],
	decodeEvent[messages.Replied],
	decodeEvent[messages.Retracted],
	decodeEvent[messages.Retrying],
	decodeEvent[messages.Steered],
	decodeEvent[messages.SubagentProgress],
	decodeEvent[messages.Titled],
	decodeEvent[messages.ToolArriving],
	decodeEvent[messages.ToolFinished],
	decodeEvent[messages.ToolStarted],
	decodeEvent[messages.FilesChanged],
	decodeEvent[messages.TurnEnded],
	decodeEvent[messages.TurnStarted],
	decodeEvent[messages.Withdrawn],
}

func decodeEvent[E messages.Event](name string, line []byte) (messages.Event, bool) {
	var event E
	if event.Type() != name {
		return nil, false
	}

	err := json.Unmarshal(line, &event, jsontext.AllowInvalidUTF8(true))
	return event, err == nil
}

// typeOf returns the member "type" of a line, or "" if the line is damaged.
func typeOf(line []byte) string {
	var head struct {
		Type string `json:"type"`
	}
	_ = Unmarshal(line, &head)
	return head.Type
}

// command has the members of every command. The commands' own types have no JSON names, and
// giving them some would change what programs that embed fx get from encoding them.
type command struct {
	Type string `json:"type"`

	ID     messages.PromptID `json:"id,omitempty"`
	Text   string            `json:"text,omitempty"`
	Shown  string            `json:"shown,omitempty"`
	Files  []file            `json:"files,omitempty"`
	Images []image           `json:"images,omitempty"`
	Paths  []string          `json:"paths,omitempty"`

	Turn    messages.TurnID `json:"turn,omitzero"`
	Call    messages.CallID `json:"call,omitempty"`
	Allowed bool            `json:"allowed,omitzero"`
	Always  bool            `json:"always,omitzero"`
	Rule    bool            `json:"rule,omitzero"`
	Answers []string        `json:"answers,omitempty"`
	Action  string          `json:"action,omitempty"`
	Content string          `json:"content,omitempty"`

	OnlyIfShorter bool `json:"only_if_shorter,omitzero"`
}

type file struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type image struct {
	Name string `json:"name"`
	Data []byte `json:"data"` // in base64
}

// EncodeCommand returns a command as one line. It takes a value, and panics at a pointer to one.
func EncodeCommand(given messages.Command) []byte {
	switch c := given.(type) {
	case messages.Prompt:
		return Line(encodePrompt(c))
	case messages.Withdraw:
		return Line(command{Type: "withdraw"})
	case messages.Cancel:
		return Line(command{Type: "cancel", Turn: c.Turn})
	case messages.Finish:
		return Line(command{Type: "finish"})
	case messages.Compact:
		return Line(command{Type: "compact", Text: c.Focus, OnlyIfShorter: c.OnlyIfShorter})
	case messages.Approve:
		return Line(command{Type: "approve", Call: c.Call, Allowed: c.Allowed, Always: c.Always, Rule: c.Rule})
	case messages.Answer:
		return Line(command{Type: "answer", Call: c.Call, Answers: c.Answers})
	case messages.Provide:
		return Line(command{Type: "provide", Call: c.Call, Action: c.Action, Content: c.Content})
	}
	panic(fmt.Sprintf("%T is not a command", given))
}

// DecodeCommand reverses EncodeCommand.
func DecodeCommand(line []byte) (messages.Command, error) {
	var c command
	if err := Unmarshal(line, &c); err != nil {
		return nil, fmt.Errorf("the command cannot be read: %w", err)
	}

	switch c.Type {
	case "prompt":
		return decodePrompt(c), nil
	case "withdraw":
		return messages.Withdraw{}, nil
	case "cancel":
		return messages.Cancel{Turn: c.Turn}, nil
	case "finish":
		return messages.Finish{}, nil
	case "compact":
		return messages.Compact{Focus: c.Text, OnlyIfShorter: c.OnlyIfShorter}, nil
	case "approve":
		return messages.Approve{Call: c.Call, Allowed: c.Allowed, Always: c.Always, Rule: c.Rule}, nil
	case "answer":
		return messages.Answer{Call: c.Call, Answers: c.Answers}, nil
	case "provide":
		return messages.Provide{Call: c.Call, Action: c.Action, Content: c.Content}, nil
	}
	return nil, fmt.Errorf("this fx has no command %.40q; it may belong to a later release", c.Type)
}

func encodePrompt(prompt messages.Prompt) command {
	c := command{Type: "prompt", ID: prompt.ID, Text: prompt.Text, Shown: prompt.Shown, Paths: prompt.Paths}
	for _, f := range prompt.Files {
		c.Files = append(c.Files, file(f))
	}
	for _, i := range prompt.Images {
		c.Images = append(c.Images, image(i))
	}
	return c
}

func decodePrompt(c command) messages.Prompt {
	prompt := messages.Prompt{ID: c.ID, Text: c.Text, Shown: c.Shown, Paths: c.Paths}
	for _, f := range c.Files {
		prompt.Files = append(prompt.Files, messages.File(f))
	}
	for _, i := range c.Images {
		prompt.Images = append(prompt.Images, messages.Image(i))
	}
	return prompt
}
