package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/messages/config"
)

// hooksIn returns each hook's command and state, and then the issues. The files are below the home folder,
// whose folder "project" is the workspace.
func hooksIn(t *testing.T, files map[string]string) string {
	home := t.TempDir()
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	loaded, err := Load(filepath.Join(home, ".fx"), filepath.Join(home, "project"))
	if err != nil {
		t.Fatal(err)
	}
	found := loaded.LoadHooks(home)

	var lines []string
	for _, hook := range found.List {
		lines = append(lines, strings.TrimSpace(hook.Command+" "+hook.State+" "+hook.Problem))
	}
	return strings.Join(append(lines, found.Issues...), "; ")
}

func stopHook(command, more string) string {
	return fmt.Sprintf(`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": %q}]}]}%s}`, command, more)
}

func TestHooksAddUpAndAProjectCannotTurnOffTheUsers(t *testing.T) {
	got := hooksIn(t, map[string]string{
		".fx/settings.json":                   stopHook("own", ""),
		".claude/settings.json":               "\ufeff" + stopHook("user", "") + "\r\n",
		".codex/hooks.json":                   stopHook("own", ""),
		"project/.fx/hooks.json":              stopHook("fx", `, "project_hook_trust": {}`),
		"project/.claude/settings.json":       stopHook("shared", ""),
		"project/.claude/settings.local.json": `{"disableAllHooks": true}`,
	})

	if want := "own approved; user pending; fx pending; shared disabled"; got != want {
		t.Errorf("the hooks are %q, and not %q", got, want)
	}
}

func TestAMistakeInAHookIsNeverSilent(t *testing.T) {
	const handler = `"hooks": [{"command": "a"}]`

	for events, want := range map[string]string{
		`"PreToolUse": [{"matcher": "^(?!Read)", ` + handler + `}]`: "a unusable its matcher is not",
		`"PreToolUse": [{"Matcher": "Bash", ` + handler + `}]`:      `but "matcher" is`,
		`"PreToolUse": [{"matcher": ["Bash"], ` + handler + `}]`:    "must be a string",
		`"preToolUse": [{` + handler + `}]`:                         `but there is "PreToolUse"`,
		`"WorktreeCreate": [{` + handler + `}]`:                     "fx does not have the event",
		`"Stop": {` + handler + `}`:                                 "must be a list",
		`"Stop": [{"command": "a"}]`:                                "needs a list of handlers",
		`"Stop": [{"hooks": [{"type": "command"}]}]`:                `needs a "command"`,
		`"Stop": [{"hooks": [{"command": "a", "timeout": "5"}]}]`:   "must be a number of seconds",
		`"Stop": [{"hooks": [{"command": "a", "if": "Bash"}]}]`:     "is not about a tool",
		`"Stop": [{"hooks": [{"type": "http", "url": "u"}]}]`:       `its type is "http"`,
		`"Stop": [{` + handler + `},]`:                              "hooks.json:1:",
	} {
		got := hooksIn(t, map[string]string{"project/.fx/hooks.json": `{"hooks": {` + events + `}}`})
		if !strings.Contains(got, want) || strings.Contains(got, "pending") {
			t.Errorf("%s gives %q, which should have %q", events, got, want)
		}
	}
}

func TestAToolsNameInAnotherCaseIsPointedOut(t *testing.T) {
	const file = `{"hooks": {"PreToolUse": [{"matcher": "Edit|bash", "hooks": [{"command": "a"}]}]}}`

	if got := hooksIn(t, map[string]string{".fx/settings.json": file}); !strings.Contains(got, `the tool is "Bash"`) {
		t.Errorf("the hooks are %q", got)
	}
}

func FuzzHookFile(f *testing.F) {
	f.Add(stopHook("a", `, "disableAllHooks": false`))
	f.Add(`{"hooks": {"PreToolUse": [{"matcher": "Edit|mcp__.*", "hooks": [
		{"type": "command", "command": "a", "args": ["b"], "timeout": 1.5, "if": "Bash(git *)", "async": true}]}]}}`)

	f.Fuzz(func(t *testing.T, content string) {
		home := t.TempDir()
		if err := os.Mkdir(filepath.Join(home, ".fx"), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(home, ".fx", "hooks.json"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(filepath.Join(home, "profile"), home)
		if err != nil {
			t.Fatal(err)
		}

		// Nothing in a project's file can approve a hook.
		for _, hook := range loaded.LoadHooks(filepath.Join(home, "elsewhere")).List {
			if hook.State == config.Approved {
				t.Fatalf("%+v would run", hook)
			}
		}
	})
}
