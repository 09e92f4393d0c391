package providers

// This file works out why the request of a [Trial] has failed, and what the user can do about it.

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/text"
)

// Problem names what a trial has found. Scripts read the values.
type Problem string

// The problems of a request.
const (
	NoKey               Problem = "no_key"
	KeyRefused          Problem = "key_refused"
	UnknownModel        Problem = "unknown_model"
	WrongURL            Problem = "wrong_url"
	TLSFailed           Problem = "tls"
	ProxyFailed         Problem = "proxy"
	Unreachable         Problem = "unreachable"
	ProviderUnavailable Problem = "provider_unavailable"
	RequestRefused      Problem = "request_refused"
	NoToolSupport       Problem = "no_tool_support"
	NoToolCall          Problem = "no_tool_call"
)

// The problems of a review.
const (
	ReviewFailed    Problem = "review_failed"
	ReviewerRefused Problem = "reviewer_refused"
	ReviewTooStrict Problem = "review_too_strict"
)

// exchange is what the network made of one request.
type exchange struct {
	// proxy is nil if the request went straight to the provider.
	proxy *url.URL
	// err is set if no response came.
	err error
	// isDocument says that the response was a success, but not a stream of events.
	isDocument bool
}

// networkWatcher remembers the latest exchange, of which a model.Failure keeps only words.
type networkWatcher struct {
	next http.RoundTripper

	mu     sync.Mutex
	latest exchange
}

func (w *networkWatcher) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)

	seen := exchange{err: err}
	seen.proxy, _ = http.ProxyFromEnvironment(request) // A bad setting has failed the request too.
	if err == nil && response.StatusCode == http.StatusOK {
		seen.isDocument = !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest = seen
	return response, err
}

func (w *networkWatcher) last() exchange {
	w.mu.Lock()
	defer w.mu.Unlock()

	return w.latest
}

// diagnose adds advice to the failure's own message, unless that has some already.
func (t *Trial) diagnose(ctx context.Context, failure *model.Failure) Finding {
	seen := t.network.last()

	var problem Problem
	var advice string
	if seen.err != nil && failure.Cause != model.SignedOut {
		problem, advice = t.diagnoseNetwork(seen)
	} else {
		problem, advice = t.diagnoseRefusal(ctx, failure, seen)
	}

	detail := failure.Message
	if advice != "" {
		detail = strings.TrimSuffix(detail, ".") + ". " + advice
	}
	return Finding{Problem: problem, Detail: detail}
}

func (t *Trial) diagnoseNetwork(seen exchange) (problem Problem, advice string) {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](seen.err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](seen.err)

	// Only a proxy's host is shown, since its address may hold a password.
	switch {
	case untrusted && seen.proxy != nil:
		return TLSFailed, "The proxy " + seen.proxy.Host + " may have put in a certificate of its own"
	case untrusted:
		return TLSFailed, ""
	case seen.proxy != nil:
		const format = "The request went to the proxy %s; check HTTPS_PROXY and HTTP_PROXY, " +
			"or add the provider's host to NO_PROXY"
		return ProxyFailed, fmt.Sprintf(format, seen.proxy.Host)
	case notTLS:
		return TLSFailed, "The server does not speak TLS there; check the port, and https, in " + t.addressOrigin()
	case t.client.Connection.Local() && errors.Is(seen.err, syscall.ECONNREFUSED):
		return Unreachable, ""
	}
	return Unreachable, "Check " + t.addressOrigin() + ", and set HTTPS_PROXY if this network needs a proxy"
}

func (t *Trial) diagnoseRefusal(
	ctx context.Context, failure *model.Failure, seen exchange,
) (problem Problem, advice string) {
	name := t.client.Connection.Name
	status := failure.Status

	switch {
	case failure.Cause == model.SignedOut || failure.Cause == model.Unauthorized:
		return KeyRefused, ""
	case status == http.StatusProxyAuthRequired:
		return ProxyFailed, "The proxy wants a password; write http://USER:PASSWORD@HOST in HTTPS_PROXY or HTTP_PROXY"
	case status == http.StatusForbidden:
		return KeyRefused, "Check that the credential is current, and that its account may use " + t.settings.Model.ID
	case refusesKey(failure):
		return KeyRefused, "Check the key in " + t.client.Credential.Source
	case failure.Temporary() || failure.Cause == model.UsageLimit:
		return ProviderUnavailable, "Try again later"
	}

	id := t.settings.Model.ID
	listed := t.listedModels(ctx)
	isMissing := status == http.StatusNotFound
	isUnlisted := len(listed) > 0 && !slices.Contains(listed, id)
	namesModel := mentions(failure.Message, id)

	switch {
	case isMissing && (isUnlisted || namesModel), isUnlisted && namesModel:
		advice := fmt.Sprintf("`fx models --provider %s` lists its models", name)
		if closest := text.ClosestName(id, listed); isUnlisted && closest != "" {
			advice = "Did you mean " + closest + "? " + advice
		}
		return UnknownModel, advice
	case isMissing, status/100 == 3:
		return WrongURL, ""
	case status == http.StatusMethodNotAllowed, seen.isDocument:
		return WrongURL, "That is no address of a model's API; check " + t.addressOrigin()
	}
	return RequestRefused, "Check the account's balance, and the settings for " + name
}

// listedModels returns the ids in the provider's catalog, or nil if that cannot be had.
func (t *Trial) listedModels(ctx context.Context) []string {
	if !t.client.Connection.CatalogIsOnSameHost() {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, trialLookupTimeout)
	defer cancel()
	catalog, _ := t.client.Models(ctx, ListAge) // Many servers have none.

	var ids []string
	for _, info := range catalog {
		ids = append(ids, info.ID)
	}
	return ids
}

// mentions reports whether a message has an id as a word of its own.
func mentions(message, id string) bool {
	for word := range strings.FieldsSeq(message) {
		if strings.TrimPrefix(strings.Trim(word, "\"'`.,:;()[]"), "models/") == id {
			return true
		}
	}
	return false
}

// addressOrigin names the place where the user can change the provider's address.
func (t *Trial) addressOrigin() string {
	connection := t.client.Connection
	if connection.BuiltIn() {
		return "the connection to " + connection.Name
	}
	return cmp.Or(connection.URLVariable, `the "base_url" of provider `+connection.Name)
}
