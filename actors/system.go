package actors

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"
	"go.uber.org/zap/exp/zapslog"
)

// System is one tree of actors.
type System struct {
	root       *actor.RootContext
	log        *zap.Logger
	top        *cell
	goroutines sync.WaitGroup
	spawned    atomic.Uint64
}

// NewSystem makes a system without actors. It takes several milliseconds, so do
// it beside other start-up work.
func NewSystem(log *zap.Logger) *System {
	logger := slog.New(withoutMessages{zapslog.NewHandler(log.Core(), zapslog.WithName("actors"))})
	proto := actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return logger }),
		// A dead letter starts a goroutine that lives this long, Stop or no Stop.
		actor.WithDeadLetterThrottleInterval(time.Millisecond),
	)
	// Its registry is laid out for millions of actors, and would keep 3 MB for each conversation.
	registry := proto.ProcessRegistry.LocalPIDs
	registry.LocalPIDs = slices.Clone(registry.LocalPIDs[:1])
	return &System{root: proto.Root, log: log}
}

// Start spawns the top actor. It has no supervisor, so it should do nothing else
// than supervise.
func (s *System) Start(spec Spec) Ref {
	s.top = s.spawn(s.root, nil, spec)
	return Ref{s.top}
}

// Stop stops every actor and waits for their goroutines, or until ctx ends.
func (s *System) Stop(ctx context.Context) error {
	Ref{s.top}.Stop()
	done := make(chan struct{})
	go func() {
		<-s.top.gone
		s.goroutines.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *System) spawn(spawner actor.SpawnerContext, parent *cell, spec Spec) *cell {
	c := &cell{
		system: s, spec: spec, parent: parent, number: s.spawned.Add(1),
		born: make(chan struct{}), gone: make(chan struct{}), children: map[string]*cell{},
	}
	c.renew()
	c.pid = spawner.Spawn(actor.PropsFromProducer(func() actor.Actor { return c }))
	close(c.born)
	return c
}

// withoutMessages keeps the contents of dead letters out of the log.
type withoutMessages struct{ slog.Handler }

func (h withoutMessages) Handle(ctx context.Context, entry slog.Record) error {
	kept := slog.NewRecord(entry.Time, entry.Level, entry.Message, entry.PC)
	entry.Attrs(func(attr slog.Attr) bool {
		if attr.Key != "message" {
			kept.AddAttrs(attr)
		}
		return true
	})
	return h.Handler.Handle(ctx, kept)
}
