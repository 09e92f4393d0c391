package shellscan

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file walks the statements of a script and tracks the shell's current folder. Whether a cd
// succeeds is not known, so the walk carries every folder that the shell may be in.
//
// To "follow" a piece of syntax is to record the commands and paths in it. Where that cannot be done
// exactly, a.doubt marks the line as not understood, and the walk goes on to find what it can.

// outcome lists the folders that the shell may be in after a statement.
type outcome struct {
	onSuccess []string
	onFailure []string
}

// stayIn returns the outcome of a statement that ends in dirs whether or not it succeeds.
func stayIn(dirs []string) outcome {
	return outcome{onSuccess: dirs, onFailure: dirs}
}

// either returns the folders for a next statement that runs in both cases.
func (o outcome) either() []string {
	return union(o.onSuccess, o.onFailure)
}

// union returns the folders of all the lists, sorted and without duplicates.
func union(lists ...[]string) []string {
	dirs := slices.Concat(lists...)
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (a *analysis) followStatements(statements []*syntax.Stmt, dirs []string) outcome {
	outerVariables := a.variables

	last := outcome{onSuccess: dirs}
	for _, statement := range statements {
		variables := a.variables
		last = a.followStatement(statement, last.either())

		// The next statement also runs if "cd a && x=1" has stopped before its assignment.
		if _, isCall := statement.Cmd.(*syntax.CallExpr); !isCall {
			a.variables = variables
		}
	}

	a.variables = outerVariables
	return last
}

func (a *analysis) followStatement(statement *syntax.Stmt, dirs []string) outcome {
	a.steps++
	if len(dirs) > maxDirs {
		a.doubt("it changes folders too often to follow")
		dirs = dirs[:1]
	}

	isDetached := statement.Background || statement.Coprocess || statement.Disown
	wasInBackground := a.hazards.inBackground
	a.hazards.inBackground = wasInBackground || isDetached

	for _, redirect := range statement.Redirs {
		a.followRedirect(redirect, dirs)
	}

	variables := a.variables
	after := a.followCommand(statement, dirs)
	a.hazards.inBackground = wasInBackground
	if isDetached || !assignsOnSuccess(statement) {
		a.variables = variables
	}

	switch {
	case isDetached:
		// The statement runs in a subshell, which cannot move this shell.
		return stayIn(dirs)
	case statement.Negated:
		return outcome{onSuccess: after.onFailure, onFailure: after.onSuccess}
	}
	return after
}

// assignsOnSuccess reports whether a statement's success means that its assignments were made in this shell.
func assignsOnSuccess(statement *syntax.Stmt) bool {
	if statement.Negated || len(statement.Redirs) > 0 {
		return false
	}

	binary, isBinary := statement.Cmd.(*syntax.BinaryCmd)
	_, isCall := statement.Cmd.(*syntax.CallExpr)
	return isCall || isBinary && binary.Op == syntax.AndStmt
}

// followCommand follows what is left of a statement without its redirections, "!" and "&".
func (a *analysis) followCommand(statement *syntax.Stmt, dirs []string) outcome {
	switch command := statement.Cmd.(type) {
	case nil:
		// The statement has only redirections, as in "> file".
	case *syntax.CallExpr:
		return a.followCall(command, statement.Redirs, dirs)
	case *syntax.BinaryCmd:
		return a.followBinary(command, dirs)
	case *syntax.Block:
		return a.followStatements(command.Stmts, dirs)
	case *syntax.Subshell:
		a.followStatements(command.Stmts, dirs)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return a.followStatement(command.Stmt, dirs)
		}
	case *syntax.IfClause:
		return a.followIf(command, dirs)
	case *syntax.ForClause:
		a.followLoop(command, dirs)
	case *syntax.DeclClause:
		a.followDeclaration(command, dirs)
	default:
		a.doubt("it uses shell syntax that is not followed: %s", sourceOf(command))
		a.findCommandsIn(command, dirs)
	}
	return stayIn(dirs)
}

// findCommandsIn lists the commands inside syntax that is not followed, so that rules see them.
func (a *analysis) findCommandsIn(node syntax.Node, dirs []string) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		statement, ok := inner.(*syntax.Stmt)
		if !ok {
			return true
		}
		a.followStatements([]*syntax.Stmt{statement}, dirs)
		return false
	})
}

// followBinary follows "X && Y", "X || Y" and "X | Y".
func (a *analysis) followBinary(binary *syntax.BinaryCmd, dirs []string) outcome {
	variables := a.variables
	left := a.followStatement(binary.X, dirs)
	if binary.Op != syntax.AndStmt {
		a.variables = variables
	}

	switch binary.Op {
	case syntax.AndStmt:
		right := a.followStatement(binary.Y, left.onSuccess)
		return outcome{
			onSuccess: right.onSuccess,
			onFailure: union(left.onFailure, right.onFailure),
		}
	case syntax.OrStmt:
		right := a.followStatement(binary.Y, left.onFailure)
		return outcome{
			onSuccess: union(left.onSuccess, right.onSuccess),
			onFailure: right.onFailure,
		}
	default: // A pipe.
		a.inputIsFileNames = pipesFileNames(binary.X, binary.Y) && !a.mayHideOptions(binary.X)
		right := a.followStatement(binary.Y, dirs)
		a.inputIsFileNames = false

		// bash runs the last command of a pipeline in a subshell, but zsh runs it in the shell.
		return stayIn(union(dirs, right.either()))
	}
}

// pipesFileNames reports whether, in "from | to", the input of to is a list of file names.
func pipesFileNames(from, to *syntax.Stmt) bool {
	producer, fromIsCall := from.Cmd.(*syntax.CallExpr)
	_, toIsCall := to.Cmd.(*syntax.CallExpr)
	if !fromIsCall || !toIsCall {
		return false
	}

	// One redirection, such as 2>/dev/null, is common. Several can reroute the pipe.
	if len(from.Redirs) > 1 || len(to.Redirs) > 1 {
		return false
	}
	return !slices.ContainsFunc(to.Redirs, replacesInput) && printsFileNames(producer)
}

// mayHideOptions reports whether a command may get options that printsFileNames cannot see in its source.
func (a *analysis) mayHideOptions(statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	hasBraces := func(w *syntax.Word) bool { return hasBraceExpansion(w.Lit()) && strings.Contains(w.Lit(), "-") }
	return !isCall || a.usesVariables(call) || slices.ContainsFunc(call.Args, hasBraces)
}

// printsFileNames reports whether a command prints nothing but the names of files that it found.
func printsFileNames(call *syntax.CallExpr) bool {
	var words []string
	for _, argument := range call.Args {
		words = append(words, literalText(argument))
	}
	text := strings.Join(words, " ") + " "

	switch {
	case strings.HasPrefix(text, "find "):
		return !containsAnyOf(text, " -printf ", " -exec")
	case strings.HasPrefix(text, "git ls-files "):
		return !strings.Contains(text, " --f") // --format prints any text, and can be shortened.
	}
	return false
}

// followIf follows every branch, since it is not known which one runs.
func (a *analysis) followIf(clause *syntax.IfClause, dirs []string) outcome {
	var afterBranches []string
	for branch := clause; branch != nil; branch = branch.Else {
		dirs = a.followStatements(branch.Cond, dirs).either()
		afterBody := a.followStatements(branch.Then, dirs).either()
		afterBranches = union(afterBranches, afterBody)
	}
	return stayIn(union(dirs, afterBranches))
}

// followLoop follows the body of a loop once for each value, so that the variable is known. If the values
// are computed, or too many, it follows the body once with a computed variable.
func (a *analysis) followLoop(loop *syntax.ForClause, dirs []string) {
	const unknownValues = "it loops over values that are not known"

	name, values := a.loopValues(loop, dirs)
	isForeign := func(value word) bool { return !value.known && !value.computed }
	if len(values) == 0 || slices.ContainsFunc(values, isForeign) || a.outOfSteps() {
		a.doubt(unknownValues)
		a.findCommandsIn(loop, dirs)
		return
	}

	if !allKnown(values) || len(values) > maxLoopValues {
		mayBeOption := func(value word) bool { return !value.startsWithoutDash }
		values = []word{{computed: true, startsWithoutDash: !slices.ContainsFunc(values, mayBeOption)}}

		a.variableDoubt = cmp.Or(a.variableDoubt, unknownValues)
		a.hazards.delayed = true // The start of the body also runs after its end.
	}

	// The inner loop would leave the outer one's variable with a value that is not tracked.
	if _, ok := a.variables[name]; ok {
		a.doubt("its loops share a variable")
	}

	outerVariables := a.variables
	for _, value := range values {
		a.setVariable(name, value)
		after := a.followStatements(loop.Do, dirs)
		if !slices.Equal(after.either(), dirs) {
			a.doubt("it changes folders in a loop")
		}
	}
	a.variables = outerVariables
}

// loopValues returns the variable and the values of "for name in values". For any other kind of
// loop it returns no values.
func (a *analysis) loopValues(loop *syntax.ForClause, dirs []string) (name string, values []word) {
	iteration, ok := loop.Loop.(*syntax.WordIter)
	if !ok || loop.Select {
		return "", nil
	}

	name = iteration.Name.Value
	// Without "in", the loop is over the script's arguments, which are not known.
	if !iteration.InPos.IsValid() || !isOrdinaryVariable(name) {
		return "", nil
	}

	for _, item := range iteration.Items {
		for _, value := range a.expandWords([]*syntax.Word{item}, dirs) {
			value.computed = value.computed || isNumberRange(item)
			// Of a word that splits, only the first piece has the known start.
			value.startsWithoutDash = value.startsWithoutDash && !value.maySplit || printsNames(item)
			values = append(values, value)
		}
	}
	return name, values
}
