package policy

// This file decides whether confinement can take the place of a review. A confined command line can only read
// the workspace and the installed programs, compute and print, so it does not matter what its code says.

import (
	"slices"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/internal/toolnames"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
)

// maxHiddenPaths bounds what it takes to set a confinement up.
const maxHiddenPaths = 200

// confinementFor returns the confinement in which an action needs no review, or nil if there is none.
func (p Policy) confinementFor(action Action) *process.Confinement {
	if action.Listing == nil || p.stopsSomeReads() || !p.isRoutineButForPrograms(action) {
		return nil
	}

	root := p.Paths.Workspace
	holdsUsersFiles := workspace.Within(root, p.Paths.Home) || workspace.Within(root, p.Paths.Profile)
	if holdsUsersFiles || p.isInProfile(root) {
		return nil
	}

	hidden := p.hiddenPaths(action.Listing)
	if len(hidden) > maxHiddenPaths || !readsOnlyWithin(action.Command.Line, root, hidden) {
		return nil
	}
	return &process.Confinement{Workspace: root, Hidden: hidden, Home: p.Paths.Home, Profile: p.Paths.Profile}
}

// hiddenPaths returns the files and folders that may hold secrets.
func (p Policy) hiddenPaths(listing *Listing) []string {
	hidden := slices.Clone(listing.Unlisted)
	for _, path := range listing.Files {
		if p.holdsCredentials(path) {
			hidden = append(hidden, path)
		}
	}

	for _, link := range listing.Links {
		if p.holdsCredentials(link.Written) {
			hidden = append(hidden, link.Real)
		}
	}
	return hidden
}

// readsOnlyWithin reports whether a line needs nothing that is hidden or outside root. Some such paths are
// routine, as those in the temporary folder are, but the line would fail on them if it were confined.
func readsOnlyWithin(line shellscan.Line, root string, hidden []string) bool {
	isUnreadable := func(path shellscan.Path) bool {
		hides := func(secret string) bool { return workspace.Within(secret, path.Real) }
		return !workspace.Within(root, path.Real) || slices.ContainsFunc(hidden, hides)
	}
	holdsHidden := func(folder string) bool {
		return slices.ContainsFunc(hidden, func(secret string) bool { return workspace.Within(folder, secret) })
	}
	return !slices.ContainsFunc(line.Paths, isUnreadable) && !slices.ContainsFunc(line.SearchedPaths(), holdsHidden)
}

// stopsSomeReads reports whether any rule denies reading a file, or asks about it. A confinement knows no rules.
func (p Policy) stopsSomeReads() bool {
	rules := slices.Concat(p.Rules.Active, p.Rules.Replaced, p.Rules.Denied)
	for _, limits := range p.limits {
		rules = append(rules, toolnames.Gate(limits)...)
	}

	stopsRead := func(rule config.Rule) bool { return stops(&rule) && coversTool(&rule, fileRead) }
	return slices.ContainsFunc(rules, stopsRead)
}

// isRoutineButForPrograms reports whether a line's inline programs are all that there is to review in it.
func (p Policy) isRoutineButForPrograms(action Action) bool {
	if action.Command == nil || !action.Command.Line.IsConfinable() {
		return false
	}

	command := *action.Command
	command.Line.Commands = slices.Clone(command.Line.Commands)
	for i, one := range command.Line.Commands {
		if one.Inline {
			command.Line.Commands[i].Concern = ""
		}
	}

	_, hasConcern := p.examineCommandLine(action.Tool, &command, action.Standings).firstConcern()
	return !hasConcern
}
