package shell

// This file reads a command's raw output, and turns it into the text that a person would see.
//
// For a command without a terminal, that is the output without its escape sequences. A program in a
// terminal can also draw, which makes sense only on the rendered screen. It draws in one of two
// ways: by placing the cursor on the normal screen, or by switching to the alternate screen, as
// editors and other full-screen programs do. The text is then the lines that were printed, followed
// by the screen as it is now.
//
// The functions get the command in two forms. The record.Terminal is its state when the model was
// last given output: Read is the offset at which that output ended, and Alternate says whether the
// alternate screen was showing then. The process.Status is its state now.

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/process/scrollback"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

const (
	// maxLookBackBytes is how far back the start of a terminal's unfinished line is looked for.
	maxLookBackBytes = 1 << 10
	// defaultColumns is the width to assume for a terminal whose screen is not known.
	defaultColumns = 80

	enterAlternateScreen = "\x1b[?1049h"
)

// unreadOutput is the output that the model has not been given yet.
type unreadOutput struct {
	// start and end are offsets in the raw output.
	start int64
	end   int64

	// head and tail are the text of its first and last parts. If whole is set, nothing lies between
	// them, and each of them holds all of the text.
	head  string
	tail  string
	whole bool
	// rawHead and rawTail are what head and tail were made from.
	rawHead string
	rawTail string

	// screen is set if tail ends with the text of a screen. It gives that screen's size and cursor.
	// Its Text is empty, so that the model does not get the text twice.
	screen *process.Screen
}

// readUnread returns the text of the unread output. However long that is, it reads at most window
// bytes at each end.
func readUnread(output process.Output, command record.Terminal, status process.Status, window int64) unreadOutput {
	start, end := unreadRange(output, command, status)

	// A terminal has no screen if the keeper, the process that ran it, has died. The stand-in has
	// no rows, so no drawing counts as still on it, and what was drawn is kept among the lines.
	screen := status.Screen
	if command.TTY && screen == nil {
		screen = &process.Screen{Columns: defaultColumns}
	}

	// Of very long output, the keeper stores only the two ends. The tail must start after that gap.
	tailStart := max(start, end-window)
	if _, gapEnd := output.Gap(); gapEnd > start {
		tailStart = max(tailStart, gapEnd)
	}
	rawTail := readRange(output, min(tailStart, end), end)

	unread := unreadOutput{start: start, end: end, whole: tailStart == start, rawTail: rawTail}
	var showsScreen bool
	if unread.whole {
		unread.tail, showsScreen = readable(rawTail, screen, command.Alternate)
		unread.head = unread.tail
		unread.rawHead = rawTail
	} else {
		unread.tail, showsScreen = readable(rawTail, screen, startsOnAlternate(rawTail, screen))
		unread.rawHead = readRange(output, start, start+window)
		unread.head, _ = readable(unread.rawHead, screen, command.Alternate)
	}

	if showsScreen {
		unread.appendScreen(*screen)
	}
	return unread
}

// unreadRange returns the offsets of the output to report.
func unreadRange(output process.Output, command record.Terminal, status process.Status) (start, end int64) {
	start = min(command.Read, status.Written)
	end = status.Written

	// A character of which only a part has been printed is left for the next call.
	if status.State == process.Running {
		last := readRange(output, max(start, end-utf8.UTFMax), end)
		end -= int64(len(last) - len(text.WholeCharacters(last)))
	}

	// A terminal's current line is reported again from its start. The new output may edit that line,
	// and an answer reads better after its prompt.
	if command.TTY && !command.Alternate && start < end {
		before := readRange(output, max(0, start-maxLookBackBytes), start)
		newline := strings.LastIndexByte(before, '\n')
		if newline >= 0 || start <= maxLookBackBytes {
			start -= int64(len(before) - newline - 1)
		}
	}
	return start, end
}

// startsOnAlternate infers whether the tail of some output starts on the alternate screen. The
// output before the tail is not read, so the only evidence is the tail's own switches between the
// screens, and the screen that shows now. A tail that leaves the alternate screen and then enters
// it again is taken to start on the normal one.
func startsOnAlternate(tail string, screen *process.Screen) bool {
	if screen == nil {
		return false
	}

	// OnAlternate returns the screen that the last switch leads to or, if there is no switch, the
	// one that it is told to start from. So a result other than the start proves a switch.
	const fromAlternate, fromNormal = true, false
	lastSwitchLeaves := !scrollback.OnAlternate(tail, fromAlternate)
	lastSwitchEnters := scrollback.OnAlternate(tail, fromNormal)

	// In both cases, the program must have entered the alternate screen before the tail.
	leavesWithoutEntering := lastSwitchLeaves && !strings.Contains(tail, enterAlternateScreen)
	endsThereWithoutEntering := screen.Alternate && !lastSwitchEnters
	return leavesWithoutEntering || endsThereWithoutEntering
}

// appendScreen adds a screen's text after the lines that lead up to it.
func (u *unreadOutput) appendScreen(screen process.Screen) {
	// If both ends hold nothing but drawing, the middle is assumed to be drawing too, and the
	// screen stands for all of it. Otherwise a busy full-screen program would always be reported as
	// cut. The price is that lines which were printed only in the middle go unreported.
	if u.head == "" && u.tail == "" {
		u.whole = true
	}

	if strings.TrimSpace(u.tail) != "" {
		u.tail = strings.TrimRight(u.tail, "\n") + "\n[the screen now]\n"
	}
	u.tail += text.Printable(screen.Text)
	if u.whole {
		u.head = u.tail
	}

	// The screen goes into the model's result. Its text is in tail already, and its greatest width
	// is only for flatten. Both are left out of the JSON when they are zero.
	screen.Text = ""
	screen.MaxColumns = 0
	u.screen = &screen
}

// readable returns raw output as lines of text. The screen is the terminal's present one, or nil
// for a command without a terminal. Alternate says that the output starts on the alternate screen.
//
// If showsScreen is set, the output ends in a drawing, which the lines leave out. To see all that a
// person would, the caller must add the screen's text after them.
func readable(output string, screen *process.Screen, alternate bool) (lines string, showsScreen bool) {
	if screen == nil {
		return text.Plain(output), false
	}

	scroll := flatten(output, screen, alternate)

	// The lines never include what was drawn on the alternate screen. That screen hides the normal
	// one, so it repeats none of the lines, and all of them are kept.
	if screen.Alternate {
		return scroll.Lines, true
	}

	// PictureOffset is where in the lines a drawing on the normal screen starts, or -1 if there is
	// none. The screen shows that drawing better, so the lines stop before it.
	drawingStart := scroll.PictureOffset
	if drawingStart >= 0 {
		return scroll.Lines[:drawingStart], true
	}
	return scroll.Lines, false
}

// forDisplay returns the lines that were read from some raw output, for the user. They keep their
// colours and carriage returns if those are all that they have lost. They do not if they hold a
// secret, which a colour in its middle would keep from being masked.
func forDisplay(raw, lines string, secrets text.Secrets) string {
	masked := secrets.Mask(lines)
	if masked != lines || !strings.ContainsAny(raw, "\x1b\r") {
		return masked
	}

	// A terminal's lines differ from the plain text in their white space, even if nothing was edited.
	plain := text.Plain(raw)
	if plain != lines && !slices.Equal(strings.Fields(plain), strings.Fields(lines)) {
		return lines
	}
	return text.Styled(raw)
}

// flatten replays output, and returns the lines as they were finally left. The terminal may have
// been resized since, so it uses the greatest width, at which no line wraps earlier than it did.
func flatten(output string, screen *process.Screen, alternate bool) scrollback.Scroll {
	return scrollback.Flatten(output, max(screen.Columns, screen.MaxColumns), screen.Rows, alternate)
}

// readRange returns the output between two offsets. It returns less if the range runs into the gap
// that was not stored, or if the read fails.
func readRange(output process.Output, from, to int64) string {
	buffer := make([]byte, to-from)
	n, _ := output.ReadAt(buffer, from) // The count tells all that the callers need.
	return string(buffer[:n])
}
