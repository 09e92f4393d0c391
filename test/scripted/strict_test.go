package scripted

import (
	"net/http"
	"strings"
	"testing"
)

// The other tests lean on the model to refuse bad requests, so it must be able to.
func TestTheModelRefusesWhatStrictProvidersRefuse(t *testing.T) {
	const user = `{"role":"user","content":"hi"}`
	call := func(id, arguments string) string {
		return `,{"role":"assistant","tool_calls":[{"id":"` + id + `","function":{"name":"t","arguments":` + quote(arguments) + `}}]}`
	}
	result := func(id string) string { return `,{"role":"tool","tool_call_id":"` + id + `","content":"ok"}` }
	for name, c := range map[string]struct{ messages, problem string }{
		"valid":             {user + call("a", "{}") + result("a"), ""},
		"no result":         {user + call("a", "{}") + "," + user, "has no result"},
		"stray result":      {user + result("a"), "no open call"},
		"two results":       {user + call("a", "{}") + result("a") + result("a"), "no open call"},
		"reused id":         {user + call("a", "{}") + result("a") + call("a", "{}") + result("a"), "not unique"},
		"half of arguments": {user + call("a", `{"path":`) + result("a"), "not a JSON object"},
		"invalid UTF-8":     {`{"role":"user","content":"caf` + "\xe9" + `"}`, "UTF-8"},
		"lone surrogate":    {`{"role":"user","content":"\ud800"}`, "UTF-8"},
		"empty message":     {`{"role":"user","content":" "}`, "is empty"},
	} {
		t.Run(name, func(t *testing.T) {
			model := Start()
			defer model.Close()
			model.Script(Say("fine"))
			response, err := http.Post(model.URL+ChatPath, "application/json", strings.NewReader(`{"model":"m","stream":true,"messages":[`+c.messages+`]}`))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			problems := strings.Join(model.Problems(), "\n")
			if refused := response.StatusCode == http.StatusBadRequest; refused != (c.problem != "") || !strings.Contains(problems, c.problem) {
				t.Errorf("status %d with problems %q, want %q", response.StatusCode, problems, c.problem)
			}
		})
	}
}
