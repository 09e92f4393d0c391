package workerhome

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/storage/batches"
)

func nameOf(t *testing.T, profile string) string {
	t.Helper()
	home, err := Open(profile)
	if err != nil {
		t.Fatal(err)
	}
	if err := home.Close(); err != nil {
		t.Fatal(err)
	}
	return home.Name
}

func TestANameBelongsToItsProfile(t *testing.T) {
	profile := t.TempDir()
	first := nameOf(t, profile)

	if again := nameOf(t, profile); again != first {
		t.Errorf("the name has changed from %q to %q", first, again)
	}
	if other := nameOf(t, t.TempDir()); other == first {
		t.Errorf("two profiles have the name %q", first)
	}
}

func TestANameThatAPersonHasWritten(t *testing.T) {
	profile := t.TempDir()
	nameOf(t, profile)
	write := func(content string) {
		if err := os.WriteFile(filepath.Join(profile, "worker", "name"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	write("\ufeffbuild-7\r\n")
	if got := nameOf(t, profile); got != "build-7" {
		t.Errorf("got %q", got)
	}

	write("\n")
	if _, err := Open(profile); err == nil || !strings.Contains(err.Error(), "must hold a name") {
		t.Errorf("got %v", err)
	}
}

// The fixture is what a worker left when it was killed in its second task. It is never regenerated.
func TestFormat1StillOpens(t *testing.T) {
	profile := t.TempDir()
	if err := os.CopyFS(profile, os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}

	home, err := Open(profile)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = home.Close() })
	b, err := home.Batches.Read("vbmibwuv")
	if err != nil {
		t.Fatal(err)
	}

	if home.Name != "build-etkjiivd" || b.Plan.Repository != "/home/me/.fx-clones/2623662f9469.git" {
		t.Errorf("the worker %q has the plan %+v", home.Name, b.Plan)
	}
	if p := b.Progress("2"); p.State != batches.Completed || p.Branch != "fx/batch-vbmibwuv/2" {
		t.Errorf("the completed task is %+v", p)
	}
	p := b.Progress("1")
	if p.State != batches.Running || p.Conversation != "5tatjjlolyix" || p.Worktree != "batch-vbmibwuv-1" {
		t.Errorf("the interrupted task is %+v", p)
	}
}
