package sessions

import (
	"fmt"
	"strings"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// export is `fx session export`, which prints a whole conversation as Markdown or as JSON.
type export struct {
	Target target `embed:""`
}

func (c *export) Run() error {
	t, err := readTranscript(c.Target)
	if err != nil {
		return err
	}
	return output.Report(c.Target.JSON, newDetail(t), markdown(t))
}

// Markdown returns a saved conversation as `fx session export` prints it.
func Markdown(id string) (string, error) {
	t, err := loadTranscript(target{ID: id})
	if err != nil {
		return "", err
	}
	return markdown(t) + "\n", nil
}

// markdown returns the conversation as a document. A remark on each undo, redo or rewind goes where
// that happened: t.rewinds[n] has those that follow turn n.
func markdown(t transcript) string {
	s := t.summary
	blocks := []string{
		"# " + title(s),
		fmt.Sprintf("Conversation `%s` in `%s`, from %s to %s.",
			s.ID, s.Workspace, localTime(s.CreatedMS), localTime(s.UpdatedMS)),
	}
	blocks = append(blocks, emphasised(t.rewinds[0])...)
	for i, turn := range t.turns {
		blocks = append(blocks, turnBlocks(turn)...)
		blocks = append(blocks, emphasised(t.rewinds[i+1])...)
	}
	return strings.Join(blocks, "\n\n")
}

func emphasised(remarks []string) []string {
	var blocks []string
	for _, remark := range remarks {
		blocks = append(blocks, "*"+remark+"*")
	}
	return blocks
}

// turnBlocks returns a turn as blocks of Markdown, which the caller separates with blank lines.
func turnBlocks(turn *view.Turn) []string {
	blocks := []string{fmt.Sprintf("## Turn %d", turn.ID)}
	for _, entry := range turn.Entries {
		switch {
		case entry.Prompt != nil:
			blocks = append(blocks, "### User", quotation(entry.Prompt.Text))
		case hasText(entry):
			blocks = append(blocks, "### Assistant", quotation(entry.Text))
		}
		for _, call := range entry.Calls {
			blocks = append(blocks, callBlocks(call)...)
		}
	}

	if turn.Outcome != messages.Completed {
		blocks = append(blocks, "*"+turnEnding(turn)+"*")
	}
	return blocks
}

func callBlocks(call *view.Call) []string {
	heading := "### Tool: " + text.Line(call.Name, maxToolNameBytes) + " " + callEnding(call)
	blocks := []string{strings.TrimSpace(heading), codeBlock("json", call.Arguments)}
	if call.Result != nil {
		blocks = append(blocks, codeBlock("", call.Result.Output))
	}
	return blocks
}

// quotation keeps a message within itself. A code block that it leaves open ends with the quotation, and its
// headings cannot pass for those of the document.
func quotation(message string) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(message, "\r\n", "\n"), "\n"), "\n")
	for i, line := range lines {
		if line == "" {
			lines[i] = ">"
		} else {
			lines[i] = "> " + line
		}
	}
	return strings.Join(lines, "\n")
}

// codeBlock uses a fence that the content cannot close.
func codeBlock(language, content string) string {
	fence := "```"
	for strings.Contains(content, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimSuffix(content, "\n") + "\n" + fence
}
