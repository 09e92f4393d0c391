package e2e

// These tests are about the edges of the machine: signals, pipes, what a kill leaves on disk, and a home
// that two machines share.

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestAnInterruptedReadLeavesNoCopy(t *testing.T) {
	r := rig.New(t)
	id, _ := threeTurns(r, true)
	temp := r.Root + "/tmp"

	// fx waits at this named pipe, in the middle of copying the database.
	r.Bash("mkfifo " + conversationDir(r, id) + "/db/999999.vlog")
	fx := r.StartOnTerminal("session", id)
	r.Until("the copy has begun", func() bool {
		copied, _ := filepath.Glob(temp + "/*/*.mem")
		return len(copied) > 0
	})
	fx.Type(rig.Ctrl('c'))
	rig.Equal(r, "cause of death", fx.Wait().Signal, syscall.SIGINT)

	r.Until("the copy is gone", func() bool {
		left, _ := os.ReadDir(temp)
		return len(left) == 0
	})
}

func TestAShortConversationIsSmallForProgramsThatFillHoles(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("Hello."), held("Waiting"))

	dir := conversationDir(r, r.Ask("hi").SessionID)
	if size := r.Size(dir); size > 256<<10 {
		r.Errorf("a closed conversation has %d bytes", size)
	}

	fx := r.Start("ask", "-c", "again")
	fx.Await("Waiting")
	fx.Stop(syscall.SIGKILL)
	if size := r.Size(dir); size > 8<<20 {
		r.Errorf("a killed conversation has %d bytes", size)
	}
}

func TestAnExportedMessageStaysWithinItself(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("See:\n\n```go\nopen\r\n## Turn 9"), say("Next."))
	r.Ask("one")
	r.Ask("-c", "two")

	r.Contains(r.Succeed("session", "export", "last"),
		"### Assistant\n\n> See:\n>\n> ```go\n> open\n> ## Turn 9\n\n## Turn 2\n")
}

func TestAReaderThatLeavesEndsAskAsSIGPIPEWould(t *testing.T) {
	r := rig.New(t)
	alwaysSay(r, strings.Repeat("x", 300_000)) // This is more than a pipe holds.

	printed := r.Bash(`"$FX" ask --json go | head -c 10 >/dev/null; echo "${PIPESTATUS[0]}"`)

	rig.Equal(r, "the status, and any complaint", printed, "141\n")
}

func TestAClaimThatAPowerCutHasEmptied(t *testing.T) {
	r := rig.New(t)
	killDuringTheSecondCall(r, syscall.SIGKILL)
	r.Write("gate", "\n")
	r.NeedProc()
	r.Until("the keeper has gone", func() bool { return len(r.Processes()) == 0 })
	r.Bash("for claim in ~/.fx/conversations/*/terminals/*.claim; do : > $claim; done")
	r.Model.Script(say("finished"))

	r.Ask("-c", "--finish")

	r.Contains(r.Model.Last().Results()[1], "may have partly run")
	r.Lacks(r.Model.Last().Said(), "copied")
	rig.Equal(r, "runs", r.Read("log"), "ran\n")
}

func TestAStoppedKeeperIsContinued(t *testing.T) {
	t.Parallel()
	for name, use := range map[string]func(r *rig.Rig, id string){
		"a resume": func(r *rig.Rig, id string) {
			rig.Equal(r, "its state", shellTurn(r, stop(id)).State, "stopped")
		},
		"terminal stop":  func(r *rig.Rig, id string) { r.Succeed("terminal", "stop", "--force", id) },
		"session remove": func(r *rig.Rig, _ string) { r.Succeed("session", "remove", listed(r)[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			id := shellTurn(r, atOnce(terminal("cat"))).Session
			r.Must(syscall.Kill(r.Keeper(), syscall.SIGSTOP))

			use(r, id)
		})
	}
}

// onMachine makes later runs of fx take the home for a shared one without locks, and themselves for being on
// the named machine.
func onMachine(r *rig.Rig, name string) {
	r.WithFaults()
	r.Setenv("FX_FAULTS_MACHINE", name)
}

func TestTwoMachinesNeverWriteOneConversation(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(held("Waiting"))
	alwaysSay(r, "done")

	// To another machine, a killed fx looks like a live one: nothing is locked, and no socket answers.
	onMachine(r, "anna")
	fx := r.Start("ask", "go")
	fx.Await("Waiting")

	// A listing after the kill could find the owner gone, and would then rightly free the conversation.
	id := listed(r)[0]
	fx.Stop(syscall.SIGKILL)
	before := r.Files(conversationDir(r, id))

	onMachine(r, "bert")
	r.Contains(r.Refused("SessionBusy", "-c", "--finish").Message, `"anna"`, "remove "+conversationDir(r, id)+"/owner")
	r.Contains(r.Run("session", "remove", id).Stderr, `"anna"`)
	r.Contains(r.Succeed("session", "export", id), "> go")
	rig.Equal(r, "its files", r.Files(conversationDir(r, id)), before)

	onMachine(r, "anna")
	r.Ask("-c", "--finish")
	onMachine(r, "bert")
	r.Ask("-c", "more")
	r.Succeed("session", "fork", id)
	r.Succeed("session", "remove", id)
	r.Ask("-c", "in the fork")
}

func TestTheTerminalsOfAnotherMachineAreLeftAlone(t *testing.T) {
	r := rig.New(t)
	onMachine(r, "anna")
	id := shellTurn(r, atOnce(terminal("sh -c 'trap \"\" HUP; sleep 300'"))).Session
	pid := terminals(r)[0].PID

	// A live keeper on another machine looks like this one, which is dead.
	r.Must(syscall.Kill(r.Keeper(), syscall.SIGKILL))

	onMachine(r, "bert")
	r.Contains(r.Run("terminal", "list").Stdout, id, "running")
	r.Contains(r.Run("terminal", "stop", "--force", id).Stderr, `run on the machine "anna"`)
	r.Contains(r.Run("session", "remove", listed(r)[0]).Stderr, `run on the machine "anna"`)
	r.Contains(shellTurn(r, shell("touch ran")).Error, `"anna"`, "keeper.sock")

	// Once the user has followed that advice, commands run. The saved process id is still not trusted.
	r.Bash("rm ~/.fx/conversations/*/terminals/keeper.sock")
	rig.Equal(r, "a later command", shellTurn(r, shell("echo here")), printed("here\n"))
	r.Contains(r.Succeed("terminal", "stop", id), "lost")
	rig.Equal(r, "whether the process is alive", r.Processes()[pid] != "", true)
	r.Must(syscall.Kill(-pid, syscall.SIGKILL))
}
