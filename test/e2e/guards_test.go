package e2e

// These tests are about what auto mode lets run on real files, and about what a review is shown.

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// holdAll has every review stop its call, so that only what is routine runs.
func holdAll(r *rig.Rig) {
	r.Model.Review(func(*request) reply { return scripted.Decide("caution", "held") })
}

// reviewed returns the evidence of all reviews so far.
func reviewed(r *rig.Rig) string {
	var evidence strings.Builder
	for _, review := range r.Model.Reviews() {
		evidence.WriteString(review.Said() + "\n")
	}
	return evidence.String()
}

func TestRoutineFileCommandsCanBeUndone(t *testing.T) {
	r := rig.New(t)
	holdAll(r)
	r.Bash("mkdir src; for f in a b c d run; do echo old $f > src/$f; done")
	const list = "find . -type f | sort | xargs grep ''; test -x src/run && echo executable; true"
	before := r.Bash(list)

	r.Model.Script(do(
		shell("sed -i.bak s/old/new/ src/a && rm src/a.bak src/b"),
		// The call must outwait the sleep, or the changes would not be recorded.
		atOnce(shell("sleep 0.1; mkdir lib && mv src/c lib && cp src/a src/d && chmod +x src/run")),
	), say("done"))
	r.Ask("go")

	rig.Equal(r, "reviews", reviewed(r), "")
	rig.Equal(r, "files", r.Bash(list), "./lib/c:old c\n./src/a:new a\n./src/d:new a\n./src/run:old run\nexecutable\n")

	r.Succeed("session", "undo", "last")
	rig.Equal(r, "files after the undo", r.Bash(list), before)
}

func TestWhatAnUndoCouldNotRestoreIsReviewed(t *testing.T) {
	r := rig.New(t)
	holdAll(r)
	r.Write(".gitignore", "data/\n*.log\n")
	r.Write("large", strings.Repeat("x", 2<<20+1))
	r.Write("../../tmp/moved", "x")
	r.Bash("mkdir data; echo x | tee plain data/app.db a.log tracked.log linked; ln linked ~/second; mkfifo pipe; " +
		"git init -q; git add -f tracked.log")
	before := r.Bash("ls -R")

	uncovered := []scripted.Call{
		shell("cat /dev/null > data/app.db"), shell("rm a.log"), shell("rm large"), shell("cp plain linked"),
		shell("cp large plain"), shell("mv plain new.log"), shell("mkdir -p a/data && cp plain a/data/new"),
		shell("mv " + r.Root + "/tmp/moved plain"), shell("echo x > pipe"),
	}
	checkDecisions(r, "review", uncovered...)
	checkDecisions(r, "allow", shell("rm plain tracked.log"), shell("mkdir -p a/b && cp plain a/b/new"))

	r.Model.Script(do(uncovered[:5]...), do(shell("echo y > tracked.log")), do(uncovered[5:]...), say("done"))
	r.Ask("go")

	rig.Equal(r, "reviews", strings.Count(reviewed(r), "could not be restored by an undo"), len(uncovered))
	rig.Equal(r, "the tracked file", r.Read("tracked.log"), "y\n")
	rig.Equal(r, "files", r.Bash("ls -R"), before)
}

func TestWithoutARecordOfTheFilesNoneIsCovered(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*rig.Rig) []string{
		"in a conversation that is not saved": func(*rig.Rig) []string { return []string{"--no-save", "go"} },
		"in the home folder": func(r *rig.Rig) []string {
			r.Dir = r.Home
			return []string{"go"}
		},
		"without room for versions": func(r *rig.Rig) []string {
			r.WithFaults()
			r.Setenv("FX_FAULTS_VERSION_LIMIT", "1")
			return []string{"go"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			holdAll(r)
			args := prepare(r)
			r.Write("a", "text")
			r.Model.Script(do(shell("rm a")), say("done"))

			r.Ask(args...)

			r.Contains(reviewed(r), "could not be restored by an undo")
			rig.Equal(r, "the file", r.Read("a"), "text")
		})
	}
}

func TestOnlyTheUsersOwnScratchFilesAreRoutine(t *testing.T) {
	r := rig.New(t)
	temp := r.Root + "/tmp"
	r.Bash("cd " + temp + "; mkdir -p dir fx-1 clone/.git; touch own twice theirs; ln twice ~/twice; ln -s dir link")
	r.Write("../../tmp/src/runtime/proc.go", "")
	r.Bash("ln -s " + temp + "/own shortcut")

	overwrite := func(name string) scripted.Call { return shell("echo x > " + temp + "/" + name) }
	checkDecisions(r, "allow", overwrite("own"), overwrite("dir/new/a"), write(temp+"/new", ""), shell("cat "+temp+"/own"))
	checkDecisions(r, "review",
		overwrite("fx-1/a"), overwrite("clone/a"), overwrite("twice"), overwrite("link/a"), write(temp+"/link/a", ""),
		shell("echo x > shortcut"), shell("echo x > ../beside"), shell("grep -r a "+temp),
		shell("ls "+temp+"/fx-1"),
	)

	// Only root can give a file away.
	if os.Chown(temp+"/theirs", os.Geteuid()+1, -1) == nil {
		checkDecisions(r, "review", overwrite("theirs"))
	}
}

func TestTheSourcesOfDependenciesMayBeRead(t *testing.T) {
	r := rig.New(t)
	r.Write("~/toolchain/src/runtime/proc.go", "")
	r.Write("~/modules/cache/download/sumdb/a", "")

	for _, name := range []string{
		"~/toolchain/src/sort/sort.go", "~/modules/example.com/a@v1.0.0/a.go", "~/.cargo/registry/src/a/lib.rs",
		"~/venv/lib/python3.12/site-packages/a.py",
	} {
		r.Write(name, "")
		checkDecisions(r, "allow", shell("head "+name), read(name))
		checkDecisions(r, "review", shell("rm "+name))
	}
}

func TestTheOldContentOfASecretFileIsNotShown(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"by its name": "", "by a rule": `"permission": {"read": {"*.env": "deny"}}`} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Settings(settings)
			r.Write(".env", "OLD=hunter2\n")
			r.Model.Script(do(write(".env", "NEW=1\n")), say("done"))

			shown := r.StartOnTerminal("ask", "go").Wait().Stdout + r.Succeed("session", "last", "--json")

			rig.Equal(r, "the file", r.Read(".env"), "NEW=1\n")
			r.Contains(reviewed(r), "credential file", "+NEW=1")
			r.Lacks(reviewed(r), "hunter2")
			rig.Equal(r, "the user sees the old line", strings.Contains(shown, "hunter2"), settings == "")
		})
	}
}

func TestAQuestionShowsNothingOfAFileThatMayNotBeRead(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"permission_mode": "ask", "permission": {"read": {"private": "deny"}}`)
	r.Write("private", "hunter2\n")
	r.Model.Script(do(write("private", "new\n")), say("done"))

	fx := r.StartOnTerminal("ask", "go")
	answerPrompt(r, fx, "y", "old lines are not shown", "+new")

	r.Lacks(fx.Wait().Stdout, "hunter2")
}

func TestAReviewSeesTheQuestionThatTheUserHasAnswered(t *testing.T) {
	r := rig.New(t)
	holdAll(r)
	r.Model.Script(say("Shall I discard the changes in a.py?"), do(shell("git restore a.py")), say("done"))

	r.Ask("tidy up")
	r.Ask("-c", "yes")

	r.Contains(reviewed(r), `{"untrusted_agent_said":"Shall I discard the changes in a.py?","user_answered":"yes"}`)
}

func TestAReviewSeesTheAnswersToTheModelsQuestions(t *testing.T) {
	r := rig.New(t)
	holdAll(r)
	r.Model.Script(do(askAboutColours()), do(shell("eval true")), say("Painted."))

	w := r.Shell()
	w.Say("paint", "Question 1 of 2")
	w.Type("2")
	w.Shows("Question 2 of 2")
	w.Type("1")
	w.Shows("Painted.")
	w.Quit()

	r.Contains(reviewed(r), `{"untrusted_agent_said":"Walls?","user_answered":"Blue"}`)
}

func TestAReviewSeesTheScriptThatACommandRuns(t *testing.T) {
	r := rig.New(t)
	holdAll(r)
	r.Write(".env", "echo hunter2")
	r.Write("long.py", strings.Repeat("#", 16<<10+7))
	r.Model.Script(
		do(write("cleanup.sh", "echo the script with "+rig.Key)),
		do(shell("sh cleanup.sh"), shell("source .env"), shell("python3 long.py")),
		say("done"),
	)

	r.Ask("go")

	rig.Equal(r, "reviews", len(r.Model.Reviews()), 3)
	r.Contains(reviewed(r), `"untrusted_scripts"`, `"text":"echo the script with `, `"omitted_bytes":7`)
	r.Lacks(reviewed(r), "hunter2", rig.Key)
}

func TestAKilledTurnIsFinishedInTheModeThatItBeganIn(t *testing.T) {
	t.Parallel()
	for flag, wantsReview := range map[string]bool{"--json": true, "--full-access": false} {
		t.Run(flag, func(t *testing.T) {
			r := rig.New(t)
			holdAll(r)
			r.Settings(`"permission_mode": "full-access"`)
			r.Model.Script(held("half a reply"), do(shell("eval touch ran")), say("done"))

			fx := r.Start("ask", "--auto", "go")
			fx.Await("half")
			fx.Stop(syscall.SIGKILL)
			stderr := r.Run("ask", "-c", "--finish", flag).Stderr

			rig.Equal(r, "it says so", strings.Contains(stderr, "goes on in auto mode"), wantsReview)
			rig.Equal(r, "the command ran", r.Exists("ran"), !wantsReview)
		})
	}
}

func TestATurnThatIsResumedInTheInterfaceKeepsItsMode(t *testing.T) {
	t.Parallel()
	for name, picksMode := range map[string]bool{"from the settings": false, "picked": true} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			holdAll(r)
			r.Settings(`"permission_mode": "full-access"`)
			r.Model.Script(say("ready"), held("half a reply"), do(shell("eval touch ran")), say("All done."))
			id := r.Ask("--auto", "hello").SessionID

			fx := r.Start("ask", "-c", "--auto", "go")
			fx.Await("half")
			fx.Stop(syscall.SIGKILL)

			w := r.Shell()
			if picksMode {
				w.Say("/permissions full-access", "Permissions")
			}
			w.Say("/resume "+id, "Resumed")
			w.Type(rig.Enter)
			w.Shows("All done.")
			w.Quit()

			rig.Equal(r, "the command ran", r.Exists("ran"), picksMode)
		})
	}
}

func TestTheTimeForAReviewIsASetting(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"review_timeout_ms": 1`)
	r.Model.Review(func(*request) reply { return held("thinking") })
	r.Model.Script(do(shell("eval true")), say("done"))

	r.Ask("go")

	r.Contains(r.Model.Last().Results()[0], "[fx: review_unavailable]\nNot run: ", "review_timeout_ms")
}

func TestProgramsGetADenialAsJSON(t *testing.T) {
	r := rig.New(t)
	holdAll(r)
	r.Model.Script(do(shell("eval true")), say("done"))

	events := r.Succeed("ask", "--stream-json", "go")

	r.Contains(events, `{\"error\":{\"type\":\"tool_review_held\"`, `\"held\":true,\"advice\":\"held\"`)
	r.Contains(r.Model.Last().Results()[0], "[fx: review_caution]\nNot run: a safety review saw a danger in it. held.")
}
