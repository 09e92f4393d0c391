package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages/config"
)

// catalogEntry covers the Gateway's catalog and the plain OpenAI list of models,
// which has only ids.
type catalogEntry struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	Type          string `json:"type"`
	ContextWindow int    `json:"context_window"`
	ContextLength int    `json:"context_length"` // OpenRouter
	MaxTokens     int    `json:"max_tokens"`
	Reasoning     []struct {
		Type   string   `json:"type"`
		Values []string `json:"values"`
	} `json:"reasoning_options"`
	FastOptions []jsontext.Value `json:"fast_options"`
	Pricing     struct {
		Fast  jsontext.Value `json:"fast"`
		Tiers struct {
			Priority jsontext.Value `json:"priority"`
		} `json:"service_tiers"`
	} `json:"pricing"`
}

// Catalog lists the provider's language models. Public is true if the credential
// was refused, so that the list is the one that anybody gets.
func (c *Client) Catalog(ctx context.Context) (models []config.ModelInfo, public bool, err error) {
	url := c.Connection.CatalogURL
	if url == "" {
		return c.Connection.Models, false, nil
	}
	data, failure := c.Get(ctx, url)
	if failure != nil && (failure.Status == 401 || failure.Status == 403) && c.Credential.Secret != "" && c.Connection.Name == config.Gateway {
		anonymous := *c
		anonymous.Credential, public = config.Credential{}, true
		data, failure = anonymous.Get(ctx, url)
	}
	if failure != nil {
		return nil, false, failure
	}
	var list struct {
		Data []jsontext.Value `json:"data"`
	}
	if Unmarshal(data, &list) != nil {
		return nil, false, fmt.Errorf("%s did not answer with a list of models; check the provider's address", url)
	}
	for _, raw := range list.Data {
		var entry catalogEntry
		_ = Unmarshal(raw, &entry) // an odd field costs that entry its later fields, and no more
		if entry.ID != "" && (entry.Type == "" || entry.Type == "language") {
			models = append(models, entry.info())
		}
	}
	slices.SortFunc(models, func(a, b config.ModelInfo) int { return cmp.Compare(a.ID, b.ID) })
	return models, public, nil
}

func (e *catalogEntry) info() config.ModelInfo {
	info := config.ModelInfo{
		ID: e.ID, Name: e.Name, ContextWindow: cmp.Or(e.ContextWindow, e.ContextLength), MaxOutputTokens: e.MaxTokens,
		Fast: len(e.FastOptions) > 0 || e.Pricing.Fast.Kind() == '{' || e.Pricing.Tiers.Priority.Kind() == '{',
	}
	for _, option := range e.Reasoning {
		if option.Type == "effort" {
			info.Efforts = option.Values
		}
	}
	return info
}
