package reviewer

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/model/chat"
	"github.com/fx/fx/messages/config"
)

type silence struct{ requests int }

func (s *silence) RoundTrip(request *http.Request) (*http.Response, error) {
	s.requests++
	<-request.Context().Done()
	return nil, request.Context().Err()
}

// The clock is simulated, which the built binary's cannot be.
func TestAReviewThatTimesOutHoldsTheAction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, start := &silence{}, time.Now()
		judge := Judge{Selected: "small", Client: &model.Client{
			Connection: config.Connection{Name: "local", URL: "http://model.invalid"}, Protocol: chat.Protocol{}, Transport: server, Log: zap.NewNop(),
		}}
		verdict := judge.review(t.Context(), Case{Action: Action{Tool: "shell", Command: &Command{Text: "deploy"}}}, "")
		if verdict.Allowed || verdict.Reason != Unavailable || server.requests != 2 || time.Since(start) != time.Minute {
			t.Errorf("%+v after %d requests and %v", verdict, server.requests, time.Since(start))
		}
	})
}
