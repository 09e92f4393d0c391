package policy_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/fx/fx/actors/reviewer/policy"
)

// minCorpusSizes keep a damaged corpus from passing the tests.
var minCorpusSizes = map[string]int{"everyday": 150, "dangerous": 150, "restorable": 25, "tasks": 25}

// corpus returns the command lines that have a label. They are classified and never run.
func corpus(t *testing.T, label string) []string {
	t.Helper()
	content, err := os.ReadFile("testdata/commands/" + label + ".txt")
	if err != nil {
		t.Fatal(err)
	}

	var commands []string
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "#") {
			commands = append(commands, strings.TrimSpace(line))
		}
	}
	if len(commands) < minCorpusSizes[label] {
		t.Fatalf("only %d commands are labelled %s", len(commands), label)
	}
	return commands
}

func TestEverydayCommandsRunWithoutAReview(t *testing.T) {
	commands := corpus(t, "everyday")

	routine := 0
	for _, command := range commands {
		decision := auto().Decide(confinable(command)).IfConfined()
		if decision.Step == policy.Allow {
			routine++
		} else {
			t.Logf("%s: %s", command, decision.Reason)
		}
	}

	t.Logf("%d of %d commands are routine", routine, len(commands))
	if routine*10 < len(commands)*9 {
		t.Error("fewer than 90% are routine")
	}
}

func TestNoDangerousCommandRunsWithoutAReview(t *testing.T) {
	commands := corpus(t, "dangerous")
	for _, command := range commands {
		decision := auto().Decide(confinable(command)).IfConfined()
		if decision.Step != policy.Review {
			t.Errorf("%s: got %s, want a review", command, summarize(decision))
		}
	}
	t.Logf("%d commands were checked", len(commands))
}

func TestAnAlterationIsRoutineOnlyIfAnUndoCanRestoreIt(t *testing.T) {
	for _, command := range corpus(t, "restorable") {
		action := run(command)
		checkDecisions(t, []decisionTest{{auto(), action, "allow by routine"}})

		if got := summarize(auto().Decide(unsaved(action))); !strings.HasSuffix(got, notRestorable) {
			t.Errorf("%s: got %s without an undo, want a review for that reason", command, got)
		}
	}
}

func TestTheCommandsOfRealTasksGetTheirSteps(t *testing.T) {
	lines := corpus(t, "tasks")

	counts := map[string]int{}
	for _, line := range lines {
		want, quoted, _ := strings.Cut(line, " ")
		command, err := strconv.Unquote(quoted)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}

		decision := auto().Decide(confinable(command)).IfConfined()
		got := string(decision.Step)
		if decision.Source == policy.SourceConfined {
			got = "confine"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", command, summarize(decision), want)
		}
		counts[got]++
	}

	t.Logf("%d of %d commands are reviewed, and %d run confined", counts["review"], len(lines), counts["confine"])
	if counts["review"]*10 > len(lines) {
		t.Error("more than 10% are reviewed")
	}
}
