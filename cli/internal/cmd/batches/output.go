package batches

// This file has the ways in which `fx batch run` and `fx batch resume` print a batch, which are those of `fx ask`.

import (
	"bytes"
	"os"
	"slices"
	"sync"

	"github.com/fx/fx/cli/internal/batch"
	"github.com/fx/fx/cli/internal/headless"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/storage/batches"
)

// Output has the flags for standard output, other than --json.
type Output struct {
	StreamJSON bool `group:"Output" name:"stream-json" help:"Print each event as a line of JSON, and the --json object last."`
	Final      bool `group:"Output" help:"Print only the answers, in the order of the tasks."`
	Quiet      bool `group:"Output" help:"Print nothing on standard output."`
	NoColor    bool `group:"Output" hidden:""` // A batch prints no colours.
}

// print prints the result of a run.
func (o Output) print(b *batches.Batch, result batch.Report, asJSON bool) error {
	var lines []string

	switch {
	case o.StreamJSON:
		result.Type = "result"
		return output.JSON(result)
	case o.Quiet:
	case o.Final:
		lines = answers(b)
	case output.IsTerminal():
		// Each task's line has been shown when it ended.
		lines = batch.Summary(b)
	default:
		lines = append(batch.Table(b), batch.Summary(b)...)
	}
	return output.Report(asJSON, result, lines...)
}

func answers(b *batches.Batch) []string {
	var lines []string
	for _, task := range b.Tasks {
		if progress := b.Progress(task.ID); progress.State == batches.Completed {
			lines = append(lines, progress.Answer)
		}
	}
	return lines
}

// eventStream prints the events of all tasks for --stream-json. Any goroutine may use it.
type eventStream struct{ mu sync.Mutex }

// print adds the key "task" to the line that `fx ask` has for an event.
func (s *eventStream) print(task string, event messages.Event) {
	if !headless.IsStreamed(event) {
		return
	}

	members := bytes.TrimPrefix(wire.EncodeEvent(event), []byte("{"))
	line := slices.Concat([]byte(`{"task":`), wire.Marshal(task), []byte(","), members)

	s.mu.Lock()
	defer s.mu.Unlock()

	_, _ = os.Stdout.Write(line) // A reader that has left is no reason to stop the tasks.
}
