package transcript

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages/text"
)

// This file chooses the few lines of a command's output that are shown under its title, and lays
// them out. A line keeps its colours, and nothing else in it can act on the terminal.

// These limit the lines of a call's output, while it runs and after it has ended.
const (
	liveOutputRows    = 5
	successOutputRows = 3
	failureOutputRows = 8
)

const (
	// maxLiveBytes is how much of a running command's output is looked at for each frame.
	maxLiveBytes = 8 << 10
	// tabStop is that of a terminal, for which commands line up their columns.
	tabStop = 8
)

// outputLines is terminalLines without the blank lines at the end.
func outputLines(output string) []string {
	lines := terminalLines(output)
	for len(lines) > 0 && isBlank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// terminalLines returns the lines of some output as a terminal would have left them. Of a progress bar
// that has gone back to the margin, only the last state remains.
func terminalLines(output string) []string {
	lines := strings.Split(text.Styled(output), "\n")

	for i, line := range lines {
		states := strings.Split(line, "\r")
		for len(states) > 1 && isBlank(states[len(states)-1]) {
			states = states[:len(states)-1]
		}
		lines[i] = states[len(states)-1]
	}
	return widget.Seal(lines)
}

func isBlank(styled string) bool { return strings.TrimSpace(ansi.Strip(styled)) == "" }

// outputLine expands a line's tabs, and drops its colours if they are off.
func (l Look) outputLine(line string) string {
	if !l.Palette {
		line = ansi.Strip(line)
	}

	var out strings.Builder
	for {
		before, after, found := strings.Cut(line, "\t")
		out.WriteString(before)
		if !found {
			return out.String()
		}

		// Each piece starts at a tab stop.
		out.WriteString(strings.Repeat(" ", tabStop-ansi.StringWidth(before)%tabStop))
		line = after
	}
}

// outputRow cuts a line to one row behind a bar. The colour is for a line that has none of its own.
func (l Look) outputRow(line string, colour func(string) string, width int) string {
	row := widget.Clip(l.outputLine(line), width-2)
	if !strings.Contains(row, "\x1b") {
		row = colour(row)
	}
	return l.Palette.Dim("│ ") + row
}

func (l Look) latestOutput(printed []byte, width int) []string {
	// Twice the size is copied, so that text.Tail can choose where to cut.
	end := text.Tail(string(printed[max(0, len(printed)-2*maxLiveBytes):]), maxLiveBytes)
	return l.endOfOutput(outputLines(end), liveOutputRows, width)
}

func (l Look) endOfOutput(lines []string, count, width int) []string {
	var rows []string
	for _, line := range widget.Last(lines, count) {
		rows = append(rows, l.outputRow(line, l.Palette.Dim, width))
	}
	return rows
}

// failureRows shows the lines that say best why a command has failed, and counts the others.
func (l Look) failureRows(output string, width int) []string {
	lines := outputLines(output)
	plain := widget.Each(slices.Clone(lines), ansi.Strip)
	chosen := chooseFailureLines(plain)

	var rows []string
	for _, i := range chosen {
		// The end of a long message often has the values that matter, so it gets a second row.
		start := ansi.Truncate(l.outputLine(lines[i]), 2*(width-2), "…")
		for _, row := range widget.FoldStyled(start, width-2) {
			rows = append(rows, l.outputRow(row, uncoloured, width))
		}
	}

	if hidden := len(lines) - len(chosen); hidden > 0 {
		rows = append(rows, l.moreRow(hidden, "line", width))
	}
	return rows
}

// chooseFailureLines returns the indexes of at most failureOutputRows lines, in order. The last line is
// often a summary. The first complaint is most often the cause, and the lines next to it are its details.
func chooseFailureLines(lines []string) []int {
	var chosen []int
	choose := func(i int) bool {
		isRoutine := i < 0 || i >= len(lines) || (len(lines) > failureOutputRows && isRoutineLine(lines[i]))
		if !isRoutine && len(chosen) < failureOutputRows && !slices.Contains(chosen, i) {
			chosen = append(chosen, i)
		}
		return !isRoutine
	}

	choose(len(lines) - 1)
	for i := 0; i < len(lines) && len(chosen) < failureOutputRows; i++ {
		if !isComplaint(lines[i]) || !choose(i) {
			continue
		}

		// Go prints a test's messages before its verdict, and compilers print their details after it.
		// Each direction ends at a routine line.
		if choose(i - 1) {
			choose(i - 2)
		}
		if choose(i + 1) {
			choose(i + 2)
		}
	}

	// Short output is shown whole. Without any complaint, the end of the output is the best guess.
	if len(lines) <= failureOutputRows || !slices.ContainsFunc(lines, isComplaint) {
		for i := len(lines) - 1; i >= 0 && len(chosen) < failureOutputRows; i-- {
			choose(i)
		}
	}

	if len(chosen) == 0 && len(lines) > 0 {
		return []int{len(lines) - 1}
	}
	slices.Sort(chosen)
	return chosen
}

// isRoutineLine reports whether a line says nothing, or only that a test has started or passed.
func isRoutineLine(line string) bool {
	starts := []string{"=== RUN", "=== PAUSE", "=== CONT", "--- PASS", "--- SKIP", "PASS", "ok ", "? ", "✓", "✔"}
	line = strings.TrimSpace(line)

	hasStart := slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) })
	// Go repeats a bare FAIL around the line that names the package.
	isEmpty := line == "" || line == "FAIL"
	return isEmpty || hasStart || strings.HasSuffix(line, "... ok") || strings.Contains(line, " PASSED")
}

// isComplaint reports whether a line has a word with which test runners and compilers report a failure.
func isComplaint(line string) bool {
	signs := []string{
		"FAIL", "ERROR", "Error:", "error:", "error[", "error TS", "fatal:", "panic:", "panicked", "Exception",
		"not ok", "✗", "✕", "✖",
	}

	hasSign := slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
	// Pytest starts the lines of a failed assertion with an E.
	return (hasSign || strings.HasPrefix(line, "E  ")) && !isRoutineLine(line)
}
