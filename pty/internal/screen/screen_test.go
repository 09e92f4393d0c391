package screen

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestADrawingRestoresTheScreen(t *testing.T) {
	pool := Pool{Size: 2}
	original, copied := pool.Take(20, 5, func([]byte) {}), pool.Take(20, 5, func([]byte) {})
	original.Write([]byte("main 日本\r\n\x1b[?1049h\x1b[H\x1b[1mtitle\x1b[m\x1b[2;4r\x1b[2;1Ha\r\nb\r\nc"))
	copied.Write(original.Drawing())
	for _, s := range []*Screen{original, copied} {
		s.Write([]byte("\r\nd"))
		if view := s.View(); view.Text != "title\nb\nc\nd" || !view.Alternate {
			t.Errorf("%+v", view)
		}
	}
	original.Write([]byte("\x1b[r\x1b[?1049lback"))
	if view := original.View(); view.Text != "main 日本\nback" || view.Alternate {
		t.Errorf("%+v", view)
	}
}

func TestAnyOutputLeavesAScreenThatCanBeLentAgain(t *testing.T) {
	random, pool := rand.New(rand.NewPCG(5, 6)), Pool{Size: 1}
	pieces := strings.Fields("\x1b[ \x1b[ \x1b[? \x1b] \x1bP \x1b \x1b(0 ; ; 0 1 6 69 1049 999 h l r s H L M P @ X S T b n c J K 日 é \xff \b \x0e")
	for range 300 {
		s := pool.Take(1+random.IntN(90), 1+random.IntN(30), func([]byte) {})
		if s.Write([]byte("q")); s.View().Text != "q" || s.View().Alternate {
			t.Fatalf("a screen that was lent before shows %+v", s.View())
		}
		for range 400 {
			s.Write([]byte(pieces[random.IntN(len(pieces))]))
		}
		s.Resize(1+random.IntN(90), 1+random.IntN(30))
		s.Drawing()
		pool.Return(s)
	}
}

func TestShrinkingKeepsTheCursorsRow(t *testing.T) {
	s := (&Pool{Size: 1}).Take(20, 5, func([]byte) {})
	s.Write([]byte("a long first row\r\n2\r\n3\r\nPassword: "))
	s.Resize(20, 2)
	if s.Write([]byte("x")); s.View().Text != "3\nPassword: x" {
		t.Errorf("%+v", s.View())
	}
}
