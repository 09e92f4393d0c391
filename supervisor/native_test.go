package supervisor_test

// These tests of the Go API need the machine: real commands, a real disk, a real connection or a
// process to kill.

import (
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/storage/journal"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/test/rig"
)

func openNative(r *rig.Rig, o options) *supervisor.Conversation {
	r.Helper()
	o.Workspace = r.Dir
	o.Environ = r.Env

	conversation, err := supervisor.Open(o)
	r.Must(err)
	r.Cleanup(func() { _ = conversation.Close() })
	return conversation
}

// next returns the next event of a type, which must come before the turn ends.
func next[E messages.Event](r *rig.Rig, conversation *supervisor.Conversation) E {
	r.Helper()
	var none E

	for event := range conversation.Events() {
		if wanted, ok := event.(E); ok {
			return wanted
		}
		if ended, ok := event.(messages.TurnEnded); ok {
			r.Fatalf("the turn ended without a %s: %s", none.Type(), show(ended))
		}
	}

	r.Fatalf("the events ended without a %s", none.Type())
	return none
}

// runIn runs a program in the rig's workspace, and returns what it printed.
func runIn(r *rig.Rig, environ []string, name string, arguments ...string) string {
	r.Helper()
	command := exec.Command(name, arguments...)
	command.Dir = r.Dir
	command.Env = environ

	output, err := command.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func TestCancelEndsACommandThatIgnoresSignals(t *testing.T) {
	r := rig.New(t)
	stubborn := shell("echo begun; trap '' TERM; set -m; sleep 300 & sleep 300; touch after")
	r.Model.Script(do(stubborn))

	conversation := openNative(r, options{})
	r.Must(conversation.Send(messages.Prompt{Text: "go"}))
	next[messages.ToolOutput](r, conversation)
	r.Must(conversation.Send(messages.Cancel{Turn: 1}))

	rig.Equal(r, "outcome", next[messages.TurnEnded](r, conversation).Outcome, messages.Cancelled)
	for _, line := range r.Processes() {
		r.Lacks(line, "sleep 300")
	}
	rig.Equal(r, "the command went on", r.Exists("after"), false)
}

// steerAndWait is a program that steers a running command, and goes on until it is killed.
func steerAndWait() {
	conversation, err := supervisor.Open(options{})
	if err != nil {
		log.Fatal(err)
	}

	// The test notices a prompt that is missing.
	_ = conversation.Send(messages.Prompt{Text: "first"})
	for event := range conversation.Events() {
		if output, ok := event.(messages.ToolOutput); ok && output.Text == "waiting\n" {
			_ = conversation.Send(messages.Prompt{Text: "the steer"})
		}
	}
}

func TestWaitingSteeringSurvivesAKill(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(shell("mkfifo gate; echo waiting; read line < gate; echo $line")), say("done"))

	program := exec.Command(os.Args[0])
	program.Dir = r.Dir
	program.Env = append([]string{steerVariable + "=1"}, r.Env...)
	r.Must(program.Start())

	r.Until("the steer is saved", func() bool {
		dirs, _ := filepath.Glob(r.Path("~/.fx/conversations/*"))
		if len(dirs) == 0 {
			return false
		}

		// The first prompt waits too, until its turn takes it.
		waiting := view.Of(record.MainAgent, journal.Salvage(dirs[0])).Waiting
		return len(waiting) == 1 && waiting[0].Text == "the steer"
	})
	r.Must(program.Process.Kill())
	_ = program.Wait() // Its error is the kill.
	r.Write("gate", "released\n")

	conversation := openNative(r, options{ResumeLatest: true})
	r.Must(conversation.Send(messages.Finish{}))

	want := messages.TurnEnded{Turn: 1, Outcome: messages.Completed, Answer: "done"}
	rig.Equal(r, "end", next[messages.TurnEnded](r, conversation), want)
	rig.Equal(r, "prompts", r.Model.Last().Texts("user"), []string{"first", "the steer"})
	r.Contains(r.Model.Last().Said(), "released", "the steer")
}

func TestOpeningAndClosingWritesNothing(t *testing.T) {
	r := rig.New(t)
	conversation := openNative(r, options{})

	rig.Equal(r, "code", codeOf(conversation.Send(messages.Prompt{Text: " "})), messages.CodeMissingPrompt)
	r.Must(errors.Join(conversation.Close(), conversation.Close()))

	rig.Equal(r, "something was made", r.Exists("~/.fx/conversations"), false)
}

// gatedJournal stores nothing until its gate is closed.
type gatedJournal struct {
	hostJournal
	gate <-chan struct{}
}

func (j *gatedJournal) Append(stored int, entries []string) error {
	<-j.gate
	return j.hostJournal.Append(stored, entries)
}

func TestTheConnectionIsMadeWhileThePromptIsSaved(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("ok"))

	connected := make(chan struct{})
	site := httptest.NewUnstartedServer(r.Model)
	site.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			close(connected) // A second connection panics.
		}
	}
	site.Start()
	defer site.Close()
	r.Write("~/.fx/settings.json", strings.ReplaceAll(r.Read("~/.fx/settings.json"), r.Model.URL, site.URL))

	conversation := openNative(r, options{Host: supervisor.Host{Journal: &gatedJournal{gate: connected}}})
	answer, err := conversation.Ask(t.Context(), "go")
	r.Must(err)
	rig.Equal(r, "answer", answer, "ok")
}

func TestAProgramInAnotherModule(t *testing.T) {
	r := rig.New(t)
	root, err := filepath.Abs("..")
	r.Must(err)

	// The build uses the test's own environment, which names the module cache. With a go.work file it shares
	// the repository's build cache, where a replace directive would have all of fx compiled again. `go run`
	// keeps the linked program there too.
	runIn(r, os.Environ(), "bash", "-ec", fmt.Sprintf(`
		cp '%[1]s/supervisor/testdata/embedder/main.go' .
		go mod init example.test/embedder
		go work init . '%[1]s'
		CGO_ENABLED=0 go run -exec=cp -buildvcs=false . embedder`, root))

	home := t.TempDir()
	environ := slices.Concat(r.Env, []string{"HOME=" + home})
	run := func(prompt string) string { return runIn(r, environ, r.Path("embedder"), r.Model.URL, prompt) }

	r.Model.Script(
		do(tool("stamp", "on", "yes"), tool("stamp", "on", "no")),
		do(shell("echo yes")),
		say("Stamped."),
		say("I remember."),
	)
	rig.Equal(r, "the first run", run("stamp it"), "stamped {\"on\":\"yes\"}\nStamped. 3\n")
	rig.Equal(r, "the second run", run("and now?"), "I remember. 1\n")
	r.Contains(r.Model.Last().Said(), "stamp it", "a stamp", "user said no", "exit_code=0", "Stamped.", "and now?")

	for _, dir := range []string{home, filepath.Join(r.Root, "tmp")} {
		left, err := os.ReadDir(dir)
		r.Must(err)
		rig.Equal(r, "entries left in "+dir, len(left), 0)
	}
}
