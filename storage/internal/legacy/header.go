package legacy

// This file reads the facts that the original fx, Vercel's program of the same name, saved about a
// conversation as a whole. doc.go lists the formats.

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
)

// These values of header.Version name a format. The format "v2" has no header.
const (
	lastSnapshotVersion = 2
	eventLogVersion     = 3
	pieceLogVersion     = 4
)

// header is session.json. It is also the state with which an event log starts or restarts,
// and, with only some fields set, a change to that state.
type header struct {
	Version    int    `json:"schema_version"`
	Title      string `json:"title"`
	Workspace  string `json:"workspace_root"`
	Origin     string `json:"origin_workspace_root"`
	Language   string `json:"conversation_language"`
	CreatedMS  int64  `json:"created_at_ms"`
	UpdatedMS  int64  `json:"updated_at_ms"`
	IsSubagent bool   `json:"subagent_child"`
	// The choice of model is either among the other members or in Preferences.
	Model       modelChoice    `json:",embed"`
	Preferences *modelChoice   `json:"preferences"`
	Permissions jsontext.Value `json:"permission_state"`

	// History has the turns, in the formats that keep them in the header.
	History []wholeTurn `json:"history"`
	// ContextStart is the index of the first entry of History that the model still sees.
	ContextStart int `json:"context_history_start"`
	// Unfinished is the turn that was running when the header was written, or nil.
	Unfinished *wholeTurn `json:"recovery_checkpoint"`
}

// applyHeader takes over what is set in a header, apart from its turns.
func (c *Conversation) applyHeader(h header) {
	c.title = cmp.Or(h.Title, c.title)
	c.language = cmp.Or(h.Language, c.language)
	c.workspace = cmp.Or(h.Workspace, c.workspace)
	c.origin = cmp.Or(h.Origin, c.origin)
	c.createdMS = cmp.Or(c.createdMS, h.CreatedMS)
	c.updatedMS = max(c.updatedMS, h.UpdatedMS)

	if h.Preferences != nil {
		c.model.apply(*h.Preferences)
	} else {
		c.model.apply(h.Model)
	}
	c.setRules(h.Permissions)
}

// modelChoice is the provider and the model, in each way that the original has written them.
type modelChoice struct {
	// Provider is a name, or an object with a name.
	Provider   jsontext.Value `json:"provider"`
	Connection string         `json:"connection_id"`
	Model      string         `json:"model"`
	ModelID    string         `json:"model_id"`
	Effort     string         `json:"effort"`
	Fast       *bool          `json:"fast_mode"`
}

// apply takes over what is set in change. The model ends up in Model, however it was written.
func (m *modelChoice) apply(change modelChoice) {
	if len(change.Provider) > 0 {
		m.Provider = change.Provider
	}
	m.Connection = cmp.Or(change.Connection, m.Connection)
	m.Model = cmp.Or(change.Model, change.ModelID, m.Model)
	m.Effort = cmp.Or(change.Effort, m.Effort)
	m.Fast = cmp.Or(change.Fast, m.Fast)
}

// providerName returns fx's name for the provider, or "" if no model was saved.
func (m *modelChoice) providerName() string {
	if m.Model == "" {
		return ""
	}

	var provider struct {
		Name string `json:"name"`
	}
	if err := unmarshal(m.Provider, &provider); err != nil {
		_ = unmarshal(m.Provider, &provider.Name) // This fails too if the provider is absent.
	}

	// The original's connection "vercel" is Vercel AI Gateway, which is also the default.
	connection := m.Connection
	if connection == "vercel" {
		connection = config.Gateway
	}
	return cmp.Or(provider.Name, connection, config.Gateway)
}
