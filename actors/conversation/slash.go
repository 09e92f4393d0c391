package conversation

// This file turns a prompt that starts with a slash command into what the command stands for. Like the
// rest of a prompt's preparation, that happens before the prompt is saved. So a failure leaves no prompt
// behind, and a resume never runs an inserted command again.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/custom"
	"github.com/fx/fx/actors/reviewer"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/builtin"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

// Commands lists the slash commands that files define.
func (c *Conversation) Commands() []view.Command { return c.deps.Custom.Commands() }

// expand fills in all that a prompt's text names: its command, or else its skills.
func (c *Conversation) expand(ctx context.Context, body *record.Prompt) error {
	name, arguments := custom.CutInvocation(body.Text)

	err := c.expandCommand(ctx, body)
	if err == nil && body.Command == nil {
		body.Command, err = c.serverPrompt(ctx, name, arguments)
	}
	if err != nil {
		message := fmt.Sprintf("/%s is not sent: %v", text.Line(name, 200), err)
		return &messages.Error{Code: messages.CodeSlashCommandFailed, Message: message}
	}

	if body.Command == nil {
		body.Skills = c.loadSkills(body.Text)
	} else {
		// The space keeps the arguments from being taken for another command.
		body.Skills = c.loadSkills(" " + arguments)
	}
	return nil
}

func (c *Conversation) expandCommand(ctx context.Context, body *record.Prompt) error {
	expansion, err := c.deps.Custom.Expand(custom.Request{
		Prompt:         body.Text,
		Settings:       c.Setup().Settings,
		Agents:         c.deps.Agents,
		ConversationID: c.deps.ID,
	})
	if expansion == nil {
		return err
	}

	if expansion.IsSkill {
		c.deps.Publish(messages.Notice{Topic: "skills", Text: "Skills loaded: " + expansion.Invocation.Name})
	}
	for _, notice := range expansion.Notices {
		c.deps.Publish(messages.Notice{Text: notice})
	}

	var outputs []string
	if expansion.Lines() != nil {
		// A command that is stopped must have ended before this returns, so the question outlives ctx.
		question := &runInserted{prompt: body.Text, expansion: expansion, stop: ctx.Done()}
		outputs, err = ask(context.Background(), c, question)
		if err != nil {
			return err
		}
	}

	body.Command = &expansion.Invocation
	body.Command.Text = expansion.Fill(outputs)

	for _, file := range expansion.Files {
		if !slices.ContainsFunc(body.Files, func(given record.File) bool { return given.Path == file.Path }) {
			body.Files = append(body.Files, file)
		}
		body.Scopes = append(body.Scopes, foldersAbove(c.deps.Workspace, c.absolute(file.Path))...)
	}
	return nil
}

func (c *Conversation) absolute(shown string) string {
	path, _ := c.deps.Workspace.Resolve(shown) // The file has just been read.
	return path.Real
}

// inserter reviews and runs the inserted commands of one prompt.
type inserter struct {
	// prompt is what the user has typed.
	prompt    string
	expansion *custom.Expansion

	// agent is the main agent's configuration. A command may do no more than that agent.
	agent agent.Config
	tools builtin.Config
	rules policy.Policy
}

func (a *actor) onRunInserted(m *runInserted) {
	if a.deps.Workspace.Commands == nil {
		m.Reply(outcome[[]string]{err: errors.New("no command can be run here")})
		return
	}

	// The output is kept in the conversation's folder, which exists only once there is a record.
	a.save()
	folderMade := make(chan error, 1)
	a.deps.Journal.Flush(func(err error) { folderMade <- err })

	in := inserter{
		prompt:    m.prompt,
		expansion: m.expansion,
		agent:     a.mainAgentConfig(),
		tools:     a.toolsConfig(),
		rules:     a.reviewerConfig().Policy,
	}

	answerInTask(a, "inserted commands", &m.request, func(ctx context.Context) ([]string, error) {
		if err := <-folderMade; err != nil {
			return nil, err
		}

		running, cancel := interruptedBy(ctx, m.stop)
		defer cancel()

		var outputs []string
		for _, line := range m.expansion.Lines() {
			output, err := in.run(running, line)
			if err != nil {
				return nil, fmt.Errorf("its command `%s` %w", text.Line(line, 200), err)
			}
			outputs = append(outputs, output)
		}
		return outputs, nil
	})
}

func (in inserter) run(ctx context.Context, line string) (string, error) {
	if err := in.review(ctx, line); err != nil {
		return "", fmt.Errorf("may not run: %w", err)
	}
	return in.tools.RunInserted(ctx, in.agent.Workspace, line)
}

// review decides on a line as on a call of the model's, except that nobody is asked.
func (in inserter) review(ctx context.Context, line string) error {
	w := in.agent.Workspace
	invocation := in.expansion.Invocation
	limits := slices.Concat(in.agent.Limits, invocation.Limits)

	call := &tool.Call{Workspace: w, Agent: tool.AgentView{Limits: limits}}
	call.Name, call.Arguments = builtin.ShellCall(line)

	// Prepare would refuse these too, but in words for the model.
	if owner := in.agent.Tools.Excluder(limits, call.Name); owner != "" {
		return fmt.Errorf("%s may not use %s", owner, call.Name)
	}
	if shell := in.agent.Tools.Find(call.Name); shell != nil && !in.agent.Tools.Permits(shell) {
		return fmt.Errorf("--tools leaves out %s", call.Name)
	}

	plan, err := in.agent.Tools.Prepare(call)
	if err != nil {
		return err
	}
	in.agent.Tools.Survey(ctx, w, &plan.Action)

	// A project's allowed-tools counts only for a command that just reads, and that auto mode runs anyway.
	inAuto := in.rules
	inAuto.Mode = messages.ModeAuto
	if plan.Action.Command.Line.OnlyReads() && inAuto.Decide(plan.Action).Step == policy.Allow {
		limits = append(limits, record.ToolLimits{Allowed: in.expansion.Claimed})
	}

	verdict := in.agent.Tools.Reviewer.Decide(ctx, reviewer.Request{
		Call:       messages.CallID(actors.NewID()),
		Action:     plan.Action,
		Paths:      w.Paths,
		Requests:   []string{invocation.Request(in.prompt)},
		Limits:     limits,
		BeforeTurn: true,
	})

	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case verdict.Allowed:
		return nil
	case verdict.Reason == reviewer.PolicyDenied:
		return errors.New(verdict.Detail)
	}
	return fmt.Errorf("%s. A permission rule can allow it", verdict.Detail)
}
