package legacy

// This file converts a conversation of the original fx, Vercel's program of the same name, into
// journal records. If the conversation was compacted, a summary stands for its older messages, and
// the model keeps only those from firstKept on.

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

const (
	// A result of more than maxResultBytes goes into a blob, a file beside the records, and the model sees only
	// previewBytes of it.
	maxResultBytes = 64 << 10
	previewBytes   = 16 << 10

	// The name of a result in the format "v2" ends with a SHA-256 in hexadecimal, or with
	// at least minHashLength digits of one.
	hashLength    = 64
	minHashLength = 16
)

// PutBlob stores a blob and returns its name.
type PutBlob func(content []byte) (name string, err error)

// converter builds the records of a conversation.
type converter struct {
	// source is the conversation that is being converted, and agent is whose records it becomes.
	source  *Conversation
	agent   string
	putBlob PutBlob
	// err is the first error from putBlob.
	err error

	records []record.Record
	// timeMS is the time of the next record. It never goes back.
	timeMS int64
	// compacted follows the turns if the source has a summary. Its Keep is 0 until the
	// first record that the summary does not cover has been reached.
	compacted *record.Compacted
}

// Records converts the conversation. It copies long results and images with putBlob, because a
// later version of the original may delete its folder. If putBlob is nil, results stay whole in
// their records, images are only named, and no other folders are searched for subagents.
func (c *Conversation) Records(putBlob PutBlob) ([]record.Record, error) {
	out := &converter{
		source:  c,
		putBlob: putBlob,
		timeMS:  cmp.Or(c.createdMS, c.updatedMS),
		agent:   record.MainAgent,
	}

	// A listing takes the workspace of the first ModelSelected record as the one where the conversation began.
	if c.origin != "" && c.origin != c.workspace {
		out.add(&record.ModelSelected{Workspace: c.origin})
	}
	out.add(&record.ModelSelected{
		Workspace: c.workspace,
		Provider:  c.model.providerName(),
		Model:     c.model.Model,
		Effort:    c.model.Effort,
		Fast:      c.model.Fast != nil && *c.model.Fast,
	})

	out.addHistory()
	if c.title != "" {
		out.add(&record.Titled{Title: c.title})
	}

	out.addRules()

	if putBlob != nil {
		c.findUnlistedSubagents()
	}
	for _, s := range c.subagents {
		out.addSubagent(s)
	}

	out.add(&record.Imported{Format: c.format, Language: c.language, Damaged: c.damaged, Warnings: c.warnings})
	return out.records, out.err
}

// addHistory adds the turns of the source, and its compaction if it has one.
func (c *converter) addHistory() {
	c.compacted = &record.Compacted{Cause: "imported", Handoff: record.Handoff(c.source.summary)}
	for i := range c.source.turns {
		c.addTurn(i)
	}

	c.timeMS = max(c.timeMS, c.source.updatedMS)
	if c.source.summary != "" {
		c.keepFromHere("")
		c.add(c.compacted)
	}
}

func (c *converter) nextSeq() record.Seq {
	return record.Seq(len(c.records) + 1)
}

func (c *converter) add(body record.Body) record.Seq {
	seq := c.nextSeq()
	c.records = append(c.records, record.Record{Seq: seq, TimeMS: c.timeMS, Agent: c.agent, Body: body})
	return seq
}

// keepFromHere makes the next record the first that the compaction keeps, unless an earlier
// one is. If the compaction cuts a turn in two, prompt is that turn's, and the model keeps it too.
func (c *converter) keepFromHere(prompt string) {
	if c.compacted.Keep != 0 {
		return
	}
	c.compacted.Keep = c.nextSeq()
	if !isBlank(prompt) {
		c.compacted.UserMessages = []string{prompt}
	}
}

func isBlank(s string) bool {
	return strings.TrimSpace(s) == ""
}

// addTurn converts the turn at an index of the source.
func (c *converter) addTurn(index int) {
	t := c.source.turns[index]
	// Every turn needs a prompt, so one whose log lacks it gets an empty one.
	if len(t.messages) == 0 || !t.messages[0].fromUser {
		t.messages = append([]*message{{fromUser: true}}, t.messages...)
	}
	prompt := t.messages[0].text

	for i, m := range t.messages {
		c.timeMS = max(c.timeMS, m.timeMS)
		if m == c.source.firstKept {
			if i == 0 {
				c.keepFromHere("")
			} else {
				c.keepFromHere(prompt)
			}
		}

		if !m.fromUser {
			c.addReply(m)
			continue
		}
		// The first prompt starts the turn. PromptsJoined puts each one into the model's context.
		converted := &record.Prompt{Text: m.text, Images: c.copyImages(m.images)}
		if c.source.isSubagent {
			converted.Operation = importedOperation
		}
		seq := c.add(converted)
		if i == 0 {
			c.add(&record.TurnStarted{Turn: messages.TurnID(index + 1), Through: seq})
		}
		c.add(&record.PromptsJoined{Through: seq})
	}

	// A turn that broke off right after a compaction was cut by it, and keeps its prompt.
	if t.outcome != messages.Completed && !isBlank(prompt) && c.summaryEndsWith(index) {
		c.keepFromHere(prompt)
	}

	if t.partialReply != "" {
		c.add(&record.Partial{Text: t.partialReply})
	}
	c.add(&record.TurnEnded{Outcome: cmp.Or(t.outcome, messages.Failed)})
}

// summaryEndsWith reports whether the summary covers all of the turn at an index, and nothing
// after that turn.
func (c *converter) summaryEndsWith(index int) bool {
	turns := c.source.turns
	if index == len(turns)-1 {
		return c.source.firstKept == nil
	}
	next := turns[index+1].messages
	return len(next) > 0 && next[0] == c.source.firstKept
}

// addReply adds a reply and a result for each of its calls, even one that was never answered.
func (c *converter) addReply(m *message) {
	reply := &record.Reply{Parts: []record.Part{{Text: m.text}}, Finish: record.FinishStop}
	if len(m.calls) > 0 {
		reply.Finish = record.FinishCalls
	}
	seq := c.add(reply)

	for i, original := range m.calls {
		id := messages.CallID(fmt.Sprintf("imported%d-%d", seq, i))
		reply.Calls = append(reply.Calls, record.Call{
			ID:        id,
			WireID:    original.id,
			Name:      original.name,
			Arguments: original.arguments,
		})
		c.add(c.convertResult(id, original.result))
	}
}

func (c *converter) convertResult(id messages.CallID, original *result) *record.Result {
	if original == nil {
		return record.Interrupted(id)
	}

	converted := &record.Result{Call: id, Output: original.output}
	if original.failed {
		converted.Error = &messages.ToolError{Category: "tool_failed", Code: "tool_failed"}
	}

	if original.file != "" {
		if whole, err := c.source.folder.readResult(original.file); err == nil {
			converted.Output = validUTF8(whole)
		} else {
			c.source.warn("the files of some tool results are missing, so only their previews were imported")
		}
	}

	if len(converted.Output) > maxResultBytes && c.putBlob != nil {
		converted.Blob = c.put([]byte(converted.Output))
		preview := strings.ToValidUTF8(converted.Output[:previewBytes], "")
		converted.Output = preview + record.HandleNote(converted.Blob)
	}
	return converted
}

// readResult returns a stored result. It is the file of that name or, in the format "v2",
// the blob whose hash ends the name, as in "shell-0123456789abcdef.txt".
func (f Folder) readResult(name string) ([]byte, error) {
	content, err := f.readFileIn("tool-results", name)
	if err == nil {
		return content, nil
	}

	hash := strings.TrimSuffix(name[strings.LastIndexByte(name, '-')+1:], ".txt")
	if len(hash) < minHashLength || strings.Trim(hash, "0123456789abcdef") != "" {
		return nil, err
	}
	return f.readFileIn("blobs", f.completeHash(hash))
}

// completeHash returns the name of the first blob that starts with prefix, or else prefix.
func (f Folder) completeHash(prefix string) string {
	if len(prefix) >= hashLength {
		return prefix
	}

	entries, _ := os.ReadDir(f.path("blobs"))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			return entry.Name()
		}
	}
	return prefix
}

func (c *converter) copyImages(images []image) []record.Image {
	var copies []record.Image
	for _, original := range images {
		copied := record.Image{Path: original.Path, MediaType: original.MediaType}

		content, err := c.source.folder.readFile(original.Snapshot)
		switch {
		case err != nil:
			c.source.warn("the copies of some images are missing")
		case c.putBlob != nil:
			copied.Blob = c.put(content)
		}
		copies = append(copies, copied)
	}
	return copies
}

// put stores a blob. Records reports a failure when it has finished.
func (c *converter) put(content []byte) string {
	name, err := c.putBlob(content)
	if c.err == nil {
		c.err = err
	}
	return name
}
