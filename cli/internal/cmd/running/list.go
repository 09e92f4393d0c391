package running

// This file is `fx ps`. A running conversation is a tree of actors, which are its concurrent parts,
// such as its agents and their tool calls. A detached conversation runs in the background.

import (
	"fmt"
	"strings"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/supervisor/remote"
)

// defaultActorState is the state of an actor that reports none. It is not worth printing.
const defaultActorState = "running"

// noParent is the Parent of an actor at the top of the tree. The ids of actors count from 1.
const noParent = 0

// List is `fx ps`.
type List struct {
	JSON bool `name:"json" help:"Print one JSON object."`
	Tree bool `help:"Show all actors of each conversation, and not just its agents."`
}

type listReport struct {
	Kind          string          `json:"kind"`
	Conversations []remote.Status `json:"conversations"`
}

// Run prints each running conversation with its agents, or with all of its actors.
func (c *List) Run() error {
	// No conversation is named, since only the client and the catalog are needed.
	target, err := Find("")
	if err != nil {
		return err
	}

	running, err := target.Client.List()
	if err != nil {
		return err
	}
	if len(running) == 0 && !c.JSON {
		output.Complain("ps", "no conversation is running")
	}

	var lines []string
	for _, status := range running {
		// A conversation that has saved nothing has no summary, and is listed without a title.
		summary, _ := target.Catalog.Summary(status.ID)

		lines = append(lines, heading(status, summary.Title)...)
		if c.Tree {
			lines = append(lines, actorTree(status.Actors, noParent, "  ")...)
		} else {
			lines = append(lines, agentLines(status.Actors)...)
		}
	}
	return output.Report(c.JSON, listReport{Kind: "processes", Conversations: running}, lines...)
}

// heading returns the lines above a conversation's actors.
func heading(status remote.Status, title string) []string {
	// The PID is 0 if the process did not answer. Then only the id and the reason are known.
	if status.PID == 0 {
		return []string{status.ID + "  " + status.Reason}
	}

	state := status.State
	if status.Reason != "" {
		state += ": " + status.Reason
	}
	if status.Detached {
		state += ", detached"
	}

	line := fmt.Sprintf("%s  %s  pid %d  %s  %s", status.ID, state, status.PID, status.Workspace, title)
	lines := []string{strings.TrimSpace(line)}

	if status.Detached && status.State == remote.Paused {
		lines = append(lines, "  it needs a person: fx --resume "+status.ID)
	}
	return lines
}

// agentLines says what each agent is doing, with a line for each call that it is carrying out.
func agentLines(actors []remote.Actor) []string {
	var lines []string
	for _, actor := range actors {
		if actor.Kind != "agent" && actor.Kind != "subagent" {
			continue
		}

		doing := actor.Doing
		if len(doing) == 0 {
			doing = []string{actor.State}
		}
		for _, what := range doing {
			lines = append(lines, "  "+strings.TrimSpace(actor.Kind+" "+actor.Name)+"  "+what)
		}
	}
	return lines
}

// actorTree returns a line for each actor below parent, indented by its depth.
func actorTree(actors []remote.Actor, parent int, indent string) []string {
	var lines []string
	for _, actor := range actors {
		if actor.Parent != parent {
			continue
		}

		line := indent + strings.TrimSpace(actor.Kind+" "+actor.Name)
		if actor.State != defaultActorState {
			line += "  " + actor.State
		}

		lines = append(lines, line)
		lines = append(lines, actorTree(actors, actor.ID, indent+"  ")...)
	}
	return lines
}
