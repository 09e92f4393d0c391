package config

import (
	"cmp"

	"github.com/fx/fx/messages"
)

// ModelInfo holds the facts about a model. A size of zero is unknown, and each
// field that starts with "No" is set only if a source has said so. The sources are the user's settings, and
// catalogs: the lists of models that providers publish or fx has built in.
type ModelInfo struct {
	ID              string
	Name            string
	ContextWindow   int
	MaxOutputTokens int
	// Efforts are the levels of reasoning that it takes, and Fast says that it has a faster tier.
	Efforts []string
	Fast    bool
	// Prices is nil if they are unknown.
	Prices *Prices

	// NoTools means that the user wants the model to get no tools at all.
	NoTools bool
	// TextTools means that tools work only when they are described in the prompt.
	TextTools bool
	NoImages  bool
	NoEffort  bool
	NoFast    bool

	// Images means that a source has said that the model takes images. If neither it nor NoImages is
	// set, that is unknown.
	Images bool
	// Server names the program that serves a self-hosted model, such as "ollama", if that is known.
	Server string
	// Sampling is a JSON object with the model's own temperature and top_p. It is set if the
	// server would ignore them unless each request repeats them.
	Sampling string
}

// SetVision records that a source has said whether the model takes images.
func (m *ModelInfo) SetVision(takesImages bool) {
	m.Images = takesImages
	m.NoImages = !takesImages
}

// UsableInput returns how many tokens a request may have, or 0 if that is unknown.
func (m ModelInfo) UsableInput() int { return max(0, m.ContextWindow-m.MaxOutputTokens) }

// ListedInput is UsableInput for facts from a catalog. Replies are rarely as long as they may be, and some
// catalogs give the whole window as their limit. So at most a quarter is kept free for the reply.
func (m ModelInfo) ListedInput() int {
	return m.ContextWindow - min(m.MaxOutputTokens, m.ContextWindow/4)
}

// Prices are in US dollars for a token.
type Prices struct {
	Input      float64
	Output     float64
	CacheRead  float64
	CacheWrite float64
}

// Cost returns the price of some tokens, in US dollars. A count that was not reported costs nothing.
func (p Prices) Cost(used messages.Usage) float64 {
	count := func(tokens *int64) float64 { return float64(*cmp.Or(tokens, new(int64))) }

	uncached := max(count(used.Input)-count(used.CacheRead)-count(used.CacheWrite), 0)
	return uncached*p.Input + count(used.Output)*p.Output +
		count(used.CacheRead)*p.CacheRead + count(used.CacheWrite)*p.CacheWrite
}

// PricesPerMillion takes prices as vendors publish them, in US dollars for a million tokens.
func PricesPerMillion(input, output, cacheRead, cacheWrite float64) *Prices {
	const million = 1e6
	return &Prices{
		Input:      input / million,
		Output:     output / million,
		CacheRead:  cacheRead / million,
		CacheWrite: cacheWrite / million,
	}
}

// ModelMetadata is what the user's settings say about one model. A zero field
// leaves that fact to the catalogs.
type ModelMetadata struct {
	ID              string
	ContextWindow   int
	MaxOutputTokens int
	ToolUse         *bool
	Vision          *bool
	TextTools       *bool
	Prices          *Prices
	// Efforts is empty but not nil if the model takes no effort.
	Efforts []string
}

// Info returns what the settings alone say about a model, which may be only its id.
func (c Connection) Info(model string) ModelInfo { return c.Override(ModelInfo{ID: model}) }

// Override lays the user's metadata over the facts from a catalog.
func (c Connection) Override(info ModelInfo) ModelInfo {
	for _, metadata := range c.Models {
		if metadata.ID == info.ID {
			return metadata.override(info)
		}
	}
	return info
}

func (m ModelMetadata) override(info ModelInfo) ModelInfo {
	// A catalog's output limit that does not fit in the user's window would leave no room for input.
	if m.ContextWindow > 0 && info.MaxOutputTokens >= m.ContextWindow {
		info.MaxOutputTokens = 0
	}
	info.ContextWindow = cmp.Or(m.ContextWindow, info.ContextWindow)
	info.MaxOutputTokens = cmp.Or(m.MaxOutputTokens, info.MaxOutputTokens)
	info.Prices = cmp.Or(m.Prices, info.Prices)

	if m.Efforts != nil {
		info.Efforts = m.Efforts
		info.NoEffort = len(m.Efforts) == 0
	}
	if m.ToolUse != nil {
		info.NoTools = !*m.ToolUse
	}
	if m.Vision != nil {
		info.SetVision(*m.Vision)
	}
	if m.TextTools != nil {
		info.TextTools = *m.TextTools
	}
	return info
}
