package policy

// This file finds the rule that is offered with a question about a command, such as "go test *", and
// applies one that a person has accepted, for this run as a grant or for good in [CategoryRoutine]. Unlike a
// rule for "bash", either covers only what auto mode would run without a review. So "go test *" does not
// cover "go test -exec rm", although the pattern matches.

import (
	"slices"
	"strings"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/messages/config"
)

// CategoryRoutine has the rules that allow only the routine uses of a command. No tool is in it.
const CategoryRoutine = "routine"

// offerable has the starts of the commands for which a rule is offered. Whatever operands follow one of
// them, it builds, checks or tests. That is not so for an interpreter or a wrapper, for "make test",
// which "deploy" may follow, or for "git branch", which "-D" may follow. Those cannot all be listed, so
// this lists the others.
var offerable = []string{
	"go build", "go test", "go vet", "go list", "go doc", "go mod tidy", "golangci-lint run", "staticcheck",
	"cargo build", "cargo check", "cargo test", "cargo clippy", "cargo bench",
	"npm test", "pnpm test", "yarn test", "bun test", "tsc", "eslint", "jest", "vitest", "mocha",
	"pytest", "mypy", "pyright", "flake8", "pylint", "ruff check",
	"dotnet build", "dotnet test", "rspec", "rubocop", "ctest", "shellcheck",
	"git add",
}

// scriptRunners are offered together with the name of one script, as in "npm run lint *".
var scriptRunners = []string{"npm run", "pnpm run", "yarn run", "bun run"}

// OfferedRule returns the pattern of a rule that would spare the question about a command line, or "". If
// the line needs several rules, it returns the first. Nothing is offered if a question would remain, as
// for "go test ./... ; rm -rf x".
func (p Policy) OfferedRule(action Action) string {
	if action.Command == nil {
		return ""
	}
	tool := toolID{name: action.Tool, category: CategoryBash}

	var patterns []string
	for _, command := range action.Command.Line.Commands {
		pattern := patternFor(command)
		isOpen := !allows(p.ruleForCommand(tool, command)) && p.acceptedRule(command) == nil
		if pattern != "" && isOpen {
			patterns = append(patterns, pattern)
		}
	}

	p.Grants = slices.Clone(p.Grants)
	for _, pattern := range patterns {
		p.Grants = append(p.Grants, GrantOfRule(pattern))
	}
	if len(patterns) == 0 || p.Decide(action).Step != Allow {
		return ""
	}
	return patterns[0]
}

// patternFor returns the pattern for commands of one kind, or "" if none is safe.
func patternFor(command shellscan.Command) string {
	if command.Class != shellscan.Develops || !command.Certain {
		return ""
	}

	for _, start := range offerable {
		if matchCommand(start+" *", command.Text) {
			return start + " *"
		}
	}

	for _, runner := range scriptRunners {
		rest, ok := strings.CutPrefix(command.Text, runner+" ")
		script, _, _ := strings.Cut(rest, " ")

		isPlainName := script != "" && script[0] != '-' && !strings.ContainsAny(script, "*?")
		if ok && isPlainName {
			return runner + " " + script + " *"
		}
	}
	return ""
}

// RoutineRule returns the rule that a person saves by accepting an offered one for good.
func RoutineRule(pattern string) config.Rule {
	return config.Rule{Category: CategoryRoutine, Pattern: pattern, Effect: config.Allow}
}

// GrantOfRule returns the grant that a person gives by accepting an offered rule for this run.
func GrantOfRule(pattern string) Grant {
	return Grant{Scope: pattern, Description: CategoryRoutine + " " + pattern, pattern: pattern}
}

// applyAcceptedRules lets the accepted rules decide the commands of a line, whose findings have the
// same indices. They cover only what is routine, and give way to any rule that denies or names the command.
func (p Policy) applyAcceptedRules(commands []shellscan.Command, parts findings) {
	for i, part := range parts {
		isOpen := part.rule == nil || (asks(part.rule) && isForAllTargets(part.rule))
		if !isOpen || part.concern != "" {
			continue
		}

		if rule := p.acceptedRule(commands[i]); rule != nil {
			parts[i].rule = rule
		}
	}
}

// acceptedRule returns an accepted rule whose pattern matches a command, or nil.
func (p Policy) acceptedRule(command shellscan.Command) *config.Rule {
	rules := slices.Clone(p.Rules.Active)
	for _, grant := range p.Grants {
		if grant.pattern != "" {
			rules = append(rules, RoutineRule(grant.pattern))
		}
	}

	for _, rule := range rules {
		if rule == RoutineRule(rule.Pattern) && command.Certain && matchCommand(rule.Pattern, command.Text) {
			return &rule
		}
	}
	return nil
}
