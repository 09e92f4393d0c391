package tui

import (
	"context"
	"errors"
	"iter"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/slash"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/mcpdata"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/supervisor/control"
)

// fakeTerminal has no input, and drops its output. Tests press keys and read rows directly.
type fakeTerminal struct{ Terminal }

func (fakeTerminal) Write(output []byte) (int, error) { return len(output), nil }
func (fakeTerminal) Size() (columns, rows int)        { return 100, 30 }
func (fakeTerminal) Take() error                      { return nil }
func (fakeTerminal) Release()                         {}

// fakeConversation publishes nothing. Tests hand events to the loop themselves.
type fakeConversation struct {
	Conversation
	past []record.Record
	sent []messages.Command
}

func (*fakeConversation) ID() string                       { return "one" }
func (*fakeConversation) Unfinished() bool                 { return false }
func (*fakeConversation) Events() iter.Seq[messages.Event] { return slices.Values([]messages.Event{}) }
func (c *fakeConversation) Controls() control.Controls     { return fakeControls{past: c.past} }

func (c *fakeConversation) Send(command messages.Command) error {
	c.sent = append(c.sent, command)
	return nil
}

type fakeControls struct {
	control.Controls
	past []record.Record
}

func (c fakeControls) Recent() *view.Recent {
	var recent view.Recent
	for _, r := range c.past {
		recent.Add(r)
	}
	return &recent
}

func (c fakeControls) Records() ([]record.Record, error)               { return c.past, nil }
func (fakeControls) Hurry()                                            {}
func (fakeControls) Setup() view.Setup                                 { return view.Setup{} }
func (fakeControls) Context() (view.ContextUsage, error)               { return view.ContextUsage{}, errUnavailable }
func (fakeControls) Commands() []view.Command                          { return nil }
func (fakeControls) ServerCommands(context.Context) []view.Command     { return nil }
func (fakeControls) Skills(bool) view.SkillList                        { return view.SkillList{} }
func (fakeControls) Hooks() config.Hooks                               { return config.Hooks{} }
func (fakeControls) Configure(config.Choice) error                     { return nil }
func (fakeControls) Servers(context.Context) ([]mcpdata.Status, error) { return nil, errUnavailable }

// startApp opens a conversation with some past, in an interface that has no optional service.
func startApp(t *testing.T, past ...record.Body) (*App, *fakeConversation) {
	c := &fakeConversation{}
	for i, body := range past {
		c.past = append(c.past, record.Record{Seq: record.Seq(i + 1), Agent: record.MainAgent, Body: body})
	}

	services := Services{Open: func(string, config.Choice) (Conversation, error) { return c, nil }}
	getenv := func(name string) string { return map[string]string{"NO_COLOR": "1"}[name] }

	a := newApp(t.Context(), fakeTerminal{}, services, Launch{Getenv: getenv})
	a.handle(openConversation{})
	settle(a)
	a.takeFinishedRows()
	return a, c
}

// settle handles messages until no change or preparation is under way.
func settle(a *App) {
	for !a.changes.idle() || a.preparation != nil {
		a.handle(<-a.runner.inbox)
		a.flushOutbox()
	}
}

func enter(a *App, line string) {
	a.draft.Set(line)
	a.press(keys.Key{Name: "enter"}, time.Now())
}

func TestEnterFinishesAFailedTurnOfAResumedConversation(t *testing.T) {
	a, c := startApp(t,
		&record.Prompt{Text: "hello"},
		&record.TurnStarted{Turn: 1, Through: 1},
		&record.TurnEnded{Outcome: messages.Failed},
	)

	enter(a, "")

	if want := []messages.Command{messages.Finish{}}; !reflect.DeepEqual(c.sent, want) {
		t.Errorf("sent %#v, want %#v", c.sent, want)
	}
}

func TestEnterDoesNothingAfterACompletedTurn(t *testing.T) {
	a, c := startApp(t,
		&record.Prompt{Text: "hello"},
		&record.TurnStarted{Turn: 1, Through: 1},
		&record.TurnEnded{Outcome: messages.Completed},
	)

	enter(a, "")

	if len(c.sent) > 0 {
		t.Errorf("sent %#v", c.sent)
	}
}

func TestAPromptWaitsForTheCommandBeforeIt(t *testing.T) {
	a, c := startApp(t)

	enter(a, "/plan")
	enter(a, "hello")
	if len(c.sent) > 0 {
		t.Fatalf("sent %#v before /plan had taken effect", c.sent)
	}

	settle(a)
	if len(c.sent) != 1 {
		t.Fatalf("sent %#v, want one prompt", c.sent)
	}
	if prompt := c.sent[0].(messages.Prompt); prompt.Text != "hello" || prompt.ID == "" {
		t.Errorf("sent %#v, want the prompt with an id", prompt)
	}
}

func TestAWithdrawnPromptGoesBeforeTheDraft(t *testing.T) {
	a, c := startApp(t)
	enter(a, "first")
	a.draft.Set("second")

	a.handle(eventArrived{messages.Withdrawn{Prompt: c.sent[0].(messages.Prompt).ID, Text: "first"}})

	if got := a.draft.Text(); got != "first\nsecond" {
		t.Errorf("the draft is %q", got)
	}
	if a.active() {
		t.Error("the interface still waits for the prompt")
	}
}

func TestAMissingServiceIsReported(t *testing.T) {
	topics := map[string]string{
		"/provider":          "Providers: ",
		"/logout":            "",
		"/paste":             "Image: ",
		"/image a.png":       "Image: ",
		"/feedback":          "Feedback: ",
		"/trace":             "Trace: ",
		"/sandbox os":        "Sandbox: ",
		"/sound on":          "Sound: ",
		"/skills create one": "",
		"/mcp remove one":    "",
	}

	for line, topic := range topics {
		a, _ := startApp(t)
		enter(a, line)
		settle(a)

		want := []string{"", "! " + topic + "that is not available inside another program"}
		if got := a.takeFinishedRows(); !slices.Equal(got, want) {
			t.Errorf("%s shows %q, want %q", line, got, want)
		}
	}
}

func TestQueuedWorkEndsInOrder(t *testing.T) {
	a, _ := startApp(t)
	release := make(chan struct{})

	a.inOrder("", func() (message, error) {
		<-release
		return typeText{"slow "}, nil
	})
	a.afterChanges(typeText{"quick"})
	close(release)
	settle(a)

	if got := a.draft.Text(); got != "slow quick" {
		t.Errorf("the results came as %q", got)
	}
}

func TestOnlyCommandsPassPromptsThatAreHeld(t *testing.T) {
	var o outbox
	o.add(submission{text: "hello", typed: "hello"})
	o.add(submission{text: "/model", typed: "/model"})
	o.hold()

	if next, _ := o.takeNext(true, false); next.text != "/model" {
		t.Errorf("%q came first", next.text)
	}
	if next, ok := o.takeNext(true, false); ok {
		t.Errorf("%q was not held", next.text)
	}
}

func TestTheHandlersAreThoseOfTheTable(t *testing.T) {
	var names []string
	for _, c := range slash.Commands {
		names = append(names, c.Name)
	}
	slices.Sort(names)

	if handled := slices.Sorted(maps.Keys(commandHandlers())); !slices.Equal(handled, names) {
		t.Errorf("there are handlers for %q, and rows for %q", handled, names)
	}
}

func TestBeingContinuedKeepsTheErrorThatEndsTheRun(t *testing.T) {
	a, _ := startApp(t)
	a.failure = errUnavailable
	a.quitting = true

	a.handleSignal(Continued)

	if !errors.Is(a.failure, errUnavailable) {
		t.Errorf("the failure is %v, want %v", a.failure, errUnavailable)
	}
}
