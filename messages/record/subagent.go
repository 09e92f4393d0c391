package record

import (
	"slices"
	"strings"
)

// A subagent's id, under which it keeps its records, starts with one of these prefixes.
const (
	namedPrefix  = "agent:"
	oneOffPrefix = "run:"
)

// NamedAgent returns the id of the persistent subagent that has a name.
func NamedAgent(name string) string { return namedPrefix + name }

// OneOffAgent returns the id of a subagent that has only one task.
func OneOffAgent(random string) string { return oneOffPrefix + random }

// AgentName reverses NamedAgent. It returns "" for the id of any other agent.
func AgentName(id string) string {
	if name, ok := strings.CutPrefix(id, namedPrefix); ok {
		return name
	}
	return ""
}

// SubagentConfig says how a subagent works from here on. If Model or Effort, the level of reasoning, is
// empty, the subagent has its parent's.
type SubagentConfig struct {
	Workspace    string `json:"workspace"`
	Instructions string `json:"instructions,omitempty"`
	Model        string `json:"model,omitempty"`
	Effort       string `json:"effort,omitempty"`
	// Type names its definition, if it has one.
	Type string `json:"type,omitempty"`
	// Worktree says that it does each task in a git worktree of its own.
	Worktree bool `json:"worktree,omitzero"`
}

// LastSubagentConfig returns the configuration that is in effect after a subagent's records.
func LastSubagentConfig(records []Record) SubagentConfig {
	for _, r := range slices.Backward(records) {
		if config, ok := r.Body.(*SubagentConfig); ok {
			return *config
		}
	}
	return SubagentConfig{}
}
