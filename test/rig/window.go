package rig

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// The keys that tests press, as a terminal sends them.
const (
	Enter     = "\r"
	Tab       = "\t"
	Backspace = "\x7f"
	ShiftTab  = "\x1b[Z"
	Up        = "\x1b[A"
	Down      = "\x1b[B"
	Right     = "\x1b[C"
	Left      = "\x1b[D"
	PageUp    = "\x1b[5~"
	PageDown  = "\x1b[6~"
	Home      = "\x1b[H"
	// Esc is in kitty's form, so that the key after it cannot be taken for its rest.
	Esc = "\x1b[27u"
)

// Ctrl returns a letter with Ctrl held.
func Ctrl(letter byte) string { return string(rune(letter & 0x1f)) }

// Window is a process on an emulated terminal of 80 by 24, with scrollback.
type Window struct {
	*Process
	mu       sync.Mutex
	emulator *vt.Emulator
	state    WindowState
	// torn is the start of a frame whose end has not come. A terminal shows none of that.
	torn string
}

// WindowState is what a terminal has beside its text.
type WindowState struct {
	Title                                    string
	Bells                                    int
	Pasting, Alternate, NoWrap, CursorHidden bool
}

// Shell starts the interactive shell, and waits for it to take keys.
func (r *Rig) Shell(arguments ...string) *Window {
	r.Helper()
	w := r.open(r.prepare(arguments))
	w.until("fx takes the terminal", func() bool { return w.State().Pasting })
	return w
}

// InBash runs a script in a window. $FX is the binary.
func (r *Rig) InBash(script string) *Window { return r.open(r.prepareScript(script)) }

// InBashUnseen is InBash without the cost of a screen.
func (r *Rig) InBashUnseen(script string) *Process {
	return r.prepareScript(script).onTerminal(func(*os.File) io.Writer { return io.Discard })
}

func (r *Rig) prepareScript(script string) *Process {
	p := r.prepare(nil)
	p.command = exec.Command("bash", "-c", script)
	p.command.Dir = r.Dir
	return p
}

func (r *Rig) open(p *Process) *Window {
	w := &Window{emulator: vt.NewEmulator(80, 24)}
	setMode := func(mode ansi.Mode, on bool) {
		switch mode {
		case ansi.ModeBracketedPaste:
			w.state.Pasting = on
		case ansi.ModeAutoWrap:
			w.state.NoWrap = !on
		}
	}
	w.emulator.SetCallbacks(vt.Callbacks{
		Bell: func() { w.state.Bells++ }, Title: func(title string) { w.state.Title = title },
		EnableMode: func(mode ansi.Mode) { setMode(mode, true) }, DisableMode: func(mode ansi.Mode) { setMode(mode, false) },
	})
	r.Cleanup(func() { // after the process has ended
		if replies, ok := w.emulator.InputPipe().(io.Closer); ok {
			_ = replies.Close()
		}
	})
	w.Process = p.onTerminal(func(keyboard *os.File) io.Writer {
		go func() {
			_, _ = io.Copy(keyboard, w.emulator)
			_, _ = io.Copy(io.Discard, w.emulator)
		}()
		return viewer{w}
	})
	return w
}

type viewer struct{ *Window }

func (v viewer) Write(output []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	all := v.torn + string(output)
	whole := len(all)
	if start := strings.LastIndex(all, ansi.SetModeSynchronizedOutput); start > strings.LastIndex(all, ansi.ResetModeSynchronizedOutput) {
		whole = start
	}
	v.torn = all[whole:]
	_, err := v.emulator.WriteString(all[:whole])
	return len(output), err
}

// Type sends keys, in one piece.
func (w *Window) Type(keys ...string) {
	w.rig.Helper()
	_, err := w.Terminal.WriteString(strings.Join(keys, ""))
	w.rig.Must(err)
}

// Say types a line, and waits for each text to be on the screen.
func (w *Window) Say(line string, texts ...string) {
	w.rig.Helper()
	w.Type(line, Enter)
	w.Shows(texts...)
}

// Resize behaves as xterm does: rows are cut, not wrapped anew, and those above a cursor
// that would be lost go to the scrollback.
func (w *Window) Resize(columns, rows int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if cursor := w.emulator.CursorPosition(); cursor.Y >= rows {
		_, _ = fmt.Fprintf(w.emulator, "\x1b[999H%s\x1b[%d;%dH", strings.Repeat("\n", cursor.Y+1-rows), rows, cursor.X+1)
	}
	w.emulator.Resize(columns, rows)
	if err := pty.Setsize(w.Terminal, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}); err != nil {
		w.rig.Error(err)
	}
}

// State returns what the terminal has beside its text.
func (w *Window) State() WindowState {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state.Alternate, w.state.CursorHidden = w.emulator.IsAltScreen(), w.emulator.CursorHidden()
	return w.state
}

// Cursor returns its column, from 0, and the text of its row.
func (w *Window) Cursor() (column int, row string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := w.emulator.CursorPosition()
	return at.X, strings.TrimRight(strings.Split(w.emulator.String(), "\n")[at.Y], " ")
}

// Screen returns what is in sight.
func (w *Window) Screen() string { return w.text(false) }

// All returns the scrollback and then the screen.
func (w *Window) All() string { return w.text(true) }

func (w *Window) text(scrollback bool) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var rows []string
	if scrollback {
		for _, line := range w.emulator.Scrollback().Lines() {
			rows = append(rows, line.String())
		}
	}
	rows = append(rows, strings.Split(w.emulator.String(), "\n")...)
	for i := range rows {
		rows[i] = strings.TrimRight(rows[i], " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n") + "\n"
}

// Shows waits until the screen has the texts, in that order.
func (w *Window) Shows(texts ...string) {
	w.rig.Helper()
	w.until(fmt.Sprintf("the screen shows %q", texts), func() bool {
		rest, found := w.Screen(), true
		for i := 0; i < len(texts) && found; i++ {
			_, rest, found = strings.Cut(rest, texts[i])
		}
		return found
	})
}

// Hides waits until the screen does not have a text.
func (w *Window) Hides(text string) {
	w.rig.Helper()
	w.until(fmt.Sprintf("the screen hides %q", text), func() bool { return !strings.Contains(w.Screen(), text) })
}

// CursorAt waits until the cursor is in a column of a row that reads so.
func (w *Window) CursorAt(column int, row string) {
	w.rig.Helper()
	w.until(fmt.Sprintf("the cursor is in column %d of %q", column, row), func() bool {
		x, text := w.Cursor()
		return x == column && text == row && !w.State().CursorHidden
	})
}

// Quit leaves a shell that is at rest, and checks that it ends well.
func (w *Window) Quit() {
	w.rig.Helper()
	w.Hides("Esc stops it")
	w.Type("/quit", Enter)
	if outcome := w.Wait(); outcome.Status != 0 {
		w.rig.Fatalf("fx ended with status %d:\n%s", outcome.Status, w.All())
	}
	w.rig.Lacks(w.Output(), "DATA RACE")
}

func (w *Window) until(what string, happened func() bool) {
	w.rig.Helper()
	for timeout, over := time.After(patience), false; !happened(); {
		if over {
			w.rig.Fatalf("gave up waiting until %s:\n%s", what, excerpt(w.All()))
		}
		select {
		case <-w.stdout.grew:
		case <-w.ended:
			over = true
		case <-timeout:
			over = true
		}
	}
}
