package slash

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/supervisor/tools"
)

// This file parses /allowlist, which shows and edits the permission rules in the settings file.

// AllowlistUsage lists the forms of /allowlist.
const AllowlistUsage = "/allowlist view [effective|local|user]\n" +
	"/allowlist [local|user] add|remove command|tool|url|web-fetch-domain PATTERN\n" +
	"/allowlist [local|user] reset commands|tools|urls|web-fetch-domains|all"

// ErrUsage is the error of arguments that fit none of a command's forms.
var ErrUsage = errors.New("the arguments fit no form of the command")

// Scope says which rules are meant.
type Scope string

// Local rules are those of one workspace, and replace the User's global ones there. Effective stands
// for the rules that are in force, and can only be viewed.
const (
	Effective Scope = "effective"
	Local     Scope = "local"
	User      Scope = "user"
)

// Allowlist is what a line of /allowlist asks for.
type Allowlist struct {
	Scope Scope
	// Edit changes the scope's rules. It is nil if they are only to be shown.
	Edit func([]config.Rule) ([]config.Rule, error)
}

// ParseAllowlist reads the arguments of /allowlist.
func ParseAllowlist(arguments string) (Allowlist, error) {
	scope := Local
	action, rest := CutWord(arguments)
	if action == string(Local) || action == string(User) {
		scope = Scope(action)
		action, rest = CutWord(rest)
	}

	kind, pattern := CutWord(rest)
	pattern, _ = Unquote(pattern)

	switch action {
	case "", "view":
		scope = cmp.Or(Scope(kind), Effective)
		if pattern == "" && slices.Contains([]Scope{Effective, Local, User}, scope) {
			return Allowlist{Scope: scope}, nil
		}
	case "add":
		return parseAdd(scope, kind, pattern)
	case "remove":
		return parseRemove(scope, kind, pattern)
	case "reset":
		if pattern == "" {
			return parseReset(scope, kind)
		}
	}
	return Allowlist{}, ErrUsage
}

func parseAdd(scope Scope, kind, pattern string) (Allowlist, error) {
	rule, err := allowRule(kind, pattern)
	if err != nil {
		return Allowlist{}, err
	}
	if kind == "tool" && !mayBeTool(pattern) {
		return Allowlist{}, fmt.Errorf("there is no tool named %s; try one such as read_file, edit or shell", pattern)
	}

	add := func(rules []config.Rule) ([]config.Rule, error) { return withAllow(rules, rule) }
	return Allowlist{Scope: scope, Edit: add}, nil
}

func parseRemove(scope Scope, kind, pattern string) (Allowlist, error) {
	rule, err := allowRule(kind, pattern)
	if err != nil {
		return Allowlist{}, err
	}

	// A rule that was saved from an approval is one for a command too.
	isMeant := func(r config.Rule) bool {
		return r == rule || (kind == "command" && r == policy.RoutineRule(pattern))
	}

	remove := func(rules []config.Rule) ([]config.Rule, error) {
		if !slices.ContainsFunc(rules, isMeant) {
			return nil, fmt.Errorf("there is no such allow rule; /allowlist view %s lists them", scope)
		}
		return slices.DeleteFunc(rules, isMeant), nil
	}
	return Allowlist{Scope: scope, Edit: remove}, nil
}

func parseReset(scope Scope, kind string) (Allowlist, error) {
	// A rule for a URL is stored as one for its domain.
	if kind == "urls" {
		kind = "web-fetch-domains"
	}
	if !slices.Contains([]string{"commands", "tools", "web-fetch-domains", "all"}, kind) {
		return Allowlist{}, ErrUsage
	}

	isReset := func(r config.Rule) bool {
		return r.Effect == config.Allow && (kind == "all" || kindOf(r) == kind)
	}
	reset := func(rules []config.Rule) ([]config.Rule, error) { return slices.DeleteFunc(rules, isReset), nil }
	return Allowlist{Scope: scope, Edit: reset}, nil
}

func allowRule(kind, pattern string) (config.Rule, error) {
	if pattern == "" {
		return config.Rule{}, ErrUsage
	}

	switch kind {
	case "command":
		return config.Rule{Category: policy.CategoryBash, Pattern: pattern, Effect: config.Allow}, nil

	case "tool":
		return config.Rule{Category: pattern, Pattern: "*", Effect: config.Allow}, nil

	case "url", "web-fetch-domain":
		// Rules know nothing of a URL but its host.
		if address, err := url.Parse(pattern); err == nil && address.Hostname() != "" {
			pattern = address.Hostname()
		}
		domain := strings.ToLower(strings.TrimPrefix(pattern, "domain:"))
		return config.Rule{Category: policy.CategoryFetch, Pattern: "domain:" + domain, Effect: config.Allow}, nil
	}
	return config.Rule{}, ErrUsage
}

// mayBeTool reports whether a name could be a tool's. It accepts patterns and the names of MCP and
// web tools unchecked, since only some conversations have those tools.
func mayBeTool(name string) bool {
	isPattern := strings.ContainsAny(name, "*?")
	isOptional := strings.HasPrefix(name, "mcp_") || strings.HasPrefix(name, "web_")
	return isPattern || isOptional || tools.IsNameOrCategory(name)
}

// withAllow adds an allow rule. The last rule that matches a call decides it, so the new rule goes
// before the first narrower rule that denies or asks, and that one still holds. A longer pattern is
// taken to be narrower.
func withAllow(rules []config.Rule, allow config.Rule) ([]config.Rule, error) {
	for i, r := range rules {
		if r == allow {
			return rules, nil
		}
		if r.Category != allow.Category || r.Effect == config.Allow {
			continue
		}

		if r.Pattern == allow.Pattern {
			return nil, fmt.Errorf("a rule says %s for just that; change it in ~/.fx/settings.json", r.Effect)
		}
		if len(r.Pattern) > len(allow.Pattern) && !slices.Contains(rules[i:], allow) {
			return slices.Insert(rules, i, allow), nil
		}
	}
	return append(rules, allow), nil
}

func kindOf(rule config.Rule) string {
	switch rule.Category {
	case policy.CategoryBash, policy.CategoryRoutine:
		return "commands"
	case policy.CategoryFetch:
		return "web-fetch-domains"
	}
	return "tools"
}
