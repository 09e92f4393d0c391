package legacy

// This file reads the format "conversation" of the original fx, Vercel's program of the same name.
// Each line of its log is a piece: one message, call or result, or the end of a turn. A compaction
// replaces the older messages with a summary.

import (
	"github.com/go-json-experiment/json/jsontext"
)

// pieceLine is a line of the log in the format "conversation".
type pieceLine struct {
	Seq    int   `json:"seq"`
	TimeMS int64 `json:"timestamp_ms"`
	// Event has one member, whose name is the kind of the piece.
	Event map[string]jsontext.Value `json:"event"`
}

type pieceLogReader struct {
	conversation *Conversation
	// linesRead is the number of the last good line.
	linesRead int
	// lineOf has the line on which each message began.
	lineOf map[*message]int
	// checkpoint is the latest compaction.
	checkpoint struct {
		ThroughLine int    `json:"covers_through_seq"`
		Summary     string `json:"summary"`
	}
}

// readPieceLog reads the format "conversation", whose log has a piece on each line.
func (c *Conversation) readPieceLog(h header) error {
	c.format = "conversation"
	c.applyHeader(h)
	if state, err := c.folder.readFile("permissions.json"); err == nil {
		c.setRules(state)
	}

	log, err := c.folder.readFile(eventsFile)
	if err != nil {
		if c.folder.has(eventsFile) {
			return err
		}
		c.warn("the original fx's log of it, events.jsonl, is missing, so it has no turns")
	}

	r := pieceLogReader{conversation: c, lineOf: map[*message]int{}}
	if err := c.readLines(log, r.applyLine); err != nil {
		return err
	}
	r.addUnfinishedTurn()
	c.firstKept = r.firstKept()
	return nil
}

func (r *pieceLogReader) applyLine(number int, data []byte) error {
	var line pieceLine
	if err := unmarshal(data, &line); err != nil {
		return err
	}
	if err := checkSequence(line.Seq, number); err != nil {
		return err
	}
	for kind, payload := range line.Event {
		if err := r.applyEvent(kind, payload, line.TimeMS); err != nil {
			return err
		}
	}

	c := r.conversation
	c.updatedMS = max(c.updatedMS, line.TimeMS)
	r.linesRead = number
	if m := c.lastTurn().lastMessage(); m != nil && r.lineOf[m] == 0 {
		r.lineOf[m] = number
	}
	return nil
}

func (r *pieceLogReader) applyEvent(kind string, payload []byte, timeMS int64) error {
	if kind != "context_checkpoint" {
		return r.conversation.addPiece(kind, payload, timeMS)
	}

	err := unmarshal(payload, &r.checkpoint)
	r.conversation.summary = summaryText(r.checkpoint.Summary)
	return err
}

// addUnfinishedTurn adds the turn that was running when the original last stopped. That is in
// a file of its own, which is stale if the log has grown since.
func (r *pieceLogReader) addUnfinishedTurn() {
	var recovery struct {
		AfterLine int        `json:"conversation_seq"`
		Turn      *wholeTurn `json:"checkpoint"`
	}
	err := readJSON(r.conversation.folder, recoveryFile, &recovery)
	if err == nil && recovery.Turn != nil && recovery.AfterLine == r.linesRead {
		r.conversation.addWholeTurn(*recovery.Turn)
	}
}

// firstKept returns the first message that the latest compaction does not cover, or nil.
func (r *pieceLogReader) firstKept() *message {
	for _, t := range r.conversation.turns {
		for _, m := range t.messages {
			line, inLog := r.lineOf[m]
			// A message that is not in the log belongs to the unfinished turn, which comes last.
			if !inLog || line > r.checkpoint.ThroughLine {
				return m
			}
		}
	}
	return nil
}
