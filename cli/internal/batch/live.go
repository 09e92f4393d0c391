package batch

// This file shows a batch while it runs. Each task gets a line when it ends. On a terminal, a table of the
// running tasks stays below those lines, and is drawn again and again.

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/batches"
)

const (
	maxActivityBytes = 200
	// maxNotices bounds the notices that are remembered, and so those that are shown.
	maxNotices = 50
)

// Live is the display of a running batch. Any goroutine may use it.
type Live struct {
	batch *batches.Batch
	out   io.Writer
	// size returns that of the terminal. It is nil if there is to be no table.
	size      func() (columns, rows int)
	idColumns int
	started   time.Time

	mu sync.Mutex
	// activity says what each running task does.
	activity map[string]string
	// notices are those that have been shown. Every conversation repeats one about the settings.
	notices map[string]bool
	// finished counts the tasks that this run has brought to their end.
	finished int
	// drawn is the table that is on the screen.
	drawn []string
}

// NewLive returns a display that writes to out. Size is nil unless that is a terminal.
func NewLive(b *batches.Batch, out io.Writer, size func() (columns, rows int)) *Live {
	return &Live{
		batch:     b,
		out:       out,
		size:      size,
		idColumns: idColumns(b),
		started:   time.Now(),
		activity:  map[string]string{},
		notices:   map[string]bool{},
	}
}

// Event takes an event of a task's conversation.
func (l *Live) Event(task string, event messages.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()

	switch event := event.(type) {
	case messages.TurnStarted, messages.ToolFinished:
		l.activity[task] = "thinking"
	case messages.ToolStarted:
		l.activity[task] = event.Name + " " + event.Subject
	case messages.Retrying:
		l.activity[task] = present.Retry(event)

	case messages.Notice:
		isWarning := slices.Contains([]string{"config", "permissions", "hook"}, event.Topic)
		if !isWarning {
			l.activity[task] = event.Text
		} else if !l.notices[event.Text] && len(l.notices) < maxNotices {
			l.notices[event.Text] = true
			l.print("fx batch: " + text.Printable(event.Text))
		}
	}
}

// Ended prints what has become of a task, unless it never began.
func (l *Live) Ended(task batches.Task) {
	l.mu.Lock()
	defer l.mu.Unlock()

	delete(l.activity, task.ID)
	progress := l.batch.Progress(task.ID)
	if progress.State.Final() {
		l.finished++
	}
	if progress.State != batches.Pending {
		l.print(row(progress, l.idColumns, outcomeOf(progress)))
	}
}

// Draw brings the table up to date.
func (l *Live) Draw() {
	if l.size == nil {
		return
	}

	l.mu.Lock()
	defer l.mu.Unlock()

	if table := l.table(); !slices.Equal(table, l.drawn) {
		l.write("", table)
	}
}

// Clear takes the table off the screen.
func (l *Live) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()

	l.write("", nil)
}

func (l *Live) print(line string) { l.write(line+"\n", l.drawn) }

// write replaces the table on the screen with some text that stays, and a new table.
func (l *Live) write(lasting string, table []string) {
	var frame strings.Builder
	if len(l.drawn) > 0 {
		frame.WriteString("\r" + ansi.CursorUp(len(l.drawn)) + ansi.EraseScreenBelow)
	}
	frame.WriteString(lasting)
	for _, line := range table {
		frame.WriteString(line + "\n")
	}

	l.drawn = table
	_, _ = io.WriteString(l.out, frame.String()) // Losing progress is no reason to stop the tasks.
}

// table returns lines that fit the screen, because those that wrap or scroll away could not be erased.
func (l *Live) table() []string {
	columns, rows := l.size()

	var lines []string
	remaining := 0
	for _, task := range l.batch.Tasks {
		progress := l.batch.Progress(task.ID)
		if progress.State == batches.Running || progress.State == batches.Pending {
			remaining++
		}

		activity, isActive := l.activity[task.ID]
		if isActive || progress.State == batches.Running {
			lines = append(lines, row(progress, l.idColumns, text.Line(activity, maxActivityBytes)))
		}
	}

	// The headline, the time and the cursor have a row each, and so has the count of those that are left out.
	if room := max(rows-4, 0); len(lines) > room {
		lines = append(lines[:room], fmt.Sprintf("and %d more", len(lines)-room))
	}
	hint := "Ctrl+C pauses the batch."
	if l.batch.Plan.Fleet != nil {
		hint = "Ctrl+C leaves it to the workers."
	}
	lines = append(lines, headline(l.batch), timeLine(time.Since(l.started), l.finished, remaining)+" "+hint)

	for i, line := range lines {
		lines[i] = ansi.Truncate(line, columns-1, "…")
	}
	return lines
}

// timeLine expects the remaining tasks to go as fast as the finished ones.
func timeLine(elapsed time.Duration, finished, remaining int) string {
	var left string
	if finished > 0 {
		left = "about " + present.Duration(elapsed/time.Duration(finished)*time.Duration(remaining)) + " left"
	}
	return present.Duration(elapsed) + " so far, " + cmp.Or(left, "time left unknown") + "."
}
