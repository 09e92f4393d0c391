package e2e

import (
	"fmt"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestMetadataHidesNoModel(t *testing.T) {
	r := rig.New(t)
	r.SettingsWithModel(`{"efforts": ["low", "deep"]}`, "")
	r.Model.Catalog(`{"data":[{"id":"other"},{"id":"small","max_model_len":9000}]}`)

	rig.Equal(r, "the list", r.Succeed("models"), "other\nsmall\n")
	r.Contains(r.Succeed("models", "--json"), `"efforts":["low","deep"]`, `"context_window":9000`)

	editor := r.ACP("{}")
	const setEffort = `{"sessionId":%q,"configId":"effort","value":"deep"}`
	options := editor.Call("session/set_config_option", setEffort, editor.NewSession(""))
	r.Contains(options, `"value":"other"`, `"currentValue":"deep"`)

	w := r.Shell()
	w.Say("/effort deep", "Effort", "deep")
	w.Say("/model", "Models of local", "9k context", "other")
	w.Say("other", "Model: other")
	w.Quit()
	r.Lacks(w.Output(), "no such setting", "there is no level")
}

func TestMetadataIsListedWithoutACatalog(t *testing.T) {
	r := rig.New(t)

	missing := r.Run("models")
	rig.Equal(r, "without /models", []string{missing.Stdout, missing.Stderr}, []string{"small\n", ""})

	r.Model.Catalog("<html>")
	rig.Equal(r, "with a broken /models", r.Succeed("models"), "small\n")
	r.Contains(r.Run("models").Stderr, "model_metadata", "did not answer with a list")
}

func TestBadMetadataIsExplained(t *testing.T) {
	r := rig.New(t)
	for metadata, want := range map[string]string{
		`{"efforts": "high"}`:                       "must be a list",
		`{"efforts": ["very high"]}`:                `"very high", and must list levels`,
		`{"efforts": [3]}`:                          "must list levels",
		`{"prices": {"input": 1}}`:                  "needs both input and output",
		`{"prices": {"input": -1, "output": 1}}`:    "must be a number",
		`{"prices": {"input": null, "output": 1}}`:  "must be a number",
		`{"prices": {"input": "$1", "output": 1}}`:  "must be a number",
		`{"prices": {"input": 1e999, "output": 1}}`: "must be a number",
		`{"prices": {"cached": 1}}`:                 "prices has input, output, cache_read and cache_write",
	} {
		r.SettingsWithModel(metadata, "")
		r.Contains(r.Run("ask", "go").Stderr, "model_metadata.small", want)
	}
}

func TestUsageHasEveryKnownPrice(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name     string
		provider string
		metadata string
		want     string
	}{
		{"built in", "openai", `{}`, `"cost_usd":4,`},
		{"from the metadata", "openai", `{"prices": {"input": 1, "output": 10}}`, `"cost_usd":2,`},
		{"none for a self-hosted model", "mine", `{}`, `"cost_usd":null,"unpriced_requests":1`},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := rig.New(t)
			r.Write("~/.fx/settings.json", fmt.Sprintf(`{"provider": %[1]q, "providers": {%[1]q: {
				"protocol": "openai-chat-completions", "base_url": %q, "auth": {"type": "none"},
				"model_metadata": {"gpt-5.4": %s}}}}`, test.provider, r.Model.URL+"/v1", test.metadata))
			r.Model.Script(reply{Raw: sse(
				`{"choices":[{"delta":{"content":"ok"},"finish_reason":"stop"}],`+
					`"usage":{"prompt_tokens":1000000,"completion_tokens":100000}}`,
				"[DONE]",
			)})

			r.Ask("--model", "gpt-5.4", "go")
			r.Contains(r.Succeed("usage", "--json"), test.want)
		})
	}
}
