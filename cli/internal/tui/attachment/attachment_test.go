package attachment

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fx/fx/actors/workspace/memory"
	"github.com/fx/fx/cli/internal/tui/mention"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/view"
)

func TestReadSaysWhatBecomesOfEachFile(t *testing.T) {
	paths := config.Paths{Workspace: "/work", Home: "/home/u"}
	w, files := memory.New(paths)
	files.Put("/work/a.txt", "one\ntwo\n")
	files.Put("/work/big.txt", strings.Repeat("x", maxFileBytes+1))
	files.Put("/work/data.bin", "a\x00b")
	files.Put("/work/.env", "KEY=1")
	files.Put("/other/b.txt", "b")
	files.Mkdir("/work/dir")

	got := Read(w, Request{
		Setup:  view.Setup{Paths: paths},
		Paths:  []string{"a.txt", "./a.txt", "missing", "dir", "big.txt", "data.bin", ".env", "/other/b.txt"},
		Unread: []string{"a.txt", "/other/b.txt"},
	})

	want := Result{
		Files: []messages.File{{Path: "a.txt", Content: "one\ntwo\n"}},
		Notes: []string{
			"attached a.txt, 2 lines",
			"big.txt is not attached: it is too large; the model can read parts of it",
			"data.bin is not attached: it is not UTF-8 text",
			".env is not attached: it may hold credentials",
			"/other/b.txt is not attached: it is outside the workspace, and its name was pasted or recalled; pick it with @",
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARangeOfLinesIsAttached(t *testing.T) {
	paths := config.Paths{Workspace: "/work", Home: "/home/u"}
	w, files := memory.New(paths)
	files.Put("/work/a b.txt", "one\ntwo\nthree")
	files.Put("/work/big.txt", "first\n"+strings.Repeat("x\n", maxFileBytes))
	files.Put("/work/log:1", "whole")
	files.Put("/work/.env", "KEY=1")

	const draft = `@"a b.txt":2-9, @big.txt:1. @big.txt#L2-L3 @log:1 @"a b.txt":4 @.env:1 @nobody:1`
	got := Read(w, Request{Setup: view.Setup{Paths: paths}, Paths: mention.Paths(draft)})

	want := Result{
		Files: []messages.File{
			{Path: "a b.txt:2-3", Content: "two\nthree"},
			{Path: "big.txt:1-1", Content: "first\n"},
			{Path: "big.txt:2-3", Content: "x\nx\n"},
			{Path: "log:1", Content: "whole"},
		},
		Notes: []string{
			"attached a b.txt:2-3, 2 lines",
			"attached big.txt:1-1, 1 line",
			"attached big.txt:2-3, 2 lines",
			"attached log:1, 1 line",
			"a b.txt is not attached: it has only 3 lines",
			".env is not attached: it may hold credentials",
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDroppedPath(t *testing.T) {
	for _, pasted := range []string{"file:///a%20b.png", `'/a b.png' `, `"/a b.png"`, `/a\ b.png`} {
		if got := DroppedPath(pasted); got != "/a b.png" {
			t.Errorf("DroppedPath(%q) = %q", pasted, got)
		}
	}
}

func TestALabelIsNeverUsedTwice(t *testing.T) {
	var s Images
	s.Add(messages.Image{Name: "old"})
	s.Clear()
	s.Add(messages.Image{Name: "new"})

	got := s.In("[Image #1] and [Image #2]")
	if want := []messages.Image{{Name: "[Image #2] new"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
