//go:build outside

package outside

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestVercelsClientSendsWhatFxSends(t *testing.T) {
	r := rig.New(t)
	var picture bytes.Buffer
	r.Must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	r.Write("a.png", picture.String())
	r.Write("a.txt", "content")
	call := scripted.Read("a.txt")
	call.ID = "call_a"
	conversation := []scripted.Reply{{Reasoning: "I should look.", Text: "Looking.", Calls: []scripted.Call{call}}, scripted.Say("It has content.")}
	r.Model.Script(conversation...)
	r.Ask("--provider", rig.Gateway, "--model", "anthropic/claude", "--effort", "high", "--fast", "--provider-order", "bedrock", "--image", "a.png", "what is in a.txt?")
	ours := r.Model.Last()

	given, err := json.Marshal(struct {
		URL    string          `json:"url"`
		Key    string          `json:"key"`
		System string          `json:"system"`
		Prompt string          `json:"prompt"`
		Image  []byte          `json:"image"`
		Result string          `json:"result"`
		Tools  json.RawMessage `json:"tools"`
	}{r.Model.URL + "/v4/ai", rig.Key, ours.System, ours.Texts("user")[0], picture.Bytes(), ours.Results()[0], rig.Decode[struct{ Tools json.RawMessage }](r, string(ours.Body)).Tools})
	r.Must(err)
	r.Write("given.json", string(given))
	r.Model.Script(conversation...)
	rig.Equal(r, "what the client read", r.Bash("node '"+here("gateway.mjs")+"' < given.json"),
		`tool-calls ["I should look.","Looking.",[{"path":"a.txt"}],3]`+"\n"+`stop [null,"It has content.",[],4]`+"\n")

	theirs := r.Model.Last()
	for _, name := range []string{"Authorization", "Content-Type", "ai-gateway-protocol-version", "ai-language-model-specification-version", "ai-language-model-id", "ai-language-model-streaming"} {
		rig.Equal(r, name, ours.Header.Get(name), theirs.Header.Get(name))
	}
	canonical := func(body []byte) string {
		value := jsontext.Value(bytes.Clone(body))
		r.Must(value.Canonicalize())
		r.Must(value.Indent())
		return strings.TrimSpace(string(value))
	}
	r.Write("ours.json", canonical(ours.Body))
	r.Write("theirs.json", canonical(theirs.Body))
	r.Bash("diff -u theirs.json ours.json")
}
