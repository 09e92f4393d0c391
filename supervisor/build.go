package supervisor

// This file turns Options into what a conversation's actors run on. The steps that need a disk or
// processes are in build_native.go, and build_other.go stands in for them where there are none.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/conversation"
	"github.com/fx/fx/actors/mcp"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/rewind"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/certificates"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/journal/memory"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor/internal/trace"
)

// builder holds what the steps of build have made so far.
type builder struct {
	options Options
	env     storage.Environment
	loader  *loader
	// loaded is the settings as they were when the conversation was opened.
	loaded *settings.Loaded
	// past is what the conversation's records say. That of a new conversation is empty.
	past *past
	// resumed is the choice of model that a resumed conversation goes on with, or nil.
	resumed *record.ModelSelected

	// id names the conversation. One that fx does not save has an id too, for the provider's cache.
	id string
	// deps is what the actors use for as long as they run, and initial is the state that they start
	// from.
	deps      *conversation.Deps
	initial   conversation.Initial
	resources *resources
}

func build(options Options) (*builder, error) {
	// Setting up the actor system is the slowest part of the start-up, so it runs in the
	// background.
	actors.Prepare()

	b := newBuilder(options)
	steps := []func() error{
		b.addHostTools,
		b.checkTerms,
		b.chooseWorkspace,
		b.readSettings,
		b.openJournal,
		b.restoreUnfinished,
		b.chooseModel,
		b.checkPrice,
		b.addMachine,
		b.addCustom,
	}

	for _, step := range steps {
		if err := step(); err != nil {
			_ = b.resources.release(context.Background()) // The first error is the one that matters.
			return nil, err
		}
	}
	return b, nil
}

// Check returns the error with which [Open] would refuse the options of a new conversation, or nil. It saves
// nothing, and starts no command, hook or server.
func Check(options Options) error {
	options.NoSave = true

	b, err := build(options)
	if err != nil {
		return err
	}
	return b.resources.release(context.Background())
}

func newBuilder(options Options) *builder {
	env := storage.Environment(options.Environ)
	if options.Environ == nil {
		env = os.Environ()
	}

	deps := &conversation.Deps{
		Hooks:   hostHooks{beforeTool: options.Host.BeforeTool, atAnswer: options.Host.AtAnswer},
		Servers: &mcp.Config{},
		Options: conversation.Options{
			System:        options.System,
			Append:        options.Append,
			OnlyHostTools: options.Host.OnlyTools,
			Attended:      options.Attended || options.Host.Approve != nil,
			Questions:     options.Questions,
			Titles:        options.Titles,
			Ephemeral:     options.ephemeral(),
			// If the options give a token cap, even 0 for none, it also applies to a resumed turn.
			OwnTokenCap:     options.MaxTokensTotal != nil,
			OwnMode:         options.Mode != "" && !options.ModeInherited,
			Terms:           options.Terms,
			NoSavedGrants:   options.NoSavedGrants,
			Deadline:        options.Deadline,
			Pool:            options.Pool,
			CommandTimeout:  options.CommandTimeout,
			UnsampledOutput: options.UnsampledOutput,
		},
	}
	return &builder{options: options, env: env, deps: deps, past: new(past), resources: &resources{}}
}

func (b *builder) addHostTools() (err error) {
	b.deps.Options.HostTools, err = hostTools(b.options.Host.Tools)
	return err
}

func (b *builder) chooseWorkspace() error {
	if b.options.workspace == nil {
		return b.findWorkspace()
	}

	// Only tests supply a workspace.
	b.deps.Workspace = b.options.workspace
	return nil
}

func (b *builder) readSettings() error {
	paths := b.deps.Workspace.Paths
	b.loader = &loader{options: b.options, env: b.env, paths: paths}
	b.deps.Loader = b.loader

	loaded, err := b.loader.read()
	if err != nil {
		return err
	}
	b.loaded = loaded
	b.loader.lastGood = loaded
	for _, diagnostic := range loaded.Diagnostics {
		b.resources.notify("config", diagnostic)
	}

	log, closeLog, err := trace.Open(b.env.Get, paths.Profile, credentials.AllSecrets(loaded, b.env))
	if err != nil {
		b.resources.notify("", err.Error())
	}
	b.deps.Log = log
	b.loader.log = log.Named("model")
	b.resources.onRelease(func(context.Context) error {
		closeLog()
		return nil
	})
	return nil
}

// openJournal chooses where the conversation's records (its journal) and large contents (its blobs)
// are kept. An ephemeral conversation leaves nothing on this machine: it is kept in the embedding program's
// store, or only in memory.
func (b *builder) openJournal() error {
	resuming := b.options.Resume != "" || b.options.ResumeLatest

	switch {
	case !b.options.ephemeral():
		return b.openSavedJournal()

	case resuming:
		return &messages.Error{
			Code:    messages.CodeInvalidAskArgs,
			Message: "a conversation cannot be resumed without saving; leave out one of the two",
		}

	case b.options.Host.Journal != nil:
		return b.openHostJournal()
	}

	store := new(memory.Store)
	b.id = actors.NewID()
	b.deps.Journal = rewind.NewJournal(store, nil)
	b.deps.Blobs = store
	return nil
}

func (b *builder) openHostJournal() error {
	store, err := memory.Restore(b.options.Host.Journal)
	if err != nil {
		return err
	}
	b.id = actors.NewID()
	b.deps.Blobs = store
	b.resources.onRelease(store.Close)

	records, err := store.Load()
	b.resumeFrom(store, pastOf(records))
	return err
}

// resumeFrom has the conversation start from its past. It keeps its choice of model and its
// addition to the system prompt, unless the options name others.
func (b *builder) resumeFrom(store rewind.Store, past *past) {
	b.past = past
	b.deps.Journal = rewind.ResumeJournal(store, past.rewinds)
	b.initial.Past = past.conversation
	b.resumed = past.conversation.Selected

	// The conversation saves its choice of model again only if that differs from Selected.
	b.initial.Selected = b.resumed
	if b.resumed != nil {
		b.deps.Options.Append = cmp.Or(b.options.Append, b.resumed.Append)
	}
}

// chooseModel settles the provider and the model, and makes the conversation's first configuration.
func (b *builder) chooseModel() error {
	flags := b.options.flags()
	if err := b.loaded.Resolve(b.env, flags, b.resumed); err != nil {
		return b.explainMissingKey(err)
	}

	b.loader.conversationID = b.id
	b.loader.transport = b.options.Host.Transport
	if b.loader.transport == nil {
		own := model.NewTransport(b.loaded.Connection.URL, certificates.Roots())
		b.loader.transport = own
		b.resources.transport = own
		b.resources.onRelease(func(context.Context) error {
			own.Close()
			return nil
		})
	}

	config, err := b.loader.configOf(b.loaded, flags, requireCredential)
	b.initial.Config = config
	return b.explainMissingKey(err)
}

// explainMissingKey says why a resumed conversation wants a provider that the user did not name.
func (b *builder) explainMissingKey(err error) error {
	usesSavedProvider := b.resumed != nil && b.resumed.Provider == b.loaded.Connection.Name

	coded, ok := errors.AsType[*messages.Error](err)
	if ok && coded.Code == messages.CodeMissingCredentials && usesSavedProvider {
		const format = "this conversation uses provider %s, and --provider moves it to another. For that one, %s"
		coded.Message = fmt.Sprintf(format, b.resumed.Provider, coded.Message)
	}
	return err
}
