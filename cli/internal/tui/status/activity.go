package status

import (
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/text"
)

const (
	// SpinnerInterval is how long each frame of the spinner shows.
	SpinnerInterval = 100 * time.Millisecond
	spinnerFrames   = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

	// rowsPerPrompt is how much shows of each prompt that waits.
	rowsPerPrompt = 2
)

// Activity is work that is going on.
type Activity struct {
	// Verb says what the work is, such as "Thinking".
	Verb string
	// Since is when the work started. If it is zero, neither the time nor Tokens is shown.
	Since time.Time
	// Tokens is a text such as " (↑10k ↓1.2k)", with its leading space. It may be empty.
	Tokens string
	// CanQueue says that the user has written something which Tab would queue.
	CanQueue bool
}

// Row lays out the activity, with a spinner.
func (a Activity) Row(s widget.Style, now time.Time) string {
	frames := []rune(spinnerFrames)
	spinner := frames[now.UnixMilli()/SpinnerInterval.Milliseconds()%int64(len(frames))]

	figures := ""
	if !a.Since.IsZero() {
		figures = fmt.Sprintf(" (%s)%s", present.Duration(now.Sub(a.Since)), a.Tokens)
	}
	figures = s.Fitting(2+len(a.Verb), figures+" · Esc stops it", figures)
	if a.CanQueue {
		figures = s.Fitting(2+len(a.Verb), figures+" · Enter steers · Tab queues", figures)
	}

	return s.Palette.Code(string(spinner)) + " " + a.Verb + s.Palette.Dim(figures)
}

// UnfinishedRow offers to resume a turn that stopped early.
func UnfinishedRow(s widget.Style) string {
	const (
		long  = "The last turn is unfinished. Enter finishes it; a new prompt moves on"
		short = "Enter finishes the last turn"
	)
	return s.Palette.Caution("● ") + s.Fitting(2, long, short)
}

// WaitingRows shows the start of each prompt that has been submitted, and that no turn has taken
// yet. If they need more than height rows, the newest are shown.
func WaitingRows(s widget.Style, prompts []string, height int) []string {
	width := s.Width - 2

	var rows []string
	for _, prompt := range prompts {
		// A prompt may be megabytes long, and this is laid out for every frame.
		// Eight bytes a column is plenty.
		start := text.Prefix(prompt, 8*rowsPerPrompt*max(width, 1))

		wrapped := widget.Wrap(start, width)
		if len(wrapped) > rowsPerPrompt {
			wrapped = wrapped[:rowsPerPrompt]
			wrapped[rowsPerPrompt-1] = ansi.Truncate(wrapped[rowsPerPrompt-1], width-1, "") + "…"
		}
		for _, row := range wrapped {
			rows = append(rows, s.Palette.Dim("┋ "+row))
		}
	}
	return widget.Last(rows, max(height, rowsPerPrompt))
}
