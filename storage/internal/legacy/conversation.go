package legacy

// This file is the form in memory into which all the formats of the original fx, Vercel's program
// of the same name, are read. records.go converts it.

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/fx/fx/messages"
)

// Conversation is what has been read from a Folder, whichever format that was in.
type Conversation struct {
	folder Folder
	// format is the name of that format, for record.Imported.
	format string
	// isSubagent says that the folder is being read for its parent. Otherwise a subagent's is hidden.
	isSubagent bool

	title    string
	language string
	// workspace is where the conversation was last used, and origin is where it began.
	workspace string
	origin    string
	createdMS int64
	updatedMS int64
	model     modelChoice
	rules     []storedRule
	subagents []subagent
	// instructions are those of a subagent in the format "v2".
	instructions string

	turns []*turn
	// summary is set if the conversation was compacted to fit the model's context. It stands for all that
	// comes before firstKept, or for everything if that is nil.
	summary   string
	firstKept *message

	// damaged says that only the start of the log could be read.
	damaged  bool
	warnings []string
}

type turn struct {
	// messages start with the user's prompt, unless the log lacks it.
	messages []*message
	// outcome is empty if the log does not say how the turn ended.
	outcome messages.Outcome
	// partialReply is the text of a reply that was interrupted.
	partialReply string
}

type message struct {
	fromUser bool
	text     string
	images   []image
	calls    []*call
	timeMS   int64
}

type call struct {
	id        string
	name      string
	arguments string
	// result is nil if the call was never answered.
	result *result
}

type result struct {
	failed bool
	// output is the whole result if file is empty. Otherwise it is only the start, and file names
	// the file that has all of it.
	output string
	file   string
}

type image struct {
	Path      string `json:"path"`
	MediaType string `json:"media_type"`
	// Snapshot is the path of a copy, relative to the conversation's folder.
	Snapshot string `json:"snapshot_path"`
}

// lastTurn returns the latest turn. If there is none, it returns one that is not part of the
// conversation, so that a line which comes too early has no effect.
func (c *Conversation) lastTurn() *turn {
	if len(c.turns) == 0 {
		return new(turn)
	}
	return c.turns[len(c.turns)-1]
}

// lastMessage returns nil if the turn has none.
func (t *turn) lastMessage() *message {
	if len(t.messages) == 0 {
		return nil
	}
	return t.messages[len(t.messages)-1]
}

// findCall returns the call with an id in the latest reply that has one, or nil.
func (t *turn) findCall(id string) *call {
	for _, m := range slices.Backward(t.messages) {
		for _, c := range m.calls {
			if c.id == id {
				return c
			}
		}
	}
	return nil
}

// addResult answers a call. It drops a result that has no call.
func (t *turn) addResult(callID, status string, output text, file string) {
	if c := t.findCall(callID); c != nil {
		c.result = &result{failed: status != "success", output: string(output), file: file}
	}
}

// interruptedOutcome returns the outcome of an interrupted turn, given the reason that its log has.
func interruptedOutcome(reason string) messages.Outcome {
	switch reason {
	case "cancelled", "cancel", "closed":
		return messages.Cancelled
	default:
		return messages.Failed
	}
}

// warn adds a warning, unless it has been given before.
func (c *Conversation) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// readLines calls apply with each line of a log, numbered from 1, until that fails. It returns
// an error only if nothing can be imported. A later bad line marks the conversation as damaged.
func (c *Conversation) readLines(log []byte, apply func(number int, line []byte) error) error {
	number := 0
	for line := range bytes.Lines(log) {
		number++
		err := apply(number, bytes.TrimSpace(line))
		if err == nil {
			continue
		}

		switch {
		case errors.Is(err, ErrHidden):
			// The line shows that the log is a subagent's, and such a log is not imported.
			return err
		case !bytes.HasSuffix(line, []byte("\n")):
			// A torn last line is what a kill leaves, and is not damage.
			return nil
		case number == 1:
			return fmt.Errorf("the log in %s, which the original fx wrote, is unreadable: %w", c.folder, err)
		default:
			c.damaged = true
			c.warn("the original fx's log is unreadable from line %d on (%.120v), "+
				"so only what came before was imported", number, err)
			return nil
		}
	}
	return nil
}

// checkSequence checks the number that a line has for itself against its place in the log.
func checkSequence(got, want int) error {
	if got != want {
		return fmt.Errorf("record %d is missing", want)
	}
	return nil
}
