package shellscan

import (
	"strings"
)

// A command is routine if it may run without a review, and the table in routine.go lists those that
// are. For some programs the options alone do not decide that: awk, for one, can write a file from
// its script. Their entries name one of the checks in this file, in awk.go, sed.go or tasks.go.

// check reports whether a command is routine with these arguments.
type check func(args commandArgs) bool

// commandArgs are the arguments after a command's program and subcommand.
type commandArgs struct {
	all []string
	// operands are the arguments that are neither options nor the values of the entry's textOptions.
	operands []string
	// exists reports whether a path exists, as seen from the command's folder.
	exists func(path string) bool
	// isPlainFile reports whether it is a regular file there.
	isPlainFile func(path string) bool
}

func noArguments(args commandArgs) bool {
	return len(args.all) == 0
}

func noOperands(args commandArgs) bool {
	return len(args.operands) == 0
}

// hasNoOutputOperand is for programs that write to their second operand. To count the operands it must
// know every option: flags take no value, and those withNumber take a number. Whatever follows the first
// operand is a second one, since some of these programs look for no options there.
func hasNoOutputOperand(flags, withNumber wordList) check {
	isNumber := func(text string) bool { return text != "" && madeOf(text, digits+"abcdefx") && text[0] <= '9' }

	return func(args commandArgs) bool {
		rest := args.all
		for len(rest) > 0 && hasDash(rest[0]) && rest[0] != "-" {
			option := rest[0]
			rest = rest[1:]

			switch {
			case flags.has(option), isGroupOf(option, flags):
			case withNumber.has(option[:2]) && isNumber(option[2:]):
			case withNumber.has(option) && len(rest) > 0 && isNumber(strings.TrimLeft(rest[0], "+-")):
				rest = rest[1:]
			default:
				return false
			}
		}
		return len(rest) <= 1
	}
}

func operandsAmong(list wordList) check {
	return func(args commandArgs) bool {
		return all(args.operands, list.has)
	}
}

func oneOperandAmong(list wordList) check {
	return func(args commandArgs) bool {
		return len(args.operands) == 1 && list.has(args.operands[0])
	}
}

// noCodeInSubscripts is for the shell's built-in commands, which can evaluate name[$(code)] even
// when it is quoted.
func noCodeInSubscripts(args commandArgs) bool {
	return all(args.all, func(argument string) bool {
		_, subscript, _ := strings.Cut(argument, "[")
		return !containsAnyOf(subscript, "$(", "`")
	})
}

// The next three checks let only numbers reach a place where zsh evaluates arithmetic. A name there is a
// variable, whose value is evaluated in turn and can run a command.

func onlyNumbers(args commandArgs) bool {
	return all(args.all, isNumeric)
}

func testEvaluatesNoName(args commandArgs) bool {
	const numeric wordList = "-t -eq -ne -lt -le -gt -ge"

	for i := 1; i < len(args.all); i++ {
		previous, current := args.all[i-1], args.all[i]
		nameFollows := numeric.has(previous) && !isNumeric(current)
		namePrecedes := numeric.has(current) && current != "-t" && !isNumeric(previous)
		if nameFollows || namePrecedes {
			return false
		}
	}
	return noCodeInSubscripts(args)
}

func printfEvaluatesNoName(args commandArgs) bool {
	words := args.all
	if len(words) > 0 && (words[0] == "--" || words[0] == "-") {
		words = words[1:]
	}
	return noCodeInSubscripts(args) && (len(words) == 0 || formatsOnlyText(words[0]) || all(words[1:], isNumeric))
}

func isNumeric(text string) bool {
	return madeOf(text, digits+".-")
}

// formatsOnlyText reports whether every conversion in a format of printf is like %s or %-20s.
func formatsOnlyText(format string) bool {
	// To zsh, a character code can stand for the percent sign.
	if !hasOnlyPlainEscapes(format) {
		return false
	}

	conversions := strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:]
	return all(conversions, func(conversion string) bool {
		return strings.HasPrefix(strings.TrimLeft(conversion, digits+".-"), "s")
	})
}

// dateOnlyPrints accepts formats such as +%F. Any other operand sets the clock.
func dateOnlyPrints(args commandArgs) bool {
	return all(args.operands, func(operand string) bool {
		return strings.HasPrefix(operand, "+")
	})
}

// jqOnlyFilters accepts filters that neither read the environment nor load modules. A field such
// as .env is fine.
func jqOnlyFilters(args commandArgs) bool {
	const forbidden wordList = "env ENV import include"
	endsName := func(r rune) bool { return !strings.ContainsRune(alphanumerics+"._", r) }

	for _, operand := range args.operands {
		for name := range strings.FieldsFuncSeq(operand, endsName) {
			beforeField, _, _ := strings.Cut(name, ".")
			if forbidden.has(beforeField) {
				return false
			}
		}
	}
	return true
}

// namesABranch tells "git checkout main" from "git checkout file", which discards changes.
func namesABranch(args commandArgs) bool {
	if len(args.operands) != 1 {
		return false
	}
	return isSimpleName(args.operands[0]) && !args.exists(args.operands[0])
}

// isErrorCode accepts one argument such as E0502.
func isErrorCode(args commandArgs) bool {
	return len(args.all) == 1 && madeOf(args.all[0], "E"+digits)
}

// namesPlainFiles accepts no folder, link or pattern.
func namesPlainFiles(args commandArgs) bool {
	return all(args.operands, isSimpleName) && all(args.operands, args.isPlainFile)
}

// namesRemotes accepts "git fetch origin main", but no URL and no refspec such as +main:main.
func namesRemotes(args commandArgs) bool {
	return all(args.operands, isSimpleName)
}

// isSimpleName accepts a name such as origin or fix/median, which cannot be taken for an option
// or for a path that leaves the current folder.
func isSimpleName(name string) bool {
	if name == "" || strings.ContainsAny(name[:1], "./-") {
		return false
	}
	return madeOf(name, alphanumerics+"._-/")
}
