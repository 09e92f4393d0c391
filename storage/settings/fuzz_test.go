package settings

import (
	"testing"
)

func FuzzSettings(f *testing.F) {
	f.Add(`{"model": "a/b", "permission": {"bash": {"git *": "ASK"}}, "context_limits": {"skill_file_bytes": "off"}, "statusLine": {"context": true},
 "providers": {"p": {"protocol": "openai-responses", "base_url": "https://h/v1", "auth": {"type": "none"}, "model_metadata": {"m": {"context_window": 9000}}}},
 "workspaces": {"/w": {"effort": null, "additional_directories": ["/x"]}}}`)
	f.Add(`{"mcp": {"a": {"command": ["x", "${A:-b}"], "env": {"K": "${B}"}}, "b": {"type": "http", "url": "https://h/${C}", "oauth": {"callback_port": 9}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc := &document{}
		if err := doc.parse([]byte(text)); err != nil {
			doc.diagnose(err)
			return
		}
		loaded := Defaults()
		for _, layer := range []string{"user", "project"} {
			doc.layer, loaded.trust.all = layer, true
			_ = new(Servers).add(doc, nil, serverEntries(doc), loaded, nil) // a refusal is fine
		}
		if _, err := Parse([]byte(text), "/w"); err != nil || doc.root.raw.Kind() != '{' {
			return
		}
		// Saving or dropping a setting leaves a usable file usable.
		saved, err := with(doc, "high", "effort")
		if err != nil {
			t.Fatal(err)
		}
		for _, edited := range [][]byte{saved, without(doc, "model"), without(doc, "workspaces", "/w", "effort")} {
			if _, err := Parse(edited, "/w"); err != nil {
				t.Fatalf("%v in\n%s", err, edited)
			}
		}
	})
}
