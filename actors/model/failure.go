package model

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/text"
)

// Cause is the kind of a failure, which decides whether to try again.
type Cause string

// The causes of failure. The first four are worth another attempt.
const (
	RateLimited  Cause = "rate_limited"
	Unavailable  Cause = "provider_unavailable"
	CutStream    Cause = "stream_cut"
	Unreachable  Cause = "unreachable"
	TooLong      Cause = "context_too_long"
	Unauthorized Cause = "unauthorized"
	SignedOut    Cause = "signed_out" // its token could not be had
	UsageLimit   Cause = "usage_limit"
	NoImages     Cause = "no_images"
	Refused      Cause = "refused"
	OverBudget   Cause = "over_budget" // it was not sent
	Internal     Cause = "internal"    // a bug in fx
)

// Failure is why a request got no reply.
type Failure struct {
	Cause      Cause
	Message    string
	Status     int // HTTP, or 0
	RetryAfter time.Duration

	received int  // bytes of a cut stream
	nobody   bool // nothing listens at a loopback address
}

func (f *Failure) Error() string { return f.Message }

// Passing reports whether the same request may succeed later.
func (f *Failure) Passing() bool {
	return slices.Contains([]Cause{RateLimited, Unavailable, CutStream, Unreachable}, f.Cause)
}

var (
	tooLongSigns = []string{
		"context_length_exceeded", "exceeds the context window", "prompt is too long", "maximum prompt length",
		"maximum context length", "exceed_context_size_error", "exceeds the available context size",
		"greater than the context length", "model_context_window_exceeded",
	}
	outOfQuotaSigns  = []string{"insufficient_quota", "usage_not_included"}
	noImagesSigns    = []string{"image input", "image_url is only supported", "support image", "support vision", "not a multimodal", "unknown variant `image_url`", "images are not supported"}
	rateLimitSigns   = []string{"rate_limit", "slow_down"}
	unavailableSigns = []string{"overloaded", "server_error", "api_error", "timeout", "timed out", "unavailable"}
)

// ProviderFailure classifies an error that a provider sent, in any shape. The
// status is 0 for an error inside a stream.
func ProviderFailure(status int, body []byte) *Failure {
	message, innerStatus := describe(body)
	failure := &Failure{Cause: Refused, Status: status, Message: cmp.Or(text.Line(message, 600), "no explanation given")}
	status = cmp.Or(status, innerStatus)
	lower := strings.ToLower(string(body))
	has := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(lower, sign) })
	}
	switch {
	case status == http.StatusUnauthorized:
		failure.Cause = Unauthorized
	case has("usage_limit_reached"):
		failure.Cause, failure.Message = UsageLimit, "the subscription's usage limit is reached"+resetTime(body)
	case has(outOfQuotaSigns...):
	case has(noImagesSigns...):
		failure.Cause = NoImages
	case status == http.StatusTooManyRequests, status == 0 && has(rateLimitSigns...):
		failure.Cause = RateLimited
	case status == http.StatusRequestEntityTooLarge, has(tooLongSigns...), has("input token count") && has("exceeds"):
		failure.Cause = TooLong
	case status == http.StatusRequestTimeout, status == http.StatusTooEarly,
		status >= 500 && status != http.StatusNotImplemented, status == 0 && has(unavailableSigns...):
		failure.Cause = Unavailable
	}
	return failure
}

func resetTime(body []byte) string {
	type times struct {
		At int64 `json:"resets_at"`
		In int64 `json:"resets_in_seconds"`
	}
	var inner struct {
		Error times `json:"error"`
	}
	var outer times
	_, _ = Unmarshal(body, &inner), Unmarshal(body, &outer) // it may say neither
	at := time.Unix(cmp.Or(inner.Error.At, outer.At), 0)
	if wait := cmp.Or(inner.Error.In, outer.In); at.Unix() == 0 && wait > 0 {
		at = time.Now().Add(time.Duration(wait) * time.Second)
	} else if at.Unix() == 0 {
		return ", and the provider has not said until when"
	}
	return "; it resets at " + at.Format("2006-01-02 15:04 MST")
}

// describe digs the sentence, and the status if there is one, out of an error.
func describe(body jsontext.Value) (message string, status int) {
	var list []jsontext.Value
	if body.Kind() == '[' && Unmarshal(body, &list) == nil && len(list) > 0 {
		return describe(list[0])
	}
	var fields struct {
		Error      jsontext.Value `json:"error"`
		Message    jsontext.Value `json:"message"`
		Detail     jsontext.Value `json:"detail"`
		Code       jsontext.Value `json:"code"`
		StatusCode jsontext.Value `json:"statusCode"`
	}
	if body.Kind() != '{' || Unmarshal(body, &fields) != nil {
		return stringOrText(body), 0
	}
	if fields.Error.Kind() == '{' {
		return describe(fields.Error)
	}
	if code, _ := strconv.Atoi(cmp.Or(StringOrJSON(fields.StatusCode), StringOrJSON(fields.Code))); code >= 400 && code < 600 {
		status = code
	}
	return cmp.Or(StringOrJSON(fields.Message), StringOrJSON(fields.Error), StringOrJSON(fields.Detail), string(body)), status
}

// stringOrText is StringOrJSON for a body that may not be JSON at all.
func stringOrText(body jsontext.Value) string {
	if body.IsValid() {
		return StringOrJSON(body)
	}
	return string(body)
}

// Garbled is the failure for an event that is not the JSON that it should be,
// which is how a stream that breaks off in the middle of a line looks.
func Garbled() *Failure {
	return &Failure{Cause: CutStream, Message: "the reply broke off in the middle of an event"}
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return time.Duration(min(seconds, longestDelay.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(time.Until(at), longestDelay)
	}
	return 0
}
