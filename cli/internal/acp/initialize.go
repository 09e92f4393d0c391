package acp

// This file is the handshake of the Agent Client Protocol (ACP), in which fx and its client, such
// as an editor, each say what they can do.

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/supervisor"
)

const protocolVersion = 1

type initializeParams struct {
	// Version is the latest that the client speaks. Whichever it is, fx answers with its own.
	Version      *uint16            `json:"protocolVersion"`
	Capabilities clientCapabilities `json:"clientCapabilities"`
}

// clientCapabilities are those that fx makes use of.
type clientCapabilities struct {
	// Elicitation has a member for each way in which the client can ask a person.
	Elicitation map[string]*empty `json:"elicitation"`
	Auth        offerSet          `json:"auth"`
	Session     offerSet          `json:"session"`
	// Extensions are not part of ACP, but several editors have them.
	Extensions offerSet `json:"_meta"`
}

// offerSet has what a client has given for the capabilities of one group. ACP offers some with true, and
// others with an object.
type offerSet struct {
	Terminal       jsontext.Value `json:"terminal"`
	Notices        jsontext.Value `json:"notices"`
	Compaction     jsontext.Value `json:"compaction"`
	TerminalAuth   jsontext.Value `json:"terminal-auth"`
	TerminalOutput jsontext.Value `json:"terminal_output"`
}

// UnmarshalJSON never fails. A capability in a form that fx does not know counts as absent, and must not
// keep a client out.
func (s *offerSet) UnmarshalJSON(data []byte) error {
	type withoutMethods offerSet
	_ = wire.Unmarshal(data, (*withoutMethods)(s))
	return nil
}

func isTrue(offer jsontext.Value) bool   { return offer.Kind() == jsontext.KindTrue }
func isObject(offer jsontext.Value) bool { return offer.Kind() == jsontext.KindBeginObject }

func (c clientCapabilities) takesNotices() bool     { return isObject(c.Session.Notices) }
func (c clientCapabilities) takesCompactions() bool { return isObject(c.Session.Compaction) }
func (c clientCapabilities) showsTerminals() bool   { return isTrue(c.Extensions.TerminalOutput) }

// opensTerminals reports whether the client can run a sign-in in a terminal.
func (c clientCapabilities) opensTerminals() bool {
	return isTrue(c.Auth.Terminal) || c.wantsLoginProgram()
}

// wantsLoginProgram reports whether it says so in the older way, in which the agent names the program.
func (c clientCapabilities) wantsLoginProgram() bool { return isTrue(c.Extensions.TerminalAuth) }

type initializeResult struct {
	ProtocolVersion int               `json:"protocolVersion"`
	AuthMethods     []authMethod      `json:"authMethods"`
	Info            agentInfo         `json:"agentInfo"`
	Capabilities    agentCapabilities `json:"agentCapabilities"`
}

type agentInfo struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Version string `json:"version"`
}

type agentCapabilities struct {
	LoadSession bool                 `json:"loadSession"`
	Prompt      promptCapabilities   `json:"promptCapabilities"`
	MCP         mcpCapabilities      `json:"mcpCapabilities"`
	Session     sessionCapabilities  `json:"sessionCapabilities"`
	Meta        meta[fxCapabilities] `json:"_meta"`
}

type promptCapabilities struct {
	Image           bool `json:"image"`
	Audio           bool `json:"audio"`
	EmbeddedContext bool `json:"embeddedContext"`
}

type mcpCapabilities struct {
	HTTP bool `json:"http"`
	SSE  bool `json:"sse"`
}

// sessionCapabilities lists optional features. In ACP a feature is offered if its member is
// present, so the values are empty objects.
type sessionCapabilities struct {
	List         empty `json:"list"`
	Resume       empty `json:"resume"`
	Close        empty `json:"close"`
	SystemPrompt empty `json:"systemPrompt"`
}

type fxCapabilities struct {
	// Steering says that the client may send a prompt that joins a running turn.
	Steering bool `json:"steering"`
}

// meta is the member _meta, which ACP reserves for extensions. Those of fx are under the name "fx".
type meta[T any] struct {
	FX T `json:"fx"`
}

func (s *server) initialize(m message) error {
	if s.initialized {
		return errorf(codeInvalidRequest, "this connection is initialised already")
	}

	params, err := decodeParams[initializeParams](m)
	if err != nil {
		return err
	}
	if params.Version == nil {
		return errorf(codeInvalidParams, "initialize needs a protocolVersion; fx speaks %d", protocolVersion)
	}
	s.offers = params.Capabilities

	// Inputs are the kinds of question from an MCP server that the client can put to a person. With
	// an empty list, such a question is declined. With a nil one, the tool call would fail.
	s.options.Inputs = []string{}
	for _, mode := range []string{elicitForm, elicitURL} {
		if params.Capabilities.Elicitation[mode] != nil {
			s.options.Inputs = append(s.options.Inputs, mode)
		}
	}

	s.initialized = true
	respond(s.conn, m.ID, describeAgent(s.offers), nil)
	return nil
}

func describeAgent(client clientCapabilities) initializeResult {
	return initializeResult{
		ProtocolVersion: protocolVersion,
		AuthMethods:     authMethods(client),
		Info:            agentInfo{Name: "fx", Title: "fx", Version: supervisor.Version},
		Capabilities: agentCapabilities{
			LoadSession: true,
			Prompt:      promptCapabilities{Image: true, EmbeddedContext: true},
			MCP:         mcpCapabilities{HTTP: true, SSE: true},
			Meta:        meta[fxCapabilities]{FX: fxCapabilities{Steering: true}},
		},
	}
}
