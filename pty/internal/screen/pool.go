// Package screen keeps what a terminal would be showing.
package screen

import (
	"io"
	"runtime/debug"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// Pool lends screens. Its zero value is empty.
//
// Each emulator holds a buffer of 4 MB that it hardly uses, and which costs nothing
// while its pages are untouched. Go clears, and so touches, any allocation that
// overlaps memory it has used before. So all emulators are made at once, and are
// reused instead of freed.
type Pool struct {
	Size int

	// emulating lets floods of output take one core between them, so that the keeper
	// still answers.
	emulating sync.Mutex

	mu   sync.Mutex
	made bool
	free []*Screen
}

// Take returns a blank screen, or nil if all are lent. Replies to the program's
// queries, as for the cursor's position, go to answer, which must not block.
func (p *Pool) Take(columns, rows int, answer func([]byte)) *Screen {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.made {
		debug.SetGCPercent(-1)
		for range p.Size {
			p.free = append(p.free, &Screen{emulator: vt.NewEmulator(1, 1), emulating: &p.emulating})
		}
		// The collector counts those buffers, and would let as much garbage pile up.
		debug.SetGCPercent(2)
		p.made = true
	}
	if len(p.free) == 0 {
		return nil
	}
	s := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	if s.modes == nil {
		s.connect()
	}
	s.answer.Store(&answer)
	s.Resize(columns, rows)
	return s
}

// Return takes back a screen, which must not be used again.
func (p *Pool) Return(s *Screen) {
	s.answer.Store(nil)
	s.Write([]byte(reset))
	s.Resize(1, 1)
	s.widest = 0
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, s)
}

// reset first cancels a sequence that may be half read.
const reset = "\x18" + ansi.ResetInitialState

func (s *Screen) connect() {
	s.modes = map[ansi.DECMode]bool{}
	track := func(on bool) func(ansi.Mode) {
		return func(mode ansi.Mode) {
			if private, ok := mode.(ansi.DECMode); ok && private < 1<<12 {
				s.modes[private] = on
			}
		}
	}
	s.emulator.SetScrollbackSize(1)
	s.emulator.SetCallbacks(vt.Callbacks{EnableMode: track(true), DisableMode: track(false)})
	s.emulator.RegisterCsiHandler('r', func(params ansi.Params) bool {
		s.margins[0], _, _ = params.Param(0, 0)
		s.margins[1], _, _ = params.Param(1, 0)
		return false // the emulator's own handler runs too
	})
	s.emulator.RegisterCsiHandler(ansi.Command('?', 0, 'h'), s.switchScreen(true))
	s.emulator.RegisterCsiHandler(ansi.Command('?', 0, 'l'), s.switchScreen(false))
	s.emulator.RegisterEscHandler('c', func() bool {
		s.aside, s.margins = nil, [2]int{}
		return false
	})
	go func() { _, _ = io.CopyBuffer(replies{s}, s.emulator, make([]byte, 256)) }()
}

type replies struct{ *Screen }

func (r replies) Write(reply []byte) (int, error) {
	if answer := r.answer.Load(); answer != nil {
		(*answer)(reply)
	}
	return len(reply), nil
}
