package worktree

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// project is a repository whose user has no name, signs commits, and has hooks that fail. The
// environment leads git to another repository.
type project struct {
	*Repository

	t *testing.T
}

func newProject(t *testing.T, files ...string) project {
	t.Helper()
	t.Parallel()

	home := resolve("", t.TempDir())
	root := filepath.Join(home, "my project")
	environ := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	p := project{Repository: &Repository{environ: environ}, t: t}

	p.sh(home, `git init -q --template= -b main "my project"`)
	p.write(root, files...)
	if len(files) > 0 {
		p.sh(root, "git add -A && git -c user.name=a -c user.email=a@b commit -qm first")
	}
	p.sh(root, `printf '[commit]\ngpgSign=true\n[gpg]\nprogram=false\n' >>.git/config; mkdir .git/hooks
		for h in post-checkout reference-transaction; do echo 'exit 1' >.git/hooks/$h; chmod +x .git/hooks/$h; done`)

	misleading := append([]string{"GIT_DIR=/nowhere", "GIT_INDEX_FILE=/nowhere/index", "GIT_WORK_TREE=/"}, environ...)
	p.Repository = must(Find(t.Context(), root, filepath.Join(home, ".fx"), misleading))
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p project) sh(dir, script string) string {
	p.t.Helper()

	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	cmd.Env = p.environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (p project) expect(dir, script, want string) {
	p.t.Helper()
	if got := p.sh(dir, script); got != want {
		p.t.Errorf("%s printed\n%s\nwant\n%s", script, got, want)
	}
}

// write takes names and contents in turn.
func (p project) write(dir string, files ...string) {
	p.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		p.check(os.MkdirAll(filepath.Dir(path), 0o777))
		p.check(os.WriteFile(path, []byte(pair[1]), 0o666))
	}
}

func (p project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p project) intentFile() string { return filepath.Join(p.profile, "intent") }

// start makes a worktree from the files as they are.
func (p project) start(name string) (tree *Worktree, base string) {
	base = must(p.Snapshot(p.t.Context()))
	return must(p.Ensure(p.t.Context(), Spec{Name: name, Commit: base, Owner: "test"})), base
}

// work runs a script in a new worktree, and commits the outcome.
func (p project) work(script string) (base, commit string) {
	tree, base := p.start("work")
	p.sh(tree.Dir, script)
	return base, must(tree.Commit(p.t.Context(), base, "fx/work", "Work")).Commit
}

func TestAWorktreeStartsFromWhatTheUserSees(t *testing.T) {
	p := newProject(t, "a", "1", "gone", "1", ".gitignore", ".env\n*.log\n")
	p.write(p.Root, ".env", "secret", "x.log", "log", ".worktreeinclude", "\ufeff# keys\r\n.env\r\nnew\r\n")
	p.sh(p.Root, "echo 2 >a; git add a; echo 3 >a; rm gone; echo 4 >new; git init -q empty")

	const state = "cksum .git/index .git/HEAD; ls .git/refs/*; git --no-optional-locks status --short"
	before := p.sh(p.Root, state)
	tree, _ := p.start("one")

	p.expect(tree.Dir, "ls; cat a new .env; git status --short", "a\nnew\n3\n4\nsecret")
	p.expect(p.Root, state, before)
	if got := ProjectFolder(p.profile, tree.Dir+"/sub"); got != p.Root+"/sub" {
		t.Errorf("the project's folder is %s", got)
	}
}

func TestARepositoryWithoutCommits(t *testing.T) {
	p := newProject(t)
	p.write(p.Root, "a", "1\n")

	base, commit := p.work("echo 2 >>a")
	must(p.Apply(t.Context(), base, commit, p.intentFile()))
	p.expect(p.Root, "cat a; git status --short", "1\n2\n?? a")
}

func TestAHalfMadeWorktreeIsRebuilt(t *testing.T) {
	p := newProject(t, "a", "1", "b", "2")
	tree, _ := p.start("one")

	tree.Ready = false
	p.check(p.writeRecord(tree.Record))
	p.sh(tree.Dir, "rm a")
	p.sh(tree.GitDir, "touch index.lock locked; : >commondir; mkdir ../one1; touch ../one1/locked")
	p.sh(p.GitDir, "touch fx-index.lock")

	tree, _ = p.start("one")
	p.expect(tree.Dir, "ls; git status --short; ls '"+p.GitDir+"/worktrees'", "a\nb\none")
}

func TestAFolderWithoutARecordIsNotOverwritten(t *testing.T) {
	p := newProject(t, "a", "1")
	tree, base := p.start("one")
	p.write(tree.Dir, "work", "hours")
	p.check(os.RemoveAll(p.profile))

	if _, err := p.Ensure(t.Context(), Spec{Name: "one", Commit: base}); err == nil {
		t.Error("there was no error")
	}
	p.expect(tree.Dir, "cat work", "hours")
}

func TestResetKeepsOnlyIgnoredFiles(t *testing.T) {
	p := newProject(t, "a", "1\n", ".gitignore", "built\n")
	tree, base := p.start("one")
	p.sh(tree.Dir, "echo 2 >a; touch built new; git init -q sub; rm .git; touch '"+tree.GitDir+"/index.lock'")

	p.check(tree.Reset(t.Context(), base))
	p.expect(tree.Dir, "ls; cat a; git status --short", "a\nbuilt\n1")

	p.check(tree.Restore(t.Context(), base, nil))
	p.expect(tree.Dir, "ls", "a")
}

func TestManyJobsShareARepository(t *testing.T) {
	p := newProject(t, "a", "1")

	var jobs sync.WaitGroup
	for i := range 6 {
		jobs.Go(func() {
			name := fmt.Sprint("job-", i)
			tree, base := p.start(name)
			p.write(tree.Dir, name, "done")

			result := must(tree.Commit(t.Context(), base, "fx/"+name, "-"+name))
			must(p.Apply(t.Context(), base, result.Commit, p.intentFile()+name))
			if err := p.Remove(t.Context(), name); err != nil || !slices.Equal(result.Files, []string{name}) {
				t.Errorf("%s changed %q: %v", name, result.Files, err)
			}
		})
	}
	jobs.Wait()

	p.expect(p.Root, "echo job-*; git worktree list | grep -c .", "job-0 job-1 job-2 job-3 job-4 job-5\n1")
	p.expect(p.Root, "find ../.fx-worktrees/ ../.fx/worktrees/* -mindepth 1 ! -name .gitignore", "")
}

func TestApplyMergesEveryKindOfChange(t *testing.T) {
	const lines = "1\n2\n3\n4\n5\n6\n"
	p := newProject(t, "text", lines, "old", "a\nb\nc\nd\n", "gone", "x", "run", "y", "dir/f", "z", "file", "w")

	base, commit := p.work(`echo 7 >>text; mv old renamed; rm gone; chmod +x run; ln -s text link
		printf '\0\1' >binary; rm -r dir file; echo d >dir; mkdir file; echo f >file/f`)
	p.write(p.Root, "text", "0\n"+lines, "old", "a\nb\nc\nd\ne\n")

	if merge := must(p.Apply(t.Context(), base, commit, p.intentFile())); len(merge.Files) != 11 {
		t.Errorf("the merge is %q", merge)
	}
	p.expect(p.Root, "test -x run; echo * $(cat link renamed dir file/f) $(wc -c <binary); git diff --cached",
		"binary dir file link renamed run text 0 1 2 3 4 5 6 7 a b c d e d f 2")

	if merge := must(p.Apply(t.Context(), base, commit, p.intentFile())); len(merge.Files)+len(merge.Conflicts) != 0 {
		t.Errorf("the second merge is %q", merge)
	}
}

func TestAConflictAppliesNothing(t *testing.T) {
	for name, c := range map[string]struct{ theirs, ours, conflict string }{
		"the same line":     {"echo 2 >a", "echo 3 >a", "a"},
		"a deleted file":    {"echo 2 >a", "rm a", "a"},
		"a file, a folder":  {"echo 2 >b", "mkdir b; touch b/c", "b"},
		"an ignored file":   {": >.gitignore; echo 2 >local", "echo mine >local", "local"},
		"an ignored parent": {": >.gitignore; mkdir local; echo 2 >local/b", "echo mine >local", "local/b"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "a", "1\n", ".gitignore", "local\n")
			base, commit := p.work(c.theirs + "; echo new >other")

			const state = "grep -r '' . --exclude-dir=.git"
			before := p.sh(p.Root, c.ours+"; "+state)

			merge := must(p.Apply(t.Context(), base, commit, p.intentFile()))
			if !slices.Equal(merge.Conflicts, []string{c.conflict}) {
				t.Errorf("the merge is %q", merge)
			}
			p.expect(p.Root, state, before)
		})
	}
}

func TestAMergeThatCannotBeWrittenIsTakenBack(t *testing.T) {
	p := newProject(t, "a", "1\n", "gone", "1\n", "z", "1\n", ".gitattributes", "zz filter=broken\n")
	base, commit := p.work("echo 2 | tee a b z zz; rm gone")
	p.sh(p.Root, `printf '[filter "broken"]\nsmudge=false\nclean=cat\nrequired\n' >>.git/config; echo 3 >mine`)

	_, err := p.Apply(t.Context(), base, commit, p.intentFile())
	if err == nil || !strings.Contains(err.Error(), "nothing was applied") {
		t.Errorf("the error is %v", err)
	}
	p.expect(p.Root, "git status --short", "?? mine")
}

func TestAMergeThatWasKilledIsFinished(t *testing.T) {
	const lines = "1\n2\n3\n4\n5\n6\n"

	// Git is killed when it is about to write the file m. It has deleted old, and written a, by then.
	for name, c := range map[string]struct{ afterwards, want string }{
		"as it was left":   {":", "new new mine 1 2 3 4 5 6 new"},
		"with a torn file": {"printf ne >m; : >z", "new new mine 1 2 3 4 5 6 new"},
		"with an edit":     {"echo later >>a", "new later new mine 1 2 3 4 5 6 new"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "a", "a\n", "m", "m\n", "old", lines, "z", "z\n", ".gitattributes", "m filter=kill\n")
			base, commit := p.work("echo new | tee a m z; mv old renamed")
			p.write(p.Root, "old", "mine\n"+lines)

			p.sh(p.Root, `git config filter.kill.smudge 'kill -9 $PPID'`)
			if _, err := p.Apply(t.Context(), base, commit, p.intentFile()); err == nil {
				t.Fatal("there was no error")
			}
			p.expect(p.Root, "cat a; grep -rl mine . --exclude-dir=.git || :", "new")
			p.sh(p.Root, "git config --unset filter.kill.smudge; "+c.afterwards)

			merge := must(p.Apply(t.Context(), base, commit, p.intentFile()))
			p.expect(p.Root, "echo $(cat a m renamed z); test ! -e old", c.want)
			if len(merge.Conflicts) > 0 != (name == "with an edit") || exists(p.intentFile()) {
				t.Errorf("the merge is %q, or its intent has stayed", merge)
			}
		})
	}
}

func TestTheWorkOfASubagentIsWithoutTheUsersChanges(t *testing.T) {
	p := newProject(t, "a", "1\n")
	p.write(p.Root, "draft", "mine")
	base := must(p.Snapshot(t.Context()))
	tree := must(p.Ensure(t.Context(), Spec{Name: "child", Commit: base, Owner: "subagent", Conversation: "c"}))
	p.write(tree.Dir, "work", "done")

	if files := must(tree.Work(t.Context())).Files; !slices.Equal(files, []string{"work"}) {
		t.Errorf("the work is %q", files)
	}

	must(RemoveOfConversation(t.Context(), p.profile, "other", p.environ))
	p.expect(tree.Dir, "cat work", "done")

	branches := must(RemoveOfConversation(t.Context(), p.profile, "c", p.environ))
	p.expect(p.Root, "git show "+branches[0]+":work; git worktree list | grep -c .", "done1")
}

func TestNestedRepositoriesAreFound(t *testing.T) {
	p := newProject(t, "a", "1\n", ".gitignore", "ignored\n")
	tree, _ := p.start("one")
	p.sh(tree.Dir, `for r in empty added ignored; do git init -q $r; touch $r/work; done
		git -C added -c user.name=a -c user.email=a@b commit -qm first --allow-empty; git add added`)

	if nested := must(tree.Nested(t.Context())); !slices.Equal(nested, []string{"empty/", "added"}) {
		t.Errorf("they are %q", nested)
	}
}

func TestWhatKeepsAWorktreeFromBeingMadeIsExplained(t *testing.T) {
	p := newProject(t, ".gitignore", "built\n")
	p.sh(p.Root, "mkdir built; git -c core.hooksPath=/dev/null branch fx")

	if _, _, err := p.Enter(t.Context(), "one"); err == nil || !strings.Contains(err.Error(), "git branch -m fx") {
		t.Errorf("beside a branch named fx, the error is %v", err)
	}

	p.Subfolder = "built"
	if _, _, err := p.Enter(t.Context(), "one"); err == nil || !strings.Contains(err.Error(), "git ignores") {
		t.Errorf("in an ignored folder, the error is %v", err)
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{"", "-f", "a/b", "..", "a..b", ".a", "a.", "a.lock", "a b", "a\n", "@{-1}", "\xff"} {
		if CheckName(name) == nil {
			t.Errorf("%q is accepted", name)
		}
		if err := CheckName(Slug(name)); err != nil {
			t.Error(err)
		}
	}
	if Slug("a b") == Slug("a/b") || Slug("größe_1.2") != "größe_1.2" {
		t.Error("slugs are not distinct, or change a valid name")
	}
}
