package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages"
)

// These are the categories that the user's permission rules name. Any other tool is a category of its own.
const (
	CategoryRead  = "read"
	CategoryGlob  = "glob"
	CategoryGrep  = "grep"
	CategoryEdit  = "edit"
	CategoryBash  = "bash"
	CategoryFetch = "web_fetch"
	CategorySkill = "skill"
)

// Action describes what a call would do, with its arguments resolved.
type Action struct {
	// Tool is the tool's name. Rules can match it, but it has no other effect on a decision.
	Tool string
	// Category is one of the constants above, or else the tool's own name.
	Category string
	// Arguments is the call's JSON object.
	Arguments string

	// Paths lists what a file tool is aimed at: its target, then any folders that it would create.
	Paths []workspace.Path
	// Parts are set for a patch. They are the calls of other file tools that would together do the same,
	// and have all of Paths between them.
	Parts []Action
	// Target is what rules match if the tool has no paths, such as the name of a skill.
	Target string

	// At most one of these four is set. A Change is to the first of Paths, or to those of all Parts.
	Command       *Command
	Change        *Change
	Fetch         *Fetch
	UnknownEffect *UnknownEffect

	// Standings says what is known of the paths that the call writes, or uses outside the workspace.
	Standings Standings
	// Scripts are the files that Command seems to run.
	Scripts []Script
	// Searched are the files below the folders that Command searches. SearchesMore says that there were
	// too many to list.
	Searched     []workspace.Path
	SearchesMore bool
	// Listing is set only if Command is fit to be confined, and this machine can confine it.
	Listing *Listing

	// Sensitive says that ask mode asks about the call although it changes nothing. The vision tool
	// sets it, because it sends files to another model.
	Sensitive bool
	// ProbesContent says that the call fails unless the file holds a given text. Its result then
	// tells the model something about the file's content.
	ProbesContent bool
	// Fails says that an edit cannot be made, so that the call will only return the reason.
	Fails bool
	// Deletes says that a part of a patch removes its file. Like rm, it is routine only if an undo restores that.
	Deletes bool
}

// Listing has the absolute paths of what is in the workspace, from which a confinement hides the secrets.
type Listing struct {
	// Files leaves out links, and the files of installed packages.
	Files []string
	// Links are the symbolic links. One with the name of a credential file makes its target one.
	Links []workspace.Path
	// Unlisted are the folders whose files are not known, such as git's own.
	Unlisted []string
}

// Standings has the standing of each path under its Real.
type Standings map[string]Standing

// Standing is what the policy needs to know of a path and cannot look up, since it reads no files. The zero
// value is the riskiest: something is there, and nothing could bring it back.
type Standing struct {
	// New says that nothing is there yet.
	New bool
	// Restorable says that an undo would take back what a command does to the path.
	Restorable bool
	// Region is set for a path outside the workspace.
	Region workspace.Region
}

// isScratch reports whether the path is the user's own file or folder in a temporary folder.
func (s Standing) isScratch() bool {
	return s.Region == workspace.TempFile || s.Region == workspace.TempFolder
}

// Script is a text file that a command runs.
type Script struct {
	Path workspace.Path
	// Text is its start, and OmittedBytes is the size of the rest.
	Text         string
	OmittedBytes int64
}

// Command is a command line that is about to start, or keys that are about to be typed into a
// terminal.
type Command struct {
	Text string
	Dir  string
	// Line is the analysis of Text.
	Line shellscan.Line
	// TTY says that the command gets a terminal.
	TTY bool
	// Shell is the shell that runs the command. It is empty for the user's own shell.
	Shell string
	// StartUp is the version of the shell's start-up files. It changes when they are read again.
	StartUp string
	// Reload says that this call has the start-up files read again.
	Reload bool
	// MayConfine says that the call would run Text in a confinement if it were given one.
	MayConfine bool
	// Branch is the current git branch. It is set only for a command that pushes.
	Branch string
	// Into is the terminal that Text is typed into. It is nil for a new command.
	Into *Terminal
}

// Terminal is a running command that is about to receive keys.
type Terminal struct {
	// Command is the line that started it, and Screen is what it shows now.
	Command string
	Screen  string
}

// Change is a file that is about to be written.
type Change struct {
	// Exists is false if the call creates the file.
	Exists bool
	Diff   string
	// File is the same change in the form that front ends show.
	File *messages.FileChange
	// Versions identifies the content before and after, and so tells this change from any other
	// change of the same file.
	Versions string
}

// Fetch is a URL that is about to be requested.
type Fetch struct {
	URL  string
	Host string
	// Familiar says that the user has named the host, or that a review has cleared it. Auto mode
	// reviews a fetch from any other host.
	Familiar bool
}

// UnknownEffect marks a call whose effect fx cannot work out, such as that of an MCP tool.
type UnknownEffect struct {
	// Concern says why the call needs a review.
	Concern string
	// Definition is what the tool's maker says about it. It is not trusted.
	Definition string
}

// Subject tells a person what the action is about.
func (a Action) Subject() string {
	switch {
	case a.Command != nil:
		return a.Command.Text
	case a.Fetch != nil:
		return a.Fetch.URL
	case len(a.Parts) > 0:
		var names []string
		for _, path := range a.Files() {
			names = append(names, path.Shown)
		}
		return strings.Join(names, ", ")
	case len(a.Paths) > 0:
		// Shown is the path without links, and relative if it is inside the workspace.
		return a.Paths[0].Shown
	}
	return a.Arguments
}

// Files returns the files that the parts of an action are aimed at, each once.
func (a Action) Files() []workspace.Path {
	var files []workspace.Path
	for _, part := range a.Parts {
		if !slices.Contains(files, part.Paths[0]) {
			files = append(files, part.Paths[0])
		}
	}
	return files
}

// Identity returns a hash that is equal for two actions that would do exactly the same. Remembered
// rules store it, so any change to it would silently disable them.
func (a Action) Identity() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", a.identityParts()))
	return hex.EncodeToString(sum[:])
}

func (a Action) identityParts() []string {
	command := a.Command
	switch {
	case command != nil && command.Into != nil:
		return []string{"keys", command.Text, command.Dir, command.Into.Command}
	case command != nil:
		tty := strconv.FormatBool(command.TTY)
		return []string{"command", command.Text, command.Dir, runtime.GOOS, tty, command.Shell}
	case a.Change != nil:
		return []string{"change", a.Paths[0].Real, a.Change.Versions}
	}

	// The order of keys and the spacing do not matter. The tool has already parsed the arguments,
	// so they are valid JSON.
	arguments := jsontext.Value(a.Arguments)
	_ = arguments.Canonicalize()
	return []string{a.Tool, string(arguments)}
}
