package supervisor_test

// A scenario scripts the model, sends a prompt and checks what happened:
//
//	s := newScenario(t)
//	s.write("a.txt", "alpha")
//	s.model.Script(do(read("a.txt")), say("It says alpha."))
//
//	equal(s, "calls", s.ask("go").statuses(), []string{"success"})
//	s.contains(s.lastResult(), "alpha")
//
// The conversation opens at the first command. Settings and variables count from the next open,
// as they do for a process.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/actors/workspace/memory"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	memoryjournal "github.com/fx/fx/storage/journal/memory"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/control"
	"github.com/fx/fx/test/scripted"
)

// A scenario has a provider for each protocol, and all of them are the scripted model.
// viaChat is selected.
const (
	viaChat      = "local"
	viaGateway   = "gateway"
	viaResponses = "responses"
	viaAnthropic = "messages"
)

const (
	chatProtocol      = "openai-chat-completions"
	responsesProtocol = "openai-responses"
	anthropicProtocol = "anthropic-messages"

	gatewayKey = "test-key-0123456789"

	// hangTimeout ends a conversation whose test waits for an event that never comes.
	hangTimeout = 90 * time.Second
)

// options is short for what most calls of open spell out.
type options = supervisor.Options

// scenario is one user's machine, with at most one open conversation. When its test ends, it
// fails the test if the model got an invalid request, or one that it had no reply for.
type scenario struct {
	*testing.T
	model *scripted.Model

	// These outlive a conversation, as a disk and a keeper do.
	files    *memory.Files
	shell    *fakeShell
	commands *memory.Commands
	journal  *hostJournal

	// These are read by open.
	paths    config.Paths
	environ  []string
	settings string
	servers  []supervisor.Server

	conversation *supervisor.Conversation
	watchdog     *time.Timer
	// seen has the events that were read since the last outcome.
	seen []messages.Event
	// promptCount numbers the prompts, and lastPrompt is the newest of the open conversation.
	promptCount int
	lastPrompt  messages.PromptID
}

// newScenario also lets the test run beside others.
func newScenario(t *testing.T) *scenario {
	t.Helper()
	t.Parallel()

	// t.TempDir would put the test's name in every request.
	home, err := os.MkdirTemp("", "fx-test-")
	if err != nil {
		t.Fatal(err)
	}

	s := &scenario{
		T:       t,
		model:   scripted.Start(),
		shell:   &fakeShell{testEnded: t.Context().Done(), programs: map[string]memory.Program{}},
		journal: &hostJournal{},
		paths: config.Paths{
			Workspace: filepath.Join(home, "project"),
			Home:      home,
			Profile:   filepath.Join(home, ".fx"),
			Shell:     "/bin/bash",
		},
	}
	_, s.files = memory.New(s.paths)
	s.commands = memory.NewCommands(s.shell.run)
	s.environ = []string{
		"HOME=" + home,
		"FX_DISABLE_KEYCHAIN=1",
		"FX_GATEWAY_BASE_URL=" + s.model.URL,
		"FX_GATEWAY_CHAT_URL=" + s.model.URL + scripted.GatewayPath,
		"AI_GATEWAY_API_KEY=" + gatewayKey,
	}
	s.useSettings("")

	t.Cleanup(func() {
		if s.conversation != nil {
			s.watchdog.Stop()
			if err := s.conversation.Close(); err != nil {
				t.Errorf("cannot close the conversation: %v", err)
			}
		}

		s.checkCheckpoints()

		s.model.Close()
		for _, problem := range s.model.Problems() {
			t.Errorf("the model refused: %s", problem)
		}

		// Only an empty folder can be removed like this.
		if err := os.Remove(home); err != nil {
			t.Errorf("the conversation has used the disk: %v", err)
		}
	})
	return s
}

// checkCheckpoints checks that the conversation could be resumed from a checkpoint.
func (s *scenario) checkCheckpoints() {
	store, err := memoryjournal.Restore(s.journal)
	if err != nil {
		return // The scenario has damaged its journal on purpose.
	}

	records, err := store.Load()
	s.must(err)
	supervisor.CheckCheckpoints(s.T, records, uint64(len(records)))
}

// eachProtocol runs a scenario once for each wire protocol.
func eachProtocol(t *testing.T, test func(*scenario)) {
	t.Helper()
	t.Parallel()

	for _, provider := range []string{viaChat, viaGateway, viaResponses, viaAnthropic} {
		t.Run(provider, func(t *testing.T) {
			s := newScenario(t)
			s.setenv("FX_PROVIDER", provider)
			test(s)
		})
	}
}

// Settings.

func (s *scenario) setenv(name, value string) { s.environ = append(s.environ, name+"="+value) }

// useSettings replaces the settings with the usual providers and the given members.
func (s *scenario) useSettings(members string) { s.useModelSettings(`"small": {}`, members) }

// useMetadata is useSettings with facts about the model "small", which is selected.
func (s *scenario) useMetadata(metadata, members string) {
	s.useModelSettings(`"small": `+metadata, members)
}

// useModelSettings is useSettings with the members of each provider's model_metadata.
func (s *scenario) useModelSettings(models, members string) {
	metadata := `, "model_metadata": {` + models + `}`
	providers := strings.Join([]string{
		s.providerEntry(viaChat, chatProtocol, metadata),
		s.providerEntry(viaResponses, responsesProtocol, metadata),
		s.providerEntry(viaAnthropic, anthropicProtocol, metadata),
	}, ",")

	if members != "" {
		members = ", " + members
	}
	const format = `{"provider": %[1]q, "models": {%[1]q: "small", %q: "small", %q: "small"},
		"providers": {%s}%s}`
	s.settings = fmt.Sprintf(format, viaChat, viaResponses, viaAnthropic, providers, members)
}

// useProvider replaces the settings with one provider. fx goes by its name for a vendor's rules.
func (s *scenario) useProvider(name, protocol, moreMembers string) {
	const format = `{"provider": %[1]q, "models": {%[1]q: "small"}, "providers": {%s}}`
	s.settings = fmt.Sprintf(format, name, s.providerEntry(name, protocol, moreMembers))
}

func (s *scenario) providerEntry(name, protocol, moreMembers string) string {
	const format = `%q: {"protocol": %q, "base_url": %q, "auth": {"type": "none"}%s}`
	return fmt.Sprintf(format, name, protocol, s.model.URL+"/v1", moreMembers)
}

// Files.

// path resolves a name in the workspace, or in the home folder if it starts with ~/.
func (s *scenario) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(s.paths.Home, rest)
	}
	return filepath.Join(s.paths.Workspace, name)
}

func (s *scenario) write(name, content string) { s.files.Put(s.path(name), content) }

func (s *scenario) symlink(target, name string) { s.files.Symlink(target, s.path(name)) }

func (s *scenario) read(name string) string {
	s.Helper()
	file, err := s.files.Open(s.path(name))
	s.must(err)
	defer file.Close()

	content, err := io.ReadAll(file)
	s.must(err)
	return string(content)
}

func (s *scenario) exists(name string) bool {
	_, err := s.files.Lstat(s.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// Opening and closing.

// open stands for a restart of fx. It closes the conversation if it is open, and opens it again
// from its journal.
func (s *scenario) open(o options) {
	s.Helper()
	s.must(s.tryOpen(o))
}

// reopen is open without options.
func (s *scenario) reopen() {
	s.Helper()
	s.open(options{})
}

// openNew is open for a new conversation on the same machine.
func (s *scenario) openNew(o options) {
	s.Helper()
	s.close()
	s.journal = &hostJournal{}
	s.open(o)
}

func (s *scenario) tryOpen(o options) error {
	s.Helper()
	s.close()

	o.Environ = s.environ
	o.Host.Settings = []byte(s.settings)
	o.Host.Servers = s.servers
	o.Host.Transport = loopbackOnly{}
	if !o.NoSave {
		o.Host.Journal = s.journal
	}

	w := &workspace.Workspace{Paths: s.paths, Files: s.files, Commands: s.commands}
	conversation, err := supervisor.Open(supervisor.WithWorkspace(o, w))
	if err != nil {
		return err
	}

	s.conversation = conversation
	s.watchdog = time.AfterFunc(hangTimeout, func() { _ = conversation.Close() })
	s.seen = nil
	s.lastPrompt = ""
	return nil
}

func (s *scenario) close() {
	s.Helper()
	if s.conversation == nil {
		return
	}

	s.watchdog.Stop()
	s.must(s.conversation.Close())
	s.conversation = nil
}

// crash stops the conversation as a kill would. Its turn stays open, and its commands run on.
func (s *scenario) crash() {
	s.Helper()
	s.must(s.controls().HandOver())
	s.close()
}

// current returns the conversation, which it opens if necessary.
func (s *scenario) current() *supervisor.Conversation {
	s.Helper()
	if s.conversation == nil {
		s.reopen()
	}
	return s.conversation
}

func (s *scenario) controls() control.Controls { return s.current().Controls() }

// Commands and events.

func (s *scenario) send(command messages.Command) {
	s.Helper()
	s.must(s.current().Send(command))

	if prompt, ok := command.(messages.Prompt); ok && prompt.ID != "" {
		s.lastPrompt = prompt.ID
	}
}

// prompt sends a prompt and waits for nothing. It returns the prompt's id.
func (s *scenario) prompt(text string, images ...messages.Image) messages.PromptID {
	s.Helper()
	s.promptCount++
	id := messages.PromptID(fmt.Sprint("prompt-", s.promptCount))

	s.send(messages.Prompt{ID: id, Text: text, Images: images})
	return id
}

// readUntil reads events, up to the first that is wanted.
func (s *scenario) readUntil(what string, wanted func(messages.Event) bool) messages.Event {
	s.Helper()
	for event := range s.current().Events() {
		s.seen = append(s.seen, event)
		if wanted(event) {
			return event
		}
	}

	s.Fatalf("the events ended before %s:\n%s", what, outcome{events: s.seen})
	return nil
}

// await returns the next event of a type. It fails the test if all work ends first.
func await[E messages.Event](s *scenario) E {
	s.Helper()
	var found E
	last := s.readUntil(found.Type(), func(event messages.Event) bool {
		return event.Type() == found.Type() || s.isAtRest(event)
	})

	found, ok := last.(E)
	if !ok {
		s.Fatalf("no %s came:\n%s", found.Type(), outcome{events: s.seen})
	}
	return found
}

// isAtRest reports whether an event says that all the work which was sent has ended.
func (s *scenario) isAtRest(event messages.Event) bool {
	return event == messages.Event(messages.Idle{LastPrompt: s.lastPrompt})
}

// wait reads events until all work has ended. The outcome also has those that await has read.
func (s *scenario) wait() outcome {
	s.Helper()
	s.readUntil("idle", s.isAtRest)

	result := outcome{events: s.seen}
	s.seen = nil
	return result
}

// completes is wait for a turn that must complete.
func (s *scenario) completes() outcome {
	s.Helper()
	result := s.wait()
	if result.ended().Outcome != messages.Completed {
		s.Fatalf("the turn did not complete:\n%s", result)
	}
	return result
}

// failsWith is wait for a turn that must end with an error code.
func (s *scenario) failsWith(code string) outcome {
	s.Helper()
	result := s.wait()
	if result.failure().Code != code || result.answer() != "" {
		s.Fatalf("the turn did not end with %s:\n%s", code, result)
	}
	return result
}

// ask runs a turn that must complete.
func (s *scenario) ask(text string, images ...messages.Image) outcome {
	s.Helper()
	s.prompt(text, images...)
	return s.completes()
}

// askFails runs a turn that must end with an error code.
func (s *scenario) askFails(code, text string, images ...messages.Image) outcome {
	s.Helper()
	s.prompt(text, images...)
	return s.failsWith(code)
}

// resume is ask after a restart.
func (s *scenario) resume(text string, images ...messages.Image) outcome {
	s.Helper()
	s.reopen()
	return s.ask(text, images...)
}

// finish takes up the last turn, which must then complete.
func (s *scenario) finish() outcome {
	s.Helper()
	s.send(messages.Finish{})
	return s.completes()
}

// compact runs a compaction that must succeed.
func (s *scenario) compact() outcome {
	s.Helper()
	s.send(messages.Compact{})
	equal(s, "the compaction's error", await[messages.Compacted](s).Error, nil)
	return s.wait()
}

// carryOut has the model make the calls, one to a reply, in a new conversation with full access.
// It returns their results as the model got them.
func (s *scenario) carryOut(calls ...scripted.Call) []string {
	s.Helper()
	for _, call := range calls {
		s.model.Script(do(call))
	}
	s.model.Script(say("done"))

	s.openNew(options{Mode: messages.ModeFullAccess})
	s.ask("go")
	return s.model.Last().Results()
}

// transcript returns the main agent's saved conversation, as a person would read it.
func (s *scenario) transcript() view.Transcript {
	s.Helper()
	store, err := memoryjournal.Restore(s.journal)
	s.must(err)

	records, err := store.Load()
	s.must(err)
	return view.Of(record.MainAgent, records)
}

// hostJournal is a supervisor.Journal in memory.
type hostJournal struct {
	mu      sync.Mutex
	entries []string
	broken  bool
}

func (j *hostJournal) Load() ([]string, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.entries), nil
}

func (j *hostJournal) Append(stored int, entries []string) error {
	j.mu.Lock()
	defer j.mu.Unlock()

	if j.broken || stored != len(j.entries) {
		return errors.New("the store refuses")
	}
	j.entries = append(j.entries, entries...)
	return nil
}

// setBroken says whether Append fails.
func (j *hostJournal) setBroken(broken bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.broken = broken
}

// fakeShell stands in for bash. A command prints "ran" and its own text, and succeeds, unless the
// test has defined it.
type fakeShell struct {
	testEnded <-chan struct{}

	mu       sync.Mutex
	programs map[string]memory.Program
	started  []string
}

func (f *fakeShell) run(ctx context.Context, spec process.Spec, output io.Writer) int {
	f.mu.Lock()
	f.started = append(f.started, spec.Command)
	program := f.programs[spec.Command]
	f.mu.Unlock()

	if program != nil {
		return program(ctx, spec, output)
	}
	_, _ = fmt.Fprintln(output, "ran", spec.Command)
	return 0
}

// ran returns the commands that were started, in order.
func (f *fakeShell) ran() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.started)
}

func (f *fakeShell) define(command string, program memory.Program) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.programs[command] = program
}

// defineFunc defines a command that has an effect, prints nothing and succeeds.
func (f *fakeShell) defineFunc(command string, effect func()) {
	f.define(command, func(context.Context, process.Spec, io.Writer) int {
		effect()
		return 0
	})
}

// defineHeld defines a command that prints "waiting", and prints "released" and succeeds once
// release is called.
func (f *fakeShell) defineHeld(command string) (release func()) {
	released := make(chan struct{})

	f.define(command, func(ctx context.Context, _ process.Spec, output io.Writer) int {
		_, _ = fmt.Fprintln(output, "waiting")
		select {
		case <-released:
			_, _ = fmt.Fprintln(output, "released")
			return 0
		case <-ctx.Done():
		case <-f.testEnded:
		}
		return 1
	})
	return func() { close(released) }
}

// loopbackOnly is a transport that keeps a scenario from leaving this machine.
type loopbackOnly struct{}

func (loopbackOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Hostname() != "127.0.0.1" {
		return nil, fmt.Errorf("a scenario must not reach %s", request.URL.Host)
	}
	return loopback.RoundTrip(request)
}

// loopback is not http.DefaultTransport, whose connections every test server closes when it stops.
var loopback = &http.Transport{}
