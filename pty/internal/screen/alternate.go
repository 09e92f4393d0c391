package screen

import (
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// The emulator's own alternate screen keeps 10,000 lines that scroll off it, some
// 90 MB, and has no setting for that. So it is never used: the main screen is put
// aside here while a full-screen program draws on it.

// switchScreen takes the request out of a change of modes, and leaves the rest,
// such as saving the cursor, to the emulator.
func (s *Screen) switchScreen(toAlternate bool) func(ansi.Params) bool {
	return func(params ansi.Params) bool {
		for i, param := range params {
			switch param.Param(0) {
			case 1049:
				params[i] = ansi.Param(ansi.ModeSaveCursor)
			case 47, 1047:
				params[i] = 0
			default:
				continue
			}
			if toAlternate != (s.aside != nil) {
				s.swap(toAlternate)
			}
		}
		return false
	}
}

func (s *Screen) swap(toAlternate bool) {
	earlier := s.aside
	if s.aside = nil; toAlternate {
		s.aside = map[uv.Position]*uv.Cell{}
	}
	for y := range s.emulator.Height() {
		for x := range s.emulator.Width() {
			if cell := s.emulator.CellAt(x, y); toAlternate && cell != nil && cell.Width > 0 && !cell.Equal(&uv.EmptyCell) {
				s.aside[uv.Pos(x, y)] = cell.Clone()
			}
			s.emulator.SetCell(x, y, nil)
		}
	}
	for at, cell := range earlier {
		s.emulator.SetCell(at.X, at.Y, cell)
	}
}
