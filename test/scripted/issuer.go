package scripted

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
)

// Account is whom an Issuer signs in.
const Account = "account-7"

// Issuer is an OAuth server with the endpoints of Vercel, Codex, Grok and an MCP server. It approves every
// sign-in, and each of its refresh tokens works once. Any goroutine may use it.
type Issuer struct {
	*httptest.Server

	mu      sync.Mutex
	state   IssuerState
	asked   url.Values // of the last authorization
	polls   int
	renewal func()
}

// IssuerState is what an Issuer has done.
type IssuerState struct {
	Grants, Refreshes, Reuses int
	Access, Refresh           string
	Revoked                   []string
}

// StartIssuer listens on a free loopback port.
func StartIssuer() *Issuer {
	i := &Issuer{}
	i.Server = httptest.NewServer(i)
	return i
}

// State returns what it has done so far.
func (i *Issuer) State() IssuerState {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.state
}

// BeforeRenewal sets a function that each refresh waits for.
func (i *Issuer) BeforeRenewal(wait func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.renewal = wait
}

func (i *Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	var fields map[string]string
	if json.NewDecoder(r.Body).Decode(&fields) == nil {
		for name, value := range fields {
			r.Form.Set(name, value)
		}
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if wait := i.renewal; wait != nil && r.Form.Get("grant_type") == "refresh_token" {
		func() {
			i.mu.Unlock()
			defer i.mu.Lock()
			wait()
		}()
	}
	signedIn, answer := r.Header.Get("Authorization") == "Bearer "+i.state.Access, `{"error":"invalid_request"}`
	switch path := r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]; {
	case path == "openid-configuration":
		answer = fmt.Sprintf(`{"issuer":%q,"device_authorization_endpoint":"%[1]s/device","token_endpoint":"%[1]s/token","revocation_endpoint":"%[1]s/revoke"}`, i.URL)
	case path == "oauth-authorization-server":
		answer = fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","revocation_endpoint":"%[1]s/revoke",
			"registration_endpoint":"%[1]s/register","code_challenge_methods_supported":["S256"]}`, i.URL)
	case path == "register":
		answer = `{"client_id":"registered","token_endpoint_auth_method":"none"}`
	case path == "device":
		answer = fmt.Sprintf(`{"device_code":"device-1","user_code":"ABCD-1234","verification_uri":"%s/verify","expires_in":600,"interval":0}`, i.URL)
	case path == "authorize":
		i.asked = r.Form
		http.Redirect(w, r, r.Form.Get("redirect_uri")+"?code=code-1&state="+r.Form.Get("state"), http.StatusFound)
		return
	case path == "token":
		answer = i.token(r.Form)
	case path == "revoke":
		i.state.Revoked, answer = append(i.state.Revoked, r.Form.Get("token")), "{}"
	case path == "userinfo" && signedIn:
		answer = `{"sub":"` + Account + `"}`
	case path == "teams" && signedIn:
		answer = `{"teams":[{"id":"team_1","slug":"red","name":"Red"},{"id":"team_2","slug":"blue","name":"Blue"}]}`
	}
	if w.Header().Set("Content-Type", "application/json"); strings.HasPrefix(answer, `{"error"`) {
		w.WriteHeader(http.StatusBadRequest)
	}
	_, _ = w.Write([]byte(answer))
}

func (i *Issuer) token(form url.Values) string {
	proof, s := sha256.Sum256([]byte(form.Get("code_verifier"))), &i.state
	switch kind := form.Get("grant_type"); {
	case form.Get("client_id") == "":
		return `{"error":"invalid_client"}`
	case kind == "refresh_token" && form.Get("refresh_token") != s.Refresh:
		s.Reuses++
		return `{"error":{"code":"refresh_token_reused"}}`
	case kind == "refresh_token":
		s.Refreshes++
	case kind == "authorization_code":
		if form.Get("code") != "code-1" || base64.RawURLEncoding.EncodeToString(proof[:]) != i.asked.Get("code_challenge") || form.Get("redirect_uri") != i.asked.Get("redirect_uri") {
			return `{"error":"invalid_grant"}`
		}
	default:
		if i.polls++; i.polls < 2 || form.Get("device_code") != "device-1" {
			return `{"error":"authorization_pending"}`
		}
	}
	s.Grants++
	claims := base64.RawURLEncoding.EncodeToString([]byte(`{"https://api.openai.com/auth":{"chatgpt_account_id":"` + Account + `"}}`))
	s.Access, s.Refresh = fmt.Sprintf("access-%d.%s.x", s.Grants, claims), fmt.Sprint("refresh-token-", s.Grants)
	return fmt.Sprintf(`{"access_token":%q,"refresh_token":%q,"expires_in":3600,"token_type":"Bearer"}`, s.Access, s.Refresh)
}
