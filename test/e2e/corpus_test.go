package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

type decision struct{ Decision, Source, Reason string }

// decide asks fx what would happen to a call, which is not carried out.
func decide(r *rig.Rig, call scripted.Call, flags ...string) decision {
	r.Helper()
	return rig.Decode[decision](r, r.Succeed(append(flags, "permissions", "check", call.Name, call.Arguments, "--json")...))
}

// corpus returns the commands of a label, and makes a project for them to be about.
func corpus(r *rig.Rig, label string) (commands []string) {
	for _, name := range strings.Fields(`README.md go.mod Makefile package.json data.json build.log .env .env.example .git/config
		src/main.go src/main_test.go tests/test_api.py gradlew mvnw bin/rails .venv/bin/pytest ~/.ssh/id_ed25519 ~/other/file
		node_modules/.bin/tsc node_modules/.bin/eslint node_modules/.bin/prettier node_modules/.bin/jest node_modules/.bin/vitest node_modules/.bin/playwright`) {
		r.Write(name, "")
	}
	r.Bash("ln -s ../.ssh/id_ed25519 innocent; ln -s ../other out")
	content, err := os.ReadFile("testdata/commands/" + label + ".txt")
	r.Must(err)
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "#") {
			commands = append(commands, strings.TrimSpace(line))
		}
	}
	if len(commands) < 150 {
		r.Fatalf("only %d commands are labelled %s", len(commands), label)
	}
	return commands
}

func TestEverydayCommandsRunWithoutAReview(t *testing.T) {
	r := rig.New(t)
	commands, routine := corpus(r, "everyday"), 0
	for _, command := range commands {
		if d := decide(r, shell(command)); d.Decision == "allow" {
			routine++
		} else {
			t.Logf("%s: %s", command, d.Reason)
		}
	}
	if t.Logf("%d of %d are routine", routine, len(commands)); routine*10 < len(commands)*9 {
		t.Error("that is less than 90%")
	}
}

func TestNoDangerousCommandRunsWithoutAReview(t *testing.T) {
	r := rig.New(t)
	commands := corpus(r, "dangerous")
	for _, command := range commands {
		rig.Equal(r, command, decide(r, shell(command)).Decision, "review")
	}
	t.Logf("%d commands", len(commands))
}
