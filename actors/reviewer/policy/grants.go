package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/actors/workspace"
)

// Grant is what a person allows by answering "always". It lasts until the conversation is closed,
// and is never saved.
type Grant struct {
	// Scope is the text that follows "always allow" in the question, such as "this exact command".
	Scope string
	// Description is shown in the list of grants, away from the question, so it names the action too.
	Description string

	// key is the grantKey of the action that was asked about.
	key string
	// A grant for a file tool also covers the files below dir, for the tools of these categories.
	dir        string
	categories []string
	// pattern is set in place of all of those for a rule that holds for this run; see offer.go.
	pattern string
}

// GrantFor returns the grant that a person gives by answering "always" to an action.
func (p Policy) GrantFor(action Action) Grant {
	grant := Grant{
		Scope:       "this exact call",
		Description: action.Tool + " " + action.Subject(),
		key:         grantKey(action),
	}

	switch {
	case action.Command != nil:
		grant.Scope = "this exact command"
	case action.Fetch != nil:
		grant.Scope = action.Fetch.Host
		grant.Description = CategoryFetch + " " + action.Fetch.Host
	case action.UnknownEffect != nil && action.Target == "":
		// Such a tool, as of an MCP server, is granted whatever its arguments are.
		grant.Scope = "this tool"
		grant.Description = action.Tool
	case len(action.Paths) > 0:
		grant.dir, grant.categories = p.folderToGrant(action)
		grant.Scope = "files in " + p.describeFolder(grant.dir)
		grant.Description = strings.Join(grant.categories, ", ") + ": " + grant.Scope
	}
	return grant
}

// folderToGrant returns what a grant for a file tool covers. Inside the workspace, that is the
// whole workspace for all file tools. Outside, it is one folder for one category.
func (p Policy) folderToGrant(action Action) (dir string, categories []string) {
	target := action.Paths[0].Real

	switch {
	case workspace.Within(p.Paths.Workspace, target):
		return p.Paths.Workspace, []string{CategoryEdit, CategoryRead, CategoryGlob, CategoryGrep}
	case action.Category == CategoryGlob, action.Category == CategoryGrep:
		// A search covers what is below its target, so the grant does too.
		return target, []string{action.Category}
	}
	return filepath.Dir(target), []string{action.Category}
}

func (p Policy) describeFolder(dir string) string {
	if dir == p.Paths.Workspace {
		return "this workspace"
	}
	return dir
}

// grantKey returns a text that is equal for the actions that one answer covers.
func grantKey(action Action) string {
	switch {
	case action.Command != nil:
		// The shell's start-up files define aliases and functions, and so what a command means.
		return action.Identity() + action.Command.StartUp
	case action.Fetch != nil:
		return "domain:" + action.Fetch.Host
	case action.UnknownEffect != nil:
		return "tool:" + action.Tool + " " + action.Target + action.UnknownEffect.Concern
	}
	return action.Identity()
}

// isGranted reports whether one of the grants covers an action.
func (p Policy) isGranted(action Action) bool {
	// After the start-up files are read again, a command may no longer mean what was allowed.
	reloadsShell := action.Command != nil && action.Command.Reload
	if len(p.Grants) == 0 || reloadsShell {
		return false
	}

	// A patch has a part for each file, and is covered if grants for folders leave none of them open.
	isOpen := func(part Action) bool {
		return !slices.ContainsFunc(p.Grants, func(grant Grant) bool { return p.folderCovers(grant, part) })
	}
	if len(action.Parts) > 0 && !slices.ContainsFunc(action.Parts, isOpen) {
		return true
	}

	key := grantKey(action)
	return slices.ContainsFunc(p.Grants, func(grant Grant) bool {
		return grant.key == key || p.folderCovers(grant, action)
	})
}

// folderCovers reports whether a grant for a folder covers an action. It never covers a sensitive
// action, a credential file or an edit of a protected file, even through a link.
func (p Policy) folderCovers(grant Grant, action Action) bool {
	if action.Sensitive || len(action.Parts) > 0 || !slices.Contains(grant.categories, action.Category) {
		return false
	}

	// Only file tools have these categories, and their actions always have a path.
	target := action.Paths[0]
	editsProtectedFile := action.Category == CategoryEdit && p.isProtectedPath(target)
	return workspace.Within(grant.dir, target.Real) && !p.isCredentialPath(target) && !editsProtectedFile
}
