package catalog

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/internal/disk"
	"github.com/fx/fx/storage/journal"
)

const (
	summaryName   = "summary.json"
	maxTitleWords = 8
	maxLineBytes  = 240
	// maxSummaryBytes has room for two paths of 4 KiB and the rest.
	maxSummaryBytes = 12 << 10
)

// Summary is what a listing shows of a conversation. It is built up record by record, and is
// kept in a file so that a listing opens no database.
type Summary struct {
	ID string `json:"-"`
	// Title is the last that was given, or else the first words of the first prompt.
	Title string `json:"title"`
	// Preview is the start of the first prompt.
	Preview string `json:"preview"`
	// Workspace is where the conversation was last used, and Origin is where it began.
	Workspace string `json:"workspace"`
	Origin    string `json:"origin_workspace"`
	CreatedMS int64  `json:"created_at_ms"`
	UpdatedMS int64  `json:"updated_at_ms"`
	Turns     int    `json:"turns"`
	// Language is the human language of the conversation. It is set only for a conversation that was begun
	// in Vercel's original fx.
	Language string `json:"language,omitempty"`
	// Unfinished says that the last turn is running, or was stopped by a kill or an outage.
	Unfinished bool `json:"unfinished,omitzero"`
	// OnlyAsked says that the conversation was begun by `fx ask`, and that no other front end has continued it.
	OnlyAsked bool `json:"only_asked,omitzero"`
	// Records is how many records the summary covers, which tells whether it is stale.
	Records record.Seq `json:"records"`

	// rewoundToStart says that the user has rewound the conversation to before its first turn, so that the
	// next prompt is the first. It matters only while records are added.
	rewoundToStart bool
}

// Summarise returns the summary of some records.
func Summarise(id string, records []record.Record) Summary {
	summary := Summary{ID: id}
	summary.add(records)
	return summary
}

// add updates the summary with the records that follow those that it covers.
func (s *Summary) add(records []record.Record) {
	for _, r := range records {
		s.Records = r.Seq
		s.CreatedMS = cmp.Or(s.CreatedMS, r.TimeMS)
		s.UpdatedMS = max(s.UpdatedMS, r.TimeMS)
		if r.Agent != record.MainAgent {
			continue
		}

		switch body := r.Body.(type) {
		case *record.ModelSelected:
			s.Workspace = body.Workspace
			s.Origin = cmp.Or(s.Origin, body.Workspace)
		case *record.Prompt:
			// A prompt without an id, as from a hook, says nothing about the front end.
			if body.ID != "" {
				isFirst := s.Preview == ""
				s.OnlyAsked = (isFirst || s.OnlyAsked) && strings.HasPrefix(string(body.ID), record.AskPrefix)
			}
			s.addPrompt(body.Text)
		case *record.TurnStarted:
			s.Turns++
			s.Unfinished = true
		case *record.TurnResumed:
			s.Unfinished = true
		case *record.TurnEnded:
			s.Unfinished = body.Outcome == messages.Paused || body.Outcome == messages.Interrupted
		case *record.Rewound:
			if body.Cut != nil {
				s.Turns = body.Cut.Turns
				s.Unfinished = body.Cut.Unfinished
				s.rewoundToStart = s.Turns == 0
			}
		case *record.Titled:
			s.Title = oneLine(body.Title)
		case *record.Copied:
			s.CreatedMS = r.TimeMS // The earlier records have the times of the copy's source.
		case *record.Imported:
			s.Language = body.Language
		}
	}
}

func (s *Summary) addPrompt(text string) {
	if s.Preview != "" && !s.rewoundToStart {
		return
	}

	// A title that is not the start of the first prompt has been given, and stays.
	if strings.HasPrefix(s.Preview, s.Title) {
		s.Title = titleOf(text)
	}
	s.Preview = oneLine(text)
	s.rewoundToStart = false
}

// titleOf returns the first words of a prompt's first line.
func titleOf(prompt string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	words := strings.Fields(oneLine(line))
	return strings.Join(words[:min(len(words), maxTitleWords)], " ")
}

// oneLine cuts a text to maxLineBytes, and turns each run of white space and control characters
// into one space.
func oneLine(text string) string {
	text = strings.TrimSpace(text)
	text = strings.ToValidUTF8(text[:min(len(text), maxLineBytes)], "")
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	})
	return strings.Join(words, " ")
}

// summaryUpdater returns the function that a journal calls after each commit. It keeps summary
// current, but saves it only when a turn starts or stops, or between turns (see isBoundary). Saving
// it after every commit would double the cost of storing a reply or a tool result.
func summaryUpdater(dir string, summary *Summary) func([]record.Record) {
	return func(records []record.Record) {
		summary.add(records)
		markRewinds(dir, records)
		if slices.ContainsFunc(records, isBoundary) {
			saveSummary(dir, *summary)
		}
	}
}

// isBoundary reports whether a record starts or stops a turn, or can come between turns.
func isBoundary(r record.Record) bool {
	if r.Agent != record.MainAgent {
		return false
	}
	switch r.Body.(type) {
	case *record.TurnStarted, *record.TurnResumed, *record.TurnEnded, *record.Suspended,
		*record.Titled, *record.Undone, *record.Compacted, *record.NotCompacted,
		*record.Remembered, *record.Revoked, *record.UserCommand, *record.RewindStarted, *record.Rewound:
		return true
	}
	return false
}

// Summary returns the summary of one conversation, without its ID. It is empty if there is
// no such conversation.
func (c Catalog) Summary(id string) (Summary, error) {
	if !validID(id) {
		return Summary{}, nil
	}
	if folder := c.legacyFolder(id); folder != "" {
		return c.legacySummary(id, folder)
	}
	return currentSummary(c.Dir(id))
}

// currentSummary returns the summary of the conversation in dir. If the file is missing, or a
// crash has left it stale, the summary is rebuilt from the records. If those cannot be read, it
// returns the best summary that there is, with the error.
func currentSummary(dir string) (Summary, error) {
	saved, isComplete := completeSummary(dir)

	// While a writer is in the middle of a turn, the summary is meant to lag.
	if isComplete || saved.Records > 0 && isLocked(dir) {
		return saved, nil
	}

	// The lock is not held during the read, or a resume would find the conversation busy.
	records, err := journal.Read(dir)
	var rebuilt Summary
	rebuilt.add(records)
	if err != nil || len(records) == 0 {
		return cmp.Or(saved, rebuilt), err
	}

	if lock, err := disk.LockDir(dir, 0); err == nil {
		defer lock.Close()
		// A writer may have come and gone since the read, and left a better summary.
		if journal.Count(dir) <= rebuilt.Records {
			saveSummary(dir, rebuilt)
		}
	}
	return rebuilt, nil
}

// completeSummary returns the saved summary, and reports whether it covers all of the records.
func completeSummary(dir string) (Summary, bool) {
	saved := loadSummary(dir)
	return saved, saved.Records > 0 && saved.Records >= journal.Count(dir)
}

// isLocked reports whether a process seems to have the conversation in dir open for writing.
func isLocked(dir string) bool {
	lock, err := disk.LockDir(dir, 0)
	if err != nil {
		return true
	}
	_ = lock.Close()
	return false
}

// saveSummary needs the conversation's lock. A summary can be rebuilt, so it is not synced
// and a failure is not reported.
func saveSummary(dir string, summary Summary) {
	if data, err := wire.MarshalExact(summary); err == nil {
		_ = disk.Replace(filepath.Join(dir, summaryName), data, disk.Unsynced)
	}
}

// loadSummary returns the saved summary, or an empty one if that cannot be read.
func loadSummary(dir string) Summary {
	// A listing calls this for every conversation. Decoding a copy keeps the buffer on the stack.
	var buffer [maxSummaryBytes]byte
	data := bytes.Clone(disk.ReadSmall(dir+"/"+summaryName, buffer[:]))

	var summary Summary
	if err := wire.UnmarshalExact(data, &summary); err != nil {
		return Summary{}
	}
	return summary
}
