package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func isolated(call scripted.Call) scripted.Call { return call.With("worktree", "true") }

const threeParts = "ann\n\n\n\nbob\n\n\n\none\n"

// scriptThreeBuilders has three subagents each change a line of one file and add another file. Each builds, by
// reading all files, while the edits of all three are in place.
func scriptThreeBuilders(r *rig.Rig) {
	r.Write("parts", "committed\n")
	r.Write(".gitignore", "built\n")
	r.GitInit()
	r.Write("parts", threeParts)
	r.Write(".fx/agents/builder.md", "---\nname: builder\ndescription: Builds.\nisolation: worktree\n---\n")

	parts := map[string][]reply{"go": {do(
		isolated(tell("ann", "ann")),
		tell("bob", "bob").With("agent_type", `"builder"`),
		isolated(delegate("one")),
	)}}

	const build = `echo %[1]s >> ~/edited; until [ $(wc -l < ~/edited) -ge 3 ]; do sleep 0.02; done
		echo built >> %[1]s/new; echo $(cat parts */new) | tee built`
	for _, name := range workers {
		parts[name] = []reply{
			do(edit("parts", name, strings.ToUpper(name)), write(name+"/new", "by-"+name+"\n")),
			do(shell(fmt.Sprintf(build, name))),
		}
	}
	plays(r, parts)
}

func checkThreeBuilders(r *rig.Rig) {
	r.Helper()
	for _, name := range workers {
		own := strings.Replace("ann bob one", name, strings.ToUpper(name), 1)
		r.Contains(lastFor(r, name).Results()[2], own+" by-"+name+" built\n")
		rig.Equal(r, "the new file", r.Read(name+"/new"), "by-"+name+"\nbuilt\n")
		r.Contains(strings.Join(lastFor(r, "go").Results(), "\n"), "[fx: completed; changed files: ", "did "+name)
	}

	rig.Equal(r, "the shared file", r.Read("parts"), strings.ToUpper(threeParts))
	rig.Equal(r, "git's view", r.Bash("git status --short; git branch"),
		" M parts\n?? .fx/\n?? ann/\n?? bob/\n?? one/\n* main\n")
	noWorktrees(r)

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "the files after an undo", r.Bash("ls; cat parts"), "parts\n"+threeParts)
}

func TestThreeSubagentsEditAndBuildAtOnce(t *testing.T) {
	r := rig.New(t)
	scriptThreeBuilders(r)

	result := r.Succeed("ask", "--json", "--full-access", "go")

	r.Contains(result, `"changed_files":["ann/new","bob/new","one/new","parts"]`)
	checkThreeBuilders(r)
}

// FX_TEST_WORKTREE_ROUNDS says how many conversations are killed again and again until they are done.
func TestSubagentsInWorktreesSurviveKills(t *testing.T) {
	t.Parallel()
	rounds, _ := strconv.Atoi(os.Getenv("FX_TEST_WORKTREE_ROUNDS"))

	for round := range max(rounds, 1) {
		t.Run(strconv.Itoa(round), func(t *testing.T) {
			r := rig.Serial(t)
			scriptThreeBuilders(r)
			random := rand.New(rand.NewPCG(uint64(round), 0))

			fx := r.Start("ask", "--full-access", "go")
			r.Until("the first request", func() bool { return len(r.Model.Requests()) > 0 })

			// Each life may be longer than the one before, so the work gets done on a machine of any speed.
			kills := 0
			for limit := 40 * time.Millisecond; ; limit += limit / 8 {
				time.Sleep(time.Duration(random.Int64N(int64(limit))))
				fx.Stop(syscall.SIGKILL)
				if len(lastFor(r, "go").Results()) > 0 {
					break
				}
				kills++
				fx = r.Start("ask", "--full-access", "-c", "--finish")
			}

			t.Logf("%d kills", kills)
			r.Run("ask", "--full-access", "-c", "--finish")
			checkThreeBuilders(r)
		})
	}
}

func TestEveryKindOfChangeIsMergedAndUndone(t *testing.T) {
	r := rig.New(t)
	r.Bash(`mkdir -p dir deep/er; for f in dir/f deep/er/f file old run private; do echo $f > $f; done
		chmod 600 private; ln -s run relinked`)
	r.GitInit()

	const listing = `find . -name .git -prune -o -print | sort | while read f; do
		echo $f $(ls -ld $f | cut -c1-10) $(readlink $f) $(cksum 2>/dev/null < $f); done 2>/dev/null`
	const work = `rm -r dir deep file; echo d > dir; mkdir -p file/in; echo f > file/in/f; mv old renamed; chmod +x run
		echo more >> private; printf '\0\377' > binary; ln -s nowhere link; ln -sf renamed relinked`
	before := r.Bash(listing)
	want := r.Bash("cp -Rp . ../expected; cd ../expected; " + work + "; " + listing)

	plays(r, map[string][]reply{"go": {do(isolated(delegate("work")))}, "work": {do(shell(work))}})
	r.Ask("--full-access", "go")
	rig.Equal(r, "the files", r.Bash(listing), want)

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "the files after an undo", r.Bash(listing), before)
}

func TestWorkThatCannotBeMergedGoesToABranch(t *testing.T) {
	r := rig.New(t)
	r.Write("a", "1\n")
	r.GitInit()
	plays(r, map[string][]reply{
		"go": {
			do(isolated(tell("ann", "clash"))),
			do(tell("ann", "sneak")),
			do(tell("ann", "break")),
			do(tell("ann", "again")),
		},
		"clash": {do(shell("echo hers > a; touch new; echo mine > ~/project/a"))},
		"sneak": {do(shell("touch new; git config --file locked a.b c"))},
		"break": {do(write("new", "half")), fail(400, "no")},
		"again": {do(shell("cat a > copy")), do(atOnce(shell("sleep 600")))},
	})

	result := r.Ask("--full-access", "--deny", "edit:locked", "go")

	rig.Equal(r, "calls", result.Statuses(), []string{"merge_conflict", "not_merged", "child_failed", "success"})
	results := lastFor(r, "go").Results()
	r.Contains(results[0], "Conflicts: a\n", "did clash")
	r.Contains(results[1], "locked")

	for i, files := range []string{"a\nnew\n", "locked\nnew\n", "new\n"} {
		branch := regexp.MustCompile(`fx/[\w-]+`).FindString(results[i])
		rig.Equal(r, "the branch's files", r.Bash("git show --format= --name-only "+branch), files)
	}
	rig.Equal(r, "the files", r.Bash("ls; cat a copy"), "a\ncopy\nmine\nmine\n")
	noWorktrees(r)
}

func TestASubagentsSandboxAndHooksAreInItsWorktree(t *testing.T) {
	r := sandboxed(t)
	r.GitInit()
	r.Settings(`"sandbox": "os", "hooks": {"PostToolUse": [{"matcher": "Write", "hooks": [
		{"type": "command", "command": "echo formatted >> new"}]}]}`)
	plays(r, map[string][]reply{
		"go": {do(isolated(delegate("work")))},
		"work": {
			do(write("new", "")),
			do(shell("git add new && git commit -qm work")),
			do(shell("touch ~/project/escaped")),
		},
	})

	r.Setenv("GIT_DIR", r.Path(".git"))
	r.Ask("--full-access", "go")

	results := lastFor(r, "work").Results()
	r.Contains(results[1], "exit_code=0")
	r.Contains(results[2], "Commands run in a sandbox")
	rig.Equal(r, "the project", r.Bash("ls; cat new; git log --format=%s"), "new\nformatted\nstart\n")
}

func TestASubagentGetsNoWorktreeOutsideARepository(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{"go": {do(isolated(delegate("work")))}})

	rig.Equal(r, "calls", r.Ask("go").Statuses(), []string{"worktree_unavailable"})
	rig.Equal(r, "a subagent was asked", slices.ContainsFunc(r.Model.Requests(), isChild), false)
}

func TestAMergeThatIsKilledIsFinishedOnce(t *testing.T) {
	r := rig.New(t)
	r.Write("a", "1\n")
	r.GitInit()
	plays(r, map[string][]reply{
		"go":   {do(isolated(delegate("work")))},
		"work": {do(shell("echo 2 >> a; mkdir made; for i in $(seq 150); do echo $i > made/$i; done"))},
	})

	fx := r.Start("ask", "--full-access", "go")
	r.AwaitFile("made")
	fx.Stop(syscall.SIGKILL)
	t.Logf("files at the kill: %s", r.Bash("ls made | wc -l"))

	r.Run("ask", "--full-access", "-c", "--finish")
	rig.Equal(r, "the files", r.Bash("cat a; ls -A made | grep -c ."), "1\n2\n150\n")
	noWorktrees(r)

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "changes after an undo", r.Bash("git status --short; ls"), "a\n")
}

func TestAStoppedSubagentsWorkIsNotMerged(t *testing.T) {
	t.Parallel()

	for name, signal := range map[string]syscall.Signal{"a cancel": syscall.SIGINT, "a new prompt": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.GitInit()
			plays(r, map[string][]reply{
				"go":   {do(isolated(tell("ann", "work")))},
				"work": {do(shell("touch half ~/begun; sleep 600"))},
				"note": {do(write("noted", ""))},
			})

			fx := r.Start("ask", "--full-access", "go")
			r.AwaitFile("~/begun")
			fx.Stop(signal)
			id := r.Ask("--full-access", "-c", "never mind").SessionID

			r.Contains(lastResult(r), "the branch fx/agent-ann-")
			files := r.Bash("ls; git show --format= --name-only $(git branch --list 'fx/*')")
			rig.Equal(r, "the files, and the branch's", files, "half\n")
			noWorktrees(r)

			// A message from the user gets a worktree too.
			r.Succeed("send", id, "--agent", "ann", "note")
			r.AwaitFile("noted")
			r.Until("the end of fx", func() bool { return len(r.Processes()) == 0 })
			r.Contains(lastFor(r, "note").System, "Your workspace is a git worktree")
			noWorktrees(r)
		})
	}
}

func TestRemovingAConversationRemovesItsSubagentsWorktree(t *testing.T) {
	r := rig.New(t)
	r.GitInit()
	plays(r, map[string][]reply{
		"go":   {do(isolated(delegate("work")))},
		"work": {do(shell("touch half ~/begun; sleep 600"))},
	})

	fx := r.Start("ask", "--full-access", "go")
	r.AwaitFile("~/begun")
	fx.Stop(syscall.SIGKILL)

	r.Contains(r.Run("session", "remove", "last").Stderr, "stays on the branch fx/")
	rig.Equal(r, "the branch's files", r.Bash("git show --format= --name-only $(git branch --list 'fx/*')"), "half\n")
	noWorktrees(r)
}

func TestAPausedSubagentKeepsItsWorktree(t *testing.T) {
	r := rig.New(t)
	r.Write("sub/a", "")
	r.GitInit()
	costly := do(write("first", ""))
	costly.Text = strings.Repeat("word ", 40000)
	plays(r, map[string][]reply{"go": {do(isolated(delegate("work")))}, "work": {costly, do(write("second", ""))}})

	r.Refused("BudgetExceeded", "-C", "sub", "--max-tokens-total", "20000", "go")
	r.Contains(r.Succeed("worktree"), "of a subagent")
	rig.Equal(r, "the files during the pause", r.Bash("ls sub"), "a\n")

	r.Ask("-C", "sub", "--max-tokens-total", "0", "-c", "--finish")
	r.Contains(lastResult(r), "changed files: first, second")
	noWorktrees(r)
}
