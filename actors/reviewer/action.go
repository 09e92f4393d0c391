// Package reviewer decides whether a tool call may run: by the permission mode,
// the rules, a model's review or a person. It is not an API.
package reviewer

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/place"
	"github.com/fx/fx/actors/reviewer/command"
	"github.com/fx/fx/messages"
)

// The categories that rules name. Any other tool is a category of its own.
const (
	CategoryRead  = "read"
	CategoryGlob  = "glob"
	CategoryGrep  = "grep"
	CategoryEdit  = "edit"
	CategoryBash  = "bash"
	CategoryFetch = "web_fetch"
	CategorySkill = "skill"
)

// Action is what a call would do, with its arguments resolved.
type Action struct {
	Tool      string
	Category  string
	Arguments string // a JSON object
	// Paths are what a file tool is aimed at: its target, then any folders to be made.
	Paths []place.Path
	// At most one of these is set.
	Command *Command
	Change  *Change
	Fetch   *Fetch
	Opaque  *Opaque
	// Target is what rules match, for a tool without paths.
	Target string
	// Sensitive says that it is asked about in ask mode, though it changes nothing.
	Sensitive bool
}

// Opaque is a call whose effect fx cannot work out.
type Opaque struct {
	Concern string
	// Definition is what its maker says of the tool. It is not trusted.
	Definition string
}

// Fetch is an address that is about to be requested.
type Fetch struct {
	URL, Host string
	// Familiar says that the user has named the host, or that a review has cleared it.
	Familiar bool
}

// Command is a shell command that is about to start, or keys for a terminal.
type Command struct {
	Text  string
	Dir   string
	Line  command.Line
	TTY   bool
	Shell string // if not the user's
	// StartUp changes when the shell's start-up files are to be read again, and Reload
	// says that this call has them read.
	StartUp string
	Reload  bool
	// Branch is the current one, for a command that pushes.
	Branch string
	// Into is set for keys.
	Into *Terminal
}

// Terminal is what is about to be typed into.
type Terminal struct {
	Command string
	Screen  string
}

// Change is a file that is about to be written.
type Change struct {
	Exists bool
	Diff   string
	File   *messages.FileChange
	// Versions tells this change from any other of the same file.
	Versions string
}

// Subject is what the action is about, for a person.
func (a Action) Subject() string {
	switch {
	case a.Command != nil:
		return a.Command.Text
	case a.Fetch != nil:
		return a.Fetch.URL
	case len(a.Paths) > 0:
		return a.Paths[0].Shown
	}
	return a.Arguments
}

// Identity is equal for two actions that would do exactly the same. It is stored.
func (a Action) Identity() string {
	var parts []string
	switch c := a.Command; {
	case c != nil && c.Into != nil:
		parts = []string{"keys", c.Text, c.Dir, c.Into.Command}
	case c != nil:
		parts = []string{"command", c.Text, c.Dir, runtime.GOOS, fmt.Sprint(c.TTY), c.Shell}
	case a.Change != nil:
		parts = []string{"change", a.Paths[0].Real, a.Change.Versions}
	default:
		arguments := jsontext.Value(a.Arguments)
		_ = arguments.Canonicalize() // it is valid
		parts = []string{a.Tool, string(arguments)}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}

// Case is one call that is up for a decision.
type Case struct {
	Turn messages.TurnID
	Call messages.CallID
	// Subagent is the agent that made the call, unless that is the main one.
	Subagent string
	Action   Action
	// Requests are the user's own words, oldest first.
	Requests []string
	// Results are what tools gave earlier in the turn, oldest first. They are not trusted.
	Results []string
}

// Reason is why a call may not run. The values are told to the model.
type Reason string

// The reasons for a denial, and then those for a hold.
const (
	PolicyDenied       Reason = "policy_denied"
	UserDenied         Reason = "user_denied"
	PermissionRequired Reason = "permission_required" // and there is nobody to ask
	OverBudget         Reason = "over_budget"         // so the call waits, and the model is not told
	Caution            Reason = "review_caution"
	EvidenceIncomplete Reason = "review_evidence_incomplete"
	Unavailable        Reason = "review_unavailable"
)

// Verdict is the decision. Its zero value does not allow the call.
type Verdict struct {
	Allowed bool
	Reason  Reason
	Detail  string // the rule, the reviewer's advice or the cause of a failure
}

// Held reports whether a review, rather than a rule or a person, stopped the call.
func (v Verdict) Held() bool {
	return v.Reason == Caution || v.Reason == EvidenceIncomplete || v.Reason == Unavailable
}
