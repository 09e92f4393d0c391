package terminals

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
)

type list struct {
	All  bool `help:"Include those that have ended."`
	JSON bool `name:"json" help:"Print one JSON object."`
}

type row struct {
	ID           string        `json:"id"`
	Conversation string        `json:"session_id"`
	Command      string        `json:"command"`
	State        process.State `json:"state"`
	ExitCode     *int          `json:"exit_code"`
	PID          int           `json:"pid"`
	Signal       *int          `json:"signal"`
	TTY          bool          `json:"tty"`
	Dir          string        `json:"cwd"`
	StartedMS    int64         `json:"started_at_ms"`
}

func show(kind string, asJSON bool, found []terminal) error {
	listing := struct {
		Kind      string `json:"kind"`
		Terminals []row  `json:"terminals"`
	}{Kind: kind}
	var lines []string
	for _, t := range found {
		listing.Terminals = append(listing.Terminals, row{t.ID, t.conversation, t.Command, t.Status.State, t.Status.ExitCode, t.PID, t.Status.Signal, t.TTY, t.Dir, t.Started.UnixMilli()})
		lines = append(lines, fmt.Sprintf("%s  %s  %s  (%s; pid %d in %s)", t.ID, t.Started.Format("2006-01-02 15:04"), text.Line(t.Command, 80), t.Status.InWords(), t.PID, t.Dir))
	}
	if len(found) == 0 && !asJSON {
		output.Complain("terminal", "none is running")
	}
	return output.Report(asJSON, listing, lines...)
}

func (c *list) Run() error {
	found, err := gather(c.All)
	if err != nil {
		return err
	}
	asked := map[string]bool{}
	for _, t := range found {
		if t.running() && !asked[t.conversation] {
			asked[t.conversation] = true
			if _, err := t.host.Await(context.Background(), t.ID, process.AtOnce); err != nil {
				output.Complain("terminal", "conversation "+t.conversation+": "+err.Error())
			}
		}
	}
	return show("terminals", c.JSON, found)
}

type stop struct {
	ID    string `arg:"" optional:"" help:"The terminal's id."`
	All   bool   `help:"Stop those of every conversation."`
	Force bool   `help:"Kill at once, without SIGTERM."`
	JSON  bool   `name:"json" help:"Print one JSON object."`
}

func (c *stop) Run() error {
	found := make([]terminal, 1)
	var err error
	switch {
	case c.All == (c.ID != ""):
		err = &messages.Error{Code: "InvalidArgs", Message: "name one terminal, or say --all; `fx terminal list` lists them"}
	case c.All:
		found, err = gather(false)
	default:
		found[0], err = find(c.ID)
	}
	if err != nil {
		return err
	}
	failures := make([]error, len(found))
	var stopping sync.WaitGroup
	for i, t := range found {
		stopping.Go(func() { found[i].Status, failures[i] = t.stop(c.Force) })
	}
	stopping.Wait()
	for _, t := range found {
		t.host.Leave()
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return show("terminal_stop", c.JSON, found)
}

func (t terminal) stop(force bool) (process.Status, error) {
	if err := t.host.Stop(context.Background(), t.ID, force); err != nil {
		return t.Status, fmt.Errorf("cannot stop %s: %w", t.ID, err)
	}
	return t.host.Await(context.Background(), t.ID, process.AtOnce)
}
