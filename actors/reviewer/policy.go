package reviewer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

// Policy is everything that decides a call without asking anyone.
type Policy struct {
	Mode  messages.Mode
	Rules config.Rules
	// Roots are the workspace and the additional directories.
	Roots []string
	Home  string
}

// step is what has to happen to a call next.
type step int

const (
	deny step = iota
	askPerson
	review
	run
)

// protectedPaths run code, or grant access, later and without anyone looking.
var protectedPaths = []string{
	".git/hooks", ".git/config", ".git/config.worktree", ".ssh/authorized_keys", ".ssh/config",
	"Library/LaunchAgents", "Library/LaunchDaemons", ".config/autostart", ".config/fish/config.fish",
	".zshrc", ".bashrc", ".bash_profile", ".profile", ".fx", ".fx.json", ".mcp.json",
}

// decide returns the next step and, if a rule decided it, that rule in words.
func (p Policy) decide(action Action) (step, string) {
	if p.Mode == messages.ModeFullAccess {
		return run, ""
	}
	var asking *config.Rule
	allowed := true
	for _, target := range action.Targets {
		rule := ruleFor(p.Rules, action.Tool, action.Category, func(rule config.Rule) bool {
			if action.Command != nil {
				return matchCommand(rule, target)
			}
			return p.matchPath(rule.Pattern, target)
		})
		switch {
		case rule == nil:
			allowed = false
		case rule.Effect == config.Deny:
			return deny, describe(rule)
		case rule.Effect == config.Ask:
			asking = rule
		}
	}
	switch {
	case asking != nil:
		return askPerson, describe(asking)
	case allowed, action.Command == nil && action.Change == nil:
		return run, ""
	case p.Mode == messages.ModeAsk:
		return askPerson, "permission mode ask"
	case action.Command != nil && !action.Command.TTY && isRoutine(action.Command.Text), action.Change != nil && p.isRoutine(action.Change):
		return run, ""
	}
	return review, ""
}

func describe(rule *config.Rule) string {
	return fmt.Sprintf("the rule %q: {%q: %q}", rule.Category, rule.Pattern, rule.Effect)
}

func (p Policy) isRoutine(change *Change) bool {
	protected := slices.ContainsFunc(protectedPaths, func(part string) bool {
		return strings.Contains(strings.ToLower(change.Path)+"/", "/"+strings.ToLower(part)+"/")
	})
	inside := slices.ContainsFunc(p.Roots, func(root string) bool {
		return strings.HasPrefix(change.Path, strings.TrimSuffix(root, "/")+"/")
	})
	return !protected && (inside || !change.Exists)
}
