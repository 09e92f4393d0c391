package model

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
)

// catalogEntry has the fields of every catalog that fx reads. The plain OpenAI list has only ids.
type catalogEntry struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	Owner string `json:"owned_by"`

	ContextWindow int `json:"context_window"`
	ContextLength int `json:"context_length"`   // OpenRouter
	ModelLength   int `json:"max_model_len"`    // vLLM
	MaxInput      int `json:"max_input_tokens"` // Anthropic
	MaxTokens     int `json:"max_tokens"`

	// The Gateway.
	Tags      []string `json:"tags"`
	Reasoning []struct {
		Type   string   `json:"type"`
		Values []string `json:"values"`
	} `json:"reasoning_options"`
	FastOptions []jsontext.Value `json:"fast_options"`
	Pricing     struct {
		Input      jsontext.Value `json:"input"`
		Output     jsontext.Value `json:"output"`
		Prompt     jsontext.Value `json:"prompt"` // OpenRouter
		Completion jsontext.Value `json:"completion"`
		CacheRead  jsontext.Value `json:"input_cache_read"`
		CacheWrite jsontext.Value `json:"input_cache_write"`
		Fast       jsontext.Value `json:"fast"`
		Tiers      struct {
			Priority jsontext.Value `json:"priority"`
		} `json:"service_tiers"`
	} `json:"pricing"`
	Architecture struct { // OpenRouter
		Modalities []string `json:"input_modalities"`
	} `json:"architecture"`

	// Codex.
	Slug       string   `json:"slug"`
	Visibility string   `json:"visibility"`
	InAPI      bool     `json:"supported_in_api"`
	Modalities []string `json:"input_modalities"`
	Speeds     []string `json:"additional_speed_tiers"`
	Levels     []struct {
		Effort string `json:"effort"`
	} `json:"supported_reasoning_levels"`

	// Grok.
	Model         string `json:"model"`
	Backend       string `json:"api_backend"`
	MaxCompletion int    `json:"max_completion_tokens"`
	Efforts       []struct {
		Value string `json:"value"`
	} `json:"reasoning_efforts"`
}

// info has no id for a model that fx cannot use.
func (e *catalogEntry) info(provider string) config.ModelInfo {
	info := config.ModelInfo{
		Name: e.Name, ContextWindow: cmp.Or(e.ContextWindow, e.ContextLength, e.ModelLength, e.MaxInput), MaxOutputTokens: cmp.Or(e.MaxTokens, e.MaxCompletion),
		Fast:     len(e.FastOptions) > 0 || e.Pricing.Fast.Kind() == '{' || e.Pricing.Tiers.Priority.Kind() == '{' || slices.Contains(e.Speeds, "fast") || provider == config.Grok,
		NoImages: lacks(e.Tags, "vision") || lacks(e.Modalities, "image") || lacks(e.Architecture.Modalities, "image"),
		Prices:   e.prices(),
	}
	switch {
	case provider == config.Codex && e.Visibility == "list" && e.InAPI:
		info.ID = e.Slug
	case provider == config.Grok && e.Backend == "responses":
		info.ID = cmp.Or(e.Model, e.ID)
	case provider != config.Codex && provider != config.Grok && slices.Contains([]string{"", "language", "model"}, e.Type):
		info.ID = e.ID
	}
	for _, option := range e.Reasoning {
		if option.Type == "effort" {
			info.Efforts = option.Values
		}
	}
	for _, level := range e.Levels {
		info.Efforts = append(info.Efforts, level.Effort)
	}
	for _, level := range e.Efforts {
		info.Efforts = append(info.Efforts, level.Value)
	}
	return info
}

// lacks is false where there is no list to go by.
func lacks(list []string, word string) bool { return list != nil && !slices.Contains(list, word) }

func (e *catalogEntry) prices() *config.Prices {
	price := func(otherwise float64, values ...jsontext.Value) float64 {
		for _, value := range values {
			if dollars, err := strconv.ParseFloat(StringOrJSON(value), 64); err == nil && dollars >= 0 && dollars < 1 {
				return dollars
			}
		}
		return otherwise
	}
	p := e.Pricing
	input, output := price(-1, p.Input, p.Prompt), price(-1, p.Output, p.Completion)
	if input < 0 || output < 0 {
		return nil
	}
	return &config.Prices{Input: input, Output: output, CacheRead: price(input, p.CacheRead), CacheWrite: price(input, p.CacheWrite)}
}

// askAround fills in what some servers tell only elsewhere. For a local one that is the window
// which it has loaded the model with, and that is often far below the model's own.
func (c *Client) askAround(ctx context.Context, owner string, models []config.ModelInfo) {
	origin, name := strings.TrimSuffix(c.Connection.URL, "/v1"), c.Connection.Name
	var address string
	switch {
	case name == config.Grok:
		address = c.Connection.ModalitiesURL
	case !c.Connection.Local():
	case name == "llamacpp" || owner == "llamacpp":
		address = origin + "/props"
	case name == "ollama" || owner == "library":
		address = origin + "/api/ps"
	case name == "lmstudio" || owner == "organization_owner":
		address = origin + "/api/v0/models"
	}
	if address == "" {
		return
	}
	type loaded struct {
		ID         string   `json:"id"`
		Name       string   `json:"name"`
		Type       string   `json:"type"`
		Length     int      `json:"context_length"`
		Loaded     int      `json:"loaded_context_length"`
		Modalities []string `json:"input_modalities"`
	}
	var told struct {
		Data     []loaded `json:"data"`
		Models   []loaded `json:"models"`
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct {
			Vision *bool `json:"vision"`
		} `json:"modalities"`
	}
	data, _ := c.Get(ctx, address) // it is only more to know
	_ = Unmarshal(data, &told)
	for i := range models {
		m := &models[i]
		m.ContextWindow, m.NoImages = cmp.Or(told.Settings.Window, m.ContextWindow), m.NoImages || !*cmp.Or(told.Modalities.Vision, new(true))
		for _, l := range slices.Concat(told.Data, told.Models) {
			if cmp.Or(l.ID, l.Name) == m.ID {
				m.ContextWindow, m.NoImages = cmp.Or(l.Loaded, l.Length, m.ContextWindow), l.Type == "llm" || lacks(l.Modalities, "image")
			}
		}
	}
}
