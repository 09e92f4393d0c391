// Package terminals is `fx terminal`. A terminal is a command that an agent has started, and a
// keeper is the process that owns a conversation's terminals. These commands talk to the keepers
// directly, so they work whether or not an fx has the conversation open.
package terminals

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
)

// Command is `fx terminal`.
type Command struct {
	List   list   `cmd:"" default:"withargs" help:"List the running terminals of all conversations (the default)."`
	Logs   logs   `cmd:"" help:"Print a terminal's output."`
	Attach attach `cmd:"" help:"Attach to a terminal. Ctrl+\\ detaches, and leaves it running."`
	Stop   stop   `cmd:"" help:"Stop a terminal and every process that it started."`
}

// terminal is what a keeper has recorded about a terminal, with the way to reach that keeper.
type terminal struct {
	keeper.Terminal
	conversation string
	client       *keeper.Client
}

func (t terminal) running() bool {
	return t.Status.State == process.Running
}

// currentStatus asks the keeper, whereas the Status field is what was on disk.
func (t terminal) currentStatus() (process.Status, error) {
	return t.client.Await(context.Background(), t.ID, process.AtOnce)
}

// scope says which terminals to look at.
type scope int

const (
	onlyRunning scope = iota
	alsoEnded
)

// conversationKeeper is the keeper of one conversation, which need not be running.
type conversationKeeper struct {
	conversation string
	client       *keeper.Client
}

// keepers returns those that may have a terminal within the scope.
func keepers(within scope) ([]conversationKeeper, error) {
	profile, err := storage.Environment(os.Environ()).Profile()
	if err != nil {
		return nil, err
	}
	saved := catalog.Catalog{Profile: profile}
	ids, err := saved.IDs()
	if err != nil {
		return nil, err
	}

	var found []conversationKeeper
	for _, id := range ids {
		dir := saved.Terminals(id)
		// MayHaveLive is a quick test, which passes over the keepers whose commands have all ended.
		if within == alsoEnded || keeper.MayHaveLive(dir) {
			client := keeper.NewClient(keeper.Options{Dir: dir})
			found = append(found, conversationKeeper{conversation: id, client: client})
		}
	}
	return found, nil
}

// listTerminals returns the terminals of all conversations, oldest first.
//
// It also reaps: if a keeper was killed, it stops the processes that the keeper has left behind,
// and marks their terminals as lost. Those are listed this once whatever the scope, to tell the
// user.
func listTerminals(within scope) ([]terminal, error) {
	all, err := keepers(within)
	if err != nil {
		return nil, err
	}

	var found []terminal
	for _, k := range all {
		lost := k.client.Reap()
		for _, recorded := range k.client.Terminals() {
			t := terminal{Terminal: recorded, conversation: k.conversation, client: k.client}
			if within == alsoEnded || t.running() || slices.Contains(lost, t.ID) {
				found = append(found, t)
			}
		}
	}

	slices.SortStableFunc(found, func(a, b terminal) int { return a.Started.Compare(b.Started) })
	return found, nil
}

// findTerminal takes an id or the start of one. It looks among the keepers with running terminals first,
// since they are few.
func findTerminal(id string) (terminal, error) {
	for _, within := range []scope{onlyRunning, alsoEnded} {
		all, err := keepers(within)
		if err != nil {
			return terminal{}, err
		}

		for _, k := range all {
			if k.client.Terminal(id) == nil {
				continue
			}
			// If the keeper was killed, Reap marks its terminals as lost, so this one is read
			// again.
			k.client.Reap()
			return terminal{Terminal: *k.client.Terminal(id), conversation: k.conversation, client: k.client}, nil
		}
	}
	return findAbbreviated(id)
}

// findAbbreviated prefers a running terminal, since those are what `fx terminal list` shows.
func findAbbreviated(abbreviation string) (terminal, error) {
	for _, within := range []scope{onlyRunning, alsoEnded} {
		all, err := listTerminals(within)
		if err != nil {
			return terminal{}, err
		}

		byID := map[string]terminal{}
		for _, t := range all {
			byID[t.ID] = t
		}

		matches := text.Abbreviated(abbreviation, slices.Collect(maps.Keys(byID)))
		switch {
		case len(matches) == 1:
			return byID[matches[0]], nil
		case len(matches) > 1:
			command := func(id string) string { return byID[id].Command }
			message := text.Ambiguous(abbreviation, "terminals", matches, command)
			return terminal{}, &messages.Error{Code: messages.CodeInvalidArgs, Message: message}
		}
	}

	return terminal{}, &messages.Error{
		Code:    output.CodeTerminalNotFound,
		Message: fmt.Sprintf("there is no terminal %q; `fx terminal list --all` lists them", abbreviation),
	}
}
