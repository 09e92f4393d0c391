package fleet

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/supervisor"
)

func TestTheStricterModeApplies(t *testing.T) {
	const ask, auto, full = messages.ModeAsk, messages.ModeAuto, messages.ModeFullAccess

	for _, c := range []struct{ own, asked, want messages.Mode }{
		{ask, full, ask}, {ask, auto, ask}, {auto, full, auto},
		{auto, ask, ask}, {full, auto, auto}, {full, full, full},
		{auto, "", auto}, {auto, "root", auto},
	} {
		worker := authority{settings: config.Settings{Mode: c.own}}
		if got := worker.grant(Request{Mode: c.asked}).Mode; got != c.want {
			t.Errorf("a task that asks a worker in %q for %q gets %q", c.own, c.asked, got)
		}
	}
}

func TestTermsOnlyNarrow(t *testing.T) {
	strict := authority{
		own:      supervisor.Options{Terms: messages.Terms{Allow: []string{"edit"}, Deny: []string{"bash:rm *"}}},
		settings: config.Settings{Mode: messages.ModeAuto, Sandbox: true, MaxSteps: 20},
	}
	open := authority{settings: config.Settings{Mode: messages.ModeFullAccess}}

	for _, c := range []struct {
		name        string
		worker      authority
		asked, want messages.Terms
	}{
		{
			name:   "wider",
			worker: strict,
			asked:  messages.Terms{Allow: []string{"bash"}, Sandbox: new(false), MaxSteps: new(0)},
			want: messages.Terms{
				Allow: []string{"edit"}, Deny: []string{"bash:rm *"}, Sandbox: new(true), MaxSteps: new(20),
			},
		},
		{
			name:   "narrower",
			worker: strict,
			asked:  messages.Terms{Deny: []string{"edit"}, Tools: []string{}, MaxSteps: new(3)},
			want: messages.Terms{
				Allow: []string{"edit"}, Deny: []string{"bash:rm *", "edit"}, Tools: []string{},
				Sandbox: new(true), MaxSteps: new(3),
			},
		},
		{
			name:   "with full access",
			worker: open,
			asked:  messages.Terms{Allow: []string{"bash"}, Sandbox: new(true)},
			want:   messages.Terms{Allow: []string{"bash"}, Sandbox: new(true)},
		},
	} {
		if got := c.worker.grantTerms(c.asked); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestATaskGetsTheToolsThatBothAllow(t *testing.T) {
	for _, c := range []struct{ own, asked, want string }{
		{"shell read_file", "read_file edit_file", "read_file"},
		{"shell", "edit_file", ""},
		{"mcp_a_*", "*", "mcp_a_*"},
		{"mcp_a_*", "mcp_a_find mcp_b_*", "mcp_a_find"},
		{"mcp_a_find", "mcp_*", "mcp_a_find"},
	} {
		got := commonTools(strings.Fields(c.own), strings.Fields(c.asked))
		if got == nil || strings.Join(got, " ") != c.want {
			t.Errorf("%q and %q give %#v", c.own, c.asked, got)
		}
	}
}

func TestACheckNeedsTheWorkersPermission(t *testing.T) {
	paths := config.Paths{Workspace: t.TempDir(), Home: t.TempDir()}
	script := messages.Terms{Allow: []string{"bash:./test.sh"}}

	for _, c := range []struct {
		mode    messages.Mode
		own     messages.Terms
		command string
		allowed bool
	}{
		{messages.ModeAuto, messages.Terms{}, "go test ./...", true},
		{messages.ModeAuto, messages.Terms{}, "./test.sh", false},
		{messages.ModeAsk, messages.Terms{}, "go test ./...", false},
		{messages.ModeAsk, script, "./test.sh", true},
		{messages.ModeAsk, script, "./test.sh && ./deploy.sh", false},
		{messages.ModeFullAccess, messages.Terms{}, "./deploy.sh", true},
		{messages.ModeFullAccess, messages.Terms{Deny: []string{"bash:git push*"}}, "true; git push", false},
		{messages.ModeFullAccess, messages.Terms{Tools: []string{"read_file"}}, "true", false},
	} {
		worker := authority{
			own:      supervisor.Options{Terms: c.own},
			settings: config.Settings{Mode: c.mode}.Under(c.own),
			paths:    paths,
		}
		if err := worker.vet("check", c.command); (err == nil) != c.allowed {
			t.Errorf("%q in %s with %+v: got %v", c.command, c.mode, c.own, err)
		}
	}
}

func TestFlagsThatNoWorkerFollowsAreRefused(t *testing.T) {
	for flag, options := range map[string]supervisor.Options{
		"--add-dir":    {AddDirectories: []string{"/etc"}},
		"--mcp-config": {ServerFiles: []string{"/tmp/servers.json"}},
		"--no-sandbox": {Terms: messages.Terms{Sandbox: new(false)}},
	} {
		if _, err := requestOf(options); !strings.HasPrefix(fmt.Sprint(err), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestAMalformedOrderIsRefused(t *testing.T) {
	sound := Order{Round: Round{Batch: "b1", Task: 1, Number: 1}, Base: "0a1b", Folder: "."}
	sound.Task.Number = 1
	if err := sound.check(); err != nil {
		t.Fatal(err)
	}

	for name, spoil := range map[string]func(*Order){
		"a pattern as the batch": func(o *Order) { o.Round.Batch = "*" },
		"a path as the batch":    func(o *Order) { o.Round.Batch = "a/../b" },
		"an option as the base":  func(o *Order) { o.Base = "--all" },
		"a folder above":         func(o *Order) { o.Folder = "../.." },
		"an absolute folder":     func(o *Order) { o.Folder = "/" },
		"another task":           func(o *Order) { o.Task.Number = 2 },
	} {
		order := sound
		spoil(&order)
		if order.check() == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}
