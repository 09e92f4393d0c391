package agent

import (
	"context"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/messages/record"
)

const (
	// smallestWindow is below the threshold of any model that can do this work. A
	// conversation under it does not wait for a catalog.
	smallestWindow = 3000
	lookUpTime     = 5 * time.Second
)

type lookedUp struct{ tokens int }

// usableInput is how many tokens a request may have, or 0 if nobody has said.
func (a *agent) usableInput() int {
	if tokens := a.Client.Connection.Info(a.Settings.Model.ID).UsableInput(); tokens > 0 || a.window.Origin != a.origin() {
		return tokens
	}
	return a.window.Tokens
}

// contextTokens estimates the next request.
func (a *agent) contextTokens() int {
	size := a.fixedSize() + a.history.size
	for _, prompt := range a.waiting {
		size += len(prompt.Text) + len(prompt.attached)
	}
	return a.gauge.Tokens(size)
}

func (a *agent) needsWindow() bool {
	return a.AskCatalog && !a.compaction.lookedUp && a.usableInput() == 0 && a.history.size > 0 && a.contextTokens() >= smallestWindow
}

// startLookUp asks the catalog, once. Without an answer, compaction waits until
// the provider refuses a request.
func (a *agent) startLookUp() {
	client, id := a.Client, a.Settings.Model.ID
	a.compaction.lookedUp, a.phase = true, a.lookingUp
	a.spawn("catalog", func(ctx context.Context) actors.Message {
		ctx, cancel := context.WithTimeout(ctx, lookUpTime)
		defer cancel()
		models, _, _ := client.Catalog(ctx) // the client has logged a failure
		for _, info := range models {
			if info.ID == id {
				// fx asks such a model for no length of reply, and some list the whole window as their most.
				info.MaxOutputTokens = min(info.MaxOutputTokens, info.ContextWindow/4)
				return lookedUp{info.UsableInput()}
			}
		}
		return lookedUp{}
	}, func(error) actors.Message { return lookedUp{} })
}

func (a *agent) lookingUp(message actors.Message) {
	if found, ok := message.(lookedUp); ok {
		if a.rest(); found.tokens > 0 {
			a.commit(&record.Window{Origin: a.origin(), Tokens: found.tokens})
		}
	}
}
