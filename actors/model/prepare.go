package model

// This file turns a Request into what is sent. Two things shape it. Traits are the rules that the
// model's family is known to need. Repairs are the changes that fx has learned from the provider's
// refusals, and some of them add a trait.

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/model/family"
	"github.com/fx/fx/actors/model/schema"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/wire"
)

// prepared is a request that is ready to be sent. Its Tools are those that the
// model is told of, natively or in the prompt.
type prepared struct {
	Request
	traits     family.Traits
	envelope   Envelope
	transcript Transcript
	protocol   config.Protocol
	// extraBody is what the user adds to each request. No repair touches it.
	extraBody jsontext.Value
}

// prepare applies the rules of the model's family and the request's repairs, and encodes the result.
func (c *Client) prepare(request Request) *prepared {
	if request.ready != nil {
		return request.ready
	}

	traits := c.traitsFor(request)

	request.Tools = toolsFor(request, traits)
	// The current Claude models refuse a request that forces a call.
	if traits.Claude && request.ToolChoice == ToolChoiceRequired {
		request.ToolChoice = ToolChoiceAuto
	}

	// With TextTools, the protocol gets no tools. The request keeps them, to recognize calls in the
	// reply.
	onWire := request
	if traits.TextTools {
		onWire.System += describeTools(request.Tools)
		onWire.Tools = nil
	}

	// The envelope is all of the request but its messages. It must match the earlier one, or the cache is
	// lost.
	if request.EnvelopeOf > 0 {
		onWire.Messages = request.Messages[:request.EnvelopeOf]
	}

	envelope := c.Protocol.Envelope(onWire, traits)
	if request.Sampling != "" {
		envelope.Fields = mergePatch(envelope.Fields, jsontext.Value(request.Sampling))
	}
	envelope.Fields = repairFields(envelope.Fields, request.Repairs)

	extraBody := jsontext.Value(c.Connection.ExtraBody)
	if len(extraBody) > 0 {
		envelope.Fields = mergePatch(envelope.Fields, extraBody)
	}

	return &prepared{
		Request:    request,
		traits:     traits,
		envelope:   envelope,
		transcript: encodeMessages(c.Protocol, request, traits),
		protocol:   c.Connection.Protocol,
		extraBody:  extraBody,
	}
}

// Encode does ahead of time the encoding that otherwise happens when a request is sent. The request that
// it returns must be sent by the same client, and without changes.
func (c *Client) Encode(request Request) Request {
	request.ready = c.prepare(request)
	return request
}

func (c *Client) traitsFor(request Request) family.Traits {
	traits := TraitsOf(c.Connection.Name, request.Model.ID, request.Repairs)
	if request.TextTools || c.Connection.Info(request.Model.ID).TextTools {
		traits.TextTools = true
	}

	// Results as text are sent as the user's messages, and such templates tend to be strict.
	if traits.TextTools {
		traits.StrictRoles = true
	}

	// A tool with a grammar is offered as a custom tool, whose input is bare text, if the model takes
	// those. Its name is a trait because earlier calls of it are sent in that form too, whichever model
	// made them.
	takesCustom := traits.CustomTools && !traits.TextTools && c.Connection.Protocol == config.ResponsesProtocol
	for _, tool := range request.Tools {
		if takesCustom && tool.Grammar != "" {
			traits.CustomTool = tool.Name
		}
	}
	return traits
}

func (p *prepared) mayCallTools() bool { return len(p.Tools) > 0 && p.ToolChoice != ToolChoiceNone }

func (p *prepared) callRules() callRules {
	asked := p.traits.TextTools
	callsNatively := p.traits.Claude || p.traits.GPT
	return callRules{tools: p.Tools, asked: asked, tagsOnly: callsNatively && !asked}
}

// with returns the request after more repairs. It drops the encoded messages, since a repair may
// change them or the way in which they are encoded.
func (r Request) with(repairs []record.Repair) Request {
	if len(repairs) == 0 {
		return r
	}

	r.Repairs = slices.Concat(r.Repairs, repairs)
	r.Messages = RepairMessages(r.Messages, repairs)
	r.Encoded = Transcript{}
	r.ready = nil
	return r
}

// TraitsOf returns the rules for a model: those of its family, and those that repairs have added.
func TraitsOf(provider, modelID string, repairs []record.Repair) family.Traits {
	traits := family.Of(provider, modelID)

	for _, repair := range repairs {
		switch repair.Kind {
		case record.DropReasoning:
			// A provider that has refused earlier reasoning once is assumed to do so whenever what
			// precedes that reasoning changes.
			traits.BoundReasoning = true
		case record.UseTextTools:
			traits.TextTools = true
		case record.AlternateRoles:
			traits.StrictRoles = true
		case record.AvoidSystemRole:
			traits.NoSystemRole = true
		case record.ShortenCallIDs:
			traits.ShortCallIDs = true
		case record.SignCalls:
			traits.SignedCalls = true
		case record.UseThinkingBudget:
			traits.Thinking = family.ThinksOnBudget
		case record.SendReasoningField:
			traits.ReasoningField = family.ReasoningNeverEmpty
		case record.OmitReasoningField:
			traits.ReasoningField = family.ReasoningNever
		case record.AvoidCustomTools:
			traits.CustomTools = false
		case record.AwaitEndOfThought:
			traits.UntaggedReasoning = true
		case record.RenameOutputLimit:
			traits.CompletionTokens = repair.Name == maxCompletionTokens
		default:
			// The other repairs change messages, tools or single parameters.
		}
	}
	return traits
}

// toolsFor returns the request's tools in the form that the model accepts.
func toolsFor(request Request, traits family.Traits) []record.Tool {
	if len(request.Repairs) == 0 && !traits.PlainSchemas {
		return request.Tools
	}

	var tools []record.Tool
	for _, tool := range request.Tools {
		if slices.Contains(request.Repairs, record.Repair{Kind: record.DropTool, Name: tool.Name}) {
			continue
		}

		// fx's own schemas are plain already.
		tooRich := traits.PlainSchemas && slices.Contains(request.ForeignTools, tool.Name)
		refused := slices.Contains(request.Repairs, record.Repair{Kind: record.SimplifySchema, Name: tool.Name})
		if tooRich || refused {
			tool.Schema = schema.Simplify(tool.Schema)
		}
		tools = append(tools, tool)
	}
	return tools
}

// repairFields applies the repairs that change single parameters of a body.
func repairFields(fields jsontext.Value, repairs []record.Repair) jsontext.Value {
	for _, repair := range repairs {
		switch repair.Kind {
		case record.OmitParameter:
			// Another value, such as an effort that the user chooses later, gets its own chance.
			if string(valueAt(fields, repair.Name)) == repair.Value {
				fields = withValueAt(fields, repair.Name, jsontext.Value("null"))
			}
		case record.SetParameter:
			fields = withValueAt(fields, repair.Name, jsontext.Value(repair.Value))
		case record.LowerOutputLimit:
			name, limit := outputLimit(fields)
			allowed, err := strconv.Atoi(repair.Value)
			if err == nil && limit > allowed {
				fields = withValueAt(fields, name, wire.Marshal(allowed))
			}
		default:
			// The other repairs change traits, messages or tools.
		}
	}
	return fields
}

// These are the two names of the output limit in Chat Completions.
const (
	maxTokens           = "max_tokens"
	maxCompletionTokens = "max_completion_tokens"
)

// outputLimit returns the name and the value of a body's output limit, or 0 if it has none.
func outputLimit(fields jsontext.Value) (name string, tokens int) {
	names := []string{maxTokens, maxCompletionTokens, "max_output_tokens", "maxOutputTokens"}
	for _, m := range membersOf(fields) {
		if slices.Contains(names, m.name) {
			tokens, _ = strconv.Atoi(string(m.value))
			return m.name, tokens
		}
	}
	return "", 0
}
