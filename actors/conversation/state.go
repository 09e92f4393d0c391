package conversation

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

// state is what the conversation keeps across its restarts. Only the actor uses its fields,
// except for the last three, which are safe for any goroutine.
type state struct {
	config Config
	// configVersion counts the replacements of config.
	configVersion int

	// rules each allow or deny one exact call; see rules.go. Other goroutines hold the list, so it
	// is replaced and never changed.
	rules      []record.Remembered
	nextRuleID int

	// history is the state that the conversation was opened with, until the first agent takes it.
	history *agent.History
	// resumedAfter is the last record from before this process, or from before the latest rewind that cut
	// turns out. Work that is open at that point goes on only if the user asks.
	resumedAfter record.Seq
	// pending is the work that an earlier process left. It is nil once it has been resumed, or
	// the user has moved on.
	pending *pendingWork
	// restoredCap is the token cap that the resumed work ran under, or 0. It replaces the cap of the
	// settings until a turn completes.
	restoredCap int
	// terms are those of the options, and while resumed work lasts also those that it ran under.
	terms messages.Terms
	// clockStarted is when the time limit of the terms began to run.
	clockStarted time.Time
	// modeChosen says that the user has picked a permission mode since the conversation was opened.
	modeChosen bool

	// selected is the journal's last record of the choice of model. If it is nil, the choice is
	// saved with the next record.
	selected *record.ModelSelected
	// hasRecords says that the journal is not empty.
	hasRecords bool

	// busy says that work was asked for, and that Idle has yet to be published.
	busy bool
	// lastPrompt is the newest id that a sender has given a prompt.
	lastPrompt messages.PromptID

	// needsTitle says that the conversation has no title, and that the model has yet to be asked for one.
	needsTitle bool
	// named says that a title has been set in this process, which a suggestion must not replace.
	named bool
	// firstPrompt is the text for which the model is to suggest a title.
	firstPrompt string

	// setup is a copy of the configuration for readers that must not wait for the mailbox.
	setup atomic.Pointer[view.Setup]
	// meter counts the tokens that all agents spend on the turn.
	meter model.Meter
	// reviews has what the reviewer has learned of its models.
	reviews reviewer.Memory
}

func newState(deps *Deps, initial Initial) *state {
	past := initial.Past

	s := &state{
		config:       initial.Config,
		terms:        deps.Options.Terms,
		history:      new(past.agent),
		resumedAfter: past.Count,
		selected:     initial.Selected,
		hasRecords:   past.Count > 0,
		needsTitle:   deps.Options.Titles && past.Recent.Status().Title == "",
	}
	s.rules, s.nextRuleID = record.RememberedRules(past.ruleChanges)
	s.takeUpPending(past.work.pending())

	for _, had := range past.toolNames {
		tool := record.Tool{Name: had.name}
		deps.Servers.Names.Reserve(record.Selected{Tool: tool, Server: had.server, Remote: had.remote})
	}

	s.publishSetup(deps)
	return s
}

// takeUpPending notes what is left unfinished. Such a turn goes on counting its tokens from what it had spent.
func (s *state) takeUpPending(pending *pendingWork) {
	s.pending = pending
	s.meter.Reset()
	s.meter.Add(messages.Usage{}, s.pending.tokensSpent)
	s.meter.AddCost(s.pending.usdSpent)
}

// settings returns the settings that are in force under the terms.
func (s *state) settings() config.Settings { return s.config.Settings.Under(s.terms) }

// tokenCap returns the cap on a turn's tokens that is in force, or 0 if there is none.
func (s *state) tokenCap() int {
	return cmp.Or(s.restoredCap, s.config.Settings.MaxTokensTotal)
}

// publishSetup brings the copy for other goroutines up to date.
func (s *state) publishSetup(deps *Deps) {
	settings := s.settings()
	settings.MaxTokensTotal = s.tokenCap()

	s.setup.Store(&view.Setup{
		Settings:   settings,
		Paths:      deps.Workspace.Paths,
		Auth:       s.config.Client.Credential.Source,
		Remembered: s.rules,
		Saved:      s.hasRecords,
	})
}
