package supervisor

// This file refuses terms that cannot be kept, before anything is sent or saved.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/actors/answer"
	"github.com/fx/fx/actors/mcp"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool/builtin"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/settings"
)

// patternCategories are the categories whose calls have a target for a rule's pattern to match.
var patternCategories = []string{
	policy.CategoryRead, policy.CategoryGlob, policy.CategoryGrep, policy.CategoryEdit,
	policy.CategoryBash, policy.CategoryFetch, policy.CategorySkill,
}

func (b *builder) checkTerms() error {
	terms := b.options.Terms

	switch {
	case terms.CheckAttempts < 0:
		return invalidTerms("--check-attempts takes a number, at least 1")
	case terms.MaxSteps != nil && *terms.MaxSteps < 0:
		return invalidTerms("--max-steps takes a number of steps, or 0 for no limit")
	case terms.TimeLimitMS < 0 || terms.TimeLimitMS > math.MaxInt64/int64(time.Millisecond):
		return invalidTerms("--deadline takes a time above 0, such as 90s or 10m")
	case terms.MaxCostUSD < 0 || math.IsNaN(terms.MaxCostUSD) || math.IsInf(terms.MaxCostUSD, 0):
		return invalidTerms("--max-cost takes an amount in US dollars, above 0")
	}

	if terms.OutputSchema != "" {
		if _, err := answer.Compile(terms.OutputSchema); err != nil {
			return invalidTerms("the output schema cannot be used: %v", err)
		}
	}

	for _, name := range terms.Tools {
		if b.categoryOf(name) == "" {
			return invalidTerms("--tools: there is no tool %.80q; the tools are %s, and mcp_SERVER_TOOL",
				name, strings.Join(builtin.Names(), ", "))
		}
	}

	for _, written := range slices.Concat(terms.Allow, terms.Deny) {
		if problem := b.problemWithRule(config.ParseRule(written, config.Deny)); problem != "" {
			return invalidTerms("%.200q is not a rule: %s", written, problem)
		}
	}
	return nil
}

// categoryOf returns the category of a tool, or "" if there can be no tool of that name. The tools of
// MCP servers are not known until those have started, so any such name passes.
func (b *builder) categoryOf(name string) string {
	isHosts := slices.ContainsFunc(b.options.Host.Tools, func(t Tool) bool { return t.Name == name })
	if isHosts || strings.HasPrefix(name, mcp.Prefix) {
		return name
	}
	return builtin.Category(name)
}

// problemWithRule says why a rule would never match, or returns "".
func (b *builder) problemWithRule(rule config.Rule) string {
	category := rule.Category
	if category != "*" && !slices.Contains(patternCategories, category) {
		category = b.categoryOf(category)
	}
	hasPattern := rule.Pattern != "*"

	switch {
	case category == "" || strings.ContainsAny(category, "( ,"):
		return `write CATEGORY or CATEGORY:PATTERN, such as "bash:git push*". The category is a tool's name or one of ` +
			strings.Join(patternCategories, ", ") + text.Suggest(rule.Category, patternCategories)
	case rule.Pattern == "":
		return "nothing follows the colon; leave it out to cover every call"
	case hasPattern && category != "*" && !slices.Contains(patternCategories, category):
		return "the calls of that tool have nothing for a pattern to match; give its name alone"
	case hasPattern && category == policy.CategoryFetch && !isDomainPattern(rule.Pattern):
		return `the pattern names one host, as in "web_fetch:domain:example.com"`
	}
	return ""
}

func isDomainPattern(pattern string) bool {
	host, ok := strings.CutPrefix(pattern, "domain:")
	return ok && host != "" && !strings.ContainsAny(host, "*/")
}

// restoreUnfinished sets up what an unfinished turn was begun with, as far as that must be there before any
// command or server starts. The conversation restores the other terms when the turn is taken up.
func (b *builder) restoreUnfinished() error {
	saved := b.past.conversation.UnfinishedLimits()
	if saved.Terms != nil {
		b.restoreSandbox(saved.Terms.Sandbox)
	}
	b.chooseServerFiles(saved.ServerFiles)
	return nil
}

func (b *builder) restoreSandbox(saved *bool) {
	if saved == nil || !*saved || b.options.Terms.Sandbox != nil {
		return
	}

	b.options.Terms.Sandbox = saved
	b.loader.options.Terms.Sandbox = saved
	b.deps.Options.Terms.Sandbox = saved
	b.resources.notify("permissions", "the sandbox is on, because the unfinished turn was begun with it")
}

// chooseServerFiles takes those of the options, or else the saved ones. Their servers start without an
// approval, so a saved file that has changed, perhaps by the agent's hand, is left out.
func (b *builder) chooseServerFiles(saved []record.ServerFile) {
	chosen := &b.deps.Options.ServerFiles

	for _, path := range b.options.ServerFiles {
		*chosen = append(*chosen, record.ServerFile{Path: path, Hash: settings.HashServerFile(path)})
	}
	if len(*chosen) > 0 || b.options.NoSavedGrants {
		return
	}

	for _, file := range saved {
		if file.Hash == "" || settings.HashServerFile(file.Path) != file.Hash {
			b.resources.notify("config", text.Printable(file.Path)+" has changed since the unfinished turn was begun "+
				"with it, so its MCP servers are left out; give --mcp-config again to use them")
			continue
		}

		*chosen = append(*chosen, file)
		b.loader.options.ServerFiles = append(b.loader.options.ServerFiles, file.Path)
	}
}

// checkPrice refuses a cap on the cost that could not be measured.
func (b *builder) checkPrice() error {
	first := &b.initial.Config
	id := first.Settings.Model.ID

	budget := model.Budget{CapUSD: b.options.Terms.MaxCostUSD, Pool: b.options.Pool}
	if budget.CapsCost() && first.Client.Price(context.Background(), id) == nil {
		return invalidTerms("%s", model.UnpricedMessage(id))
	}
	return nil
}

func invalidTerms(format string, arguments ...any) error {
	return &messages.Error{Code: messages.CodeInvalidAskArgs, Message: fmt.Sprintf(format, arguments...)}
}
