//go:build realmodel

package outside

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

// TestARealServer fails if fx and the server misunderstand each other. Whether the model gets
// a task right depends on the model, and is only reported.
func TestARealServer(t *testing.T) {
	host := rig.Serial(t)
	address := serve(host, func(port string) *exec.Cmd {
		server := exec.Command("llama-server", "--model", os.Getenv("FX_TEST_MODEL"), "--host", "127.0.0.1", "--port", port,
			"--jinja", "--ctx-size", "8192", "--parallel", "1", "--temp", "0", "--n-predict", "200")
		server.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.HasPrefix(entry, "LLAMA_ARG_") })
		return server
	})
	host.Until("the model is loaded", func() bool {
		response, err := http.Get(address + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	for _, protocol := range []string{"openai-chat-completions", "openai-responses", "anthropic-messages"} {
		t.Run(protocol, func(t *testing.T) {
			r := rig.Serial(t)
			r.Write("~/.fx/settings.json", fmt.Sprintf(`{"provider":"real","models":{"real":"default"},"max_agent_steps":4,
				"providers":{"real":{"protocol":%q,"base_url":"%s/v1","auth":{"type":"none"}}}}`, protocol, address))
			r.Write("notes.txt", "The password is walrus.\n")
			r.Contains(r.Succeed("models", "--json"), ".gguf")
			for i, task := range []struct {
				prompt string
				solved func(rig.Result) bool
			}{
				{"What is the capital of France?", func(got rig.Result) bool { return strings.Contains(got.FinalOutput, "Paris") }},
				{"Read the file notes.txt and tell me the password.", func(got rig.Result) bool { return strings.Contains(got.FinalOutput, "walrus") }},
				{"Create the file hello.txt with the content: hi", func(rig.Result) bool { return r.Exists("hello.txt") }},
			} {
				// A slow machine takes minutes over the first prompt, which is longer than a rig waits.
				printed := r.Bash(`"$FX" ask --json ` + strings.Repeat("-c ", min(i, 1)) + `'` + task.prompt + `' 2>/dev/null || true`)
				got := rig.Decode[rig.Result](r, printed)
				t.Logf("%s solved=%v calls=%v error=%q usage=%s output=%.300q", task.prompt, task.solved(got), got.ToolCalls, got.Error, got.Usage, got.Output)
				if !slices.Contains([]string{"", "StepLimitReached", "OutputLimitReached", "MalformedToolCalls"}, got.Error) || strings.Contains(string(got.Usage), "null") {
					t.Errorf("the turn went wrong in a way that is not the model's: %s", printed)
				}
			}
		})
	}
}
