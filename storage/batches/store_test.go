package batches

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/messages/wire"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// saved returns a store with the closed batch "b", whose progress file has three lines.
func saved(t *testing.T) (store Store, progressPath string) {
	t.Helper()
	store = Store{Dir: t.TempDir()}

	b, err := store.Create(Plan{ID: "b", Repository: "/caf\xe9"}, []Task{{Number: 1, ID: "a", Prompt: "p"}})
	check(t, err)
	check(t, b.Update("a", func(p *Progress) { p.State = Running }))
	check(t, b.Charge("a", Spent{Tokens: 5}))
	check(t, b.Update("a", func(p *Progress) { p.State = Completed }))
	check(t, b.Close())

	return store, filepath.Join(b.Dir, progressName)
}

func TestALineThatACrashHasCutIsDropped(t *testing.T) {
	store, path := saved(t)
	whole, err := os.ReadFile(path)
	check(t, err)

	for _, missing := range []int{1, 2, 30} {
		check(t, os.WriteFile(path, whole[:len(whole)-missing], 0o600))

		b, err := store.Open("b")
		check(t, err)
		check(t, b.Charge("a", Spent{Tokens: 2}))
		check(t, b.Close())

		b, err = store.Read("b")
		check(t, err)
		if tokens, _ := b.Spent(); tokens != 7 || b.Progress("a").State != Running || b.Plan.Repository != "/caf\xe9" {
			t.Errorf("without %d bytes: %d tokens, %+v, %+v", missing, tokens, b.Progress("a"), b.Plan)
		}
	}
}

func TestWhatCannotBeTrustedIsRefusedUntouched(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, complaint string }{
		{progressName, `"progress"`, "\x00\x00", "damaged"},
		{tasksName, "}", "", "damaged"},
		{planName, "}", "", "damaged"},
		{planName, `"format":1`, `"format":2`, "upgrade fx"},
	} {
		store, progressPath := saved(t)
		path := filepath.Join(filepath.Dir(progressPath), c.file)
		good, err := os.ReadFile(path)
		check(t, err)
		bad := strings.Replace(string(good), c.old, c.replacement, 1)
		check(t, os.WriteFile(path, []byte(bad), 0o600))

		_, err = store.Open("b")

		after, _ := os.ReadFile(path)
		if err == nil || !strings.Contains(err.Error(), c.complaint) || string(after) != bad {
			t.Errorf("%s: got %v, want %q", c.file, err, c.complaint)
		}
	}
}

func TestNoIDLeadsOutOfTheStore(t *testing.T) {
	store, _ := saved(t)

	for _, id := range []string{"", ".", "b/../b", "../" + filepath.Base(store.Dir) + "/b"} {
		if _, err := store.Read(id); err == nil || wire.Coded(err).Code != CodeNotFound {
			t.Errorf("%q gives %v", id, err)
		}
	}
}

// The fixture is what fx stored for a batch with one applied and one paused task. It is never regenerated.
func TestFormat1StillOpens(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	check(t, os.CopyFS(store.Dir, os.DirFS("testdata/format-1")))

	b, err := store.Read("d5aek4dz")
	check(t, err)

	if b.Plan.MaxTokens != 100000 || len(b.Tasks) != 2 || b.Tasks[0].Check != "test -e notes.txt" {
		t.Errorf("the plan is %+v, with the tasks %+v", b.Plan, b.Tasks)
	}
	if p := b.Progress("notes"); p.State != Completed || p.Branch != "fx/batch-d5aek4dz/1-notes" || p.Applied == "" {
		t.Errorf("the applied task is %+v", p)
	}
	if p := b.Progress("clean"); p.State != Paused || p.Conversation != "fx3g237tujcn" || p.Error == nil {
		t.Errorf("the paused task is %+v", p)
	}
	if tokens, _ := b.Spent(); tokens != 330 || len(b.Worktrees()) != 1 {
		t.Errorf("it has spent %d tokens, and has the worktrees %+v", tokens, b.Worktrees())
	}
}
