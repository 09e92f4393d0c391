package e2e

// This file tests signing in to providers, and what fx does with tokens and keys. Every issuer and
// provider in it is a mock on loopback.

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// signInKind says how the sign-in to one provider differs from the others.
type signInKind struct {
	// provider is the argument of `fx login`.
	provider string
	// file holds the tokens.
	file string
	// notice is part of what `fx login` prints.
	notice string
	// headers go with each request to the model, beside the token.
	headers map[string]string
	// revokesRefresh and revokesAccess say which tokens `fx logout` revokes.
	revokesRefresh bool
	revokesAccess  bool
}

var (
	vercelSignIn = signInKind{
		provider:       "vercel",
		file:           "~/.fx/auth.json",
		notice:         "ABCD-1234",
		headers:        map[string]string{"x-vercel-ai-gateway-team": "team_2"},
		revokesRefresh: true,
		revokesAccess:  true,
	}
	codexSignIn = signInKind{
		provider: "codex",
		file:     "~/.fx/chatgpt-auth.json",
		notice:   "client id of OpenAI's",
		headers:  map[string]string{"chatgpt-account-id": scripted.Account, "originator": "fx-go"},
	}
	grokSignIn = signInKind{
		provider: "grok",
		file:     "~/.fx/grok-auth.json",
		notice:   "client id of xAI's",
		headers: map[string]string{
			"x-grok-user-id":        scripted.Account,
			"x-grok-client-version": "4.5.6",
			"x-grok-model-override": "grok-9",
		},
		revokesRefresh: true,
	}
)

// eachSignIn runs a test once for each kind of sign-in, in parallel.
func eachSignIn(t *testing.T, test func(r *rig.Rig, issuer *scripted.Issuer, kind signInKind)) {
	t.Parallel()
	for _, kind := range []signInKind{vercelSignIn, codexSignIn, grokSignIn} {
		t.Run(kind.provider, func(t *testing.T) {
			r := rig.New(t)
			test(r, withIssuer(r), kind)
		})
	}
}

// withIssuer points every sign-in and subscription at mocks, and leaves fx without a key. The model
// answers "It works." once its script has run out.
func withIssuer(r *rig.Rig) *scripted.Issuer {
	issuer := scripted.StartIssuer()
	r.Cleanup(issuer.Close)
	for _, name := range []string{"OAUTH", "CHATGPT", "GROK"} {
		r.Setenv("FX_TEST_"+name+"_ISSUER_URL", issuer.URL)
	}
	r.Setenv("FX_OAUTH_CLIENT_ID", "our-own-client")
	r.Setenv("AI_GATEWAY_API_KEY", "")

	for _, name := range []string{"OPENAI_CODEX", "XAI_GROK"} {
		r.Setenv("FX_TEST_"+name+"_RESPONSES_URL", r.Model.URL+scripted.ResponsesPath)
		r.Setenv("FX_E2E_"+name+"_MODELS_URL", r.Model.URL+"/models")
	}
	alwaysSay(r, "It works.")

	// One catalog serves both subscriptions: Codex reads "models", and Grok reads "data".
	r.Model.Catalog(`{
		"models":[
			{"slug":"hidden","visibility":"hide","supported_in_api":true},
			{"slug":"gpt-9","visibility":"list","supported_in_api":true}
		],
		"data":[{"id":"grok-9","api_backend":"responses"}]
	}`)

	// fx looks up the current version of each vendor's own client.
	r.Setenv("FX_TEST_CODEX_VERSION_URL", r.Model.URL+"/latest")
	r.Model.Serve("latest", `{"tag_name":"rust-v1.2.3"}`)
	r.Setenv("FX_TEST_GROK_VERSION_URL", r.Model.URL+"/stable")
	r.Model.Serve("stable", "4.5.6\n")

	return issuer
}

var signInAddressPattern = regexp.MustCompile(`http://127\S+/authorize\?[\w%&=.+-]+`)

// signInAddress returns the last address in fx's output at which a person is asked to sign in.
func signInAddress(output string) string {
	addresses := signInAddressPattern.FindAllString(output, -1)
	return addresses[len(addresses)-1]
}

// browse opens the sign-in address in fx's output and follows its redirects, as a browser does. It
// returns the last page.
func browse(r *rig.Rig, output string) string {
	r.Helper()
	response, err := http.Get(signInAddress(output))
	r.Must(err)
	defer response.Body.Close()

	page, _ := io.ReadAll(response.Body) // The caller checks the text, so a cut page fails there.
	return string(page)
}

// browseFromAfar is browse for a browser on another machine, which cannot follow the redirect back
// to fx. It returns the address of that redirect, which a person would paste.
func browseFromAfar(r *rig.Rig, output string) string {
	r.Helper()
	client := http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}

	response, err := client.Get(signInAddress(output))
	r.Must(err)
	r.Must(response.Body.Close())
	return response.Header.Get("Location")
}

// signIn takes `fx login` to its end, and returns what it printed.
func signIn(r *rig.Rig, provider string) string {
	r.Helper()
	var fx *rig.Process
	if provider == vercelSignIn.provider {
		// The issuer approves a device code by itself, so the person only chooses a team.
		fx = r.StartWithInput(strings.NewReader("blue\n"), "login", provider)
	} else {
		fx = r.Start("login", provider)
		fx.Await("paste the code")
		r.Contains(browse(r, fx.Output()), "You are signed in")
	}

	outcome := fx.Wait()
	rig.Equal(r, "the errors of fx login", outcome.Stderr, "")
	return outcome.Stdout
}

var expiryPattern = regexp.MustCompile(`"expires_at_ms":\d+`)

// expireToken makes fx renew a saved token before it next uses it.
func expireToken(r *rig.Rig, kind signInKind) {
	r.Helper()
	r.Write(kind.file, expiryPattern.ReplaceAllString(r.Read(kind.file), `"expires_at_ms":1`))
}

func TestSigningInAndOut(t *testing.T) {
	eachSignIn(t, func(r *rig.Rig, issuer *scripted.Issuer, kind signInKind) {
		r.Contains(signIn(r, kind.provider), kind.notice, "Now using")
		checkPrivate(r, kind.file)

		// This run renews the tokens and then prints them, so it must mask secrets that it did not
		// have at its start.
		expireToken(r, kind)
		r.Setenv("FX_TRACE", "1")
		r.Model.Script(do(shell("cat " + kind.file)))
		r.Ask("--full-access", "hello")

		tokens := issuer.State()
		rig.Equal(r, "the token", lastHeader(r, "Authorization"), "Bearer "+tokens.Access)
		for name, want := range kind.headers {
			rig.Equal(r, name, lastHeader(r, name), want)
		}

		r.Contains(lastResult(r), "refresh_token")
		for _, text := range []string{
			string(r.Model.Last().Body),
			r.Succeed("session", "last", "--json"),
			r.Read("~/.fx/traces/trace.log"),
			r.Succeed("status"),
		} {
			r.Lacks(text, tokens.Access, tokens.Refresh)
		}

		r.Ask("--provider", rig.Chat, "elsewhere")
		rig.Equal(r, "the token that another provider gets", lastHeader(r, "Authorization"), "")

		r.Contains(r.Succeed("logout", kind.provider), "signed out")
		rig.Equal(r, "the file exists", r.Exists(kind.file), false)
		r.Refused("MissingCredentials", "again")

		var wantRevoked []string
		if kind.revokesRefresh {
			wantRevoked = append(wantRevoked, tokens.Refresh)
		}
		if kind.revokesAccess {
			wantRevoked = append(wantRevoked, tokens.Access)
		}
		rig.Equal(r, "revoked tokens", issuer.State().Revoked, wantRevoked)
	})
}

// startEightRenewals expires the token and starts eight runs. It returns once all of them need a
// token, and one has asked the issuer for it. The issuer answers only after release is called.
func startEightRenewals(r *rig.Rig, issuer *scripted.Issuer, kind signInKind) (runs []*rig.Process, release func()) {
	r.Helper()
	const count = 8
	expireToken(r, kind)

	arrived := make(chan struct{}, count)
	released := make(chan struct{})
	issuer.BeforeRenewal(func() {
		arrived <- struct{}{}
		<-released
	})
	release = sync.OnceFunc(func() { close(released) })
	r.Cleanup(release)

	for range count {
		runs = append(runs, r.Start("ask", "--stream-json", "--no-save", "hello"))
	}
	for _, run := range runs {
		run.Await("turn_started")
	}
	<-arrived
	return runs, release
}

func TestEightProcessesRenewOnceAndALogoutHolds(t *testing.T) {
	eachSignIn(t, func(r *rig.Rig, issuer *scripted.Issuer, kind signInKind) {
		signIn(r, kind.provider)

		// One run renews the token, and all of them use the new one.
		runs, release := startEightRenewals(r, issuer, kind)
		release()
		for _, run := range runs {
			r.Contains(run.Wait().Stdout, `"final_output":"It works."`)
		}
		rig.Equal(r, "renewals", issuer.State().Refreshes, 1)
		for _, sent := range r.Model.Requests() {
			rig.Equal(r, "the token", sent.Header.Get("Authorization"), "Bearer "+issuer.State().Access)
		}

		// A renewal that is under way does not undo a logout. Each run may get its token before the
		// logout, or fail after it.
		runs, release = startEightRenewals(r, issuer, kind)
		logout := r.Start("logout", kind.provider)
		release()
		r.Contains(logout.Wait().Stdout, "signed out")
		for _, run := range runs {
			outcome := run.Wait()
			if outcome.Status != 0 {
				r.Contains(outcome.Stderr, "not signed in")
			}
		}

		rig.Equal(r, "the file exists", r.Exists(kind.file), false)
		rig.Equal(r, "renewals", issuer.State().Refreshes, 2)
		rig.Equal(r, "attempts with an old refresh token", issuer.State().Reuses, 0)
	})
}

func TestARefusedTokenIsRenewedOnce(t *testing.T) {
	eachSignIn(t, func(r *rig.Rig, issuer *scripted.Issuer, kind signInKind) {
		signIn(r, kind.provider)

		r.Model.Script(fail(401, "no"))
		r.Ask("hello")

		// A second refusal ends the turn. This one quotes the token, which fx must not print.
		quoteToken := when(func(q *request) reply { return fail(401, q.Header.Get("Authorization")) })
		r.Model.Script(fail(401, "no"), quoteToken)
		r.Lacks(r.Refused("AuthenticationFailed", "hello").Stderr, "access-")

		rig.Equal(r, "renewals in both runs", issuer.State().Refreshes, 2)
	})
}

func TestAnUnusableSignInSaysHowToFixIt(t *testing.T) {
	eachSignIn(t, func(r *rig.Rig, issuer *scripted.Issuer, kind signInKind) {
		signIn(r, kind.provider)
		r.Write(kind.file, strings.Replace(r.Read(kind.file), "refresh-token", "stale", 1))
		expireToken(r, kind)

		r.Succeed("status")
		rig.Equal(r, "attempts at a renewal by fx status", issuer.State().Reuses, 0)
		r.Contains(r.Refused("CredentialRefreshFailed", "hello").Message, "refresh_token_reused", "fx login")

		r.Bash("chmod 644 " + kind.file)
		r.Contains(r.Refused("CredentialStorageFailed", "hello").Message, "chmod 600")
	})
}

func TestASignInThatCannotBeSavedSaysSo(t *testing.T) {
	r := rig.New(t)
	withIssuer(r)
	r.Write(codexSignIn.file+"/in-the-way", "")
	fx := r.Start("login", "codex")
	fx.Await("paste the code")

	// The page of an earlier attempt is turned away, and does not end this one.
	earlier := strings.Replace(fx.Output(), "state=", "state=stale", 1)
	r.Contains(browse(r, earlier), "not the sign-in")

	r.Contains(browse(r, fx.Output()), "failed")
	r.Contains(fx.Wait().Stderr, "cannot be saved")
}

func TestLoginChecksItsVariables(t *testing.T) {
	r := rig.New(t)
	withIssuer(r)

	r.Setenv("FX_OAUTH_CLIENT_ID", "")
	r.Contains(r.Run("login").Stderr, "client id", "fx setup")

	r.Setenv("FX_TEST_GROK_TOKEN_URL", "https://elsewhere.example.test/token")
	r.Contains(r.Run("login", "grok").Stderr, "FX_TEST_GROK_TOKEN_URL must be")
}

func TestAKeyFollowsNoRedirect(t *testing.T) {
	r := rig.New(t)
	var followed atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if q.URL.Path == "/next" {
			followed.Store(true)
		}
		http.Redirect(w, q, "/next", http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	r.Setenv("FX_GATEWAY_CHAT_URL", server.URL)

	result := r.Refused("ProviderError", "--provider", rig.Gateway, "hello")

	r.Contains(result.Message, "does not follow redirects")
	rig.Equal(r, "the redirect was followed", followed.Load(), false)
}

func TestAHostManagesCredentials(t *testing.T) {
	r := rig.New(t)
	withIssuer(r)
	signIn(r, "grok")
	expireToken(r, grokSignIn)
	saved := r.Read(grokSignIn.file)
	r.Setenv("AI_GATEWAY_API_KEY", rig.Key)
	r.Setenv("FX_AUTH_MODE", "host-managed")

	// fx has a key and a sign-in, and sends nothing of either.
	for _, provider := range []string{"gateway", "codex", "grok"} {
		r.Succeed("provider", provider)
		r.Ask("hello")

		headers := strings.ToLower(fmt.Sprint(r.Model.Last().Header))
		r.Lacks(headers, "authorization", "account-id", "token-auth", "user-id", "client-version")
	}

	// It neither renews nor removes the sign-in.
	for _, command := range []string{"login", "logout", "setup", "teams"} {
		r.Contains(r.Succeed(command), "host manages")
	}
	r.Contains(r.Succeed("status", "--json"), `"auth":"host managed"`)
	rig.Equal(r, "the sign-in", r.Read(grokSignIn.file), saved)

	// An empty mode is an error, like any other unknown value.
	r.Setenv("FX_AUTH_MODE", "")
	r.Refused("InvalidSettings", "hello")
}

func TestSetupStoresAKeyUnseen(t *testing.T) {
	r := rig.New(t)
	r.Contains(r.Run("setup").Stderr, "needs a terminal")

	w := r.InBash(`"$FX" setup`)
	w.Shows("API key for gateway")
	w.Say("typed-key-123456", "saved", "Now using")
	w.Wait()
	r.Lacks(w.Output(), "typed-key")

	// The stored key beats the one in the environment.
	r.Model.Script(say("ok"))
	r.Ask("hello")
	rig.Equal(r, "the key", lastHeader(r, "Authorization"), "Bearer typed-key-123456")
}

func TestTheInterfaceChangesProvider(t *testing.T) {
	r := rig.New(t)
	withIssuer(r)
	signIn(r, "vercel")
	w := r.Shell()

	// A prompt that is typed during a sign-in waits, even after that sign-in is cancelled.
	w.Say("/provider codex", "client id of")
	w.Type("a prompt", rig.Enter, rig.Ctrl('c'))
	w.Shows("cancelled", "your prompt is waiting")
	rig.Equal(r, "requests", len(r.Model.Requests()), 0)

	// It goes to the provider whose sign-in succeeds.
	w.Say("/provider grok", "xAI's")
	w.Await("referrer=fx-go", "state=", "\n")
	r.Contains(browse(r, w.Output()), "You are signed in")
	w.Shows("grok, with grok-9", "It works.")
	rig.Equal(r, "the prompt's model", r.Model.Last().Model, "grok-9")
	w.AwaitIdle()

	// A prompt that fails for want of a credential is kept, and Enter sends it again.
	files := vercelSignIn.file + " " + grokSignIn.file
	r.Bash("chmod 644 " + files)
	w.Say("kept", "chmod 600")
	r.Bash("chmod 600 " + files)
	w.AwaitIdle()
	w.Type(rig.Enter)
	w.Shows("chmod 600", "It works.")

	// After a logout, the sign-in that is left takes over.
	w.Say("/logout grok", "signed out of grok", "gateway, with")
	w.Quit()
}

func TestTheInterfaceDropsARemovedKeyAndTakesAPastedCode(t *testing.T) {
	r := rig.New(t)
	withIssuer(r)
	r.Write("~/.fx/api-key", "stored-key-123\n")
	r.Bash("chmod 600 ~/.fx/api-key")
	w := r.Shell("--provider", "gateway")

	w.Say("/logout", "removed the stored key")
	w.Say("hello", "no model provider is set up")
	rig.Equal(r, "requests", len(r.Model.Requests()), 0)

	w.Say("/provider codex", "client id of")
	w.Await("state=", "\n")
	w.SayMeanwhile(browseFromAfar(r, w.Output()), "codex, with gpt-9")
	w.Quit()

	// The pasted address holds the code, so it stays out of the history of prompts.
	r.Lacks(r.Read("~/.fx/history.jsonl"), "code-1")
}
