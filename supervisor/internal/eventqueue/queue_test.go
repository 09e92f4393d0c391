package eventqueue

import (
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/messages"
)

type events = []messages.Event

// expect closes a queue, and checks all that is in it.
func expect(t *testing.T, q *Queue, want events) {
	t.Helper()
	q.Close()

	var got events
	for event, ok := q.Next(); ok; event, ok = q.Next() {
		got = append(got, event)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %.40v\nwant %.40v", got, want)
	}
}

func TestOnlyAdjacentPiecesOfOneTextAreMerged(t *testing.T) {
	q := New(0)
	for _, event := range (events{
		messages.Reasoning{Text: "a"},
		messages.Reasoning{Text: "b"},
		messages.Text{Text: "c"},
		messages.Text{Text: "d"},
		messages.Text{Turn: 2, Text: "e"},
		messages.ToolOutput{Call: "one", Text: "f"},
		messages.ToolOutput{Call: "one", Text: "g"},
		messages.ToolOutput{Call: "one", Text: "\n", Styled: "\r"},
		messages.ToolArriving{Lines: 1},
		messages.ToolArriving{Lines: 2},
		messages.ToolOutput{Call: "two", Text: "h"},
		messages.Notice{Text: "i"},
		messages.Notice{Text: "i"},
	}) {
		q.Publish(event)
	}

	expect(t, q, events{
		messages.Reasoning{Text: "ab"},
		messages.Text{Text: "cd"},
		messages.Text{Turn: 2, Text: "e"},
		messages.ToolOutput{Call: "one", Text: "fg"},
		messages.ToolOutput{Call: "one", Text: "\n", Styled: "\r"},
		messages.ToolArriving{Lines: 2},
		messages.ToolOutput{Call: "two", Text: "h"},
		messages.Notice{Text: "i"},
		messages.Notice{Text: "i"},
	})
}

func TestOnlyOutputBeyondTheBoundIsDropped(t *testing.T) {
	full := strings.Repeat("x", maxOutputBytes)

	q := New(1)
	q.Publish(messages.ToolOutput{Text: full})
	q.Publish(messages.ToolOutput{Text: "a"})
	q.Publish(messages.ToolOutput{Text: "b"})
	q.Publish(messages.Text{Text: full})

	expect(t, q, events{messages.ToolOutput{Text: full + "a"}, messages.Text{Text: full}})
}

func TestReadingAndClearingMakeRoomForOutput(t *testing.T) {
	full := messages.ToolOutput{Text: strings.Repeat("x", maxOutputBytes)}

	for name, makeRoom := range map[string]func(*Queue){
		"Next":  func(q *Queue) { q.Next() },
		"Clear": (*Queue).Clear,
	} {
		t.Run(name, func(t *testing.T) {
			q := New(0)
			q.Publish(full)
			makeRoom(q)
			q.Publish(messages.ToolOutput{Text: "a"})

			expect(t, q, events{messages.ToolOutput{Text: "a"}})
		})
	}
}

func TestALateWatcherGetsTheRunningTurnWithoutItsOutput(t *testing.T) {
	var w Watchers
	w.Publish(messages.TurnStarted{Turn: 1})
	w.Publish(messages.TurnEnded{Turn: 1})
	w.Publish(messages.Titled{})
	w.Publish(messages.TurnStarted{Turn: 2})
	w.Publish(messages.ToolOutput{Text: "output"})
	w.Publish(messages.Text{Text: "a"})

	first := w.Watch()
	second := w.Watch()
	w.Publish(messages.Text{Text: "b"})

	want := events{messages.TurnStarted{Turn: 2}, messages.Text{Text: "ab"}}
	expect(t, first, want)
	expect(t, second, want)
}

func TestTheBacklogKeepsTheNewestEvents(t *testing.T) {
	var w Watchers
	var published events
	for step := range maxBacklog + 1 {
		published = append(published, messages.Retrying{Attempt: step})
		w.Publish(published[step])
	}

	expect(t, w.Watch(), published[1:])
}

func TestAWatcherThatFallsBehindGetsNoMore(t *testing.T) {
	var w Watchers
	q := w.Watch()
	for range maxUnread + 10 {
		w.Publish(messages.Notice{})
	}

	expect(t, q, slices.Repeat(events{messages.Notice{}}, maxUnread+1))
}

func TestClosingEndsPresentAndFutureWatches(t *testing.T) {
	var w Watchers
	before := w.Watch()
	w.Close()

	for _, q := range []*Queue{before, w.Watch()} {
		if event, ok := q.Next(); ok {
			t.Errorf("got %v after Close", event)
		}
	}
}
