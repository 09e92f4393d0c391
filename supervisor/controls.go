package supervisor

import (
	"cmp"
	"context"

	"github.com/fx/fx/actors/conversation"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/control"
)

// Controls is for fx's own front ends. What it returns is not part of the API.
func (c *Conversation) Controls() control.Controls { return controls{Conversation: c.actor, owner: c} }

// controls implements control.Controls. Most methods come from the embedded handle of the
// conversation's actor. Those in this file need no actor.
type controls struct {
	*conversation.Conversation
	owner *Conversation
}

func (c controls) Recent() *view.Recent {
	return cmp.Or(c.owner.recent.Swap(nil), &view.Recent{})
}

func (c controls) Past() ([]record.Record, error) {
	if c.owner.openedWith == 0 {
		return nil, nil
	}

	records, err := c.owner.deps.Journal.LoadAll()
	if err != nil {
		return nil, err
	}
	return record.Visible(records[:c.owner.openedWith]), nil
}

func (c controls) Records() ([]record.Record, error) { return c.owner.deps.Journal.Load() }

func (c controls) PastTerms() control.PastTerms { return c.owner.pastTerms }

func (c controls) Hurry() { c.owner.resources.hurry() }

func (c controls) RecordsOf(subagent string) ([]record.Record, error) {
	return c.owner.deps.Journal.LoadAgent(subagent)
}

func (c controls) Skills(rescan bool) view.SkillList {
	library := c.owner.deps.Skills
	if rescan {
		// This drops the cached list, so that List reads the folders again.
		library.Forget()
	}
	return library.List()
}

func (c controls) SendPrompt(ctx context.Context, prompt messages.Prompt) error {
	return c.owner.sendBy(func(messages.Command) error { return c.Conversation.SendPrompt(ctx, prompt) }, prompt)
}

func (c controls) ServerOfTool(name string) (server, tool string) {
	return c.owner.deps.Servers.Names.Owner(name)
}

// ReloadShell does nothing in a workspace that cannot run commands.
func (c controls) ReloadShell() {
	if commands := c.owner.deps.Workspace.Commands; commands != nil {
		commands.Reload()
	}
}

func (c controls) Watch() control.Events { return c.owner.watchers.Watch() }
func (c controls) Leave() error          { return c.owner.close(keepCommands) }
func (c controls) HandOver() error       { return c.owner.close(keepTurn) }
