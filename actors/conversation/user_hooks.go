package conversation

// This file is what the user's hooks get of the conversation.

import (
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// wakePrompt starts a turn as a prompt from the user would. It quotes nothing of the hook's output, which
// must not gain the user's authority.
const wakePrompt = "A hook that ran in the background has reported a problem."

// forHooks implements hooks.Conversation.
type forHooks struct{ c *Conversation }

func (f forHooks) Setup() view.Setup { return f.c.Setup() }

func (f forHooks) Notify(notice messages.Notice) { f.c.deps.publish(notice) }

// TellAgent drops the note if the conversation has been closed.
func (f forHooks) TellAgent(note string, wake bool) {
	err := f.c.do(&save{body: &record.HooksHeard{Context: note}})
	if err == nil && wake {
		_ = f.c.do(&deliver{body: &record.Prompt{Text: wakePrompt, FromHook: true}})
	}
}
