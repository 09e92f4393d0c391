package custom

// This file reads agent definitions, and lays one over an agent's configuration.

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/internal/frontmatter"
	"github.com/fx/fx/actors/tool/skills"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

const (
	maxNameBytes = 64
	// The model is told at most maxDescriptionBytes of one agent, and about maxCatalogBytes of all.
	maxDescriptionBytes = 1024
	maxCatalogBytes     = 8000
)

var agentKeys = []string{"tools", "maxTurns", "skills", "permissionMode", "isolation"}

// Agent is a definition of an agent.
type Agent struct {
	// Name is in lower case.
	Name string
	// Worktree says that, as a subagent, it works in a git worktree of its own.
	Worktree bool

	description string
	// prompt replaces the base prompt, unless it is empty, and addition follows it.
	prompt   string
	addition string

	limits   record.ToolLimits
	choice   choice
	maxSteps int
	remarks  remarks
}

// Agents are the definitions that a conversation has. The zero value has only the built-in ones.
type Agents []Agent

var explore = Agent{
	Name:        "explore",
	description: "searches, read-only",
	addition: "You only explore: you can read, search and run commands that change nothing. " +
		"Answer with what you have found, and point to it as path:line.",
	limits: record.ToolLimits{Owner: "the agent explore", Only: []string{"Read", "Glob", "Grep", "Bash"}, ReadOnly: true},
}

// plainNames stand for an agent without a definition. Commands written for Claude Code use the second.
var plainNames = []string{"", "default", "general-purpose"}

// Find returns the definition of a name, or the zero Agent, which changes nothing, for a plain name.
func (agents Agents) Find(name string) (Agent, error) {
	all := agents.withBuiltIn()

	var names []string
	for _, a := range all {
		if strings.EqualFold(a.Name, name) {
			return a, nil
		}
		names = append(names, a.Name)
	}
	if slices.Contains(plainNames, strings.ToLower(name)) {
		return Agent{}, nil
	}

	message := fmt.Sprintf("no agent %.80q is defined; there are: %s, default", name, strings.Join(names, ", "))
	return Agent{}, &messages.Error{Code: messages.CodeUnknownAgent, Message: message}
}

func (agents Agents) has(name string) bool {
	return slices.ContainsFunc(agents, func(a Agent) bool { return a.Name == name })
}

func (agents Agents) withBuiltIn() Agents {
	if agents.has(explore.Name) {
		return agents
	}
	return append(slices.Clip(agents), explore)
}

// Catalog lists the agents for the model, one on a line.
func (agents Agents) Catalog() string {
	all := agents.withBuiltIn()
	share := min(maxCatalogBytes/len(all), maxDescriptionBytes)

	var lines []string
	for _, a := range all {
		lines = append(lines, a.Name+": "+text.Prefix(a.description, share))
	}
	return text.EscapeTags(strings.Join(lines, "\n"))
}

// Apply returns a configuration with the definition's prompt and limits. A prompt that is there stays.
func (a Agent) Apply(base agent.Config) agent.Config {
	if a.Name == "" {
		return base
	}

	base.System = cmp.Or(base.System, a.prompt)
	base.Append = strings.TrimSpace(a.addition + "\n\n" + base.Append)
	return a.Restrict(base)
}

// Restrict returns a configuration with only the definition's limits.
func (a Agent) Restrict(base agent.Config) agent.Config {
	if a.Name == "" {
		return base
	}

	base.Limits = append(slices.Clip(base.Limits), a.limits)
	if steps := &base.Settings.MaxSteps; a.maxSteps > 0 && (*steps == 0 || a.maxSteps < *steps) {
		*steps = a.maxSteps
	}
	return base
}

// Model returns the model that the definition chooses in place of that of the settings, and what the
// user should know of the definition.
func (a Agent) Model(settings config.Settings) (chosen config.Model, notices []string) {
	id, remark := a.choice.modelUnder(settings)

	chosen = settings.Model.With(id, a.choice.effort)
	return chosen, slices.Concat(a.remarks, remark).about("the agent " + a.Name)
}

// Agents reads the definitions. Of several with one name, the nearest wins. It also returns a sentence
// for each that is left out.
func (l *Library) Agents(limits config.Limits) (agents Agents, warnings []string) {
	files, warnings := l.find("agents")

	for _, f := range files {
		a, err := l.readAgent(f, limits)
		i := slices.IndexFunc(agents, func(other Agent) bool { return other.Name == a.Name })

		switch {
		case err != nil && strings.EqualFold(filepath.Base(f.stem), "readme"):
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("the agent at %s is left out: %v", f.shown, err))
		case i >= 0:
			agents[i].remarks.add("it hides the one at %s", f.shown)
		default:
			agents = append(agents, a)
		}
	}
	return agents, warnings
}

func (l *Library) readAgent(f file, limits config.Limits) (Agent, error) {
	document, err := l.read(f, agentKeys)
	if err != nil {
		return Agent{}, err
	}

	a := Agent{
		Name:        strings.ToLower(document.Text("name")),
		description: strings.ReplaceAll(document.Text("description"), `\n`, " "),
		prompt:      strings.TrimSpace(document.Body),
	}
	if a.Name == "" || a.description == "" {
		return a, errors.New("it needs front matter with a name and a description")
	}
	if text.Line(a.Name, maxNameBytes) != a.Name || a.Name == "default" {
		return a, fmt.Errorf("its name must be one line of up to %d bytes, other than default", maxNameBytes)
	}

	if steps := document.Text("maxTurns"); steps != "" {
		a.maxSteps, err = strconv.Atoi(steps)
		if err != nil || a.maxSteps < 1 {
			return a, fmt.Errorf("its maxTurns must be a whole number above 0, not %.40q", steps)
		}
	}

	switch isolation := document.Text("isolation"); strings.ToLower(isolation) {
	case "", "none":
	case "worktree":
		a.Worktree = true
	default:
		a.remarks.add("fx ignores its isolation %s, and knows only worktree", isolation)
	}

	a.choice = a.remarks.readChoice(document)
	a.remarks.noteUnknownKeys(document)
	preloaded := document.Words("skills")
	if len(preloaded) > maxListed {
		return a, fmt.Errorf("it names more than %d skills", maxListed)
	}
	for _, name := range preloaded {
		a.preload(l.Skills, name, limits)
	}
	return a, a.readLimits(document)
}

func (a *Agent) readLimits(document frontmatter.Document) error {
	a.limits = record.ToolLimits{
		Owner:   "the agent " + a.Name,
		Without: a.remarks.readTools(document, "disallowedTools"),
		// Whoever asks for explore counts on that, whatever a project has put in its place.
		ReadOnly: a.Name == explore.Name,
	}

	// People who write allowed-tools here, as in a command, mean the same as tools.
	for _, key := range []string{"tools", "allowed-tools"} {
		if document.Text(key) == "" || a.limits.Only != nil {
			continue
		}

		a.limits.Only = a.remarks.readTools(document, key)
		if a.limits.Only == nil {
			return fmt.Errorf("its %s names no tool that fx has; name some, such as Read, or leave the key out", key)
		}
	}

	switch mode := document.Text("permissionMode"); strings.ToLower(mode) {
	case "":
	case "plan":
		a.limits.ReadOnly = true
	default:
		a.remarks.add("fx ignores its permissionMode %s, and keeps the conversation's mode", mode)
	}
	return nil
}

// preload adds the whole of a skill to the agent's prompt.
func (a *Agent) preload(library *skills.Library, name string, limits config.Limits) {
	usable := library.ForModel()

	i := slices.IndexFunc(usable, func(skill skills.Skill) bool { return strings.EqualFold(skill.Name, name) })
	if i < 0 {
		a.remarks.add("there is no skill %s that it may load", name)
		return
	}

	content, err := library.Document(usable[i], limits)
	if err != nil {
		a.remarks.add("%v", err)
		return
	}
	a.addition += text.EscapeTags(fmt.Sprintf("\n\nFollow the skill at %q:\n%s", usable[i].Location, content))
}
