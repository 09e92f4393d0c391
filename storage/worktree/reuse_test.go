package worktree

import (
	"os"
	"slices"
	"testing"
)

func TestAPreparationStaysInTheWorktreeAndOutOfTheResult(t *testing.T) {
	p := newProject(t, ".gitignore", "modules/\n*.o\n", "lock", "1", "gone", "1", "file", "1", "src/a", "1")
	ctx := t.Context()
	base := must(p.Snapshot(ctx))
	tree := must(p.Ensure(ctx, Spec{Name: "w", Commit: base}))

	p.write(tree.Dir, "modules/m", "1", "src/old.o", "1", "lock", "2", "made", "1", "edited", "1")
	start := must(tree.Repository().Snapshot(ctx))
	kept := must(tree.Ignored(ctx))

	p.sh(tree.Dir, "rm gone file made; mkdir file; touch file/in src/new.o modules/cache; echo 2 > edited")
	result := must(tree.CommitSince(ctx, start, base, "done", "work"))

	if want := []string{"edited", "file", "file/in", "gone"}; !slices.Equal(result.Files, want) {
		t.Errorf("the result has %q, want %q", result.Files, want)
	}
	p.expect(p.Root, "git show done:lock done:edited; git rev-parse done^", "12\n"+base)

	if err := tree.Restore(ctx, start, kept); err != nil {
		t.Fatal(err)
	}
	p.expect(tree.Dir, "echo src/* modules/*", "src/a src/old.o modules/cache modules/m")
}

func TestOnlyAWorktreeWithoutARepositoryIsAnOrphan(t *testing.T) {
	p := newProject(t, "a", "1")
	tree := must(p.Ensure(t.Context(), Spec{Name: "w", Commit: must(p.Snapshot(t.Context()))}))

	if err := RemoveOrphan(p.profile, "w"); err != nil || !exists(tree.Dir) {
		t.Fatalf("with its repository: %v, or it was removed", err)
	}

	if err := os.RemoveAll(p.Root); err != nil {
		t.Fatal(err)
	}
	if err := RemoveOrphan(p.profile, "w"); err != nil || exists(tree.Dir) {
		t.Errorf("without it: %v, or it has stayed", err)
	}
}
