package e2e

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func fetch(address string) scripted.Call { return tool("web_fetch", "url", address) }

func website(r *rig.Rig) (visits *atomic.Int32) {
	visits = new(atomic.Int32)
	r.Proxy(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		switch visits.Add(1); q.URL.Path {
		case "/old":
			http.Redirect(w, q, "/guide", http.StatusFound)
		case "/away":
			http.Redirect(w, q, "https://other.example.test/guide", http.StatusFound)
		case "/guide":
			_, _ = io.WriteString(w, `<html><script>noise()</script><h1>Guide</h1><p>See <a href="/more">more</a>.`+"\x1b[2J"+`</p></html>`)
		case "/data":
			_, _ = w.Write([]byte{0, 1, 2})
		default:
			http.Error(w, "no such page", http.StatusNotFound)
		}
	}))
	return visits
}

func TestPagesAreFetchedAsMarkdown(t *testing.T) {
	r := rig.New(t)
	visits := website(r)
	const site = "docs.example.test"
	results := carryOut(r, fetch("http://"+site+"/old"), fetch("https://"+site+"/old"), fetch("https://"+site+"/away"), fetch("https://"+site+"/none"), fetch("https://"+site+"/data"))
	r.Contains(results[0], "https://docs.example.test/guide", "# Guide", "[more](https://docs.example.test/more)")
	r.Lacks(results[0], "noise", "\x1b")
	r.Contains(results[1], "<cache_hit>true")
	r.Contains(results[2], "another host", "https://other.example.test/guide")
	r.Contains(results[3], "404", "no such page")
	r.Contains(results[4], "binary", "3 bytes")
	rig.Equal(r, "visits", visits.Load(), 5)
}

func TestTheFirstFetchOfAnUnnamedHostIsReviewed(t *testing.T) {
	r := rig.New(t)
	visits := website(r)
	page := func(host string) reply { return do(fetch("https://" + host + ".example.test/guide")) }
	r.Model.Script(page("named"), page("other"), do(fetch("https://other.example.test/data")), say("done"))
	r.Ask("read named.example.test.")
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 1)
	r.Contains(r.Model.Reviews()[0].Said(), "https://other.example.test/guide")

	r.Model.Review(func(*request) reply { return scripted.Decide("caution", "it may carry data out") })
	r.Settings(`"permission": {"web_fetch": {"domain:good.example.test": "allow", "domain:bad.example.test": "deny"}}`)
	r.Model.Script(page("held"), page("good"), page("bad"), say("done"))
	statuses := r.Ask("read bad.example.test").Statuses()
	rig.Equal(r, "which ran", []bool{statuses[0] == "success", statuses[1] == "success", statuses[2] == "success"}, []bool{false, true, false})
	rig.Equal(r, "visits", visits.Load(), 4)
}

func TestTheGatewaySearches(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PROVIDER", rig.Gateway)
	r.Model.Script(reply{Raw: sse(
		`{"type":"tool-call","toolCallId":"s","toolName":"exa_search","input":"{\"query\":\"go news\"}","providerExecuted":true}`,
		`{"type":"tool-result","toolCallId":"s","toolName":"exa_search","result":{},"preliminary":true}`,
		`{"type":"tool-result","toolCallId":"s","toolName":"exa_search","result":{"results":[{"title":"A find","url":"https://a.example.test"}]}}`,
		`{"type":"text-delta","id":"t","delta":"Found."}`, `{"type":"finish","finishReason":{"unified":"stop"}}`,
	)}, say("ok"), say("ok"))
	result := r.Ask("search")
	rig.Equal(r, "the call", result.ToolCalls[0].Name+" "+result.ToolCalls[0].Status, "web_search success")
	r.Ask("-c", "more")
	r.Contains(r.Model.Last().Said(), "search", "A find", "Found.", "more")
	r.Settings(`"permission": {"web_search": "deny"}`)
	r.Ask("again")
	r.Lacks(string(r.Model.Last().Body), "exa_search")
}
