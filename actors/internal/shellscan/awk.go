package shellscan

// This file recognises the programs of awk that read their operands and print to standard output.

import "strings"

func awkOnlyPrints(args commandArgs) bool {
	return all(args.all, func(argument string) bool {
		// Other options can load a program from a file, where it cannot be checked.
		if hasDash(argument) && !strings.HasPrefix(argument, "-F") && argument != "-v" {
			return false
		}

		// gawk loads code and calls functions indirectly with @.
		reachesOut := containsAnyOf(argument, "@", "system", "getline", "ENVIRON", "ARGV", "SYMTAB", "/inet")
		return !reachesOut && hasOnlyPlainEscapes(argument) && !redirectsOutput(argument)
	})
}

// hasOnlyPlainEscapes rejects the escapes that can hide a name: character codes and continued lines.
func hasOnlyPlainEscapes(program string) bool {
	for {
		_, rest, found := strings.Cut(program, `\`)
		if !found {
			return true
		}
		if rest == "" || !strings.ContainsAny(rest[:1], `ntsSw.()[]{}$*+?^|/"\`) {
			return false
		}
		program = rest[1:]
	}
}

// redirectsOutput reports whether a print or printf may write to a file or a command. Every "print" in the
// text is taken for a statement, so no real one is missed.
func redirectsOutput(program string) bool {
	for {
		_, rest, found := strings.Cut(program, "print")
		if !found {
			return false
		}
		if statementRedirects(rest) {
			return true
		}
		program = rest
	}
}

// statementRedirects looks for ">" and "|" outside strings, up to the end of the statement that text is in.
func statementRedirects(text string) bool {
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == ';', c == '}':
			return false
		case strings.ContainsRune(`>|/#\`, rune(c)):
			// After what may start a regular expression or a comment, the statement's end is not known.
			return strings.ContainsAny(text[i:], ">|")
		}
	}
	return false
}
