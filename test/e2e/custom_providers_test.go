package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

// workEntry returns settings that select the provider "work", which is the rig's model.
func workEntry(r *rig.Rig, members string) string {
	return fmt.Sprintf(`{"provider": "work", "models": {"work": "small"}, "session_titles": false,
		"providers": {"work": {"protocol": "openai-chat-completions", "base_url": %q, %s}}}`,
		r.Model.URL+"/v1", members)
}

// useTokenScript gives the provider "work" an auth command, which is a shell script.
func useTokenScript(r *rig.Rig, script string) {
	r.Write("~/bin/token", "#!/bin/sh\n"+script)
	r.Bash("chmod +x ~/bin/token")
	auth := `"auth": {"type": "command", "command": ["~/bin/token", "a $HOME; b"]}`
	r.Write("~/.fx/settings.json", workEntry(r, auth))
}

// countingScript prints a new token at each run, and notes its argument and folder in ~/runs.
const countingScript = `echo "$1 in $PWD" >> ~/runs; echo "minted-token-$(grep -c . ~/runs)"`

func TestEachHostedPresetHasAnAddressAndAKey(t *testing.T) {
	r := rig.New(t)
	r.Setenv("AI_GATEWAY_API_KEY", "")
	help := r.Refused("MissingCredentials", "--provider", "gateway", "go").Message

	for _, name := range strings.Fields("gemini deepseek groq xai mistral together cerebras fireworks moonshot zai") {
		variable := strings.ToUpper(name) + "_API_KEY"
		r.Contains(help, name)
		r.Contains(r.Refused("MissingCredentials", "--provider", name, "--model", "m", "go").Message, variable)

		r.Setenv(variable, "key-of-"+name)
		r.Contains(r.Succeed("status", "--provider", name), "endpoint=https://", "auth="+variable)
	}

	help = r.Refused("MissingCredentials", "--provider", "gateway", "go").Message
	r.Contains(help, "GROQ_API_KEY is set; to use it, add --provider groq")
	r.Contains(r.Succeed("doctor"), "[ok] other_providers", "zai has a key in ZAI_API_KEY")
	r.Lacks(carryOut(r, shell("echo $MISTRAL_API_KEY"))[0], "key-of-mistral")
}

func TestTheVendorsVariablesMoveAPreset(t *testing.T) {
	r := rig.New(t)
	r.Model.Answer(func(*request) reply { return say("ok") })
	r.Setenv("FX_MODEL", "small")

	r.Setenv("OLLAMA_HOST", strings.TrimPrefix(r.Model.URL, "http://"))
	r.Ask("--provider", "ollama", "go")

	r.Setenv("OPENAI_BASE_URL", r.Model.URL+"/v1")
	r.Setenv("OPENAI_API_KEY", "openai-key")
	r.Ask("--provider", "openai", "go")
	rig.Equal(r, "OpenAI's key", r.Model.Last().Header.Get("Authorization"), "Bearer openai-key")

	r.Setenv("ANTHROPIC_BASE_URL", r.Model.URL)
	r.Setenv("ANTHROPIC_API_KEY", "anthropic-key")
	r.Setenv("ANTHROPIC_CUSTOM_HEADERS", "anthropic-workspace-id: wrkspc_1\r\n\nX-Route: a:b")
	r.Ask("--provider", "anthropic", "go")
	sent := r.Model.Last().Header
	rig.Equal(r, "the key", sent.Get("x-api-key"), "anthropic-key")
	rig.Equal(r, "the workspace", sent.Get("anthropic-workspace-id"), "wrkspc_1")
	rig.Equal(r, "a value with a colon", sent.Get("X-Route"), "a:b")

	r.Setenv("ANTHROPIC_AUTH_TOKEN", "gateway-token")
	r.Ask("-c", "again")
	sent = r.Model.Last().Header
	rig.Equal(r, "the token", sent.Get("Authorization"), "Bearer gateway-token")
	rig.Equal(r, "the key beside a token", sent.Get("x-api-key"), "")

	r.Setenv("ANTHROPIC_BASE_URL", r.Model.URL+"/moved")
	r.Refused("ProviderChanged", "-c", "again")
}

func TestABadVariableStopsOnlyItsProvider(t *testing.T) {
	r := rig.New(t)
	r.Setenv("OPENAI_API_KEY", "openai-key")
	r.Setenv("OPENAI_BASE_URL", "no address")
	r.Contains(r.Refused("InvalidSettings", "--provider", "openai", "--model", "m", "go").Message, "OPENAI_BASE_URL")

	r.Model.Script(say("ok"))
	r.Ask("go")
	r.Contains(r.Succeed("doctor"), "[ok] config", "[warn] other_providers: openai cannot be used: OPENAI_BASE_URL")

	w := r.Shell()
	w.Say("/provider", "api.anthropic.com", "a variable is missing or wrong")
	w.Say("openai", "OPENAI_BASE_URL must be")
	w.Quit()
}

func TestThePickerOffersAKeyThatItFound(t *testing.T) {
	r := rig.New(t)
	r.Write("~/.fx/settings.json", workEntry(r, `"auth": {"type": "none"}`))
	r.Model.Catalog(`{"data": [{"id": "model-of-work"}]}`)
	r.Setenv("FIREWORKS_API_KEY", "fireworks-key")

	w := r.Shell()
	w.Say("/provider", "The API at api.fireworks.ai", "connected")
	w.Type(rig.Ctrl('c'))
	w.Hides("api.fireworks.ai")
	w.Say("/provider work", "model-of-work")
	w.Type(rig.Ctrl('c'))
	w.Hides("model-of-work")
	w.Quit()
}

func TestAnEntrysHeadersAreSentAndItsSecretsMasked(t *testing.T) {
	r := rig.New(t)
	r.Write("~/.fx/settings.json", workEntry(r,
		`"auth": {"type": "none"}, "headers": {"X-Stage": "production"}, "header_env": {"X-Pass": "WORK_PASS"}`))
	r.Contains(r.Refused("InvalidSettings", "go").Message, "X-Pass", "WORK_PASS", "not set")

	r.Setenv("WORK_PASS", "open-sesame")
	r.Contains(carryOut(r, shell("echo production $WORK_PASS"))[0], "production [masked]")
	rig.Equal(r, "the literal header", r.Model.Last().Header.Get("X-Stage"), "production")
	rig.Equal(r, "the secret header", r.Model.Last().Header.Get("X-Pass"), "open-sesame")

	r.Succeed("models")
	fetches := r.Model.Fetches()
	rig.Equal(r, "the catalog's header", fetches[len(fetches)-1].Header.Get("X-Pass"), "open-sesame")

	r.Model.Script(fail(403, "open-sesame is wrong"))
	r.Contains(r.Try("go").Message, "[masked] is wrong")

	r.Setenv("WORK_PASS", "a\nX-Other: b")
	r.Contains(r.Refused("InvalidSettings", "go").Message, "WORK_PASS holds a line break")
}

func TestAnAuthCommandRunsOnceAndAgainAfterARefusal(t *testing.T) {
	r := rig.New(t)
	useTokenScript(r, countingScript)
	r.Contains(r.Succeed("status"), "auth=command ~/bin/token")
	r.Contains(r.Succeed("doctor"), "[ok] auth", "not run")
	rig.Equal(r, "it ran before a request", r.Exists("~/runs"), false)

	r.Contains(carryOut(r, shell("echo minted-token-$((0+1))"))[0], "[masked]")
	rig.Equal(r, "its runs", r.Read("~/runs"), "a $HOME; b in "+r.Home+"\n")
	rig.Equal(r, "the token", r.Model.Last().Header.Get("Authorization"), "Bearer minted-token-1")

	for _, refusal := range []reply{fail(401, "no"), fail(403, "The token has expired")} {
		r.Write("~/runs", "")
		r.Model.Script(refusal, say("ok"))
		r.Ask("go")
		rig.Equal(r, "the new token", r.Model.Last().Header.Get("Authorization"), "Bearer minted-token-2")
	}

	r.Model.Script(fail(401, "no"), fail(401, "no"))
	r.Contains(r.Refused("AuthenticationFailed", "go").Message, "auth command ~/bin/token was refused")
}

func TestAnAuthCommandsTokenOutlivesAChangeOfMode(t *testing.T) {
	r := rig.New(t)
	useTokenScript(r, countingScript)
	r.Model.Script(say("first answer"), say("second answer"))

	w := r.Shell()
	w.Say("one", "first answer")
	w.Say("/plan", "plan")
	w.Say("two", "second answer")
	w.Quit()
	rig.Equal(r, "the token", r.Model.Last().Header.Get("Authorization"), "Bearer minted-token-1")
}

func TestAnAuthCommandThatFailsSaysWhy(t *testing.T) {
	r := rig.New(t)
	for script, want := range map[string]string{
		"echo half-a-token; echo half-a-token: sign in first >&2; exit 3": "(exit status 3): [masked]: sign in first",
		"true":                     "printed no token",
		"echo Bearer half-a-token": "must print the token alone",
		"yes half-a-token":         "printed more than",
	} {
		useTokenScript(r, script)
		message := r.Refused("CredentialRefreshFailed", "go").Message
		r.Contains(message, "auth command ~/bin/token", want)
		r.Lacks(message, "half-a-token")
	}
	rig.Equal(r, "requests", len(r.Model.Requests()), 0)
}

func TestAProjectCannotChooseTheAuthCommand(t *testing.T) {
	r := rig.New(t)
	r.Write("project-token", "#!/bin/sh\ntouch ~/ran; echo token")
	r.Bash("chmod +x project-token")

	r.Write(".fx.json", workEntry(r, fmt.Sprintf(
		`"auth": {"type": "command", "command": [%q]}`, r.Path("project-token"))))
	r.Refused("UnknownConfiguredProvider", "--provider", "work", "go")

	r.Write("~/.fx/settings.json", workEntry(r, `"auth": {"type": "command", "command": ["project-token"]}`))
	r.Setenv("PATH", ".:project:/usr/bin:/bin")
	r.Contains(r.Refused("CredentialRefreshFailed", "go").Message, "project-token is not on PATH")
	r.Contains(r.Succeed("doctor"), "[fail] auth")
	rig.Equal(r, "it ran", r.Exists("~/ran"), false)
}

func TestSetupChecksAKeyWhereThatTells(t *testing.T) {
	// OpenRouter's catalog is public, and Gemini refuses a key with HTTP 400.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		switch {
		case q.Header.Get("Authorization") == "Bearer good-key":
		case q.URL.Path == "/openrouter/key":
			w.WriteHeader(http.StatusUnauthorized)
		case q.URL.Path == "/gemini/models":
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"error": {"message": "Please pass a valid API key"}}`)
		}
	}))
	defer server.Close()

	r := rig.New(t)
	for _, name := range []string{"openrouter", "gemini"} {
		r.Write("~/.fx/settings.json", fmt.Sprintf(`{"providers": {%q: {"protocol": "openai-chat-completions",
			"base_url": %q, "auth": {"type": "bearer", "env": "UNSET_KEY"}}}}`, name, server.URL+"/"+name))

		for key, want := range map[string]string{"bad-key": "refused that key", "good-key": "The key is saved"} {
			w := r.InBash(`"$FX" setup ` + name)
			w.Shows("API key for " + name)
			w.Say(key, want)
			w.Wait()
		}
	}

	// A stored key is masked even when no provider in the settings uses it any more.
	r.Settings("")
	r.Model.Script(do(shell("cat ~/.fx/keys/*")), say("done"))
	r.Ask("--full-access", "go")
	r.Contains(r.Model.Last().Results()[0], "[masked][masked]")
}

func TestASubscriptionWorksWhenItsClientVersionCannotBeLookedUp(t *testing.T) {
	r := rig.New(t)
	withIssuer(r)
	r.Model.Serve("latest", "")
	r.Model.Serve("stable", "")

	r.Contains(signIn(r, "codex"), "Now using gpt-9")
	r.Contains(signIn(r, "grok"), "Now using grok-9")
	r.Ask("hello")
	rig.Equal(r, "dots in the version", strings.Count(r.Model.Last().Header.Get("x-grok-client-version"), "."), 2)

	r.Setenv("FX_TEST_CODEX_VERSION_URL", "no address")
	r.Bash("rm -r ~/.fx/catalogs")
	r.Contains(r.Run("models", "--provider", "codex").Stderr, "FX_TEST_CODEX_VERSION_URL must be")
}
