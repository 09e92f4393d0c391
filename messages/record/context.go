package record

// This file has the records that shape the model's context, beside prompts, replies and results.

import (
	"encoding/json"

	"github.com/fx/fx/messages"
)

// Epoch fixes the start of every request until the next epoch: the system prompt and the tools.
// Within an epoch each request extends the one before, which keeps a provider's cache valid.
type Epoch struct {
	// Origin names the provider and the model. Reasoning that a provider has signed is sent back only there.
	Origin string `json:"origin"`
	// Basis is a fingerprint of what the epoch was made from: origin, base prompt and tools.
	// When it no longer matches, a new epoch begins.
	Basis  string `json:"basis"`
	System string `json:"system"`
	// CustomPrompt is the start of System, if the user replaced the base prompt.
	CustomPrompt string `json:"own,omitempty"`
	Tools        []Tool `json:"tools"`
	// Facts are those that System tells the model about its surroundings.
	Facts []Fact `json:"told"`
	// Window is the size of the context, in tokens, for which the tools and the list of skills
	// were chosen. It is 0 if that was not known yet.
	Window int `json:"window,omitzero"`
}

// Tool is a tool as the model sees it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// Grammar, in the notation of the Lark parser, is set for a tool whose only argument is the text
	// "input". A protocol may then have the model write that text bare, and not in JSON. An epoch has at
	// most one such tool.
	Grammar string `json:"grammar,omitempty"`
}

// Fact is something that the model has been told about its surroundings, such as the date. When
// its value changes, a Note tells the new one. The value of a fact about a file is a hash.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Note is a message from fx to the model.
type Note struct {
	Text string `json:"text"`
	// Facts are those that Text tells.
	Facts []Fact `json:"told,omitempty"`
}

// Window is what a provider's list of models said of one model, above all the size of its context window.
// It is saved so that fx asks only once.
type Window struct {
	// Origin is as in Epoch.
	Origin string `json:"origin"`
	// Tokens is the most that a request may have. Like the other sizes, it is 0 if unknown.
	Tokens   int  `json:"tokens"`
	NoImages bool `json:"no_images,omitzero"`
	// Total is the whole window, and Output is the longest reply.
	Total  int `json:"total,omitzero"`
	Output int `json:"output,omitzero"`
	// NoEffort and NoFast say that the model has no levels of reasoning, and no faster tier.
	NoEffort bool `json:"no_effort,omitzero"`
	NoFast   bool `json:"no_fast,omitzero"`
	// TextTools says that the model's server cannot pass tools to it, so they are described in the prompt.
	TextTools bool `json:"text_tools,omitzero"`
	// Sampling is a JSON object of parameters, such as the temperature, that each request repeats.
	Sampling string `json:"sampling,omitempty"`
}

// CompactionRequested says that the user wants a compaction, which replaces older messages with a summary.
// The next Compacted or NotCompacted record settles the request.
type CompactionRequested struct {
	// Focus is what the summary should dwell on.
	Focus string `json:"focus,omitempty"`
	// OnlyIfShorter is as in messages.Compact.
	OnlyIfShorter bool `json:"only_if_shorter,omitzero"`
}

// Compacted ends the epoch, and replaces the model's context. The new one has UserMessages, then
// Handoff, and then the messages that come from the records from Keep on.
type Compacted struct {
	// Cause is as in messages.Compacting, or "imported" for a summary that came with an import.
	Cause string `json:"cause"`
	// UserMessages are the user's own words from the part that was summarised, as far as they fit.
	UserMessages []string `json:"words,omitempty"`
	// Handoff is the summary, as the function Handoff wraps it.
	Handoff string `json:"handoff"`
	Keep    Seq    `json:"keep"`
	// ResultBytes, if set, is the size to which each result that stays is shortened.
	ResultBytes int `json:"result_bytes,omitzero"`

	// Usage and EstimatedTokens are those of the request for the summary, as in Reply.
	Usage           messages.Usage `json:"usage"`
	EstimatedTokens int64          `json:"estimated_tokens,omitzero"`
}

// NotCompacted says that a compaction failed, was cancelled or had nothing to summarise.
type NotCompacted struct{}

// Handoff wraps a summary as the model gets it.
func Handoff(summary string) string {
	return "<fx-context-update>The earlier part of this conversation was compacted to make room. " +
		"Of it you see only the user's words above, as far as they fit, and the summary below. " +
		"All of it is kept: read_tool_result with search finds phrases in it, and the handle " +
		HistoryHandle + " reads it. Go on from where the work stands.\n\n" + summary + "\n</fx-context-update>"
}
