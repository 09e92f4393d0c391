//go:build outside

package outside

// This file sets up a fleet: a real Temporal server, a git remote, a submitter, and workers with homes of their own.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// otherNamespace exists on each server, beside the default one.
const otherNamespace = "team"

// fleet is the submitter's machine, which also has the server's database and the remote.
type fleet struct {
	*rig.Rig

	address    string
	killServer func()
	// flags lead a submitter or a worker to the server and the remote.
	flags []string
}

// newFleet starts a server. The submitter has no provider, and its project has an uncommitted file.
func newFleet(r *rig.Rig) *fleet {
	r.Helper()
	r.NeedFleet()

	r.Write("README", "committed\n")
	r.GitInit()
	r.Write("draft", "uncommitted\n")
	r.Bash("rm ~/.fx/settings.json; git init -q --bare ~/remote.git; mkdir ~/server ~/marks")
	r.Setenv("AI_GATEWAY_API_KEY", "")

	f := &fleet{Rig: r, address: freeAddress(r)}
	f.flags = []string{"--temporal", f.address, "--remote", r.Path("~/remote.git")}
	f.startServer()
	return f
}

func (f *fleet) startServer() {
	f.Helper()
	log, err := os.Create(f.Path("~/server.log"))
	f.Must(err)
	defer log.Close()

	f.killServer = startServerAt(f.Rig, f.address, func(port string) *exec.Cmd {
		server := exec.Command("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
			"--namespace", otherNamespace, "--db-filename", f.Path("~/server/temporal.db"))
		server.Stdout = log
		server.Stderr = log
		return server
	})

	// It listens for a moment before it starts, to see whether the port is free. Its banner comes later.
	f.Until("the server is ready", func() bool { return strings.Contains(f.Read(log.Name()), "Server:") })
}

// checkDatabase stops the server, and fails if its files have a secret. They must have a part of a prompt, which
// shows that what is in them can be found.
func (f *fleet) checkDatabase(prompt string, secrets ...string) {
	f.Helper()
	f.killServer()
	files, err := filepath.Glob(f.Path("~/server/*"))
	f.Must(err)

	var all strings.Builder
	for _, file := range files {
		all.WriteString(f.Read(file))
	}

	rig.Equal(f.Rig, "the database has "+prompt, strings.Contains(all.String(), prompt), true)
	for _, secret := range secrets {
		rig.Equal(f.Rig, "the database has "+secret, strings.Contains(all.String(), secret), false)
	}
}

// machine is that of a worker.
type machine struct {
	*rig.Rig

	process *rig.Process
	name    string
}

// newMachine returns one whose model runs the commands of a prompt such as "run: make, then: make test", and
// answers with the output of the last.
func (f *fleet) newMachine() *machine {
	m := &machine{Rig: rig.Serial(f.TB)}
	m.Setenv("FX_PROVIDER", rig.Gateway)
	m.Setenv("FX_MODEL", "test/model")

	m.Model.Answer(func(q *scripted.Request) scripted.Reply {
		_, line, _ := strings.Cut(q.Said(), "run: ")
		line, _, _ = strings.Cut(line, "\n")
		commands := strings.Split(line, ", then: ")

		results := q.Results()
		if len(results) >= len(commands) {
			return scripted.Say("it printed " + results[len(results)-1])
		}
		return scripted.Do(scripted.Shell(commands[len(results)]).With("yield_time_ms", "300000"))
	})
	return m
}

// start starts the machine's worker, and waits until it is connected.
func (m *machine) start(f *fleet, flags ...string) *machine {
	m.Helper()
	m.process = m.Start(slices.Concat([]string{"worker"}, f.flags, flags)...)
	process := m.process
	m.Cleanup(func() {
		if m.Failed() {
			m.Log(process.Log())
		}
	})

	m.awaitLog("is ready")
	m.name = strings.TrimSpace(m.Read("~/.fx/worker/name"))
	return m
}

func (m *machine) awaitLog(text string) {
	m.Helper()
	m.Until("the worker logs "+text, func() bool { return strings.Contains(m.process.Log(), text) })
}

func (m *machine) kill() { m.process.Stop(syscall.SIGKILL) }

// gatedTasks writes a file of tasks with the ids NAME1, NAME2 and so on. The command of each notes that it has
// started, waits until openGate is called, and then writes a file named by its id.
func (f *fleet) gatedTasks(name string, count int) (file string) {
	const command = `echo "%[1]s $HOME" >> %[2]s/started; until [ -e %[2]s/%[3]s ]; do sleep 0.05; done; ` +
		`cat draft > %[1]s; echo done-%[1]s $AI_GATEWAY_API_KEY`

	var lines strings.Builder
	for i := range count {
		id := fmt.Sprint(name, i+1)
		prompt := "run: " + fmt.Sprintf(command, id, f.Path("~/marks"), name)
		fmt.Fprintf(&lines, `{"id":%q,"prompt":%q}`+"\n", id, prompt)
	}

	f.Write("~/"+name+".jsonl", lines.String())
	return f.Path("~/" + name + ".jsonl")
}

func (f *fleet) openGate(name string) { f.Write("~/marks/"+name, "") }

// started returns the id of a task for each start of its command, in order of the ids. With a machine, it returns
// only those that have started there.
func (f *fleet) started(name string, on *machine) []string {
	log, _ := os.ReadFile(f.Path("~/marks/started")) // It is missing until the first start.

	var ids []string
	for line := range strings.Lines(string(log)) {
		id, home, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(id, name) && (on == nil || home == on.Home) {
			ids = append(ids, id)
		}
	}
	return slices.Sorted(slices.Values(ids))
}

func (f *fleet) awaitStarts(name string, count int) {
	f.Helper()
	f.Until(fmt.Sprint(count, " commands have started"), func() bool { return len(f.started(name, nil)) >= count })
}

// submit starts `fx batch run`.
func (f *fleet) submit(file string, flags ...string) *rig.Process {
	f.Helper()
	return f.Start(slices.Concat([]string{"batch", "run", file, "--json"}, f.flags, flags)...)
}

// submitPrompts runs a batch of plain prompts to its end.
func (f *fleet) submitPrompts(prompts []string, flags ...string) batchResult {
	f.Helper()
	f.Write("~/prompts.txt", strings.Join(prompts, "\n"))
	return f.resultOf(f.submit(f.Path("~/prompts.txt"), flags...).Wait())
}

// batch runs a subcommand on the last batch.
func (f *fleet) batch(subcommand string, flags ...string) batchResult {
	f.Helper()
	return f.resultOf(f.Run(append([]string{"batch", subcommand, "last", "--json"}, flags...)...))
}

type batchResult struct {
	ID    string
	Tasks []taskResult
	Error string
	Code  string

	outcome rig.Outcome
}

type taskResult struct {
	ID           string
	State        string
	Branch       string
	SessionID    string `json:"session_id"`
	Answer       string
	ChangedFiles []string `json:"changed_files"`
	Usage        messages.Usage
	Error        string
	Message      string `json:"error_message"`
	Worker       string
	Attempts     int
}

func (f *fleet) resultOf(outcome rig.Outcome) batchResult {
	f.Helper()
	result := rig.Decode[batchResult](f.Rig, outcome.Stdout)
	result.outcome = outcome
	return result
}

// expect ends the test unless the tasks have these states, in any order, and the command has exited as it should.
func (f *fleet) expect(result batchResult, status int, states ...string) {
	f.Helper()

	var got []string
	for _, task := range result.Tasks {
		got = append(got, task.State)
	}
	slices.Sort(got)
	slices.Sort(states)

	if !slices.Equal(got, states) || result.outcome.Status != status {
		f.Fatalf("want %v and the status %d, got %+v", states, status, result.outcome)
	}
}

func completed(count int) []string { return slices.Repeat([]string{"completed"}, count) }

func (b batchResult) task(id string) taskResult {
	return b.Tasks[slices.IndexFunc(b.Tasks, func(task taskResult) bool { return task.ID == id })]
}
