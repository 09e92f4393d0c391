package shellscan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file decides whether the variables that a line sets are harmless. If one is not, the command
// needs a review, or a.doubt marks the whole line as not understood.
//
// An "ordinary" variable means nothing to the shell or to a program, so it only matters where it is expanded.
// Its value is tracked for the statements that cannot run unless it was set. Elsewhere it is not known.

// harmlessVariables may be set for a command that runs without a review. Any other variable, such
// as PATH or LD_PRELOAD, is assumed to change what a program does.
const harmlessVariables wordList = "CI DEBUG V VERBOSE NO_COLOR FORCE_COLOR TERM LANG LC_ALL TZ " +
	"CGO_ENABLED GOOS GOARCH GOMAXPROCS GOWORK NODE_ENV RAILS_ENV RUST_BACKTRACE RUST_LOG " +
	"PYTHONPATH PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED"

// followDeclaration follows export, declare, local and the like. Only an export of harmless
// variables is understood. Without arguments, export prints the environment.
func (a *analysis) followDeclaration(declaration *syntax.DeclClause, dirs []string) {
	harmless := a.followAssignments(declaration.Args, dirs)

	exportsVariables := declaration.Variant.Value == "export" && len(declaration.Args) > 0
	if !harmless || !exportsVariables {
		a.doubt("it sets or prints variables: %s", sourceOf(declaration))
	}
}

// followAssignments follows every assignment, and reports whether all of them are harmless.
func (a *analysis) followAssignments(assignments []*syntax.Assign, dirs []string) bool {
	allHarmless := true
	for _, assignment := range assignments {
		harmless := a.followAssignment(assignment, dirs)
		allHarmless = allHarmless && harmless
	}
	return allHarmless
}

// followAssignment reports whether an assignment is harmless.
func (a *analysis) followAssignment(assignment *syntax.Assign, dirs []string) bool {
	// A naked assignment has no "=", as in "export x".
	setsValue := assignment.Name != nil && !assignment.Naked
	setsArray := assignment.Index != nil || assignment.Array != nil
	if !setsValue || setsArray {
		a.findCommandsIn(assignment, dirs)
		return false
	}

	value := word{known: true}
	if assignment.Value != nil {
		value = a.expandWord(assignment.Value, dirs)
	}
	return a.followVariable(assignment.Name.Value, value, dirs)
}

// followVariable reports whether it is harmless to give a variable this value. If so, it records
// the paths in the value, as in PYTHONPATH=src, for the policy to check.
func (a *analysis) followVariable(name string, value word, dirs []string) bool {
	if !value.known || !harmlessVariables.has(name) {
		return false
	}
	a.addPathsIn(value.text, pathContext{use: MaybeWritten, command: NoCommand, dirs: dirs})
	return true
}

// zshVariables are zsh's own variables in lower case, apart from those with "path" in their names.
const zshVariables wordList = "aliases argv builtins commands dirstack fignore funcstack functions functrace " +
	"galiases histchars history historywords jobdirs jobstates jobtexts keymaps langinfo mapfile modules " +
	"nameddirs options parameters patchars pipestatus prompt psvar reswords saliases signals status termcap " +
	"terminfo userdirs usergroups watch widgets"

// isOrdinaryVariable accepts a name in lower case, or one capital. It rejects underscores, as in http_proxy.
func isOrdinaryVariable(name string) bool {
	if harmlessVariables.has(name) || zshVariables.has(name) || strings.Contains(name, "path") {
		return false
	}
	return madeOf(name, lowercase+digits) || len(name) == 1 && name != "_"
}

// setsOrdinaryVariables reports whether a command does nothing else, as "f=main.go" does.
func setsOrdinaryVariables(call *syntax.CallExpr) bool {
	return len(call.Args) == 0 && !slices.ContainsFunc(call.Assigns, func(assignment *syntax.Assign) bool {
		isPlain := assignment.Name != nil && !assignment.Append && assignment.Index == nil && assignment.Array == nil
		return !isPlain || !isOrdinaryVariable(assignment.Name.Value)
	})
}

// trackAssignments follows a command for which setsOrdinaryVariables holds.
func (a *analysis) trackAssignments(call *syntax.CallExpr, dirs []string) {
	doubt := "it sets a variable: " + sourceOf(call)
	a.variableDoubt = cmp.Or(a.variableDoubt, doubt)

	for _, assignment := range call.Assigns {
		value := word{known: true}
		if assignment.Value != nil {
			value = a.expandWord(assignment.Value, dirs)
		}

		// An assignment also expands a tilde after a colon, and in zsh a "=".
		isFollowed := (value.known || value.computed) && !containsAnyOf(value.text, ":~", ":=")
		// The end of a scope would bring the earlier value back, which the shell does not do.
		_, isSet := a.variables[assignment.Name.Value]
		if !isFollowed || isSet {
			a.doubt("%s", doubt)
			value = word{}
		}
		a.setVariable(assignment.Name.Value, value)
	}
}

func (a *analysis) setVariable(name string, value word) {
	variables := map[string]word{}
	maps.Copy(variables, a.variables)
	variables[name] = value
	a.variables = variables
}

// usesVariables reports whether a piece of syntax expands one of the line's own variables.
func (a *analysis) usesVariables(node syntax.Node) (found bool) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		if expansion, ok := inner.(*syntax.ParamExp); ok && !found {
			_, found = a.variables[variableName(sourceOf(expansion))]
		}
		return !found
	})
	return found
}

// doubtVariables gives up the tracked values if a command, such as read or source, may have changed them.
func (a *analysis) doubtVariables() {
	if a.variableDoubt != "" && slices.ContainsFunc(a.result.Commands, isUnknown) {
		a.doubt("%s", a.variableDoubt)
	}
}
