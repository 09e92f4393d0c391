// Package running has the commands that reach a conversation in another process.
package running

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/cli/internal/remote"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/supervisor"
)

const (
	// changeOver is how long a conversation may be locked and not listening: while it opens or closes.
	changeOver    = 5 * time.Second
	largestPrompt = 8 << 20
)

// Target is a conversation, which may be running.
type Target struct {
	ID      string
	Client  remote.Client
	Catalog catalog.Catalog
}

// Find takes last for the workspace's latest conversation. A shell that has been started since
// counts, though it has saved nothing yet.
func Find(name string) (Target, error) {
	place, err := storage.Environment(os.Environ()).Place("")
	target := Target{name, remote.Client{Profile: place.Profile}, catalog.Catalog{Profile: place.Profile, Log: zap.NewNop()}}
	if err != nil || name != "last" {
		return target, err
	}
	latest, err := target.Catalog.Latest(place.Workspace)
	live, _ := target.Client.List() // without it, the saved ones do
	for _, status := range live {
		if status.Workspace == place.Workspace && status.StartedMS > latest.UpdatedMS {
			latest, err = catalog.Summary{ID: status.ID, UpdatedMS: status.StartedMS}, nil
		}
	}
	target.ID = latest.ID
	return target, err
}

// List is `fx ps`.
type List struct {
	JSON bool `name:"json" help:"Print one JSON object."`
}

// Run prints each running conversation with its actors.
func (c *List) Run() error {
	target, err := Find("")
	if err != nil {
		return err
	}
	live, err := target.Client.List()
	if err != nil {
		return err
	} else if len(live) == 0 && !c.JSON {
		output.Complain("ps", "no conversation is running")
	}
	var lines []string
	for _, status := range live {
		summary, _ := target.Catalog.Summary(status.ID) // a title is a courtesy
		lines = append(append(lines, heading(status, summary.Title)...), tree(status.Actors, 0, "  ")...)
	}
	return output.Report(c.JSON, struct {
		Kind          string          `json:"kind"`
		Conversations []remote.Status `json:"conversations"`
	}{"processes", live}, lines...)
}

func heading(status remote.Status, title string) []string {
	if status.PID == 0 {
		return []string{status.ID + "  " + status.Reason}
	}
	state := strings.TrimSuffix(status.State+": "+status.Reason, ": ")
	if status.Detached {
		state += ", detached"
	}
	lines := []string{strings.TrimSpace(fmt.Sprintf("%s  %s  pid %d  %s  %s", status.ID, state, status.PID, status.Workspace, title))}
	if status.Detached && status.State == remote.Paused {
		lines = append(lines, "  it needs a person: fx --resume "+status.ID)
	}
	return lines
}

func tree(actors []remote.Actor, parent int, indent string) (lines []string) {
	for _, actor := range actors {
		if actor.Parent == parent {
			line := indent + strings.TrimSpace(actor.Kind+" "+actor.Name) + strings.TrimSuffix("  "+actor.State, "  running")
			lines = append(append(lines, line), tree(actors, actor.ID, indent+"  ")...)
		}
	}
	return lines
}

// Send is `fx send`.
type Send struct {
	Words []string `arg:"" name:"last|ID text" sep:"none" help:"The conversation, and then the message. A - reads it from standard input."`
	Agent string   `placeholder:"NAME" help:"Send it to this named subagent."`
	JSON  bool     `name:"json" help:"Print one JSON object."`
}

func (c *Send) text() (string, error) {
	text := strings.Join(c.Words[1:], " ")
	if text == "-" {
		piped, err := io.ReadAll(io.LimitReader(os.Stdin, largestPrompt+1))
		if text = string(piped); err != nil {
			return "", &messages.Error{Code: "PromptInputReadFailed", Message: "cannot read standard input: " + err.Error()}
		}
	}
	if strings.TrimSpace(text) == "" {
		return "", &messages.Error{Code: "MissingPrompt", Message: `there is no message; name the conversation and then give one, as in: fx send last "go on"`}
	} else if len(text) <= largestPrompt && !utf8.ValidString(text) {
		return "", &messages.Error{Code: "InvalidPromptText", Message: "the message must be UTF-8 text"}
	}
	return text, nil
}

// Run starts a detached process for a conversation that has none.
func (c *Send) Run() error {
	text, err := c.text()
	if err != nil {
		return err
	}
	target, err := Find(c.Words[0])
	if err != nil {
		return err
	}
	effect := ""
	for deadline := time.Now().Add(changeOver); effect == ""; {
		if effect, err = target.send(c.Agent, text); err != nil && (!errors.Is(err, errChangingOver) || time.Now().After(deadline)) {
			return err
		}
	}
	return output.Report(c.JSON, struct {
		Kind   string `json:"kind"`
		ID     string `json:"id"`
		Effect string `json:"effect"`
	}{"send", target.ID, effect}, map[string]string{
		"steered": "sent to " + target.ID + ", which is at work", "started": "sent to " + target.ID + ", which starts on it",
		"detached": target.ID + " was not running, and works on it in the background",
		"waiting":  "saved for " + target.ID + ", which needs a person first; `fx ps` says for what",
	}[effect])
}

var errChangingOver = &messages.Error{Code: "SessionBusy", Message: "the conversation is open in an fx that takes no messages; wait for that one to end"}

func (t Target) send(agent, text string) (effect string, err error) {
	switch before, err := t.Client.Send(t.ID, agent, text); {
	case err == nil && before.State == remote.Idle:
		return "started", nil
	case err == nil && before.State == remote.Paused:
		return "waiting", nil
	case err == nil:
		return "steered", nil
	case !errors.Is(err, remote.ErrNotRunning):
		return "", err
	}
	summary, _ := t.Catalog.Summary(t.ID) // opening it reports what is wrong
	started, err := remote.Detach(remote.Job{Options: supervisor.Options{Resume: t.ID, Workspace: summary.Workspace}, Prompt: text, Agent: agent, OnlyIfFree: true})
	for _, notice := range started.Notices {
		output.Complain("send", notice)
	}
	if err != nil && output.Coded(err).Code == errChangingOver.Code {
		return "", errChangingOver
	} else if err != nil {
		return "", err
	}
	return "detached", nil
}

// Cancel is `fx cancel`.
type Cancel struct {
	Name string `arg:"" name:"last|ID" help:"An id, or last for this workspace's latest conversation."`
	JSON bool   `name:"json" help:"Print one JSON object."`
}

// Run returns once the turn has ended.
func (c *Cancel) Run() error {
	target, err := Find(c.Name)
	if err != nil {
		return err
	}
	before, err := target.Client.Cancel(target.ID)
	if errors.Is(err, remote.ErrNotRunning) {
		return &messages.Error{Code: "NotRunning", Message: fmt.Sprintf("conversation %q is not running; `fx ps` lists those that are", target.ID)}
	} else if err != nil {
		return err
	}
	cancelled, line := before.State != remote.Idle, "cancelled the turn of "+target.ID
	if !cancelled {
		line = target.ID + " is idle, so there is nothing to cancel"
	} else if before.GoesOn {
		line += "; a message that was waiting has started another, which a second cancel stops"
	}
	return output.Report(c.JSON, struct {
		Kind      string `json:"kind"`
		ID        string `json:"id"`
		Cancelled bool   `json:"cancelled"`
		GoesOn    bool   `json:"goes_on"`
	}{"cancel", target.ID, cancelled, before.GoesOn}, line)
}
