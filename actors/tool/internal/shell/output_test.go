package shell

import (
	"strings"
	"testing"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

const leaveAlternateScreen = "\x1b[?1049l"

// storedOutput is a process.Output without a gap.
type storedOutput struct{ *strings.Reader }

func (storedOutput) Close() error          { return nil }
func (storedOutput) Gap() (from, to int64) { return 0, 0 }
func (storedOutput) File() string          { return "" }

// readTerminal reads the output of a command with a terminal, none of which has been read before.
func readTerminal(raw string, status process.Status, window int64) unreadOutput {
	status.Written = int64(len(raw))
	return readUnread(storedOutput{strings.NewReader(raw)}, record.Terminal{TTY: true}, status, window)
}

func TestADrawingGivesWayToTheScreenOnlyIfThereIsOne(t *testing.T) {
	const raw = "before\r\n\x1b[Hdrawn\r\nafter\r\n"
	screen := &process.Screen{Text: "rendered", Columns: 80, Rows: 24}

	tests := []struct {
		status process.Status
		want   string
	}{
		{process.Status{State: process.Running, Screen: screen}, "before\n[the screen now]\nrendered"},
		{process.Status{State: process.Lost}, "before\ndrawn\nafter\n"},
	}
	for _, test := range tests {
		if got := readTerminal(raw, test.status, 1024).tail; got != test.want {
			t.Errorf("%s: got %q, want %q", test.status.State, got, test.want)
		}
	}
}

func TestTheScreenOnWhichATailStartsIsInferred(t *testing.T) {
	tests := []struct {
		tail            string
		endsOnAlternate bool
		want            bool
	}{
		{"text", false, false},
		{"text", true, true},
		{"drawn" + leaveAlternateScreen + "text", false, true},
		{"text" + enterAlternateScreen + "drawn", true, false},
		{"text" + enterAlternateScreen + "drawn" + leaveAlternateScreen, false, false},
	}
	for _, test := range tests {
		got := startsOnAlternate(test.tail, &process.Screen{Alternate: test.endsOnAlternate})
		if got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestWhenTheUserGetsACommandsColours(t *testing.T) {
	terminal := &process.Screen{Columns: 80, Rows: 24}

	for name, c := range map[string]struct {
		raw    string
		screen *process.Screen
		want   string
	}{
		"a pipe":           {raw: "1%\r\x1b[32mok\x1b[m\n", want: "1%\r\x1b[32mok\x1b[m\n"},
		"a terminal":       {raw: "\x1b[32mok\x1b[m\r\n", screen: terminal, want: "\x1b[32mok\x1b[m\n"},
		"an edited line":   {raw: "\x1b[32mno\b\bok\r\n", screen: terminal, want: "ok\n"},
		"a divided secret": {raw: "top-\x1b[31msecret\x1b[m\n", want: "[masked]\n"},
	} {
		lines, _ := readable(c.raw, c.screen, false)
		if got := forDisplay(c.raw, lines, text.Secrets{"top-secret"}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
