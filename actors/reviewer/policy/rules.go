package policy

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
)

// This file finds the rule that decides a target. In the setting
//
//	"bash": {"git push*": "ask"}
//
// "bash" is the rule's category, which selects tools, and "git push*" is its pattern, which
// selects targets: commands, paths, hosts or skills.

// toolID is what a rule's category is matched against. Any of the fields may match.
type toolID struct {
	name     string
	category string
	// alias, if set, is the tool that does the work in place of the named one.
	alias string
}

// The following predicates are all false for nil, which stands for "no rule".

func allows(rule *config.Rule) bool {
	return rule != nil && rule.Effect == config.Allow
}

func asks(rule *config.Rule) bool {
	return rule != nil && rule.Effect == config.Ask
}

func denies(rule *config.Rule) bool {
	return rule != nil && rule.Effect == config.Deny
}

// stops reports whether a rule denies or asks.
func stops(rule *config.Rule) bool {
	return rule != nil && rule.Effect != config.Allow
}

func isForAllTools(rule *config.Rule) bool {
	return rule != nil && rule.Category == "*"
}

func isForAllTargets(rule *config.Rule) bool {
	return rule != nil && rule.Pattern == "*"
}

// namesTargets reports whether a rule has a pattern other than a bare "*".
func namesTargets(rule *config.Rule) bool {
	return rule != nil && rule.Pattern != "*"
}

// findRule returns the rule that decides a target of a tool, or nil. Matches reports whether a
// rule's pattern matches the target.
func findRule(rules config.Rules, tool toolID, matches func(*config.Rule) bool) *config.Rule {
	configured := findConfiguredRule(rules, tool, matches)
	allowed := bestRule(rules.Allowed, tool, matches)

	if allowed == nil || denies(configured) && specificity(configured) >= specificity(allowed) {
		return configured
	}
	return allowed
}

// findConfiguredRule is findRule for the rules from the settings.
func findConfiguredRule(rules config.Rules, tool toolID, matches func(*config.Rule) bool) *config.Rule {
	active := bestRule(rules.Active, tool, matches)
	if active != nil {
		return active
	}

	// If a workspace has its own rules, those are Active and the global ones are Replaced. Where the
	// workspace's rules say nothing, a global deny still holds.
	replaced := bestRule(rules.Replaced, tool, matches)
	if denies(replaced) {
		return replaced
	}
	return nil
}

// bestRule returns the last of the most specific rules that match, or nil.
func bestRule(rules []config.Rule, tool toolID, matches func(*config.Rule) bool) *config.Rule {
	var best *config.Rule
	for i := range rules {
		rule := &rules[i]
		if !coversTool(rule, tool) || !matches(rule) {
			continue
		}
		if best == nil || specificity(rule) >= specificity(best) {
			best = rule
		}
	}
	return best
}

// specificity ranks a rule. All patterns other than a bare "*" rank the same, so the later of two
// such rules wins even if it is broader.
func specificity(rule *config.Rule) int {
	switch {
	case namesTargets(rule):
		return 2
	case !isForAllTools(rule):
		return 1
	}
	return 0
}

// coversTool reports whether a rule's category selects a tool.
func coversTool(rule *config.Rule, tool toolID) bool {
	category := strings.ToLower(strings.TrimSpace(rule.Category))

	// Settings may use run_command as another name for bash.
	if category == "run_command" && tool.category == CategoryBash {
		return true
	}
	if tool.alias != "" && matchWildcard(category, tool.alias) {
		return true
	}
	return matchWildcard(category, tool.category) || matchWildcard(category, strings.ToLower(tool.name))
}

// generalRule returns the rule for all of a tool's targets, or nil.
func generalRule(rules config.Rules, tool toolID) *config.Rule {
	return findRule(rules, tool, isForAllTargets)
}

// stopsSomeTargets reports whether any rule stops particular targets of a tool.
func stopsSomeTargets(rules config.Rules, tool toolID) bool {
	stopsTarget := func(rule config.Rule) bool {
		return stops(&rule) && namesTargets(&rule) && coversTool(&rule, tool)
	}
	return slices.ContainsFunc(slices.Concat(rules.Active, rules.Replaced, rules.Denied), stopsTarget)
}

// Hides reports whether the rules deny a tool for every target, so that there is no point in
// offering it to the model.
func Hides(rules config.Rules, toolName, category string) bool {
	tool := toolID{name: toolName, category: category}
	if !denies(generalRule(rules, tool)) {
		return false
	}

	isException := func(rule config.Rule) bool {
		return !denies(&rule) && namesTargets(&rule) && coversTool(&rule, tool)
	}
	return !slices.ContainsFunc(slices.Concat(rules.Active, rules.Allowed), isException)
}

// Forbids reports whether the rules that were given for this run deny a tool for every target. Unlike
// Hides, that holds in every mode.
func Forbids(rules config.Rules, toolName, category string) bool {
	return Hides(config.Rules{Active: rules.Denied}, toolName, category)
}

// onlyDenied returns the policy without any rule that could outweigh those which were denied for this run.
func (p Policy) onlyDenied() Policy {
	p.Rules = config.Rules{Active: p.Rules.Denied}
	return p
}

// forbiddenPart returns a part of an action that a rule for this run denies.
func (p Policy) forbiddenPart(action Action) (finding, bool) {
	if len(p.Rules.Denied) == 0 {
		return finding{}, false
	}
	p = p.onlyDenied()

	// A rule for a whole tool also covers the calls that have no target.
	if rule := generalRule(p.Rules, toolID{name: action.Tool, category: action.Category}); rule != nil {
		return finding{subject: action.Tool, rule: rule}, true
	}
	return p.examine(action).firstWithRule(config.Deny)
}

// Checks reports whether the rules deny a tool or ask about it, taking every pattern to match. It
// is for a tool that the provider runs, whose calls fx cannot check one by one.
func Checks(rules config.Rules, toolName string) bool {
	tool := toolID{name: toolName, category: toolName}
	anyPattern := func(*config.Rule) bool { return true }
	return stops(findRule(rules, tool, anyPattern))
}

// ruleForPath returns the rule that decides a path, or nil. It goes by where the path leads. If the
// path is written through a link, a rule that names the link can stop it too. So neither a link to
// a denied file nor a denied link to another file gets around a rule.
func (p Policy) ruleForPath(tool toolID, path workspace.Path) *config.Rule {
	ruleFor := func(shown string) *config.Rule {
		return findRule(p.Rules, tool, func(rule *config.Rule) bool {
			return p.matchPath(rule, shown)
		})
	}

	// Shown is the path without links, and relative if it is inside the workspace.
	targetRule := ruleFor(path.Shown)
	if path.Written == path.Real || denies(targetRule) {
		return targetRule
	}

	linkRule := ruleFor(workspace.Of(p.Paths, path.Written).Shown)
	if stops(linkRule) && namesTargets(linkRule) {
		return linkRule
	}
	return targetRule
}

// matchPath matches a path, which is relative if it is inside the workspace. A pattern that starts
// with "/", "~/", "./" or "../" is matched against the absolute path.
func (p Policy) matchPath(rule *config.Rule, path string) bool {
	return p.matchInWorkspace(rule, path) || p.matchInProject(rule, path)
}

func (p Policy) matchInWorkspace(rule *config.Rule, path string) bool {
	pattern := rule.Pattern

	switch {
	case strings.HasPrefix(pattern, "~/") && p.Paths.Home != "":
		pattern = p.Paths.Home + strings.TrimPrefix(pattern, "~")
	case strings.HasPrefix(pattern, "./"), strings.HasPrefix(pattern, "../"):
		pattern = filepath.Join(p.Paths.Workspace, pattern)
	}
	if filepath.IsAbs(pattern) && !filepath.IsAbs(path) {
		path = filepath.Join(p.Paths.Workspace, path)
	}

	// A call reaches a file by either of Unicode's spellings of its name, so a rule covers both.
	pattern = norm.NFC.String(pattern)
	path = norm.NFC.String(path)

	// On macOS the workspace may be the only volume that tells letter cases apart.
	if p.Paths.IgnoresCase || stops(rule) && runtime.GOOS == "darwin" {
		pattern = workspace.FoldCase(pattern)
		path = workspace.FoldCase(path)
	}

	if matchWildcard(pattern, path) {
		return true
	}
	// "dir/*" also matches dir itself: whoever may write in a folder may create it.
	return strings.HasSuffix(pattern, "*") && matchWildcard(pattern, path+"/")
}

// matchCommand matches the text of a command. "go test *" also matches a bare "go test".
func matchCommand(pattern, command string) bool {
	if matchWildcard(pattern, command) {
		return true
	}
	return strings.HasSuffix(pattern, " *") && matchWildcard(pattern, command+" ")
}

// matchWildcard reports whether a pattern matches all of text. A "*" matches any bytes, slashes
// included, and a "?" matches one byte. Nothing else is special, unlike in [filepath.Match].
func matchWildcard(pattern, text string) bool {
	// After a mismatch, the latest star takes one more byte and matching resumes behind it.
	star := -1   // the index of that star in pattern
	starEnd := 0 // the index in text at which its match ends

	var p, t int
	for p < len(pattern) || t < len(text) {
		bothRemain := p < len(pattern) && t < len(text)

		switch {
		case p < len(pattern) && pattern[p] == '*':
			star = p
			starEnd = t
			p++
		case bothRemain && (pattern[p] == '?' || pattern[p] == text[t]):
			p++
			t++
		case star >= 0 && starEnd < len(text):
			starEnd++
			p = star + 1
			t = starEnd
		default:
			return false
		}
	}
	return true
}
