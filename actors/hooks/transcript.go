package hooks

// This file writes a conversation as hooks expect to find it at transcript_path: one JSON object on a line
// for each prompt, reply and result. The journal itself is a database, which they could not read.

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
)

type transcriptLine struct {
	Type      string `json:"type"`
	SessionID string `json:"sessionId"`
	Dir       string `json:"cwd"`
	Message   struct {
		Role string `json:"role"`
		// Content is the text of a prompt, or a list of blocks.
		Content jsontext.Value `json:"content"`
	} `json:"message"`
}

// block is a text, a call or a result.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitzero"`

	ID    messages.CallID `json:"id,omitzero"`
	Name  string          `json:"name,omitzero"`
	Input object          `json:"input,omitzero"`

	ResultOf messages.CallID `json:"tool_use_id,omitzero"`
	Content  *string         `json:"content,omitzero"`
	IsError  bool            `json:"is_error,omitzero"`
}

// mainTranscript returns the path of the main agent's transcript. Writing it takes all of the records, so
// the hooks of calls get it anew only once in each of that agent's steps.
func (r *Runner) mainTranscript(occasion Occasion) (string, error) {
	r.transcriptMu.Lock()
	defer r.transcriptMu.Unlock()

	agent := occasion.Agent
	if r.transcribed != nil && occasion.Call != nil && (agent.Subagent != "" || *r.transcribed == agent.Step) {
		return r.deps.Folder.Path(transcriptName(record.MainAgent)), nil
	}

	path, err := r.writeTranscript(record.MainAgent)
	if err == nil {
		r.transcribed = &agent.Step
	}
	return path, err
}

func transcriptName(agent string) string { return "transcript-" + agent + ".jsonl" }

func (r *Runner) writeTranscript(agent string) (path string, err error) {
	records, err := r.deps.Journal.LoadAgent(agent)
	if err != nil {
		return "", err
	}

	var lines []byte
	add := func(role string, content jsontext.Value) {
		line := transcriptLine{Type: role, SessionID: r.deps.ConversationID, Dir: r.deps.Workspace.Root()}
		line.Message.Role = role
		line.Message.Content = content
		lines = append(lines, wire.Line(line)...)
	}

	for _, turn := range view.Of(agent, records).Turns {
		for _, entry := range turn.Entries {
			if entry.Prompt != nil {
				add("user", wire.Marshal(entry.Prompt.Text))
				continue
			}

			said, results := r.blocksOf(entry)
			add("assistant", wire.Marshal(said))
			if len(results) > 0 {
				add("user", wire.Marshal(results))
			}
		}
	}

	name := transcriptName(agent)
	return r.deps.Folder.Path(name), r.deps.Folder.Write(name, lines)
}

// blocksOf returns the blocks of a reply, and those of its calls' results.
func (r *Runner) blocksOf(reply view.Entry) (said, results []block) {
	if reply.Text != "" {
		said = append(said, block{Type: "text", Text: reply.Text})
	}

	for _, call := range reply.Calls {
		arguments, _ := wire.ArgumentsObject(call.Arguments) // The result reports bad arguments.
		shown := r.translate(Call{Name: call.Name, Arguments: arguments}, r.deps.Workspace.Root())
		said = append(said, block{Type: "tool_use", ID: call.ID, Name: shown.names[0], Input: shown.input})

		if result := call.Result; result != nil {
			results = append(results, block{
				Type:     "tool_result",
				ResultOf: call.ID,
				Content:  &result.Output,
				IsError:  result.Error != nil,
			})
		}
	}
	return said, results
}
