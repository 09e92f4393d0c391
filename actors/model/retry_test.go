package model

import (
	"fmt"
	"testing"
	"time"
)

func TestThePaceOfRetries(t *testing.T) {
	for want, failure := range map[string]func(attempt int) Failure{
		"[250ms 1s 2s 4s 8s 16s 30s 30s 30s]": func(int) Failure { return Failure{Cause: Unavailable} },
		"[250ms 1s 2s 250ms 1s 2s 4s 8s 16s]": func(n int) Failure { return Failure{Cause: []Cause{Unavailable, RateLimited}[min(n/3, 1)]} },
		"[7s 7s 7s 7s 7s 7s 7s 7s 7s]":        func(int) Failure { return Failure{Cause: RateLimited, RetryAfter: 7 * time.Second} },
		"[250ms 1s 2s 4s]":                    func(int) Failure { return Failure{Cause: CutStream, received: 99} },
		"[250ms 1s]":                          func(int) Failure { return Failure{Cause: Unreachable, nobody: true} },
		"[]":                                  func(int) Failure { return Failure{Cause: Refused} },
	} {
		var pace pacer
		var delays []time.Duration
		for delay, again := pace.after(new(failure(0))); again; delay, again = pace.after(new(failure(len(delays)))) {
			delays = append(delays, delay)
		}
		if got := fmt.Sprint(delays); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
