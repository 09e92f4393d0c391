package tui

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fx/fx/cli/internal/present/style"
	"github.com/fx/fx/cli/internal/tui/paint"
)

// This file has what the interface needs of the user's terminal, and the screen, which sets the
// terminal up and restores it.

// Terminal is what the interface runs on.
type Terminal interface {
	io.Writer
	// Size returns zeros if the size is not known.
	Size() (columns, rows int)
	// Take puts the terminal in raw mode and starts to deliver Input. Release undoes that, and does
	// nothing if the terminal is not taken.
	Take() error
	Release()
	Input() <-chan Input
	Signals() <-chan Signal
}

// Input is bytes from the terminal, and the time when they were read.
type Input struct {
	Bytes []byte
	At    time.Time
}

// Signal is something that happens to the terminal or the process.
type Signal int

const (
	// Resized says that the size has changed.
	Resized Signal = iota
	// Continued says that the process runs again, after something else had stopped it.
	Continued
	// Terminated asks for an orderly end.
	Terminated
	// HungUp ends the interface at once, as when its window is closed. The agent's shell commands
	// keep running.
	HungUp
)

// These turn on and off bracketed paste, and the keyboard protocols of kitty and xterm, which tell
// Shift+Enter from Enter. Kitty is also asked where a key is on the US layout, so that Ctrl+C works on a
// Cyrillic one.
const (
	modesOn  = ansi.SetModeBracketedPaste + "\x1b[>5u\x1b[>4;1m"
	modesOff = "\x1b[>4m\x1b[<u" + ansi.ResetModeBracketedPaste
)

// backgroundWait is how long a terminal gets to say what its background is.
const backgroundWait = 150 * time.Millisecond

// screen is a terminal with what is known about it: its size, its colours and its modes.
type screen struct {
	terminal Terminal
	getenv   func(name string) string
	painter  paint.Painter
	palette  style.Palette

	// background is the terminal's background colour. It is nil until the terminal has answered the
	// query that take sends, and some terminals never answer.
	background      color.Color
	backgroundAsked bool
	// backgroundDue says that the answer may still be on its way.
	backgroundDue bool
}

func newScreen(terminal Terminal, getenv func(name string) string) *screen {
	syncUpdates := strings.ToLower(getenv("FX_SYNC_UPDATES"))

	return &screen{
		terminal: terminal,
		getenv:   getenv,
		palette:  getenv("NO_COLOR") == "",
		painter: paint.Painter{
			Out:     terminal,
			Size:    sizeOf(terminal),
			Atomic:  !slices.Contains([]string{"0", "false", "off"}, syncUpdates),
			Rewraps: rewraps(getenv),
		},
	}
}

func sizeOf(terminal Terminal) paint.Size {
	columns, rows := terminal.Size()
	return paint.Size{Columns: cmp.Or(columns, 80), Rows: cmp.Or(rows, 24)}
}

// rewraps reports whether the terminal is known to wrap its rows again when it narrows.
func rewraps(getenv func(name string) string) bool {
	variables := []string{"TMUX", "TERM_PROGRAM", "LC_TERMINAL", "VTE_VERSION", "KONSOLE_VERSION", "WT_SESSION", "ZELLIJ"}
	kinds := []string{"tmux", "screen", "kitty", "alacritty", "foot", "ghostty", "wezterm"}

	isSet := func(name string) bool { return getenv(name) != "" }
	isKind := func(kind string) bool { return strings.Contains(getenv("TERM"), kind) }
	return slices.ContainsFunc(variables, isSet) || slices.ContainsFunc(kinds, isKind)
}

func (s *screen) width() int  { return s.painter.Size.Columns }
func (s *screen) height() int { return s.painter.Size.Rows }

// measure reads the terminal's size. Every frame does so, because the Resized signal arrives only
// some time after the size has changed.
func (s *screen) measure() {
	size := sizeOf(s.terminal)
	if size != s.painter.Size {
		s.painter.Resize(size)
	}
}

func (s *screen) take(title string) error {
	if err := s.terminal.Take(); err != nil {
		return fmt.Errorf("cannot use the terminal: %w", err)
	}
	s.painter.Send(modesOn + ansi.SetWindowTitle(title))

	// The Linux console does not understand the query for the background colour.
	canTint := bool(s.palette) && s.getenv("TERM") != "linux"
	if canTint && !s.backgroundAsked {
		s.backgroundAsked = true
		s.backgroundDue = true
		s.painter.Send(ansi.RequestBackgroundColor)
	}
	return nil
}

// release writes the transcript's last rows to the scrollback, and leaves the terminal as it was
// found.
func (s *screen) release(finished []string) {
	defer s.terminal.Release()

	s.painter.Release(finished)
	s.painter.Send(modesOff + ansi.SetWindowTitle(""))
}

// retake sets the terminal up again after the process was stopped. A shell has used it meanwhile.
func (s *screen) retake(title string) error {
	s.painter.Forget()
	s.painter.Send(modesOff)
	s.terminal.Release()
	return s.take(title)
}

// backgroundOverdue says that the terminal has had its time to answer the query for its background.
type backgroundOverdue struct{}

func (backgroundOverdue) handle(a *App) { a.screen.backgroundDue = false }

// tints returns none if nothing says whether the terminal is light or dark.
func (s *screen) tints(theme string) style.Tints {
	dark, known := s.isDark(theme)
	depth := s.getenv("COLORTERM")
	trueColour := depth == "truecolor" || depth == "24bit"

	switch {
	case !bool(s.palette) || !known:
		return style.Tints{}
	case dark:
		return style.DarkTints(trueColour)
	}
	return style.LightTints(trueColour)
}

func (s *screen) isDark(theme string) (dark, known bool) {
	if theme == "dark" || theme == "light" {
		return theme == "dark", true
	}
	if s.background != nil {
		return color.GrayModel.Convert(s.background).(color.Gray).Y < 128, true
	}

	// COLORFGBG ends with the ANSI number of the background colour, as in "0;15". Numbers 7 and 15
	// are the two whites.
	colours := s.getenv("COLORFGBG")
	number, err := strconv.Atoi(colours[strings.LastIndexByte(colours, ';')+1:])
	return number != 7 && number != 15, err == nil
}
