package tui

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/slash"
	"github.com/fx/fx/cli/internal/tui/widget"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/supervisor/control"
)

// This file has the commands that decide what may run: /permissions, /allowlist, /sandbox,
// /workspace and /shell.
//
// Three things can decide a call without asking. A rule is in the settings file, either for the
// user or locally for one workspace. A remembered rule covers one exact call, and is saved with the
// conversation. A grant comes from answering "always" in an approval, and lasts until the
// conversation closes.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. App.inOrder
// runs a function on another goroutine, after those queued before it, and then handles the message that
// it returns. A reconfigure message edits the settings file, has the conversation read it again, and
// handles its "then".

// managePermissions is /permissions.
func managePermissions(a *App, arguments string) {
	controls := a.conv.controls
	word, rest := slash.CutWord(arguments)

	switch {
	case word == "":
		a.inOrder("Permissions", func() (message, error) {
			lines, err := permissionLines(controls)
			return notice{topic: "Permissions", text: present.Mode(controls.Setup().Mode), lines: lines}, err
		})

	case arguments == "full-access", arguments == string(messages.ModeFullAccess):
		then := warning{topic: "Permissions", text: fullAccessWarning + ", here and in later runs"}
		saveMode(a, messages.ModeFullAccess, then)

	case slices.Contains(modes, messages.Mode(arguments)):
		mode := messages.Mode(arguments)
		saveMode(a, mode, notice{topic: "Permissions", text: present.Mode(mode)})

	case arguments == "reset":
		a.inOrder("Permissions", func() (message, error) { return nil, controls.DropGrants() })
		then := notice{topic: "Permissions", text: `ask, and what "always" had allowed is forgotten`}
		saveMode(a, messages.ModeAsk, then)

	case word == "remember":
		proposeRule(a, rest)
	case word == "revoke":
		revokeRule(a, rest)
	default:
		a.showUsage("permissions")
	}
}

// permissionLines returns a line for each rule and each grant. It may block.
func permissionLines(controls control.Controls) ([]string, error) {
	setup := controls.Setup()

	lines := ruleLines(setup.Rules)
	for _, rule := range setup.Remembered {
		lines = append(lines, "remembered "+rule.Describe())
	}

	grants, err := controls.Grants()
	for _, grant := range grants {
		lines = append(lines, "allowed for this run: "+text.Line(grant, 200))
	}
	return lines, err
}

// ruleLines lists the rules that are in force. A workspace's local rules replace the user's global
// ones, except that the global denies still hold.
func ruleLines(rules config.Rules) []string {
	describe := func(r config.Rule) string { return fmt.Sprintf("%s %s %s", r.Effect, r.Category, r.Pattern) }

	var lines []string
	for _, rule := range rules.Replaced {
		if rule.Effect == config.Deny {
			lines = append(lines, describe(rule)+" (global)")
		}
	}
	for _, rule := range rules.Active {
		lines = append(lines, describe(rule))
	}
	return lines
}

// proposeRule is /permissions remember. The rule is saved only after the user has confirmed it.
func proposeRule(a *App, arguments string) {
	effect, call := slash.CutWord(arguments)
	tool, object := slash.CutWord(call)

	isEffect := effect == "allow" || effect == "deny"
	if !isEffect || object == "" {
		a.warn("Usage", `/permissions remember allow|deny TOOL JSON, `+
			`such as: remember deny shell {"action":"run","command":"git push"}`)
		return
	}

	controls := a.conv.controls
	a.inOrder("Permissions", func() (message, error) {
		rule, err := controls.Propose(effect, tool, strings.Trim(object, "'"))
		return ruleProposed{rule}, err
	})
}

type ruleProposed struct{ rule record.Remembered }

func (m ruleProposed) handle(a *App) {
	rule := m.rule
	effect := fmt.Sprintf("this would %s, for good in this conversation: %s %s", rule.Effect, rule.Tool, rule.Subject)
	a.notice("Permissions", effect)

	answers := []item{{Label: "Yes", Enter: rememberRule(m)}, {Label: "No"}}
	a.openPicker(pickerConfig{Title: "Remember it?", Items: answers})
}

type rememberRule struct{ rule record.Remembered }

func (m rememberRule) handle(a *App) {
	controls := a.conv.controls
	a.inOrder("Permissions", func() (message, error) {
		return notice{topic: "Remembered", text: m.rule.Describe()}, controls.Remember(m.rule)
	})
}

// revokeRule removes a remembered rule, by the number that /permissions shows for it.
func revokeRule(a *App, number string) {
	id, err := strconv.Atoi(number)
	if err != nil {
		a.showUsage("permissions")
		return
	}

	controls := a.conv.controls
	a.inOrder("Permissions", func() (message, error) {
		return notice{topic: "Permissions", text: fmt.Sprintf("rule %d is revoked", id)}, controls.Revoke(id)
	})
}

// manageAllowlist is /allowlist.
func manageAllowlist(a *App, arguments string) {
	request, err := slash.ParseAllowlist(arguments)

	switch {
	case errors.Is(err, slash.ErrUsage):
		a.warn("Usage", slash.AllowlistUsage)
	case err != nil:
		a.warn("Rules", err.Error())
	case request.Edit == nil:
		a.handle(showRules{request.Scope})
	default:
		change := func(s Settings) error { return s.ChangeRules(request.Scope == slash.Local, request.Edit) }
		a.handle(reconfigure{topic: "Rules", write: []edit{change}, then: showRules{request.Scope}})
	}
}

// showRules lists the rules of one scope.
type showRules struct{ scope slash.Scope }

func (m showRules) handle(a *App) {
	rules := a.setup.Rules
	heading := string(m.scope)

	switch {
	// Local says that the workspace has its own rules. The user's are then in Replaced.
	case m.scope == slash.Local && !rules.Local:
		rules = config.Rules{}
	case m.scope == slash.Local:
		rules.Replaced = nil
		heading = "local, in place of the user's"
	case m.scope == slash.User && rules.Local:
		rules = config.Rules{Active: rules.Replaced}
		heading = "user; here the local ones replace them"
	}

	lines := ruleLines(rules)
	if len(lines) == 0 {
		lines = []string{"none"}
	}
	a.notice("Rules", heading, lines...)
}

// chooseSandbox is /sandbox.
func chooseSandbox(a *App, word string) {
	switch word {
	case "":
		a.handle(showSandbox{})
	case "os", "none":
		change := func(s Settings) error { return s.SaveLocal(encode(word), "sandbox") }
		a.handle(reconfigure{topic: "Sandbox", write: []edit{change}, setsSandbox: true, then: showSandbox{}})
	default:
		a.showUsage("sandbox")
	}
}

type showSandbox struct{}

func (showSandbox) handle(a *App) {
	if a.setup.Sandbox {
		a.notice("Sandbox", "os; commands can write only in the workspace, its additional folders and caches")
	} else {
		a.notice("Sandbox", "none; commands run with your rights")
	}
}

// manageFolders is /workspace.
func manageFolders(a *App, arguments string) {
	action, path := slash.CutWord(arguments)
	path = pathArgument(a, path)

	takesPath := action == "add" || action == "remove"
	switch {
	// The path is missing, or was given to an action that takes none.
	case takesPath != (path != ""):
		a.showUsage("workspace")
	case action == "", action == "list":
		a.handle(showFolders{})
	case takesPath, action == "clear":
		change := func(s Settings) error { return s.ChangeDirectories(action, path) }
		a.handle(reconfigure{topic: "Workspace", write: []edit{change}, then: showFolders{}})
	default:
		a.showUsage("workspace")
	}
}

// pathArgument reads the path after a command, which may have been completed as a mention.
func pathArgument(a *App, written string) string {
	path := strings.Trim(strings.TrimPrefix(written, "@"), `"'`)
	if path == "~" || strings.HasPrefix(path, "~/") {
		return a.setup.Paths.Home + path[1:]
	}
	return path
}

type showFolders struct{}

func (showFolders) handle(a *App) {
	paths := a.setup.Paths

	var lines []string
	for _, dir := range a.setup.Directories {
		lines = append(lines, "and "+widget.AbbreviateHome(paths.Home, dir))
	}
	a.notice("Workspace", widget.AbbreviateHome(paths.Home, paths.Workspace), lines...)
}

// reloadShell is /shell.
func reloadShell(a *App, word string) {
	if word != "reload" {
		a.showUsage("shell")
		return
	}

	a.conv.controls.ReloadShell()
	a.notice("Shell", "its start-up files are read again for the next command, "+
		`and commands that "always" had allowed are asked about anew`)
}
