package rig

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// The keys that tests press, as a terminal sends them.
const (
	Enter     = "\r"
	Tab       = "\t"
	Backspace = "\x7f"
	Delete    = "\x1b[3~"
	ShiftTab  = "\x1b[Z"
	Up        = "\x1b[A"
	Down      = "\x1b[B"
	Right     = "\x1b[C"
	Left      = "\x1b[D"
	PageUp    = "\x1b[5~"
	PageDown  = "\x1b[6~"
	Home      = "\x1b[H"
	// Esc is in the form of kitty's keyboard protocol. A plain ESC byte and the key after it could
	// be read as one escape sequence.
	Esc = "\x1b[27u"
)

// Ctrl returns the key of a letter with Ctrl held.
func Ctrl(letter byte) string {
	return string(rune(letter & 0x1f))
}

// Paste returns what a terminal sends when the user pastes text.
func Paste(text string) string {
	return ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd
}

// Window is a process on an emulated terminal with scrollback. It starts at 80 columns by 24 rows.
type Window struct {
	*Process
	screen *screen
}

// WindowState is the state of a terminal other than its text. The zero value is that of a terminal
// that no program has changed.
type WindowState struct {
	Title string
	// Bells counts how often the bell has rung.
	Bells int
	// Pasting is set while bracketed paste is on, which it is while the interface reads keys.
	Pasting bool
	// Alternate is set while the alternate screen is shown.
	Alternate    bool
	NoWrap       bool
	CursorHidden bool
}

// Shell starts the interactive interface, and waits until it reads keys.
func (r *Rig) Shell(args ...string) *Window {
	r.Helper()
	w := r.openWindow(r.newProcess(r.Binary(), args...))
	w.until("fx takes the terminal", func() bool { return w.State().Pasting })
	return w
}

// InBash runs a script in a window. In the script, $FX is the binary.
func (r *Rig) InBash(script string) *Window {
	r.Helper()
	return r.openWindow(r.newProcess("bash", "-c", script))
}

// InBashUnseen is InBash without the cost of emulating a screen.
func (r *Rig) InBashUnseen(script string) *Process {
	r.Helper()
	p := r.newProcess("bash", "-c", script)
	p.startOnTerminal(io.Discard)
	return p
}

func (r *Rig) openWindow(p *Process) *Window {
	r.Helper()
	s := newScreen()

	// Cleanups run in reverse order, so the process has ended by the time of this one.
	r.Cleanup(s.close)
	p.startOnTerminal(s)
	go s.sendReplies(p.Terminal)

	return &Window{Process: p, screen: s}
}

// Say waits until the interface is idle, types a line and Enter, and waits until the screen has the texts,
// in that order. Typed a moment earlier, a prompt would join the last turn, and a command might be refused.
func (w *Window) Say(line string, texts ...string) {
	w.rig.Helper()
	w.AwaitIdle()
	w.SayMeanwhile(line, texts...)
}

// SayMeanwhile is Say for a line that is typed while work is going on.
func (w *Window) SayMeanwhile(line string, texts ...string) {
	w.rig.Helper()
	w.Type(line, Enter)
	w.Shows(texts...)
}

// Shows waits until the screen has the texts, in that order.
func (w *Window) Shows(texts ...string) {
	w.rig.Helper()
	var text string
	found := w.waitFor(func() bool {
		var missing bool
		text, missing = firstMissing(w.Screen(), texts)
		return !missing
	})
	if !found {
		w.giveUp(fmt.Sprintf("the screen shows %q in its place among %q", text, texts))
	}
}

// Hides waits until the screen does not have a text.
func (w *Window) Hides(text string) {
	w.rig.Helper()
	w.until(fmt.Sprintf("the screen hides %q", text), func() bool {
		return !strings.Contains(w.Screen(), text)
	})
}

// CursorAt waits until the cursor is visible in the given column of a row with the given text.
func (w *Window) CursorAt(column int, row string) {
	w.rig.Helper()
	w.until(fmt.Sprintf("the cursor is in column %d of %q", column, row), func() bool {
		gotColumn, gotRow := w.Cursor()
		return gotColumn == column && gotRow == row && !w.State().CursorHidden
	})
}

// AwaitIdle waits until the interface no longer shows a turn in progress. A turn ends a moment
// after its last words appear, and some commands are refused until then.
func (w *Window) AwaitIdle() {
	w.rig.Helper()
	w.until("the interface is idle", func() bool { return !strings.Contains(w.Screen(), "Esc stops it") })
}

// Quit waits until the interface is idle, types /quit, and checks that fx exits with 0.
func (w *Window) Quit() {
	w.rig.Helper()
	w.AwaitIdle()
	w.Type("/quit", Enter)

	outcome := w.Wait()
	if outcome.Status != 0 {
		w.rig.Fatalf("fx ended with status %d:\n%s", outcome.Status, w.All())
	}
	w.rig.Lacks(w.Output(), "DATA RACE")
}

func (w *Window) until(what string, happened func() bool) {
	w.rig.Helper()
	if !w.waitFor(happened) {
		w.giveUp(what)
	}
}

// giveUp ends the test. The screen comes first, on one line, and the scrollback last.
func (w *Window) giveUp(what string) {
	w.rig.Helper()
	w.rig.Fatalf("gave up waiting until %s\nthe screen is %q\n%s\n%s",
		what, strings.TrimSpace(w.Screen()), w.situation(), excerpt(w.All()))
}

// Resize changes the size of the window as xterm does. Rows are cut and not wrapped again. If the
// cursor's row would be lost, rows above it go to the scrollback.
func (w *Window) Resize(columns, rows int) {
	s := w.screen
	s.mu.Lock()
	defer s.mu.Unlock()

	cursor := s.emulator.CursorPosition()
	if cursor.Y >= rows {
		toLastRow := "\x1b[999H"
		scroll := strings.Repeat("\n", cursor.Y+1-rows)
		_, _ = s.emulator.WriteString(toLastRow + scroll + ansi.CursorPosition(cursor.X+1, rows))
	}
	s.emulator.Resize(columns, rows)

	if err := pty.Setsize(w.Terminal, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}); err != nil {
		w.rig.Error(err)
	}
}

// State returns the state of the terminal other than its text.
func (w *Window) State() WindowState {
	s := w.screen
	s.mu.Lock()
	defer s.mu.Unlock()

	state := s.state
	state.Alternate = s.emulator.IsAltScreen()
	state.CursorHidden = s.emulator.CursorHidden()
	return state
}

// Cursor returns the cursor's column, counted from 0, and the text of its row.
func (w *Window) Cursor() (column int, row string) {
	s := w.screen
	s.mu.Lock()
	defer s.mu.Unlock()

	at := s.emulator.CursorPosition()
	return at.X, strings.TrimRight(s.visibleRows()[at.Y], " ")
}

// Screen returns the text that is in sight.
func (w *Window) Screen() string {
	s := w.screen
	s.mu.Lock()
	defer s.mu.Unlock()
	return joinRows(s.visibleRows())
}

// All returns the text of the scrollback, followed by that of the screen.
func (w *Window) All() string {
	s := w.screen
	s.mu.Lock()
	defer s.mu.Unlock()

	var rows []string
	for _, line := range s.emulator.Scrollback().Lines() {
		rows = append(rows, line.String())
	}
	return joinRows(append(rows, s.visibleRows()...))
}

// joinRows leaves out the spaces at the end of each row, and the empty rows at the end.
func joinRows(rows []string) string {
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n") + "\n"
}

// screen is the terminal emulator to which a window's process writes.
type screen struct {
	mu       sync.Mutex
	emulator *vt.Emulator
	state    WindowState
	// pending is the start of a synchronized update whose end has not arrived. A terminal shows
	// nothing of such an update, so a test never sees half a frame.
	pending string
}

func newScreen() *screen {
	s := &screen{emulator: vt.NewEmulator(defaultColumns, defaultRows)}

	// The emulator calls these during a write, so mu is held.
	s.emulator.SetCallbacks(vt.Callbacks{
		Bell:        func() { s.state.Bells++ },
		Title:       func(title string) { s.state.Title = title },
		EnableMode:  func(mode ansi.Mode) { s.setMode(mode, true) },
		DisableMode: func(mode ansi.Mode) { s.setMode(mode, false) },
	})
	return s
}

func (s *screen) setMode(mode ansi.Mode, on bool) {
	switch mode {
	case ansi.ModeBracketedPaste:
		s.state.Pasting = on
	case ansi.ModeAutoWrap:
		s.state.NoWrap = !on
	}
}

func (s *screen) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	text := s.pending + string(output)
	complete := len(text)
	lastStart := strings.LastIndex(text, ansi.SetModeSynchronizedOutput)
	lastEnd := strings.LastIndex(text, ansi.ResetModeSynchronizedOutput)
	if lastStart > lastEnd {
		complete = lastStart
	}

	s.pending = text[complete:]
	_, err := s.emulator.WriteString(text[:complete])
	return len(output), err
}

// visibleRows returns the rows that are in sight. The caller must hold mu.
func (s *screen) visibleRows() []string {
	return strings.Split(s.emulator.String(), "\n")
}

// sendReplies passes on the emulator's answers to queries, such as that for the background colour.
// It returns after close.
func (s *screen) sendReplies(process io.Writer) {
	_, _ = io.Copy(process, s.emulator)

	// The process has gone, but the emulator would block on an answer that nobody reads.
	_, _ = io.Copy(io.Discard, s.emulator)
}

func (s *screen) close() {
	if replies, ok := s.emulator.InputPipe().(io.Closer); ok {
		_ = replies.Close()
	}
}
