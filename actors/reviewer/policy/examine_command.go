package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/text"
)

// This file splits a command line into findings. Package shellscan has already listed the line's
// commands and paths; here they meet the rules and the workspace.
//
// A finding describes one part of the line: the rule that matches it, and its concern, which is the
// reason to review it. A part without a concern is routine, and one without a rule is left to the
// permission mode. A rule "stops" if it denies or asks. It "names targets" if its pattern is not a
// bare "*", and otherwise it is a "general" rule. A wrapper is a command that runs another, as sudo does. A
// path's standing is what the caller has looked up about it: whether it is new, could be restored by an
// undo, or is scratch in a temporary folder.

// examineCommandLine returns the findings for, in this order: each command of a line, the files
// that count as reads or edits of their own, whatever the analysis cannot see, and the whole line.
func (p Policy) examineCommandLine(toolName string, command *Command, standings Standings) findings {
	tool := toolID{name: toolName, category: CategoryBash}
	subject := quoteCommand(command.Text)

	commands := p.examineCommands(tool, command.Line.Commands)
	files := p.examineUsedPaths(command.Line.Paths, standings, commands)
	if command.TTY {
		addTerminalConcern(commands)
	}
	p.applyAcceptedRules(command.Line.Commands, commands)
	parts := slices.Concat(commands, files, p.examineUnseen(tool, command))

	// Even a line that does nothing, such as "cd src", is a command and needs permission.
	if parts.allHarmless() {
		parts = append(parts, finding{subject: subject, rule: generalRule(p.Rules, tool)})
	}

	lineRule := p.ruleForWholeLine(tool, command)

	// In another shell, or typed into a program, the same text may mean something else.
	startsInUsersShell := command.Into == nil && command.Shell == ""
	if allows(lineRule) && startsInUsersShell {
		extendLineRule(lineRule, parts)
	}

	// The line as a whole needs no permission of its own. Its finding only lets its rule take effect.
	return append(parts, finding{subject: subject, rule: lineRule, harmless: true})
}

func quoteCommand(command string) string {
	return "`" + text.Line(command, maxSubjectBytes) + "`"
}

// examineCommands returns one finding for each command, at the same index.
func (p Policy) examineCommands(tool toolID, commands []shellscan.Command) findings {
	parts := make(findings, len(commands))
	for i, command := range commands {
		rule := p.ruleForCommand(tool, command)

		// A command without a rule of its own may be allowed by its wrapper's rule. The wrapper comes
		// earlier in the list, so its finding is already there.
		if command.Wrapper != shellscan.NoCommand && !namesTargets(rule) {
			wrapperRule := parts[command.Wrapper].rule
			if allowsWrapped(wrapperRule, command) {
				rule = wrapperRule
			}
		}

		// The unknown words of a command could be just what another rule stops, so the mode decides.
		if !command.Certain && allows(rule) && stopsSomeTargets(p.Rules, tool) {
			rule = nil
		}

		// The class Passes is for a command that only runs another, or changes the folder.
		parts[i] = finding{
			subject:   quoteCommand(command.Text),
			rule:      rule,
			concern:   command.Concern,
			harmless:  command.Class == shellscan.Passes,
			mayChange: command.Class.MayChange(),
			onlyReads: command.Class == shellscan.Reads && command.Certain,
		}
	}
	return parts
}

// ruleForCommand returns the rule that matches one command, or nil.
func (p Policy) ruleForCommand(tool toolID, command shellscan.Command) *config.Rule {
	return findRule(p.Rules, tool, func(rule *config.Rule) bool {
		switch {
		case isForAllTargets(rule):
			// A deny of "*" skips cd and timeout, so they can accompany an allowed command.
			return command.Class != shellscan.Passes
		case allows(rule):
			return command.Certain && matchCommand(rule.Pattern, command.Text)
		}
		// A rule that stops a command also matches it without its folder and git's options.
		return matchCommand(rule.Pattern, command.Text) || matchCommand(rule.Pattern, command.Plain)
	})
}

// allowsWrapped reports whether the rule of a wrapper also allows the command that it runs. The
// rule must name that program: "sudo apt install *" allows apt, but "sudo *" allows only sudo.
func allowsWrapped(wrapperRule *config.Rule, command shellscan.Command) bool {
	program, _, _ := strings.Cut(command.Text, " ")
	return allows(wrapperRule) && slices.Contains(strings.Fields(wrapperRule.Pattern), program)
}

// addTerminalConcern keeps the commands of a line that gets a terminal from being routine.
func addTerminalConcern(commands findings) {
	for i, command := range commands {
		if !command.harmless && command.concern == "" {
			commands[i].concern = "it gets a terminal that outlives fx"
		}
	}
}

// examineUsedPaths returns the findings for the paths of a line. A redirection is a read or an edit
// of its own. An argument is part of its command, so its concern is added to that command's
// finding, where a rule that allows the command covers it.
func (p Policy) examineUsedPaths(paths []shellscan.Path, standings Standings, commands findings) findings {
	var parts findings
	for _, found := range paths {
		used := p.usedPathOf(found, standings)

		switch used.Use {
		case shellscan.Output:
			parts = append(parts, p.examineOutput(used))
		case shellscan.Input:
			parts = append(parts, p.examineInput(used))
		default:
			read := p.examineRead(fileRead, used.path)
			if stopsReader(read.rule, used) {
				parts = append(parts, read)
			}
			if used.Use == shellscan.Altered {
				edit := p.examineEdit(fileWrite, used.path, used.standing)
				if stops(edit.rule) && !isForAllTools(edit.rule) {
					parts = append(parts, edit)
				}
			}

			concern := p.argumentConcern(used, read)
			switch {
			case concern == "":
				// The path is routine.
			case used.Command == shellscan.NoCommand: // as in PYTHONPATH=../other
				parts = append(parts, finding{subject: read.subject, concern: "it " + concern})
			case commands[used.Command].concern == "":
				commands[used.Command].concern = read.subject + " " + concern
			}
		}
	}
	return parts
}

// usedPath is a path of a line, with what is known about it.
type usedPath struct {
	shellscan.Path
	path     workspace.Path
	standing Standing
}

func (p Policy) usedPathOf(found shellscan.Path, standings Standings) usedPath {
	used := usedPath{Path: found, path: workspace.Of(p.Paths, found.Real), standing: standings[found.Real]}
	used.path.Written = found.Written

	// An additional directory holds the user's work, wherever it is.
	if p.isInWorkspace(used.path.Real) {
		used.standing.Region = workspace.Elsewhere
	}
	return used
}

// examineOutput examines the target of a redirection, or of a command such as tee. Unlike a file tool, a
// command keeps no copy of what it overwrites.
func (p Policy) examineOutput(used usedPath) finding {
	edit := p.examineEdit(fileWrite, used.path, used.standing)
	if edit.concern != "" || !used.Overwrites || used.standing.isScratch() {
		return edit
	}

	switch {
	case used.Doubt != "":
		edit.concern = "it " + used.Doubt
	case !used.standing.New && !used.standing.Restorable:
		edit.concern = "it " + isNotRestorable
	}
	return edit
}

// examineInput examines the source of a redirection. Unlike a file tool's read, it is not routine everywhere.
func (p Policy) examineInput(used usedPath) finding {
	read := p.examineRead(fileRead, used.path)
	if read.concern == "" && !p.isWithinReach(used) {
		read.concern = "it " + isOutsideWorkspace
		read.harmless = false
	}
	read.onlyReads = true
	return read
}

// isWithinReach reports whether a routine command may be given a path that it does not alter.
func (p Policy) isWithinReach(used usedPath) bool {
	switch used.standing.Region {
	case workspace.TempFile:
		return true
	case workspace.TempRoot:
		return used.Use == shellscan.Named
	case workspace.TempFolder, workspace.Dependency:
		// A build would run the code that is there, and a formatter would change it.
		return used.Use != shellscan.MaybeWritten
	default:
		return p.isInWorkspace(used.path.Real)
	}
}

// stopsReader reports whether a read rule stops a command that is given a path.
func stopsReader(rule *config.Rule, used usedPath) bool {
	// Of the arguments of a build, those that are files are also listed as mentioned.
	if used.Use == shellscan.Named || used.Use == shellscan.MaybeWritten {
		return false
	}
	// A rule for all tools has already been weighed against the command's own rules.
	if !stops(rule) || isForAllTools(rule) {
		return false
	}

	// A known reader, such as cat, surely reads a file that exists. Any other command is stopped only by a
	// rule that names the path.
	isSurelyRead := (used.Use == shellscan.Shown || used.Use == shellscan.Searched) && !used.Missing
	return isSurelyRead || namesTargets(rule)
}

// argumentConcern says why a path keeps its command from being routine, or returns "". Read is the
// finding for a read of the path.
func (p Policy) argumentConcern(used usedPath, read finding) string {
	needsPermissionToRead := !read.harmless && !allows(read.rule)
	containsHome := workspace.Within(used.path.Real, p.Paths.Home)

	switch {
	case used.Use == shellscan.Altered:
		return p.alterationConcern(used)
	case !p.isWithinReach(used):
		return isOutsideWorkspace
	case used.Use != shellscan.Named && needsPermissionToRead:
		// Only a credential file needs permission to be read, and merely naming it is fine.
		return isCredentialFile
	case used.Use == shellscan.Searched && containsHome:
		return holdsHomeFolder
	case used.Use == shellscan.MaybeWritten && p.isProtectedPath(used.path):
		return isProtectedFile
	}
	return ""
}

// alterationConcern is argumentConcern for a file that a command such as rm alters.
func (p Policy) alterationConcern(used usedPath) string {
	concern := cmp.Or(p.editConcern(used.path, used.standing), used.Doubt)
	if concern == "" && !used.standing.Restorable && !used.standing.isScratch() {
		return isNotRestorable
	}
	return concern
}

// examineUnseen returns a finding for each reason why a line may do more than its analysis shows.
// No pattern can be matched against that, so only the general rule for commands applies.
func (p Policy) examineUnseen(tool toolID, command *Command) findings {
	general := generalRule(p.Rules, tool)
	unseen := func(concern string, rule *config.Rule) finding {
		return finding{
			subject:   quoteCommand(command.Text),
			rule:      rule,
			concern:   concern,
			mayChange: true,
		}
	}

	var parts findings
	if command.Line.Doubt != "" {
		rule := general
		// What was not understood could hide a command that another rule stops.
		if allows(rule) && stopsSomeTargets(p.Rules, tool) {
			rule = nil
		}
		parts = append(parts, unseen(command.Line.Doubt, rule))
	}

	switch {
	case command.Into != nil:
		parts = append(parts, unseen("it is typed into a running program", general))
	case command.Shell != "":
		parts = append(parts, unseen("it runs in another shell, "+command.Shell, general))
	}
	return parts
}

// ruleForWholeLine returns the rule that matches a line as one text, or nil. Any rule matches a
// line that it spells out exactly. A rule that stops can also match several commands with
// wildcards, as "curl * | sh" does.
func (p Policy) ruleForWholeLine(tool toolID, command *Command) *config.Rule {
	line := strings.TrimSpace(command.Text)
	hasSeveralCommands := len(command.Line.Commands) > 1

	return findRule(p.Rules, tool, func(rule *config.Rule) bool {
		if rule.Pattern == line {
			return true
		}
		stopsSequence := stops(rule) && namesTargets(rule) && spansCommands(rule.Pattern)
		return stopsSequence && hasSeveralCommands && matchWildcard(rule.Pattern, line)
	})
}

// spansCommands reports whether a pattern is meant to match more than one command.
func spansCommands(pattern string) bool {
	return strings.ContainsAny(pattern, "|;&") || strings.HasPrefix(pattern, "*")
}

// extendLineRule lets a rule that allows an exact line decide the line's parts too. A part keeps a
// rule that names it, and any rule for edits.
func extendLineRule(lineRule *config.Rule, parts findings) {
	for i, part := range parts {
		hasEditRule := part.rule != nil && part.rule.Category == CategoryEdit
		if !namesTargets(part.rule) && !hasEditRule {
			parts[i].rule = lineRule
		}
	}
}
