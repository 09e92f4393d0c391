// Package config holds resolved settings as plain values, which is how actors
// get them. It is not an API.
package config

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"github.com/fx/fx/messages"
)

// Settings is what applies to one run, after all layers.
type Settings struct {
	Connection Connection
	Model      Model

	MaxSteps           int // model requests a turn; 0 is no limit
	MaxTokensTotal     int // for a turn of all agents; 0 is no limit
	MaxToolResultBytes int
	AutoCompactPercent int
	FirstStepTextOnly  bool // first_call_tool_choice is "none"

	Instructions bool // load AGENTS.md
	Limits       Limits

	Mode        messages.Mode
	ReadOnly    bool
	Rules       Rules
	Sandbox     bool
	Directories []string // treated like the workspace

	Interface Interface
}

// Place is where a conversation runs. All paths are absolute.
type Place struct {
	Workspace string // without symlinks
	Home      string // empty if the user has none
	Profile   string // ~/.fx; empty if there is nowhere to put it
	Shell     string
}

// Model is the choice of a model and its options.
type Model struct {
	ID             string
	Effort         string // empty leaves it to the model
	Fast           bool
	ProviderOrder  []string
	ProviderStrict bool
}

// Protocol names a wire protocol.
type Protocol string

// The wire protocols.
const (
	GatewayProtocol   Protocol = "gateway"
	ChatProtocol      Protocol = "openai-chat-completions"
	ResponsesProtocol Protocol = "openai-responses"
	AnthropicProtocol Protocol = "anthropic-messages"
)

// The built-in providers: Vercel AI Gateway, which is the default, and two subscriptions.
const (
	Gateway = "gateway"
	Codex   = "codex"
	Grok    = "grok"
)

// SignInCommand is what signs in to a built-in provider.
func SignInCommand(provider string) string {
	return strings.TrimSuffix("fx login "+provider, " "+Gateway)
}

// Connection says how to reach a provider.
type Connection struct {
	Name     string
	Protocol Protocol
	// URL is the base URL, or for a built-in provider the whole URL of model requests.
	URL string
	// CatalogURL lists the provider's models. It is empty if Models is all there is.
	CatalogURL string
	// CreditsURL is the Gateway's, and ModalitiesURL Grok's.
	CreditsURL, ModalitiesURL string
	KeyVariable               string // empty if it takes no key
	KeyHeader                 string // empty for a bearer token
	SendToolChoice            bool
	ReviewerModel             string
	Models                    []ModelInfo
}

// BuiltIn reports whether it is one that no entry in the settings can replace.
func (c Connection) BuiltIn() bool { return c.Name == Gateway || c.Name == Codex || c.Name == Grok }

// Endpoint returns the address of model requests, given its usual path.
func (c Connection) Endpoint(path string) string {
	if c.BuiltIn() {
		return c.URL
	}
	return c.URL + path
}

// Local reports whether it is a server of the user's own on this machine.
func (c Connection) Local() bool {
	address, err := url.Parse(c.URL)
	return err == nil && !c.BuiltIn() && IsLoopback(address)
}

// IsLoopback goes by the host's spelling.
func IsLoopback(u *url.URL) bool {
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, u.Hostname())
}

// Binding fingerprints where a configured connection sends a conversation.
func (c Connection) Binding() string {
	if c.BuiltIn() {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.Join([]string{c.Name, string(c.Protocol), c.URL, c.KeyVariable + c.KeyHeader}, "\n")))
	return hex.EncodeToString(sum[:])
}

// OwnCatalog reports whether the catalog is on the server that takes the requests.
// One that is elsewhere may describe other models, and is asked only on the user's word.
func (c Connection) OwnCatalog() bool {
	requests, _ := url.Parse(c.URL)
	catalog, _ := url.Parse(c.CatalogURL)
	return requests != nil && catalog != nil && requests.Host == catalog.Host
}

// Info returns what the settings say about a model, which may be only its id.
func (c Connection) Info(model string) ModelInfo {
	for _, info := range c.Models {
		if info.ID == model {
			return info
		}
	}
	return ModelInfo{ID: model}
}

// ModelInfo describes a model. A zero size is unknown.
type ModelInfo struct {
	ID              string
	Name            string
	ContextWindow   int
	MaxOutputTokens int
	NoTools         bool
	Efforts         []string
	Fast            bool
	// NoImages is set only if that is known.
	NoImages bool
	Prices   *Prices
}

// Prices are in US dollars for a token.
type Prices struct{ Input, Output, CacheRead, CacheWrite float64 }

// UsableInput is how many tokens a request may have, or 0 if that is unknown.
func (m ModelInfo) UsableInput() int { return max(0, m.ContextWindow-m.MaxOutputTokens) }

// Credential is a secret and the name under which users know it.
type Credential struct {
	Source string
	Secret string
	// Account and Team go with the token of a sign-in, and ExpiresMS is when that runs out.
	Account, Team string
	ExpiresMS     int64
}

// HostManaged is the Source where a host adds the credential on the way.
const HostManaged = "host managed"

// Limit bounds a kind of context, in bytes.
type Limit struct {
	Bytes int
	Set   bool // by the user, as opposed to the default
}

// Limits are the context limits that are in effect.
type Limits struct {
	InstructionFile   Limit
	InstructionsTotal Limit
	ImageDescription  Limit

	SkillDescription, SkillCatalog, SkillChunk, SkillFile             Limit
	ToolDescription, SearchResult, ServerInstructions, SelectedSchema Limit
}

// Effect is what a permission rule does.
type Effect string

// The effects of rules.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Rule is one configured permission rule. Category and Pattern are wildcards.
type Rule struct {
	Category string
	Pattern  string
	Effect   Effect
}

// Rules are the configured rules, in the order of the settings file.
type Rules struct {
	Active []Rule
	// Replaced are the global rules when a workspace has its own. Their denies
	// still hold where no active rule matches.
	Replaced []Rule
	// Local says that the active rules are the workspace's.
	Local bool
}
