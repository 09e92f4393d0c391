package credentials

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/fx/fx/messages/config"
)

const app = "fx-go"

func randomWord() string {
	var word [32]byte
	_, _ = rand.Read(word[:]) // it never fails
	return base64.RawURLEncoding.EncodeToString(word[:])
}

// byBrowser is the authorization code flow, with PKCE.
func (s *SignIn) byBrowser(ctx context.Context, from issuer, invite func(Invitation), pasted <-chan string) error {
	callback, err := s.listen(from)
	if err != nil {
		return err
	}
	defer callback.Close()
	verifier, state := randomWord(), randomWord()
	challenge := sha256.Sum256([]byte(verifier))
	query := map[string]string{
		"response_type": "code", "client_id": from.clientID, "redirect_uri": callback.Address(), "state": state,
		"code_challenge": base64.RawURLEncoding.EncodeToString(challenge[:]), "code_challenge_method": "S256",
	}
	owner := "xAI's Grok CLI"
	if s.provider == config.Codex {
		owner, query["scope"] = "OpenAI's Codex CLI", "openid profile email offline_access api.connectors.read api.connectors.invoke"
		query["id_token_add_organizations"], query["codex_cli_simplified_flow"], query["originator"] = "true", "true", app
	} else {
		query["scope"], query["referrer"] = "openid profile email offline_access grok-cli:access api:access", app
	}
	invitation := Invitation{URL: from.authorize + "?" + encode(query), Notice: "fx signs in with the client id of " + owner + ", so the page will name that program. fx is independent of it."}
	answer, err := callback.Await(ctx, invitation.URL, func() { invite(invitation) }, pasted)
	if err == nil {
		err = s.redeem(ctx, from, map[string]string{
			"grant_type": "authorization_code", "client_id": from.clientID, "code": answer.Get("code"), "code_verifier": verifier, "redirect_uri": callback.Address(),
		})
	}
	callback.Settle(err)
	return err
}

func (s *SignIn) redeem(ctx context.Context, from issuer, form map[string]string) error {
	granted, err := post[grant](ctx, s.oauth, from.token, form, false)
	saved := granted.over(tokens{})
	if err == nil {
		saved.Account, err = s.accountOf(ctx, from, saved.AccessToken)
	}
	if err != nil {
		return fmt.Errorf("the sign-in could not be completed: %w", err)
	}
	return s.locked(func() error { return s.save(saved) })
}

// listen takes one of the two ports that Codex's client id is registered for.
func (s *SignIn) listen(from issuer) (*Callback, error) {
	switch {
	case s.provider != config.Codex:
		return Listen("127.0.0.1", "/callback", 0)
	case strings.HasPrefix(from.origin, "https:"):
		return Listen("localhost", "/auth/callback", 1455, 1457)
	}
	return Listen("localhost", "/auth/callback", 0)
}
