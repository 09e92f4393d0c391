package conversation

// This file starts the conversation's children, and makes each one's part of the configuration.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/mcp"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/subagent"
	"github.com/fx/fx/actors/terminal"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/builtin"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// children are the addresses of the conversation's children. Any goroutine may use a copy.
type children struct {
	reviewer  reviewer.Reviewer
	terminals terminal.Terminals
	servers   mcp.Hub
	questions questionBroker
	subagents subagent.Group
	agent     agent.Agent
}

// startChildren starts each child after those whose addresses it needs.
func (a *actor) startChildren() {
	self, deps := a.self, a.deps

	a.children.reviewer = reviewer.Start(self, a.reviewerConfig(), deps.publish)
	a.children.terminals = terminal.Start(self, deps.Workspace.Commands)
	a.children.servers = mcp.Start(self, deps.Servers, deps.publish)
	if deps.Options.Questions {
		a.children.questions = startQuestionBroker(self, deps.publish)
	}

	a.startAgents()
}

// startAgents starts the children whose state comes from the journal.
func (a *actor) startAgents() {
	self, deps := a.self, a.deps

	a.children.subagents = subagent.Start(self, a.subagentConfig(), subagent.Deps{
		Journal:      deps.Journal,
		ResumedAfter: a.state.resumedAfter,
		Agents:       deps.Agents,
		Publish:      deps.publish,
		OnIdle:       func() { self.Post(subagentsIdle{}) },
	})

	a.children.agent = agent.Start(self, a.mainAgentConfig(), agent.Deps{
		Name:         record.MainAgent,
		Journal:      deps.Journal,
		History:      a.takeHistory(),
		ResumedAfter: a.state.resumedAfter,
		OnIdle:       func(heard record.Seq) { self.Post(agentIdle{heard: heard}) },
		Publish: func(event messages.Event) {
			if ended, ok := event.(messages.TurnEnded); ok {
				deps.publishChangedFiles(ended.Turn)

				// The conversation hears of the end first, and so before any prompt that follows it.
				if ended.Outcome == messages.Completed {
					self.Post(turnCompleted{})
				}
			}
			if withdrawn, ok := event.(messages.Withdrawn); ok {
				self.Post(promptWithdrawn{text: withdrawn.Text})
			}
			deps.publish(event)
		},
	})
}

// takeHistory gives the first agent the state that the conversation was opened with. Any later agent reads
// the journal itself.
func (a *actor) takeHistory() *agent.History {
	history := a.state.history
	a.state.history = nil
	return history
}

// pushConfig sends the children their parts of the current configuration.
func (a *actor) pushConfig() {
	a.state.publishSetup(a.deps)

	a.children.reviewer.Configure(a.reviewerConfig())
	a.children.subagents.Configure(a.subagentConfig())
	a.children.agent.Configure(a.mainAgentConfig())
}

func (a *actor) reviewerConfig() reviewer.Config {
	settings := a.state.settings()
	journal := a.deps.Journal

	return reviewer.Config{
		Policy:   policy.NewPolicy(settings, a.deps.Workspace.Paths, a.state.rules),
		Attended: a.deps.Options.Attended,
		ModelReviewer: reviewer.ModelReviewer{
			Client:   a.client(),
			Selected: settings.Model.ID,
			Timeout:  time.Duration(settings.ReviewTimeoutMS) * time.Millisecond,
			Spent:    func(charged *record.UsageCharged) { journal.Append(record.MainAgent, charged) },
			Memory:   &a.state.reviews,
		},
	}
}

// mainAgentConfig adds what only the main agent has: it can delegate, and ask the user.
func (a *actor) mainAgentConfig() agent.Config {
	tools := a.toolsConfig()
	tools.Delegation = []tool.Tool{a.children.subagents.Tool()}
	if a.deps.Options.Questions {
		tools.Questions = a.children.questions
	}

	config := a.agentConfig(tools)
	config.System = a.deps.Options.System
	config.Type = a.deps.Options.Agent.Name
	config.Terms = a.state.terms
	config.RunCheck = tools.RunCheck
	return a.deps.Options.Agent.Apply(config)
}

// subagentConfig is what each subagent starts from.
func (a *actor) subagentConfig() agent.Config {
	return a.deps.Options.Agent.Restrict(a.agentConfig(a.toolsConfig()))
}

func (a *actor) agentConfig(tools builtin.Config) agent.Config {
	return agent.Config{
		Settings:  a.state.settings(),
		Workspace: a.deps.Workspace,
		Append:    a.deps.Options.Append,
		Bare:      a.deps.Options.OnlyHostTools,
		Deadline:  a.deadline(),
		Client:    tools.Client,
		Terminals: a.children.terminals,
		Hooks:     a.deps.Hooks,
		Tools: &tool.Runner{
			Tools:      a.withHostTools(builtin.Tools(tools)),
			Extensions: a.extensions(),
			Only:       a.state.terms.Tools,
			Reviewer:   a.children.reviewer,
			Hooks:      a.deps.Hooks,
			UserHooks:  a.deps.UserHooks,
			Blobs:      a.deps.Blobs,
			ServerOf:   a.deps.Servers.Names.Owner,
			Secrets:    a.state.config.Secrets,
		},
	}
}

func (a *actor) toolsConfig() builtin.Config {
	return builtin.Config{
		Settings:        a.state.settings(),
		Secrets:         a.state.config.Secrets,
		Client:          a.client(),
		Blobs:           a.deps.Blobs,
		Terminals:       a.children.terminals,
		Fetcher:         a.deps.Fetcher,
		CommandTimeout:  a.deps.Options.CommandTimeout,
		OfferTerminals:  !a.deps.Options.Ephemeral,
		UnsampledOutput: a.deps.Options.UnsampledOutput,
	}
}

// withHostTools lets the tools of the host, a program that embeds fx, replace built-in ones. The tool that
// reads the rest of a long result stays even if the host wants only its own, since theirs may be long too.
func (a *actor) withHostTools(tools []tool.Tool) []tool.Tool {
	options := a.deps.Options

	tools = slices.DeleteFunc(tools, func(t tool.Tool) bool {
		// A patch must not get around a host's own tool for edits.
		replaces := func(own tool.Tool) bool { return own.Name == t.Name || own.Name == t.PatchesFor }
		replaced := slices.ContainsFunc(options.HostTools, replaces)
		return replaced || (options.OnlyHostTools && !t.Essential)
	})
	return append(tools, options.HostTools...)
}

// extensions returns the tools for skills and MCP servers.
func (a *actor) extensions() tool.Extensions {
	setup := &a.state.setup

	return builtin.Extensions(builtin.ExtensionsConfig{
		Settings:     a.state.settings(),
		Servers:      a.children.servers,
		Skills:       a.deps.Skills,
		InstallSkill: a.deps.InstallSkill,
		Blobs:        a.deps.Blobs,
		// The text is only compared, to notice a change of permissions while a subagent works.
		Permissions: func() string {
			now := setup.Load()
			return fmt.Sprint(now.Mode, now.ReadOnly, now.Rules)
		},
	})
}

// client returns a copy of the provider's client. All such copies count their tokens on one meter,
// against the caps on a turn's tokens and cost.
func (a *actor) client() *model.Client {
	client := a.state.config.Client
	journal := a.deps.Journal

	client.Budget = model.Budget{
		Meter:  &a.state.meter,
		Cap:    a.state.tokenCap(),
		CapUSD: a.state.terms.MaxCostUSD,
		OnCost: func(usd float64) { journal.Append(record.MainAgent, &record.CostCharged{USD: usd}) },
		Pool:   a.deps.Options.Pool,
	}
	if client.TokenSource != nil {
		client.TokenSource = maskingTokenSource{
			source:       client.TokenSource,
			masked:       a.state.config.Secrets,
			loader:       a.deps.Loader,
			conversation: a.self.Ref(),
		}
	}
	return &client
}

// busy asks the agents whether any has work. One that is gone has none.
func (c children) busy(ctx context.Context) (bool, error) {
	if busy, _ := c.agent.Busy(ctx); busy {
		return true, nil
	}

	working, _ := c.subagents.Working(ctx)
	return len(working) > 0, nil
}

// quit cancels all work, and waits until it has ended. An agent that is gone is at rest already.
func (c children) quit(ctx context.Context) (none, error) {
	_ = c.agent.Quit(ctx)
	_ = c.subagents.Halt(ctx, "") // The empty id stands for all of them.
	return none{}, nil
}
