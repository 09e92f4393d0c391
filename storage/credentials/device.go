package credentials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fx/fx/messages/config"
)

const (
	vercelScope = "openid offline_access"
	// usualInterval is between two polls, and is added each time the issuer says slow_down.
	usualInterval = 5 * time.Second
	longestSignIn = 5 * time.Minute
)

var errTimedOut = errors.New("nobody finished signing in within the time; start again")

// Invitation is what a person has to do to sign in.
type Invitation struct {
	URL string
	// Code is to be compared in the browser, and Notice names the owner of a borrowed client id.
	Code, Notice string
}

// Start signs in, and returns once that is saved. A code that the person pastes may come through
// pasted, which may be nil.
func (s *SignIn) Start(ctx context.Context, invite func(Invitation), pasted <-chan string) error {
	from, err := s.issuerOf(ctx, s.provider, tokens{})
	if err != nil {
		return err
	} else if s.provider == config.Gateway {
		return s.byDeviceCode(ctx, from, invite)
	}
	return s.byBrowser(ctx, from, invite, pasted)
}

func (s *SignIn) byDeviceCode(ctx context.Context, from issuer, invite func(Invitation)) error {
	device, err := post[struct {
		Code      string   `json:"device_code"`
		UserCode  string   `json:"user_code"`
		URL       string   `json:"verification_uri"`
		WholeURL  string   `json:"verification_uri_complete"`
		ExpiresIn float64  `json:"expires_in"`
		Interval  *float64 `json:"interval"`
	}](ctx, s.oauth, from.authorize, map[string]string{"client_id": from.clientID, "scope": vercelScope}, false)
	if err != nil {
		return fmt.Errorf("the sign-in to Vercel could not be started: %w", err)
	}
	invite(Invitation{URL: cmp.Or(device.WholeURL, device.URL), Code: device.UserCode})
	seconds := func(n float64) time.Duration { return time.Duration(min(n, 3600) * float64(time.Second)) }
	interval, expired := max(seconds(*cmp.Or(device.Interval, new(usualInterval.Seconds()))), 50*time.Millisecond), time.After(cmp.Or(seconds(device.ExpiresIn), longestSignIn))
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-expired:
			return errTimedOut
		case <-time.After(interval):
		}
		granted, err := post[grant](ctx, s.oauth, from.token, map[string]string{
			"client_id": from.clientID, "grant_type": "urn:ietf:params:oauth:grant-type:device_code", "device_code": device.Code,
		}, false)
		switch refused, isRefusal := errors.AsType[*refusal](err); {
		case err == nil:
			return s.locked(func() error {
				return s.save(granted.over(tokens{Issuer: from.origin, ClientID: from.clientID, Scope: vercelScope, TokenType: "Bearer"}))
			})
		case !isRefusal || refused.code == "authorization_pending": // an outage may pass too
		case refused.code == "slow_down":
			interval += usualInterval
		default:
			return fmt.Errorf("the sign-in was refused by Vercel (%w)", err)
		}
	}
}
