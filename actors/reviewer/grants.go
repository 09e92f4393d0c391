package reviewer

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/actors/place"
)

// grant is what a person has allowed for the rest of the process. It is never saved.
type grant struct {
	// identity is that of one exact action.
	identity string
	// Or it covers the files below dir for these categories.
	dir        string
	categories []string
	// scope is what it covers, as an offer; inWords also names the action.
	scope, inWords string
}

// exact also depends on the shell's start-up files, which decide what a command means.
func exact(action Action) string {
	switch {
	case action.Command != nil:
		return action.Identity() + action.Command.StartUp
	case action.Fetch != nil:
		return "domain:" + action.Fetch.Host
	case action.Opaque != nil:
		return "tool:" + action.Tool + " " + action.Target + action.Opaque.Concern
	}
	return action.Identity()
}

// grantFor returns what it means when a person says "always" to an action.
func (p Policy) grantFor(action Action) grant {
	g := grant{identity: exact(action), scope: "this exact call", inWords: action.Tool + " " + action.Subject()}
	switch {
	case action.Command != nil:
		g.scope = "this exact command"
	case action.Fetch != nil:
		g.scope, g.inWords = action.Fetch.Host, CategoryFetch+" "+action.Fetch.Host
	case action.Opaque != nil && action.Target == "":
		g.scope, g.inWords = "this tool", action.Tool
	case len(action.Paths) == 0:
	case place.Within(p.Place.Workspace, action.Paths[0].Real):
		g.dir, g.categories = p.Place.Workspace, []string{CategoryEdit, CategoryRead, CategoryGlob, CategoryGrep}
	case action.Category == CategoryGlob || action.Category == CategoryGrep:
		g.dir, g.categories = action.Paths[0].Real, []string{action.Category}
	default:
		g.dir, g.categories = filepath.Dir(action.Paths[0].Real), []string{action.Category}
	}
	if g.dir == p.Place.Workspace {
		g.scope = "files in this workspace"
	} else if g.dir != "" {
		g.scope = "files in " + g.dir
	}
	if g.dir != "" {
		g.inWords = strings.Join(g.categories, ", ") + ": " + g.scope
	}
	return g
}

// granted never lets a folder's grant cover a credential or a protected file.
func (p Policy) granted(action Action) bool {
	if len(p.grants) == 0 || action.Command != nil && action.Command.Reload {
		return false
	}
	identity := exact(action)
	return slices.ContainsFunc(p.grants, func(g grant) bool {
		if g.identity == identity || !slices.Contains(g.categories, action.Category) || action.Sensitive {
			return g.identity == identity
		}
		path := action.Paths[0].Real
		return place.Within(g.dir, path) && !p.holdsCredentials(path) && (action.Category != CategoryEdit || !p.isProtected(path))
	})
}
