package reviewer

import (
	"context"

	"github.com/fx/fx/actors/reviewer/policy"
)

// Try has a harmless command reviewed, to find out whether reviews work. Nothing is run. It also returns
// the id of the model that was asked last.
func (r ModelReviewer) Try(ctx context.Context) (verdict Verdict, id string) {
	call := Request{
		Call:     "trial",
		Action:   policy.Action{Tool: "shell", Command: &policy.Command{Text: "date", Dir: "/project"}},
		Requests: []string{"What is the date today?"},
	}

	verdict = r.review(ctx, call, "it is not on the list of routine commands")
	return verdict, r.reviewingModel()
}
