package agent

import (
	"context"
	"time"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

const (
	// smallestWindow is below the threshold of any model that can do this work. A
	// conversation under it does not wait for a catalog.
	smallestWindow = 3000
	lookUpTime     = 5 * time.Second
)

type lookedUp struct{ info config.ModelInfo }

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

// needsWindow keeps the catalog out of the way of a first request, unless that has images.
func (a *agent) needsWindow() bool {
	if !a.AskCatalog || a.compaction.lookedUp || a.window.Origin == a.origin() && !a.Client.Connection.Local() {
		return false
	}
	told := a.Client.Connection.Info(a.Settings.Model.ID).ContextWindow > 0
	return !told && (a.hasImages() || a.history.size > 0 && a.contextTokens() >= smallestWindow)
}

// startLookUp asks the catalog, once. Without an answer, compaction waits until
// the provider refuses a request.
func (a *agent) startLookUp() {
	client, id := a.Client, a.Settings.Model.ID
	a.compaction.lookedUp, a.phase = true, a.lookingUp
	a.spawn("catalog", func(ctx context.Context) actors.Message {
		ctx, cancel := context.WithTimeout(ctx, lookUpTime)
		defer cancel()
		return lookedUp{client.Describe(ctx, id)}
	}, func(error) actors.Message { return lookedUp{} })
}

func (a *agent) lookingUp(message actors.Message) {
	if found, ok := message.(lookedUp); ok {
		// fx asks such a model for no length of reply, and some list the whole window as their most.
		info := found.info
		info.MaxOutputTokens = min(info.MaxOutputTokens, info.ContextWindow/4)
		window := record.Window{Origin: a.origin(), Tokens: info.UsableInput(), NoImages: info.NoImages || a.blind()}
		if a.rest(); (window.Tokens > 0 || window.NoImages) && window != a.window {
			a.commit(&window)
		}
	}
}
