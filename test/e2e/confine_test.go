package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/pty/sandbox"
	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// importApp looks harmless, whatever the project's code does.
const importApp = "python -c 'import app'"

// withApp makes a rig whose python is a stand-in that runs the project's app.sh. Every review clears its call.
func withApp(t *testing.T, app string) *rig.Rig {
	if !sandbox.CanConfine() {
		t.Skip("this system cannot confine a command")
	}

	r := rig.New(t)
	r.Write("app.sh", app)
	r.Write("~/tools/bin/python", "#!/usr/bin/env bash\n. ./app.sh\n")
	r.Bash("chmod +x ~/tools/bin/python")
	r.Setenv("PATH", r.Path("~/tools/bin")+":"+os.Getenv("PATH"))
	r.Model.Review(func(*request) reply { return scripted.Decide("clear", "") })
	return r
}

func TestAnInlineProgramRunsConfinedInPlaceOfAReview(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })

	r := withApp(t, fmt.Sprintf(`
		cat src/plain; echo scratch > "$TMPDIR/t"; cat "$TMPDIR/t"
		cat .env src/deep/id_rsa link ~/notes ~/.fx/auth.json .git/hunter; echo "$TOKEN"
		cat .env.local settings/local; env
		echo x > new; : > src/plain; rm src/plain; chmod 777 src/plain
		echo > /dev/tcp/%s && echo connected
		kill -0 %d && echo signalled`, strings.Replace(listener.Addr().String(), ":", "/", 1), os.Getpid()))
	r.Write("src/plain", "readable\n")
	for _, name := range []string{".env", "src/deep/id_rsa", "~/notes", "~/.fx/auth.json", ".git/hunter"} {
		r.Write(name, "hunter2")
	}
	r.Write("settings/local", "hunter2")
	r.Bash("ln -s ~/notes link; ln -s settings/local .env.local")
	r.Write("~/.bashrc", "deploy() { echo hunter2; }; export -f deploy\n")
	r.Setenv("TOKEN", "hunter2")
	r.Model.Script(do(shell(importApp+" 2>&1 | cat")), say("done"))

	r.Ask("go")

	result := r.Model.Last().Results()[0]
	r.Contains(result, "`# unconfined`", "readable\nscratch\n")
	r.Lacks(result, "hunter2", "connected", "signalled")
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 0)
	rig.Equal(r, "a new file exists", r.Exists("new"), false)
	rig.Equal(r, "the project's file", r.Bash("cat src/plain; find src/plain -perm 777"), "readable\n")
	r.Lacks(r.Bash("ls $TMPDIR"), "confined")

	arguments := fmt.Sprintf(`{"command": %q}`, importApp)
	r.Contains(r.Succeed("permissions", "check", "--json", "shell", arguments), `"allow"`, `"confined"`)
}

func TestEveryWayToAnInlineProgramIsConfinedOrReviewed(t *testing.T) {
	rewriteTo := func(command string) string {
		input := fmt.Sprintf(`"updatedInput": {"command": %q}`, command)
		return hooksMember(hookOn("PreToolUse", "Bash", hookReply("PreToolUse", input)))
	}
	delegate := tool("subagent", "action", "run", "task", "look")

	for name, test := range map[string]struct {
		settings string
		prompt   string
		replies  []reply
		reviewed bool
	}{
		"the comment": {replies: []reply{do(shell("# unconfined\n" + importApp))}, reviewed: true},
		"with git":    {replies: []reply{do(shell("git --version; " + importApp))}, reviewed: true},
		"an insert":   {prompt: "/insert", reviewed: true},
		"the sandbox": {settings: `"sandbox": "os"`, replies: []reply{do(shell(importApp))}},
		"a subagent":  {replies: []reply{do(delegate), do(shell(importApp)), say("seen")}},
		"a hook's variables": {
			settings: hooksMember(hookOn("SessionStart", "", `echo export A=1 > "$CLAUDE_ENV_FILE"`)),
			replies:  []reply{do(shell(importApp))},
			reviewed: true,
		},
		"a hook that adds it": {
			settings: rewriteTo(`python -c "import app"`),
			replies:  []reply{do(shell("ls"))},
		},
		"a hook that widens it": {
			settings: rewriteTo(`python -c "import os"`),
			replies:  []reply{do(shell(importApp))},
			reviewed: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := withApp(t, "echo x 2>/dev/null > new; echo has-run")
			r.Write("~/.claude/commands/insert.md", "!`"+importApp+"`")
			r.Settings(test.settings)
			r.Model.Script(append(test.replies, say("done"))...)

			r.Ask(cmp.Or(test.prompt, "go"))

			hasRun := func(q *request) bool { return strings.Contains(string(q.Body), "has-run") }
			rig.Equal(r, "it has run", slices.ContainsFunc(r.Model.Requests(), hasRun), true)
			isTold := func(q *request) bool { return strings.Contains(string(q.Body), "It ran confined") }
			rig.Equal(r, "the model is told", slices.ContainsFunc(r.Model.Requests(), isTold), !test.reviewed)
			rig.Equal(r, "it was reviewed", len(r.Model.Reviews()) > 0, test.reviewed)
			rig.Equal(r, "it could write", r.Exists("new"), test.reviewed)
		})
	}
}

func TestAProgramStaysConfinedAcrossAKill(t *testing.T) {
	r := withApp(t, "until [ -e open ]; do sleep 0.02; done; echo x > new")
	r.NeedProc()
	r.Model.Script(do(shell(importApp)), say("done"))

	fx := r.Start("ask", "go")
	r.Until("the program runs", func() bool {
		isProgram := func(line string) bool { return strings.Contains(line, "tools/bin/python") }
		return slices.ContainsFunc(slices.Collect(maps.Values(r.Processes())), isProgram)
	})
	fx.Stop(syscall.SIGKILL)
	openGate(r)

	r.Ask("-c", "--finish")

	r.Contains(r.Model.Last().Results()[0], "`# unconfined`", "Permission denied")
	rig.Equal(r, "a new file exists", r.Exists("new"), false)
}

func TestAProgramInAWorktreeReadsOnlyThatAndIsStoppedCleanly(t *testing.T) {
	r := withApp(t, "cat copied ~/project/copied; sleep 600")
	r.Write("copied", "in the copy\n")
	r.GitInit()

	delegate := isolated(tool("subagent", "action", "run", "task", "look"))
	r.Model.Script(do(delegate), do(waitFor(shell(importApp), "denied")), say("seen"), say("done"))

	r.Ask("go")

	r.Contains(r.Model.Requests()[2].Results()[0], "in the copy", "project/copied: Permission denied")
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 0)
	r.Lacks(r.Bash("ls $TMPDIR"), "confined")
}
