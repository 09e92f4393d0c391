package slash

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/messages/config"
)

func TestTheManualListsTheCommandsOfTheTable(t *testing.T) {
	table := "| Command | Does |\n|---|---|\n"
	for _, c := range Commands {
		usage := "`" + strings.TrimSpace("/"+c.Name+" "+strings.ReplaceAll(c.Usage, "|", `\|`)) + "`"
		for _, alias := range c.Aliases {
			usage += ", `/" + alias + "`"
		}
		table += fmt.Sprintf("| %s | %s |\n", usage, c.About)
	}

	page, err := os.ReadFile("../../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), table+"\n") {
		t.Errorf("docs/commands.md must hold this table:\n%s", table)
	}
}

func TestAPathIsNotACommand(t *testing.T) {
	for line, want := range map[string]bool{
		"/help":          true,
		"/image a/b.png": true,
		"/nonesuch\na.b": true,
		"/usr/bin is":    false,
		"/notes.txt":     false,
		" /help":         false,
		"":               false,
	} {
		if got := IsCommand(line); got != want {
			t.Errorf("IsCommand(%q) = %v", line, got)
		}
	}
}

func TestFindTakesAliasesInAnyCase(t *testing.T) {
	for line, want := range map[string]string{"/EXIT": "quit", "/login codex": "provider", "/qui": ""} {
		if got, _ := Find(line); got.Name != want {
			t.Errorf("Find(%q) = %q, want %q", line, got.Name, want)
		}
	}
}

func TestAMistypedCommandGetsASuggestion(t *testing.T) {
	for line, want := range map[string]string{
		"/hlep":    "did you mean /help?",
		"/mdoel x": "did you mean /model?",
		"/cots":    "did you mean /cost?",
		"/perms":   "did you mean /permissions?",
		"/deplyo":  "did you mean /deploy?",
		"/zzz":     "/help lists them",
	} {
		if got := Unknown(line, "deploy"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSplitWordsHonoursQuotesAndExpandsNothing(t *testing.T) {
	for line, want := range map[string][]string{
		`a "b c" d='e f' $HOME`: {"a", "b c", "d=e f", "$HOME"},
		`a "b c`:                {"a", `"b`, "c"},
	} {
		if got := SplitWords(line); !slices.Equal(got, want) {
			t.Errorf("SplitWords(%q) = %q", line, got)
		}
	}
}

func TestAllowlistEditsTheRules(t *testing.T) {
	denyPush := config.Rule{Category: policy.CategoryBash, Pattern: "git push *", Effect: config.Deny}
	allowGit := config.Rule{Category: policy.CategoryBash, Pattern: "git *", Effect: config.Allow}
	allowHost := config.Rule{Category: policy.CategoryFetch, Pattern: "domain:example.com", Effect: config.Allow}

	tests := []struct {
		arguments string
		before    []config.Rule
		want      []config.Rule
	}{
		{arguments: `add command "git *"`, before: []config.Rule{denyPush}, want: []config.Rule{allowGit, denyPush}},
		{arguments: "add command git *", before: []config.Rule{allowGit}, want: []config.Rule{allowGit}},
		{arguments: "add tool subagent", want: []config.Rule{{Category: "subagent", Pattern: "*", Effect: config.Allow}}},
		{arguments: "user add url https://Example.com/a", want: []config.Rule{allowHost}},
		{arguments: "remove command git *", before: []config.Rule{allowGit, denyPush}, want: []config.Rule{denyPush}},
		{arguments: "reset urls", before: []config.Rule{allowGit, allowHost}, want: []config.Rule{allowGit}},
		{arguments: "reset all", before: []config.Rule{allowGit, denyPush, allowHost}, want: []config.Rule{denyPush}},
	}

	for _, test := range tests {
		request, err := ParseAllowlist(test.arguments)
		if err != nil {
			t.Fatalf("%s: %v", test.arguments, err)
		}

		got, err := request.Edit(test.before)
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v and %v, want %v", test.arguments, got, err, test.want)
		}
	}
}

func TestAllowlistRefusesOtherForms(t *testing.T) {
	for _, arguments := range []string{"add command", "add file a", "view all", "reset", "reset all now", "drop"} {
		if _, err := ParseAllowlist(arguments); !errors.Is(err, ErrUsage) {
			t.Errorf("%s: got %v", arguments, err)
		}
	}
}
