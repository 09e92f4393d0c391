package e2e

// The explanations of each failure, and the vendors' rules, are tested in package providers.

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestDoctorTriesTheProvider(t *testing.T) {
	r := rig.New(t)
	r.Model.Answer(func(*request) reply { return do(tool("ping", "word", "ready")) })

	// Only --connect sends anything.
	r.Succeed("doctor", "--strict")
	rig.Equal(r, "requests", len(r.Model.Requests()), 0)

	r.Contains(r.Succeed("doctor", "--connect", "--strict", "--provider", rig.Gateway, "--model", "a/b"),
		"[ok] request: a/b on gateway", "[ok] review: openai/gpt-5.4", "fail=0")
	r.Contains(r.Succeed("usage"), "a/b")

	// A failed check changes the status only with --strict. Reviews matter only in auto mode.
	r.Model.Review(func(*request) reply { return fail(403, "no reviews") })
	r.Contains(r.Succeed("doctor", "--connect"), "[ok] request", "[fail] review", "no reviews")

	outcome := r.Run("doctor", "--connect", "--strict", "--json")
	rig.Equal(r, "status", outcome.Status, 1)
	rig.Equal(r, "kind", rig.Decode[struct{ Kind string }](r, outcome.Stdout).Kind, "doctor")
	r.Contains(outcome.Stdout, `"fail_count":1`, `{"name":"review","status":"fail","code":"review_failed"`)

	r.Setenv("FX_PERMISSION_MODE", "ask")
	r.Contains(r.Succeed("doctor", "--connect", "--strict"), "[warn] review")

	// This proxy refuses every tunnel.
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	r.Setenv("HTTPS_PROXY", proxy.URL)
	r.Write("~/.fx/settings.json", `{"provider":"far","models":{"far":"m"},"providers":{"far":{
		"protocol":"openai-chat-completions",
		"base_url":"https://far.example.test/v1",
		"auth":{"type":"bearer","env":"FAR_KEY"}}}}`)
	r.Contains(r.Succeed("doctor", "--connect", "--json"), "FAR_KEY", `"code":"no_key"`)
	r.Setenv("FAR_KEY", "far-key")
	r.Contains(r.Succeed("doctor", "--connect", "--json"), `"code":"proxy"`, "NO_PROXY")
}
