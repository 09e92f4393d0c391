package worktree

import (
	"path/filepath"
	"testing"
)

// The fixture has the records of a project and of a worker's clone. It is never regenerated.
func TestFormat1StillOpens(t *testing.T) {
	const (
		project = "/home/me/app"
		clone   = "/home/me/.fx-clones/2623662f9469.git"
		base    = "4d01bf9037efbef429ef636c696f0dd1acdac2a4"
	)
	profile := filepath.Join("testdata", "format-1")

	for _, want := range []Record{
		{
			Name: "one", Project: project, CommonDir: project + "/.git", Branch: "fx/one", Base: base,
			Applied: "1fb4b919e9ab07af220f6f412fe5063f11dbac5f", Ready: true,
		},
		{Name: "two", Project: project, CommonDir: project + "/.git", Branch: "fx/two", Base: base, Removed: true},
		{
			Name: "sub", Project: project, CommonDir: project + "/.git", Owner: "subagent",
			Conversation: "hnia3zrzh3hd", Base: base, Ready: true,
		},
		{
			Name: "batch-vbmibwuv-1", CommonDir: clone, Owner: "batch",
			Base: "dc3600c5fc04deaa84e837fecca1d3b66e3a97aa", Ready: true,
		},
	} {
		// The record is found by the hash of the repository's path, which is thus a part of the format.
		repository := &Repository{profile: profile, CommonDir: want.CommonDir}
		want.Dir = repository.Dir(want.Name)
		want.GitDir = filepath.Join(want.CommonDir, "worktrees", want.Name)

		if got := Locate(profile, want.Dir); got == nil || *got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
