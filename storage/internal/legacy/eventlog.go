package legacy

// This file reads the format "event-log" of the original fx, Vercel's program of the same name.
// Each line of its log is an event, such as a finished turn or a change of model. The log can also
// replace all that came before with a new state, which it spreads over several lines.

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// eventLine is a line of the log in the format "event-log".
type eventLine struct {
	// Generation names the file that says how much of the log is valid.
	Generation string         `json:"log_generation"`
	Seq        int            `json:"seq"`
	TimeMS     int64          `json:"timestamp_ms"`
	Kind       string         `json:"kind"`
	Payload    jsontext.Value `json:"payload"`
}

// eventPayload has the members of all kinds of event.
type eventPayload struct {
	// Header has the facts about the whole conversation that the event sets, such as its model.
	Header header `json:",embed"`
	// Turn is a finished turn. Checkpoint is a running one so far, or nil when that is cleared.
	Turn       wholeTurn  `json:"turn"`
	Checkpoint *wholeTurn `json:"checkpoint"`
	// Chunk is a part of a new state, and SHA256 is the checksum of all its parts together.
	Chunk  []byte `json:"base64"`
	SHA256 string `json:"sha256"`
}

type eventLogReader struct {
	conversation *Conversation
	// replacement collects the chunks of a header that will replace the whole state.
	replacement []byte
	// unfinished is the latest checkpoint of a turn that has not been committed.
	unfinished *wholeTurn
}

// readEventLog reads the format "event-log", whose log has a whole turn on each line.
func (c *Conversation) readEventLog() error {
	c.format = "event-log"

	log, err := c.folder.readFile(eventsFile)
	if err != nil {
		// The cause is not wrapped, or a missing log would pass for a missing conversation.
		return fmt.Errorf("the log that the original fx wrote is unreadable: %s", err.Error())
	}
	if length, ok := committedLength(c.folder, log); ok {
		log = log[:length]
	} else {
		c.warn("the original fx's record of how much of its log is valid cannot be used, " +
			"so every readable line was imported")
	}

	r := eventLogReader{conversation: c}
	if err := c.readLines(log, r.applyLine); err != nil {
		return err
	}
	if r.unfinished != nil {
		c.addWholeTurn(*r.unfinished)
	}

	var display header
	_ = readJSON(c.folder, displayFile, &display) // The file is optional.
	c.title = display.Title
	return nil
}

// committedLength returns how many bytes of the log the original considered valid.
func committedLength(folder Folder, log []byte) (int, bool) {
	var first eventLine
	line, _ := jsontext.NewDecoder(bytes.NewBuffer(log)).ReadValue()
	if err := unmarshal(line, &first); err != nil {
		return 0, false
	}

	var commit struct {
		Bytes int `json:"through_event_log_bytes"`
	}
	if err := readJSON(folder, "commit."+first.Generation+".json", &commit); err != nil {
		return 0, false
	}
	return commit.Bytes, commit.Bytes > 0 && commit.Bytes <= len(log)
}

func (r *eventLogReader) applyLine(number int, data []byte) error {
	var line eventLine
	if err := unmarshal(data, &line); err != nil {
		return err
	}
	if err := checkSequence(line.Seq, number); err != nil {
		return err
	}

	c := r.conversation
	c.updatedMS = max(c.updatedMS, line.TimeMS)

	// A payload that cannot be decoded is an error only if its kind is known. What could be
	// decoded of it is still applied, unless it is a committed turn.
	var payload eventPayload
	err := unmarshal(line.Payload, &payload)

	switch line.Kind {
	case "session_started", "preferences_changed", "workspace_rebound", "permission_state_changed":
		if payload.Header.IsSubagent && !c.isSubagent {
			return ErrHidden
		}
		c.applyHeader(payload.Header)
	case "history_turn_committed":
		r.unfinished = nil
		if err == nil {
			c.addWholeTurn(payload.Turn)
		}
	case "recovery_checkpoint_set", "recovery_checkpoint_cleared":
		r.unfinished = payload.Checkpoint
	case "state_replacement_started":
		r.replacement = nil
	case "state_replacement_chunk":
		r.replacement = append(r.replacement, payload.Chunk...)
	case "state_replacement_committed":
		if err := r.commitReplacement(payload.SHA256); err != nil {
			return err
		}
	default:
		return nil
	}
	return err
}

// commitReplacement replaces the state with the chunks that have been collected.
func (r *eventLogReader) commitReplacement(wantSum string) error {
	var state header
	sum := sha256.Sum256(r.replacement)
	if hex.EncodeToString(sum[:]) != wantSum || unmarshal(r.replacement, &state) != nil {
		return errors.New("a stored state fails its checksum")
	}

	r.conversation.replaceState(state)
	r.unfinished = state.Unfinished
	return nil
}
