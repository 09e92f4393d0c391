package legacy

// This file reads the format "v2" of the original fx, Vercel's program of the same name. Its log
// has a line for each piece of a turn (a message, a call or a result), and for each change of a
// setting. A compaction replaces the older messages with a summary.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
)

// v2Line is a line of the log in the format "v2". Beyond the first four, which fields are
// set depends on its kind.
type v2Line struct {
	Version int    `json:"v"`
	Seq     int    `json:"seq"`
	TimeMS  int64  `json:"ts"`
	Kind    string `json:"kind"`

	// The kind "session_created" has these.
	Workspace string `json:"workspace"`
	Role      string `json:"role"`

	// The kind "set" has these.
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`

	// The kind "item" has these, and "compacted" has Data.
	Turn int            `json:"turn"`
	Type string         `json:"type"`
	Data jsontext.Value `json:"data"`

	// The kind "child_spawned" has this, and Data.
	Child string `json:"child"`

	// The kind "turn_interrupted" has this.
	Reason string `json:"reason"`
}

// v2Compaction is the data of a line of the kind "compacted".
type v2Compaction struct {
	Summary string `json:"summary"`
	// FirstKeptTurn is the first turn that the summary does not cover in full. In the log, 0 means that
	// it covers all the turns so far.
	FirstKeptTurn int `json:"keep_from_turn"`
	// The summary also covers this many steps (replies with calls) and steering prompts (those sent
	// in the middle of a turn) of that turn.
	CoveredSteps    int `json:"keep_tool_steps"`
	CoveredSteering int `json:"keep_steering"`
}

type v2Reader struct {
	conversation *Conversation
	// numberOf has the number that the log gives each turn.
	numberOf map[*turn]int
	// startedCalls has the calls that had begun in each turn. A kill leaves no other trace of them.
	startedCalls map[*turn][]piece
	// compaction is the latest one.
	compaction v2Compaction
}

// readV2 reads the format "v2", in which one log with checksums has everything.
func (c *Conversation) readV2() error {
	log, err := c.folder.readFile(v2LogFile)
	if err != nil {
		return err
	}

	c.format = "v2"
	r := v2Reader{conversation: c, numberOf: map[*turn]int{}, startedCalls: map[*turn][]piece{}}
	if err := c.readLines(log, r.applyLine); err != nil {
		return err
	}

	// A call that was running at a kill has no piece of its own, so it is added here, without a
	// result.
	for t, calls := range r.startedCalls {
		for _, p := range calls {
			if t.findCall(p.CallID) == nil {
				t.addCall(p, 0)
			}
		}
	}
	c.firstKept = r.firstKept()
	return nil
}

// parseV2Line decodes and checks the line that has a number in the log.
func parseV2Line(number int, data []byte) (v2Line, error) {
	var line v2Line
	if err := unmarshal(data, &line); err != nil {
		return v2Line{}, err
	}
	if line.Version > 1 {
		return v2Line{}, fmt.Errorf("version %d is not supported", line.Version)
	}

	// The last member is the CRC-32C of the bytes before it.
	end := bytes.LastIndex(data, []byte(`,"crc":"`))
	if end < 0 || string(data[end:]) != v2Trailer(data[:end]) {
		return v2Line{}, errors.New("its checksum is wrong")
	}
	return line, checkSequence(line.Seq, number)
}

// v2Trailer returns the text that must end a line with the given start.
func v2Trailer(start []byte) string {
	return fmt.Sprintf(`,"crc":"%08x"}`, crc32.Checksum(start, crc32.MakeTable(crc32.Castagnoli)))
}

func (r *v2Reader) applyLine(number int, data []byte) error {
	line, err := parseV2Line(number, data)
	if err != nil {
		return err
	}

	c := r.conversation
	c.updatedMS = max(c.updatedMS, line.TimeMS)
	line.Data, err = r.resolveBlob(line.Data)
	if err != nil {
		return err
	}

	t := c.lastTurn()
	switch line.Kind {
	case "session_created":
		if line.Role == "child" && !c.isSubagent {
			return ErrHidden // It is a subagent's conversation.
		}
		c.createdMS = line.TimeMS
		c.workspace = line.Workspace
		c.origin = line.Workspace
	case "set":
		r.applySetting(line.Key, line.Value)
	case "item":
		return r.applyItem(line)
	case "turn_committed":
		t.outcome = cmp.Or(t.outcome, messages.Completed)
	case "turn_interrupted":
		t.outcome = cmp.Or(t.outcome, interruptedOutcome(line.Reason))
	case "child_spawned":
		var spawned struct {
			Name string `json:"agent"`
		}
		_ = unmarshal(line.Data, &spawned) // Without it, the subagent has no name.
		c.noteSubagent(subagent{id: line.Child, name: spawned.Name})
	case "compacted":
		return r.applyCompaction(line.Data)
	}
	return nil
}

// resolveBlob returns data, or the content of the blob that data refers to in its place.
func (r *v2Reader) resolveBlob(data []byte) ([]byte, error) {
	var reference struct {
		Blob string `json:"$blob"`
	}
	if unmarshal(data, &reference) == nil && reference.Blob != "" {
		return r.conversation.folder.readFileIn("blobs", reference.Blob)
	}
	return data, nil
}

// applySetting ignores an unknown key, and a value that it does not understand.
func (r *v2Reader) applySetting(key string, value jsontext.Value) {
	c := r.conversation
	switch key {
	case "title":
		_ = unmarshal(value, &c.title)
	case "workspace":
		_ = unmarshal(value, &c.workspace)
	case "language":
		_ = unmarshal(value, &c.language)
	case "permissions":
		c.setRules(value)
	case "prefs":
		var preferences struct {
			Model        modelChoice `json:",embed"`
			Instructions string      `json:"instructions"`
		}
		if err := unmarshal(value, &preferences); err == nil {
			c.model = modelChoice{} // The value is the whole choice, and not a change to it.
			c.model.apply(preferences.Model)
			c.instructions = preferences.Instructions
		}
	}
}

func (r *v2Reader) applyItem(line v2Line) error {
	c := r.conversation
	switch line.Type {
	case "superseded":
		// The log has withdrawn the turn with this number.
		c.turns = slices.DeleteFunc(c.turns, func(t *turn) bool { return r.numberOf[t] == line.Turn })
		return nil

	case "tool_running":
		var p piece
		err := unmarshal(line.Data, &p)
		t := c.lastTurn()
		r.startedCalls[t] = append(r.startedCalls[t], p)
		return err

	default:
		err := c.addPiece(line.Type, line.Data, line.TimeMS)
		t := c.lastTurn()
		r.numberOf[t] = cmp.Or(r.numberOf[t], line.Turn)
		return err
	}
}

func (r *v2Reader) applyCompaction(data []byte) error {
	// A compaction without a summary keeps the one before it.
	r.compaction = v2Compaction{Summary: r.compaction.Summary}
	err := unmarshal(data, &r.compaction)

	c := r.conversation
	c.summary = summaryText(r.compaction.Summary)
	if r.compaction.FirstKeptTurn == 0 {
		r.compaction.FirstKeptTurn = r.numberOf[c.lastTurn()] + 1
	}
	return err
}

// firstKept returns the first message that the latest compaction does not cover, or nil.
func (r *v2Reader) firstKept() *message {
	steps := r.compaction.CoveredSteps
	steering := r.compaction.CoveredSteering

	for _, t := range r.conversation.turns {
		if r.numberOf[t] < r.compaction.FirstKeptTurn {
			continue
		}

		for i, m := range t.messages {
			switch {
			case r.numberOf[t] > r.compaction.FirstKeptTurn:
				return m
			case i == 0 && steps+steering > 0:
				// The prompt is covered if anything after it is.
			case steps > 0 && len(m.calls) > 0:
				steps--
			case steering > 0 && m.fromUser:
				steering--
			default:
				return m
			}
		}
	}
	return nil
}
