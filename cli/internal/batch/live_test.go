package batch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage/batches"
)

func TestTheTableFitsTheScreenAndShowsTextAsText(t *testing.T) {
	var tasks []batches.Task
	for n := 1; n <= 12; n++ {
		tasks = append(tasks, batches.Task{Number: n, ID: fmt.Sprint("課題", n)})
	}
	b, err := batches.Store{Dir: t.TempDir()}.Create(batches.Plan{ID: "b"}, tasks)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })

	const columns, rows = 50, 8
	var screen strings.Builder
	live := NewLive(b, &screen, func() (int, int) { return columns, rows })
	for _, task := range tasks {
		live.Event(task.ID, messages.ToolStarted{Name: "shell", Subject: "\x1b[2J\n" + strings.Repeat("長", 40)})
	}
	live.Draw()

	shown := screen.String()
	if strings.Count(shown, "\n") >= rows || strings.Contains(shown, "\x1b") || !strings.Contains(shown, "and 8 more") {
		t.Errorf("the table is %q", shown)
	}
	for line := range strings.Lines(shown) {
		if ansi.StringWidth(line) >= columns {
			t.Errorf("%q is too wide", line)
		}
	}
}
