package status

// This file has the checks of `fx doctor --connect`, which send real requests to the provider.

import (
	"context"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/providers"
)

// checkConnection tries a request with a tool and, if that works, a review.
func checkConnection(ctx context.Context, s setup) (request, review finding) {
	notTried := warning("not tried, because no request works")

	switch {
	case s.settingsErr != nil:
		return failed("not tried, because the settings are unusable"), notTried
	case s.credentialErr != nil:
		noKey := providers.Finding{Problem: providers.NoKey, Detail: "not tried, because the check auth has failed"}
		return findingOf(noKey), notTried
	case s.settings.Model.ID == "":
		return failed("not tried, because no model is chosen; name one with --model"), notTried
	}

	transport := providers.NewTransport()
	defer transport.Close()

	factory := providers.Factory{
		Env:       s.env,
		Transport: transport,
		UserAgent: providers.UserAgent(supervisor.Version),
		Profile:   s.paths.Profile,
	}
	trial, err := factory.Trial(s.settings.Settings, s.settings.CredentialSource)
	if err != nil {
		return failed(err.Error()), notTried
	}

	request = findingOf(trial.Request(ctx))
	if request.Status == severityFail {
		return request, notTried
	}

	// Only auto mode has reviews.
	review = findingOf(trial.Review(ctx))
	if review.Status == severityFail && s.settings.Mode != messages.ModeAuto {
		review.Status = severityWarn
	}
	return request, review
}

func findingOf(found providers.Finding) finding {
	result := finding{Status: severityOK, Code: found.Problem, Detail: found.Detail}

	switch {
	case !found.Works:
		result.Status = severityFail
	case found.Problem != "":
		result.Status = severityWarn
	}
	return result
}
