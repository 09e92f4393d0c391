package tui

import (
	"github.com/fx/fx/cli/internal/tui/completion"
	"github.com/fx/fx/cli/internal/tui/picker"
	"github.com/fx/fx/cli/internal/tui/slash"
)

// This file runs a slash command, and has /help. The table of commands is in package slash.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. A picker is a
// list to choose from, and its rows carry such messages.

// commandHandlers has a function for each row of slash.Commands. A handler is called only if the
// command's needs are met, and gets the rest of the line. This is a function because a variable
// would be an initialisation cycle: some handlers run other commands.
func commandHandlers() map[string]func(a *App, arguments string) {
	return map[string]func(*App, string){
		"help": func(a *App, _ string) { a.handle(showCommands{}) },

		"clear":   clearConversation,
		"reset":   resetConversation,
		"resume":  func(a *App, id string) { a.handle(resume{id}) },
		"rename":  rename,
		"fork":    pickFork,
		"compact": compact,
		"context": showContext,
		"copy":    copyReply,
		"export":  export,

		"plan":      plan,
		"diff":      showDiff,
		"review":    reviewChanges,
		"undo":      undo,
		"redo":      redo,
		"rewind":    rewind,
		"init":      func(a *App, _ string) { sendPrompt(a, initPrompt) },
		"image":     attachImage,
		"paste":     pasteImage,
		"images":    listImages,
		"terminals": manageTerminals,
		"agents":    pickSubagent,
		"detach":    detach,

		"mcp":    manageMCP,
		"hooks":  listHooks,
		"skills": manageSkills,

		"model":    chooseModel,
		"effort":   chooseEffort,
		"fast":     chooseFast,
		"provider": pickProvider,
		"logout":   logout,
		"usage":    showSpending,
		"credits":  showCredits,

		"permissions": managePermissions,
		"allowlist":   manageAllowlist,
		"sandbox":     chooseSandbox,
		"workspace":   manageFolders,
		"add-dir":     func(a *App, path string) { manageFolders(a, "add "+path) },
		"shell":       reloadShell,

		"settings":   manageSettings,
		"statusline": toggleStatusSegment,
		"sound":      chooseSound,

		"status":   func(a *App, _ string) { a.notice("Status", "fx v"+a.launch.Version, statusLines(a)...) },
		"stats":    showStats,
		"version":  func(a *App, _ string) { a.notice("Version", a.launch.Version) },
		"trace":    saveTrace,
		"feedback": giveFeedback,
		"quit":     func(a *App, _ string) { a.quit() },
	}
}

// runCommand runs a line that starts with a slash command.
type runCommand struct{ line string }

func (m runCommand) handle(a *App) {
	command, found := slash.Find(m.line)
	_, arguments := slash.CutWord(m.line)
	name := "/" + command.Name

	switch {
	case !found:
		a.warn("", unknownCommand(a, m.line))
	case command.Needs != slash.Nothing && !a.conv.isOpen():
		a.warn("", name+" needs a conversation, and none is open; /provider sets one up")
	case command.Needs == slash.IdleConversation && a.active():
		a.refuseDuringWork(name)
	case command.Usage == "" && arguments != "":
		a.warn("", name+" takes nothing after it")
	default:
		commandHandlers()[command.Name](a, arguments)
	}
}

func unknownCommand(a *App, line string) string {
	var others []string
	for _, c := range a.conv.commands {
		others = append(others, c.Name)
	}
	for _, skill := range a.conv.skills {
		others = append(others, skill.Name)
	}
	return slash.Unknown(line, others...)
}

func (a *App) refuseDuringWork(what string) {
	a.warn("", what+" is not available while work is going on; wait, or press Esc")
}

// showUsage answers arguments that a command does not understand.
func (a *App) showUsage(name string) {
	command, _ := slash.Find(name)
	a.warn("Usage", "/"+name+" "+command.Usage)
}

// showCommands is the first page of /help.
type showCommands struct{}

func (showCommands) handle(a *App) {
	var commands []picker.Item[completion.Edit]
	for _, c := range slash.Commands {
		commands = append(commands, completion.CommandItem(c, c.Name, a.setup.Interface.MenuCategories))
	}

	a.openPicker(pickerConfig{
		Title:   "Commands",
		Items:   picker.ConvertItems(commands, func(edit completion.Edit) message { return applyEdit{edit} }),
		Tall:    true,
		TabHint: "Tab keys",
		Tab:     showKeys{},
	})
}

// showKeys is the second page. It has the keys that nobody would guess, and docs/shell.md has all.
type showKeys struct{}

func (showKeys) handle(a *App) {
	items := []item{
		{Label: "@", Detail: "Name a file, and attach it if it is small"},
		{Label: "$", Detail: "Name a skill, which is loaded first"},
		{Label: "!", Detail: "Run your own command; the model sees its output"},
		{Label: "Enter", Detail: "Send; during a turn, steer it"},
		{Label: "Tab in a turn", Detail: "Queue the message for after the turn"},
		{Label: "Shift+Enter", Detail: `New line; also Alt+Enter, Ctrl+J, or \ and Enter`},
		{Label: "Esc", Detail: "Stop the turn"},
		{Label: "↑", Detail: "Take back a waiting message, or go through history"},
		{Label: "Shift+Tab", Detail: "Go through the modes ask, auto and plan"},
		{Label: "Ctrl+O", Detail: "Show the full transcript"},
		{Label: "Ctrl+R", Detail: "Search history"},
		{Label: "Ctrl+X Ctrl+E", Detail: "Edit the draft in $EDITOR"},
		{Label: "Ctrl+V", Detail: "Attach the image on the clipboard"},
		{Label: "Ctrl+P", Detail: "Choose the model"},
		{Label: "Ctrl+L", Detail: "Clear the display"},
		{Label: "Ctrl+D", Detail: "Leave fx"},
	}

	a.openPicker(pickerConfig{
		Title:     "Keys",
		Items:     items,
		Tall:      true,
		EnterHint: "close",
		TabHint:   "Tab commands",
		Tab:       showCommands{},
	})
}
