package policy

// This file has the calls that would need a person's approval, but are not worth a question, since they
// change nothing and show only what a file tool may read unasked.

import (
	"slices"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/text"
)

// onlyReads reports whether each part of a command line that no rule allows is a routine read.
func onlyReads(action Action, parts findings) bool {
	if action.Command == nil || action.Command.Reload {
		return false
	}

	needsPerson := func(part finding) bool {
		isRoutineRead := part.onlyReads && part.concern == ""
		return part.rule == nil && !part.harmless && !isRoutineRead
	}
	return !slices.ContainsFunc(parts, needsPerson)
}

// searchRisk says why a command that only reads is asked about all the same, or returns "". Unlike the tool
// that searches, a command such as grep -r does not skip credential files.
func (p Policy) searchRisk(action Action) string {
	if action.SearchesMore {
		return "it searches too many files to check that none of them holds a secret"
	}

	for _, path := range action.Searched {
		const showsContent = true
		if byRule, asCredential := p.Conceals(path, showsContent); byRule || asCredential {
			return "the search could show " + text.Line(path.Shown, maxSubjectBytes) + ", which is not read unasked"
		}
	}
	return ""
}

// onlyFails reports whether an edit cannot be made, and its error may be shown. The error can quote the
// file, so that must be one which may be read unasked.
func (p Policy) onlyFails(action Action) bool {
	isGuarded := func(path workspace.Path) bool {
		read := p.examineRead(fileRead, path)
		return stops(read.rule) || (!read.harmless && !allows(read.rule))
	}
	return action.Fails && !slices.ContainsFunc(action.Paths, isGuarded)
}
