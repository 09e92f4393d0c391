package dialog

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/cli/internal/tui/keys"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
)

var start = time.Unix(1000, 0)

var commandApproval = messages.ApprovalNeeded{Call: "c", Name: "shell", Subject: "make", Dir: "/home/u/x", Always: "make"}

// shown returns a queue that shows a dialog.
func shown(d *Dialog, hasDraft bool) *Queue {
	q := &Queue{}
	q.Add(d, start)
	q.Reveal(Moment{Now: start.Add(time.Second), LastKey: start, HasDraft: hasDraft})
	return q
}

// press presses keys a second apart. A word that starts with a plus is typed.
func press(q *Queue, words string) Result {
	var result Result
	at := start.Add(time.Minute)

	for word := range strings.FieldsSeq(words) {
		key := keys.Key{Name: word}
		if typed, ok := strings.CutPrefix(word, "+"); ok {
			key = keys.Key{Name: keys.Typed, Text: typed}
		}
		at = at.Add(time.Second)
		result = q.Press(key, at)
	}
	return result
}

func TestAnApprovalsKeys(t *testing.T) {
	yes := messages.Approve{Call: "c", Allowed: true}
	no := messages.Approve{Call: "c"}

	for words, want := range map[string]Result{
		"enter":              Decided{Approve: yes},
		"+2":                 Decided{Approve: messages.Approve{Call: "c", Allowed: true, Always: true}},
		"up enter":           Decided{Approve: no},
		"ctrl+c":             Decided{Approve: no},
		"tab +careful enter": Decided{Approve: yes, Note: "careful"},
		"esc":                StopTurn{},
		"tab esc":            nil,
		"+4":                 nil,
		"shift+tab":          CycleMode{},
		"+y":                 ForDraft{},
		"+y enter":           nil,
		"+y down up enter":   Decided{Approve: yes},
	} {
		if got := press(shown(NewApproval(commandApproval, ""), false), words); got != want {
			t.Errorf("%s: got %#v, want %#v", words, got, want)
		}
	}
}

func TestAnOfferedRuleLeavesTheOtherKeysAsTheyAre(t *testing.T) {
	event := commandApproval
	event.Rule = "go test *"
	no := Decided{Approve: messages.Approve{Call: "c"}}

	for words, want := range map[string]Result{
		"+3":       no,
		"up enter": no,
		"+4":       Decided{Approve: messages.Approve{Call: "c", Allowed: true, Rule: true}},
		"+5":       Decided{Approve: messages.Approve{Call: "c", Allowed: true}, SaveRule: "go test *"},
	} {
		if got := press(shown(NewApproval(event, ""), false), words); got != want {
			t.Errorf("%s: got %#v, want %#v", words, got, want)
		}
	}
}

func TestEnterDoesNotAnswerForSomeoneWithADraft(t *testing.T) {
	if got := press(shown(NewApproval(commandApproval, ""), true), "enter"); got != nil {
		t.Errorf("got %#v", got)
	}
}

func TestADigitInASentenceDoesNotAnswer(t *testing.T) {
	q := shown(NewApproval(commandApproval, ""), true)
	at := start.Add(time.Minute)

	q.Press(keys.Key{Name: keys.Typed, Text: "v"}, at)
	if got := q.Press(keys.Key{Name: keys.Typed, Text: "1"}, at.Add(sentenceGap/2)); got != (ForDraft{}) {
		t.Errorf("got %#v", got)
	}
}

func TestADialogWaitsForAPauseAndTakesNoOlderKey(t *testing.T) {
	var q Queue
	q.Add(NewApproval(commandApproval, ""), start)

	q.Reveal(Moment{Now: start.Add(typingPause), LastKey: start})
	if q.Shown() {
		t.Error("it is shown while the user is typing")
	}

	now := start.Add(2 * typingPause)
	q.Reveal(Moment{Now: now, LastKey: start})
	if !q.Takes(now) || q.Takes(now.Add(-time.Millisecond)) {
		t.Error("it must take just the keys that were read since it was shown")
	}
}

func TestAnApprovalsRows(t *testing.T) {
	got := shown(NewApproval(commandApproval, "/home/u"), false).Frame(widget.Style{Width: 60}, 20, false).Rows

	want := []string{
		"── Run this command? " + strings.Repeat("─", 39),
		"  make",
		"  In: ~/x",
		"",
		"❯ 1. Yes",
		"  2. Yes, always for make",
		"  3. No",
		"1-3 pick · Tab note · Esc stop the turn",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestQuestionsAreAnsweredInAnyOrder(t *testing.T) {
	question := messages.Question{Options: []messages.Option{{Label: "red"}}}
	event := messages.QuestionsAsked{Call: "c", Questions: []messages.Question{question, question}}

	for words, want := range map[string][]string{
		"+1 +1":                 {"red", "red"},
		"tab +2 +blue enter +1": {"red", "blue"},
		"+1 esc":                nil,
	} {
		got := press(shown(NewQuestions(event), false), words)
		if !reflect.DeepEqual(got, Answered{Answer: messages.Answer{Call: "c", Answers: want}}) {
			t.Errorf("%s: got %#v, want %q", words, got, want)
		}
	}
}

func TestAFormAsksAgainForABadValue(t *testing.T) {
	d, err := NewInput(messages.InputNeeded{Call: "c", Server: "s", Schema: `{"properties":{"n":{"type":"integer"}}}`})
	if err != nil {
		t.Fatal(err)
	}

	got := press(shown(d, false), "enter +x enter +7 enter")

	want := Provided{Server: "s", Provide: messages.Provide{Call: "c", Action: "accept", Content: `{"n":7}`}}
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestTheEndOfATurnLeavesTheInterfacesOwnDialogs(t *testing.T) {
	q := shown(NewApproval(commandApproval, ""), false)
	q.Add(NewChoice(Choice[string]{ID: "own"}), start)

	q.DropAgent("")

	if got := q.Waiting(); got != Question {
		t.Errorf("the first dialog is of kind %q", got)
	}
}
