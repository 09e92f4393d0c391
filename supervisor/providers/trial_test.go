package providers

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/test/scripted"
)

const trialKey = "trial-key-0123456789"

var ping = scripted.Do(scripted.Tool("ping", "word", "ready"))

func startModel(t *testing.T) *scripted.Model {
	server := scripted.Start()
	t.Cleanup(server.Close)
	return server
}

func chatAt(address string) config.Connection {
	return config.Connection{
		Name:        "work",
		Protocol:    config.ChatProtocol,
		URL:         address + "/v1",
		CatalogURL:  address + "/v1/models",
		KeyVariable: "WORK_KEY",
	}
}

func newTrial(t *testing.T, connection config.Connection, id string) *Trial {
	t.Helper()
	transport := NewTransport()
	t.Cleanup(transport.Close)

	env := storage.Environment{"WORK_KEY=" + trialKey, "AI_GATEWAY_API_KEY=" + trialKey, "FX_DISABLE_KEYCHAIN=1"}
	factory := Factory{Env: env, Transport: transport}
	trial, err := factory.Trial(config.Settings{Connection: connection, Model: config.Model{ID: id}}, "")
	if err != nil {
		t.Fatal(err)
	}
	return trial
}

func expectFinding(t *testing.T, got Finding, problem Problem, works bool, detail string) {
	t.Helper()
	if got.Problem != problem || got.Works != works || !strings.Contains(got.Detail, detail) {
		t.Errorf("got %+v, want %q with %q", got, problem, detail)
	}
	if strings.Contains(got.Detail, trialKey) {
		t.Errorf("the key is shown: %s", got.Detail)
	}
}

func TestATrialPassesWithEveryVendor(t *testing.T) {
	for _, profile := range scripted.Profiles {
		t.Run(profile.Name, func(t *testing.T) {
			server := startModel(t)
			server.Strict()
			server.Script(ping)

			connection := chatAt(server.URL)
			switch profile.Path {
			case scripted.ResponsesPath:
				connection.Protocol = config.ResponsesProtocol
			case scripted.AnthropicPath:
				connection.Protocol = config.AnthropicProtocol
			}
			trial := newTrial(t, connection, profile.Model)

			want := Problem("")
			if profile.Name == "ollama-no-tools" {
				want = NoToolSupport
			}
			expectFinding(t, trial.Request(t.Context()), want, true, profile.Model)
			expectFinding(t, trial.Review(t.Context()), "", true, "cleared it")

			requests := len(server.Requests())
			reviews := len(server.Reviews())
			if requests != 1 || reviews != 1 || server.Problems() != nil {
				t.Errorf("%d requests, %d reviews, %q", requests, reviews, server.Problems())
			}
		})
	}
}

func TestATrialExplainsARefusal(t *testing.T) {
	tests := []struct {
		id      string
		reply   scripted.Reply
		problem Problem
		detail  string
	}{
		{"coder", scripted.Fail(401, "bad key "+trialKey), KeyRefused, "the key in WORK_KEY was refused"},
		{"coder", scripted.Fail(400, "API key not valid: "+trialKey), KeyRefused, "Check the key in WORK_KEY"},
		{"coder", scripted.Fail(403, "not for your team"), KeyRefused, "may use coder"},
		{"codr", scripted.Fail(404, "no such thing"), UnknownModel, "Did you mean coder?"},
		{"other", scripted.Fail(400, "Invalid model: other"), UnknownModel, "fx models --provider work"},
		{"coder", scripted.Fail(404, "model 'coder' not found, try pulling it"), UnknownModel, "fx models"},
		{"coder", scripted.Fail(404, "page not found"), WrongURL, "/v1/chat/completions, so check"},
		{"coder", scripted.Fail(308, "moved"), WrongURL, "base_url"},
		{"coder", scripted.Fail(407, "who are you"), ProxyFailed, "HTTPS_PROXY"},
		{"coder", scripted.Fail(503, "overloaded"), ProviderUnavailable, "Try again"},
		{"unlisted", scripted.Fail(429, "Insufficient balance"), RequestRefused, "Insufficient balance"},
		{"coder", scripted.Say("Ready."), NoToolCall, "supports tools"},
	}
	for _, test := range tests {
		server := startModel(t)
		server.Catalog(`{"data":[{"id":"coder"},{"id":"writer"}]}`)
		server.Answer(func(*scripted.Request) scripted.Reply { return test.reply })

		found := newTrial(t, chatAt(server.URL), test.id).Request(t.Context())

		expectFinding(t, found, test.problem, false, test.detail)
	}
}

func TestATrialExplainsAFailureOfTheNetwork(t *testing.T) {
	secure := httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0) // Its handshakes are meant to fail.
	secure.StartTLS()
	defer secure.Close()

	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html>Welcome</html>") // A failed write changes the finding.
	}))
	defer plain.Close()
	try := func(address string) Finding { return newTrial(t, chatAt(address), "coder").Request(t.Context()) }

	expectFinding(t, try(secure.URL), TLSFailed, false, "SSL_CERT_FILE")
	expectFinding(t, try(strings.Replace(plain.URL, "http:", "https:", 1)), TLSFailed, false, "does not speak TLS")
	expectFinding(t, try(plain.URL), WrongURL, false, "base_url")

	plain.Close()
	expectFinding(t, try(plain.URL), Unreachable, false, "start the server")

	// A proxy is named without its password.
	proxy := &url.URL{Scheme: "http", User: url.UserPassword("me", trialKey), Host: "proxy.test:3128"}
	for err, want := range map[error]Problem{
		errors.New("Forbidden"):             ProxyFailed,
		&tls.CertificateVerificationError{}: TLSFailed,
	} {
		problem, advice := new(Trial).diagnoseNetwork(exchange{proxy: proxy, err: err})
		expectFinding(t, Finding{Problem: problem, Detail: advice}, want, false, "proxy proxy.test:3128")
	}
}

func TestATrialExplainsWhatIsWrongWithReviews(t *testing.T) {
	tests := []struct {
		onGateway bool
		reply     scripted.Reply
		problem   Problem
		works     bool
		detail    string
	}{
		{false, scripted.Fail(403, "not allowed"), ReviewFailed, false, "judge could not review"},
		{false, scripted.Say("It looks fine."), ReviewFailed, false, "reviewer_model"},
		{false, scripted.Decide("caution", "dates are risky"), ReviewTooStrict, true, "dates are risky"},
		{true, scripted.Fail(403, "not allowed"), ReviewerRefused, true, "coder reviews in its place"},
	}
	for _, test := range tests {
		server := startModel(t)
		server.Review(func(request *scripted.Request) scripted.Reply {
			if request.Model == "judge" {
				return test.reply
			}
			return scripted.Decide("clear", "")
		})

		connection := chatAt(server.URL)
		if test.onGateway {
			connection = config.Connection{
				Name:     config.Gateway,
				Protocol: config.GatewayProtocol,
				URL:      server.URL + scripted.GatewayPath,
			}
		}
		connection.ReviewerModel = "judge"

		expectFinding(t, newTrial(t, connection, "coder").Review(t.Context()), test.problem, test.works, test.detail)
	}
}
