// Package reviewer decides whether a tool call may run: by the permission mode,
// the configured rules, a model's review or a person. It is not an API.
package reviewer

import "github.com/fx/fx/messages"

// The categories that rules name. Any other tool is a category of its own.
const (
	CategoryRead = "read"
	CategoryGlob = "glob"
	CategoryGrep = "grep"
	CategoryEdit = "edit"
	CategoryBash = "bash"
)

// Action is what a call would do, with its arguments resolved.
type Action struct {
	Tool     string
	Category string
	// Targets are what rules are matched against. Paths are free of symlinks, and
	// relative if they are inside the workspace. The first is the main one.
	Targets []string
	// At most one of these is set. A call with neither changes nothing.
	Command *Command
	Change  *Change
}

// Command is a shell command that is about to start, or keys for a terminal.
type Command struct {
	Text  string
	Dir   string
	TTY   bool
	Shell string // if not the user's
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
	Path   string // absolute
	Exists bool
	Diff   string
}

// Case is one call that is up for a decision.
type Case struct {
	Turn   messages.TurnID
	Call   messages.CallID
	Action Action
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
