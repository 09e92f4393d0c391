package record

import (
	"slices"
	"strings"
)

const namedPrefix, oneOffPrefix = "agent:", "run:"

// NamedAgent returns the name under which a persistent subagent keeps its records.
func NamedAgent(name string) string { return namedPrefix + name }

// OneOffAgent is that for a subagent that has one task.
func OneOffAgent(id string) string { return oneOffPrefix + id }

// AgentName undoes NamedAgent, and is empty for any other agent.
func AgentName(agent string) string {
	if name, named := strings.CutPrefix(agent, namedPrefix); named {
		return name
	}
	return ""
}

// Briefed says how a subagent works from here on. An empty Model or Effort is its parent's.
type Briefed struct {
	Workspace    string `json:"workspace"`
	Instructions string `json:"instructions,omitempty"`
	Model        string `json:"model,omitempty"`
	Effort       string `json:"effort,omitempty"`
}

// LastBriefed returns the one that stands among a subagent's records.
func LastBriefed(records []Record) Briefed {
	for _, r := range slices.Backward(records) {
		if brief, ok := r.Body.(*Briefed); ok {
			return *brief
		}
	}
	return Briefed{}
}
