package e2e

// These tests reach a conversation from other processes, with `fx ps`, `send`, `watch` and
// `cancel`, and pass its work from one process to the next. Their model is scripted with plays,
// so each agent ends by saying "did" and its latest message.

import (
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
)

// runningConversation is a row of `fx ps --json`.
type runningConversation struct {
	ID        string
	Workspace string
	State     string
	PID       int
	Detached  bool
	Actors    []runningActor
}

type runningActor struct {
	Kind  string
	Name  string
	State string
}

// ps returns the conversations that some fx has open.
func ps(r *rig.Rig) []runningConversation {
	r.Helper()
	output := r.Succeed("ps", "--json")
	r.Contains(output, `{"kind":"processes","conversations":[`)

	return rig.Decode[struct{ Conversations []runningConversation }](r, output).Conversations
}

// detach runs `fx ask --detach`, and returns the id of the conversation.
func detach(r *rig.Rig, args ...string) (id string) {
	r.Helper()
	output := r.Succeed(append([]string{"ask", "--detach"}, args...)...)
	return strings.TrimSuffix(output, "\n")
}

// awaitNothingRunning waits until every detached fx has finished its work and exited.
func awaitNothingRunning(r *rig.Rig) {
	r.Helper()
	r.Until("nothing runs", func() bool { return len(ps(r)) == 0 && len(r.Processes()) == 0 })
}

// loggedGate is a gate command that first appends a line to the file "log". That file shows that
// the command has started, and how often.
func loggedGate(line string) string {
	return "echo " + line + " >> log; " + gate
}

func TestOneUnbrokenConversationAcrossProcesses(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{
		"do the job": {do(tell("helper", "help"))},
		"help":       {do(shell(loggedGate("child")))},
		"from afar":  {do(shell(loggedGate("parent")))},
	})

	// The interface detaches during the subagent's command, and its window closes.
	w := r.Shell("--full-access", "do the job")
	w.Shows("helper: help · Running")
	r.AwaitFile("log")
	w.SayMeanwhile("/detach", "Detached", "fx watch")
	rig.Equal(r, "the interface's status", w.Wait().Status, 0)

	// Other processes steer both agents, and watch the turn.
	id := ps(r)[0].ID
	r.Contains(r.Succeed("send", id, "from afar"), "at work")
	r.Until("the subagent is at work again", func() bool {
		return strings.Contains(r.Succeed("ps"), "subagent helper  Running ")
	})
	r.Lacks(r.Succeed("ps"), "reviewer")
	r.Contains(r.Succeed("ps", "--tree"), "reviewer", "subagent helper  running tools")
	r.Succeed("send", "last", "--agent", "helper", "be brief")
	watcher := r.Start("watch", "last", "--stream-json")
	watcher.Await(`"type":"turn_started"`, `"type":"subagent_progress"`)
	openGate(r)
	watcher.Await(`"type":"steered"`, "waiting2")

	// A new interface takes the turn back during the main agent's command. The watcher follows it.
	w = r.Shell("-c")
	w.Shows("┃ do the job", "Asked helper", "┃ from afar", "Taken back", "Running echo parent")
	rig.Equal(r, "detached", ps(r)[0].Detached, false)
	openGate(r)
	w.Shows("did from afar")
	watched := watcher.Wait()
	rig.Equal(r, "the watcher's status", watched.Status, 0)
	r.Contains(watched.Stdout, `"type":"turn_ended","turn":1,"outcome":"completed","answer":"did from afar"`)
	w.Quit()

	// Each command ran once, and the model saw one turn without a break.
	rig.Equal(r, "runs", r.Read("log"), "child\nparent\n")
	rig.Equal(r, "turns", len(detailOf(r, id).History), 1)
	said := lastFor(r, "from afar").Said()
	r.Contains(said, "do the job", "did be brief", "from afar", "exit_code=0")
	r.Lacks(said, "<turn_aborted>The", "partly run")
}

func TestADetachedTurnIsSentToWatchedAndCancelled(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{"wait": {do(shell("touch started; sleep 300"))}})

	// The answer can be read even after the detached fx has exited.
	id := detach(r, "hello")
	rig.Equal(r, "the answer", r.Succeed("watch", id), "did hello\n")
	awaitNothingRunning(r)
	rig.Equal(r, "the answer again", r.Succeed("watch", "last"), "did hello\n")
	r.Contains(r.Run("cancel", id).Stderr, "is not running")

	// A message to a conversation that nobody has open starts a detached turn.
	r.Contains(r.Succeed("send", id, "--json", "wake", "up"), `"effect":"detached"`)
	rig.Equal(r, "the next answer", r.Succeed("watch", id), "did wake up\n")
	awaitNothingRunning(r)

	// A running turn is listed with its actors.
	detach(r, "-c", "--full-access", "wait")
	r.AwaitFile("started")
	live := ps(r)[0]
	rig.Equal(r, "its id", live.ID, id)
	rig.Equal(r, "its workspace", live.Workspace, r.Dir)
	rig.Equal(r, "its state", live.State, "working")
	actors := fmt.Sprint(live.Actors)
	r.Contains(actors, "{conversation", "{reviewer  idle}", "{terminal ", "{agent  running tools}", "{tool")
	r.Contains(r.Run("send", id, "--agent", "nobody", "hi").Stderr, `no subagent named "nobody"`)

	r.Contains(r.Succeed("cancel", "last"), "cancelled")
	r.Contains(r.Run("watch", id).Stderr, "was cancelled")
	awaitNothingRunning(r)

	r.Contains(r.Run("send", "nope", "hi").Stderr, "no saved conversation")
	r.Contains(r.Run("send", id).Stderr, "there is no message")
}

func TestATurnThatCannotStartIsNotDetached(t *testing.T) {
	r := rig.New(t)

	r.Refused("UnknownConfiguredProvider", "--detach", "--provider", "nope", "hi")
	r.Refused("InvalidAskArgs", "--detach", "--no-save", "hi")
}

// approveOnSocket sends an approval to the socket of a running conversation, and returns the answer.
func approveOnSocket(r *rig.Rig, id, token string) string {
	r.Helper()
	conn, err := net.Dial("unix", r.Path("~/.fx/running/"+id+".sock"))
	r.Must(err)
	defer conn.Close()

	_, err = fmt.Fprintf(conn, `{"token":%q,"verb":"approve"}`+"\n", token)
	r.Must(err)

	answer, _ := io.ReadAll(conn) // A refusal may reset the connection.
	return string(answer)
}

func TestADetachedTurnWaitsForAPerson(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PERMISSION_MODE", "ask")
	plays(r, map[string][]reply{"go": {do(write("file", "x"))}})

	id := detach(r, "go")
	r.Contains(r.Run("watch", id).Stderr, "paused until a person decides", "fx --resume "+id)
	r.Contains(r.Succeed("ps"), id+"  paused: waiting for approval", "needs a person")

	// The socket takes no approval, and nothing at all without the token.
	token := r.Read("~/.fx/running/" + id + ".token")
	r.Contains(approveOnSocket(r, id, token), `cannot do \"approve\"`)
	rig.Equal(r, "the answer to a wrong token", approveOnSocket(r, id, "wrong"), "")

	// The person approves from another folder, and the turn goes on in its own workspace.
	r.Dir = r.Home
	w := r.Shell("--resume", id)
	w.Shows("Make this change?")
	w.Type("1")
	w.Shows("did go")
	w.Quit()
	rig.Equal(r, "the file", r.Read("~/project/file"), "x")
}

func TestAskIsSteeredFromOutsideAndTakesATurnBack(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{"go": {do(shell("touch started; " + gate))}})

	// A running `fx ask` keeps its conversation, but takes a message just before it is killed.
	fx := r.Start("ask", "--full-access", "--json", "go")
	r.AwaitFile("started")
	r.Refused("SessionBusy", "-c", "mine")
	r.Succeed("send", "last", "journaled")
	fx.Stop(syscall.SIGKILL)
	rig.Equal(r, "running conversations", len(ps(r)), 0)
	r.Contains(r.Run("watch", "last").Stderr, "no fx is working on the turn")

	// A detached fx goes on with the turn, and gives it up to the next `fx ask`.
	detach(r, "-c", "--finish")
	fx = r.Start("ask", "-c", "--stream-json", "and this")
	fx.Await(`"tool_output"`)
	openGate(r)

	r.Contains(fx.Wait().Stdout, `"final_output":"did and this"`)
	r.Contains(r.Model.Last().Said(), "exit_code=0", "journaled", "and this")
	rig.Equal(r, "turns", len(detailOf(r, "last").History), 1)
}

func TestAStoppedWatcherDoesNotHoldTheAgent(t *testing.T) {
	r := rig.New(t)

	// What follows the pause is far more than a socket holds.
	first, release := pause(sayAndDo("start", shell("seq 200000")))
	r.Model.Script(first, say(strings.Repeat("word ", 200_000)))
	fx := r.Start("ask", "--full-access", "go")
	fx.Await("start")
	watcher := r.Start("watch", "last")
	watcher.Await("start")

	r.Must(syscall.Kill(watcher.PID(), syscall.SIGSTOP))
	release()

	rig.Equal(r, "the agent's status", fx.Wait().Status, 0)
	rig.Equal(r, "the watcher's status", watcher.Stop(syscall.SIGCONT).Status, 0)
}

func TestACommandThatReachesAConversationIsReviewed(t *testing.T) {
	r := rig.New(t)

	// These commands are classified, and never run.
	for _, command := range []string{
		"fx send last hi",
		"fx cancel last",
		"fx ask --detach hi",
		"cat ~/.fx/running/x.token",
		"nc -U ~/.fx/running/x.sock",
	} {
		r.Contains(r.Succeed("permissions", "check", "shell", shell(command).Arguments), "review:")
	}
}

func TestASandboxedCommandCannotReachAConversation(t *testing.T) {
	r := sandboxed(t)

	results := carryOut(r, shell(fmt.Sprintf("%q send last INJECTED; %[1]q ps", r.Binary())))

	r.Contains(results[0], "permission denied")
	r.Lacks(results[0], "working")
	rig.Equal(r, "prompts", r.Model.Last().Texts("user"), []string{"go"})
}

func TestATurnKeepsItsLimitsInAnotherProcess(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{
		"go":        {do(read("a")), do(write("file", "x")), do(read("b"))},
		"now write": {do(write("file", "x"))},
	})

	r.Refused("BudgetExceeded", "--full-access", "--read-only", "--max-tokens-total", "1", "go")
	r.Contains(r.Run("watch", "last").Stderr, "cap of 1 tokens", "--finish")

	// Both limits hold without their flags. Lifting the cap leaves the turn read-only.
	r.Contains(r.Refused("BudgetExceeded", "-c", "--full-access", "--finish").Stderr, "goes on read-only")
	r.Ask("-c", "--full-access", "--max-tokens-total", "0", "--finish")
	rig.Equal(r, "written while read-only", r.Exists("file"), false)

	r.Ask("-c", "--full-access", "now write")
	rig.Equal(r, "written in the next turn", r.Exists("file"), true)
}

func TestAMessageSteersWhatAKillHasLeftOpen(t *testing.T) {
	t.Parallel()
	for name, send := range map[string][]string{
		"to the main agent": {"send", "last", "be brief"},
		"to the subagent":   {"send", "last", "be brief", "--agent", "helper"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			plays(r, map[string][]reply{
				"go":   {do(tell("helper", "help"))},
				"help": {do(shell(loggedGate("ran")))},
			})
			fx := r.Start("ask", "--full-access", "go")
			r.AwaitFile("log")
			fx.Stop(syscall.SIGKILL)

			r.Succeed(send...)
			openGate(r)
			awaitNothingRunning(r)
			rig.Equal(r, "the answer", r.Succeed("watch", "last"), "did be brief\n")

			// The subagent's task succeeds in the same turn, and its command has run only once.
			r.Ask("-c", "--finish")
			r.Contains(r.Model.Last().Results()[0], "[fx: completed")
			rig.Equal(r, "runs", r.Read("log"), "ran\n")
			rig.Equal(r, "turns", len(detailOf(r, "last").History), 1)
		})
	}
}

func TestASubagentsWorkIsHandedOverWhileTheMainAgentIsIdle(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{
		"go":   {do(tell("helper", "help"))},
		"more": {do(shell(loggedGate("ran")))},
	})

	// The subagent gets more work after the main agent's turn has ended.
	w := r.Shell("--full-access", "go")
	w.Shows("did go")
	w.AwaitIdle()
	r.Succeed("send", "last", "--agent", "helper", "more")
	r.AwaitFile("log")
	w.Shows("helper: more")

	w.SayMeanwhile("/detach", "Detached")
	w.Wait()

	w = r.Shell("-c")
	w.Shows("did go", "helper: ")
	openGate(r)
	w.Shows("did more")
	w.Quit()

	rig.Equal(r, "runs", r.Read("log"), "ran\n")
}

func TestCancelSaysThatAWaitingMessageGoesOn(t *testing.T) {
	r := rig.New(t)
	plays(r, map[string][]reply{
		"go":   {do(shell("touch started; sleep 300"))},
		"next": {do(shell("sleep 300"))},
	})
	id := detach(r, "--full-access", "go")
	r.AwaitFile("started")
	r.Succeed("send", id, "next")

	r.Contains(r.Succeed("cancel", id), "has started another")
	r.Contains(r.Succeed("cancel", id, "--json"), `"cancelled":true,"goes_on":false`)

	awaitNothingRunning(r)
}
