package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/slash"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/view"
)

// pressKeys presses keys that are read just after the last frame. One that starts with a plus is typed.
func pressKeys(a *App, names ...string) {
	for _, name := range names {
		key := keys.Key{Name: name}
		if typed, ok := strings.CutPrefix(name, "+"); ok {
			key = keys.Key{Name: keys.Typed, Text: typed}
		}
		a.press(key, time.Now())
	}
}

// startOnScreen is startApp on an emulated screen.
func startOnScreen(t *testing.T) (*App, *fakeConversation) {
	a := openDisplay(t, noColour).app
	return a, a.conv.handle.(*fakeConversation)
}

// awaitScreen handles messages until the screen has all the texts.
func awaitScreen(t *testing.T, a *App, texts ...string) {
	t.Helper()
	timeout := time.After(20 * time.Second)

	for {
		a.paint()
		shown := a.screen.terminal.(*display).text()
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }) {
			return
		}

		select {
		case m := <-a.runner.inbox:
			a.handle(m)
			a.flushOutbox()
		case <-a.frameTimer.C:
		case <-timeout:
			t.Fatalf("the screen lacks one of %q:\n%s", texts, shown)
		}
	}
}

func publish(a *App, events ...messages.Event) {
	for _, event := range events {
		a.handle(eventArrived{event})
		a.flushOutbox()
	}
}

func (c *fakeConversation) prompts() []messages.Prompt {
	var prompts []messages.Prompt
	for _, command := range c.sent {
		if prompt, ok := command.(messages.Prompt); ok {
			prompts = append(prompts, prompt)
		}
	}
	return prompts
}

// takeNewest has a turn take the newest prompt.
func takeNewest(a *App, c *fakeConversation) {
	prompts := c.prompts()
	turn := messages.TurnID(len(prompts))
	publish(a, messages.TurnStarted{Turn: turn}, messages.PromptTaken{Turn: turn, Prompt: prompts[turn-1].ID})
}

func TestEachQueuedMessageGetsATurnOfItsOwn(t *testing.T) {
	a, c := startOnScreen(t)
	enter(a, "first")
	takeNewest(a, c)

	pressKeys(a, "+second")
	awaitScreen(t, a, "Tab queues")
	pressKeys(a, "tab", "+third", "tab")
	awaitScreen(t, a, "after this turn: second", "after this turn: third")

	for count, want := range []string{"first", "second", "third"} {
		if prompts := c.prompts(); len(prompts) != count+1 || prompts[count].Text != want {
			t.Fatalf("sent %v, want up to %q", prompts, want)
		}
		takeNewest(a, c)
		publish(a, messages.TurnEnded{Outcome: messages.Completed})
	}
}

func TestQueuedMessagesReturnToTheDraftIfTheTurnIsCutShort(t *testing.T) {
	for _, outcome := range []messages.Outcome{messages.Cancelled, messages.Failed} {
		a, c := startOnScreen(t)
		enter(a, "first")
		takeNewest(a, c)

		pressKeys(a, "+second", "tab", "+third", "tab")
		publish(a, messages.TurnEnded{Outcome: outcome})

		if got := a.draft.Text(); got != "second\nthird" || len(c.prompts()) != 1 {
			t.Errorf("%s: the draft is %q, and %v were sent", outcome, got, c.prompts())
		}
	}
}

func TestAQueuedMessageOutlivesAQuit(t *testing.T) {
	a, c := startOnScreen(t)
	enter(a, "first")
	takeNewest(a, c)
	a.setup.Interface.PromptHistory = true

	pressKeys(a, "+second", "tab")
	if history := a.history.entries.Distinct(); !slices.Contains(history, "second") {
		t.Errorf("the history has %q", history)
	}

	// The fake conversation cannot be closed, so the quit waits behind other work.
	a.runner.enqueue(&a.changes, func() message { return nil })
	a.quit()
	a.paint()
	a.screen.terminal.(*display).shows("! Not sent: second")
}

func TestWordsTypedDuringAnApprovalGoToTheDraft(t *testing.T) {
	a, c := startOnScreen(t)
	publish(a, messages.ApprovalNeeded{Call: "c", Name: "shell", Subject: "make"})
	awaitScreen(t, a, "Run this command?")

	// The digit comes at a slow typist's pace, and does not answer.
	pressKeys(a, "+run ")
	a.press(keys.Key{Name: keys.Typed, Text: "2"}, time.Now().Add(500*time.Millisecond))
	pressKeys(a, "+ tests", "enter", "down", "+1")

	want := []messages.Command{messages.Approve{Call: "c", Allowed: true}}
	if got := a.draft.Text(); got != "run 2 tests" || !slices.Equal(c.sent, want) {
		t.Errorf("the draft is %q, and %v were sent", got, c.sent)
	}
}

func TestTheCycleOfModes(t *testing.T) {
	ask := stop{mode: messages.ModeAsk}
	auto := stop{mode: messages.ModeAuto}
	plan := stop{mode: messages.ModeAuto, plan: true}
	full := stop{mode: messages.ModeFullAccess}

	for _, test := range []struct {
		withPlan, withFullAccess bool
		cycle                    []stop
	}{
		{true, false, []stop{auto, plan, ask, auto}},
		{true, true, []stop{auto, plan, full, ask, auto}},
		{false, false, []stop{auto, ask, auto}},
		{true, false, []stop{{mode: messages.ModeAsk, plan: true}, ask}},
	} {
		for i, want := range test.cycle[1:] {
			if got := nextStop(test.cycle[i], test.withPlan, test.withFullAccess); got != want {
				t.Errorf("%v: step %d leads to %v", test, i, got)
			}
		}
	}
}

func TestRejectingAServerIsNeverTheFirstRow(t *testing.T) {
	for _, state := range []string{mcpdata.Ready, mcpdata.Failed} {
		for _, disabled := range []bool{false, true} {
			a, _ := startOnScreen(t)
			server := config.Server{Name: "s", Source: config.FromProject, Approval: config.Approved, Disabled: disabled}

			a.handle(browseServer{mcpdata.Status{Server: server, State: state}})

			awaitScreen(t, a, "Reject")
			if a.picker.Current().Label == "Reject" {
				t.Errorf("Enter rejects a server that is %s (disabled: %v)", state, disabled)
			}
		}
	}
}

func TestHelpFillsTheWindow(t *testing.T) {
	a, _ := startOnScreen(t)
	enter(a, "/help")

	awaitScreen(t, a, "/help", "/"+slash.Commands[20].Name)
	if rows := len(footer(a).Rows); rows > a.screen.height() {
		t.Errorf("it takes %d rows of %d", rows, a.screen.height())
	}
}

func TestAliasesRunTheirCommands(t *testing.T) {
	for alias, want := range map[string]string{"/cost": "usage", "/config": "settings", "/models": "model"} {
		if got, _ := slash.Find(alias); got.Name != want {
			t.Errorf("%s runs /%s", alias, got.Name)
		}
	}
}

// largeCatalog has thousands of conversations. A search cannot get past the third.
type largeCatalog struct {
	Catalog
	stuck <-chan struct{}
}

func (largeCatalog) List(context.Context) ([]SavedConversation, error) {
	var saved []SavedConversation
	for i := range 5000 {
		id := fmt.Sprint("id", i)
		saved = append(saved, SavedConversation{ID: id, Title: "title of " + id, Preview: "hello", OnlyAsked: i == 0})
	}
	return saved, nil
}

func (largeCatalog) LastReply(id string) string { return "the end of " + id }

func (c largeCatalog) Passage(id, text string) string {
	switch id {
	case "id1":
		return "about " + text
	case "id2":
		<-c.stuck
	}
	return ""
}

func TestResumeTakesKeysWhileItSearches(t *testing.T) {
	a, _ := startOnScreen(t)
	a.services.Catalog = largeCatalog{stuck: t.Context().Done()}

	enter(a, "/resume")
	awaitScreen(t, a, "❯ title of id0", "you: hello", "fx: the end of id0", "Ctrl+T hide fx ask")

	pressKeys(a, "ctrl+t", "down")
	awaitScreen(t, a, "4999", "❯ title of id2", "fx: the end of id2")

	pressKeys(a, "+walrus")
	awaitScreen(t, a, "❯ title of id1", "found: about walrus", "searching…")

	pressKeys(a, "+es")
	awaitScreen(t, a, "found: about walruses")
}

func TestAListedWindowShowsBeforeTheAgentKnowsIt(t *testing.T) {
	a, _ := startOnScreen(t)
	a.setup.Model.ID = "big"
	a.setup.Interface.ShowContext = true

	a.handle(modelChanged{config.ModelInfo{ID: "big", ContextWindow: 200_000}})
	a.handle(contextMeasured{conv: a.conv, usage: view.ContextUsage{Prompt: 2000}})

	awaitScreen(t, a, "/200k")
}

func TestADiffOpensAtItsSummaryAndIsSearchedFromTheTop(t *testing.T) {
	a, _ := startOnScreen(t)
	a.services.Changes = func(context.Context, string) (string, []string, error) {
		patch := "diff --git a/a.go b/a.go\n@@ -1 +1,100 @@\n-old\n" + strings.Repeat("+line\n", 99) + "+needle one\n" +
			"diff --git a/b.go b/b.go\n@@ -0,0 +1,100 @@\n" + strings.Repeat("+line\n", 99) + "+needle two\n"
		return patch, []string{"new.txt"}, nil
	}
	const summary = "2 files changed, +200 -1, 1 untracked"

	enter(a, "/diff")
	awaitScreen(t, a, summary+"\n  a.go +100 -1\n  b.go +100 -0\n  new.txt untracked\n", "- old", "Diff ↓")

	pressKeys(a, "+/", "+needle", "enter")
	awaitScreen(t, a, "needle one")
	pressKeys(a, "+n")
	awaitScreen(t, a, "needle two")

	pressKeys(a, "esc")
	awaitScreen(t, a, "Diff: "+summary)
}

type twoTerminals struct{ Terminals }

func (twoTerminals) List() ([]RunningCommand, error) {
	return []RunningCommand{{ID: "abc", Command: "make"}, {ID: "abd", Command: "top"}}, nil
}

func TestAnAmbiguousTerminalListsTheMatches(t *testing.T) {
	a, _ := startOnScreen(t)
	a.services.Terminals = twoTerminals{}

	enter(a, "/terminals stop ab")

	awaitScreen(t, a, "2 terminals", "abc  make", "abd  top")
}
