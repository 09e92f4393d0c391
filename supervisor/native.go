//go:build linux || darwin

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/actors/tool/files"
	"github.com/fx/fx/actors/tool/web"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/pty"
	"github.com/fx/fx/pty/keeper"
	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/storage/credentials"
	"github.com/fx/fx/storage/journal"
	"github.com/fx/fx/storage/settings"
	"github.com/fx/fx/supervisor/internal/memory"
	"github.com/fx/fx/supervisor/internal/trace"
)

// opener builds a world from the user's files and processes.
type opener struct {
	*world
	env     storage.Environment
	loaded  *settings.Loaded
	catalog catalog.Catalog
	// resumed is the last Opened record of a resumed conversation.
	resumed *record.Opened
	adopted bool
	host    *keeper.Host
	// transport is shared by every provider that the conversation uses.
	transport *http.Transport
	// flags are the options, and what has been chosen since.
	flags      settings.Flags
	remembered []record.Remembered
	nextRule   int
	cleanUp    []func(context.Context) error
}

func nativeWorld(options Options) (*world, error) {
	if !initialised.Load() {
		return nil, errors.New("supervisor.Init was not called; make it the first thing that main does")
	}
	o := &opener{world: &world{options: options}, env: options.Environ, nextRule: 1, flags: settings.Flags{
		Provider: options.Provider, Model: options.Model, Effort: options.Effort, Fast: options.Fast,
		ProviderOrder: options.ProviderOrder, ProviderStrict: options.ProviderStrict,
		Mode: options.Mode, MaxTokensTotal: options.MaxTokensTotal, ContextLimits: options.ContextLimits,
		ReadOnly: options.ReadOnly, AddDirectories: options.AddDirectories, NoSavedDirectories: options.NoSavedDirectories,
	}}
	o.configure = o.reconfigure
	if options.Environ == nil {
		o.env = os.Environ()
	}
	o.release = func(ctx context.Context) (err error) {
		for _, step := range slices.Backward(o.cleanUp) {
			err = errors.Join(err, step(ctx))
		}
		return err
	}
	for _, step := range []func() error{o.readSettings, o.resume, o.chooseModel, o.create, o.extend} {
		if err := step(); err != nil {
			_ = o.release(context.Background()) // the first error is the one that matters
			return nil, err
		}
	}
	return o.world, nil
}

func (o *opener) readSettings() (err error) {
	if o.place, err = o.env.Place(o.options.Workspace); err != nil {
		return err
	}
	if o.loaded, err = settings.Load(o.place.Profile, o.place.Workspace); err != nil {
		return err
	}
	for _, diagnostic := range o.loaded.Diagnostics {
		o.notify("config", diagnostic)
	}
	log, closeLog, err := trace.Open(o.env.Get, o.place.Profile, credentials.All(o.loaded.Connections(), o.env))
	if err != nil {
		o.notify("", err.Error())
	}
	o.log, o.catalog = log, catalog.Catalog{Profile: o.place.Profile, Log: log.Named("journal")}
	o.cleanUp = append(o.cleanUp, func(context.Context) error { closeLog(); return nil })
	// Made beside the rest of the start-up, of which it is the largest part.
	o.system = sync.OnceValue(func() *actors.System { return actors.NewSystem(log) })
	go o.system()
	return nil
}

func (o *opener) resume() error {
	if o.id = o.options.Resume; o.id == "" && !o.options.ResumeLatest {
		return nil
	}
	if o.options.NoSave {
		return &messages.Error{Code: "InvalidAskArgs", Message: "a conversation cannot be resumed without saving; leave out one of the two"}
	}
	if o.id == "" {
		latest, err := o.catalog.Latest(o.place.Workspace)
		if err != nil {
			return err
		}
		o.id = latest.ID
	}
	saved, records, err := o.catalog.Open(o.id)
	if err != nil {
		return err
	}
	o.use(saved)
	o.since = record.Seq(len(records))
	o.remembered, o.nextRule = record.RememberedRules(records)
	o.past.Store(&records)
	o.takeOver(records)
	o.saved.Store(true)
	for _, r := range records {
		if opened, ok := r.Body.(*record.Opened); ok && r.Agent == record.MainAgent {
			o.resumed = opened
		}
	}
	if o.resumed == nil {
		return nil
	}
	if was := o.resumed.Workspace; was != o.place.Workspace && was != "" {
		if _, err := os.Stat(was); err != nil {
			was += ", which is gone"
		}
		o.notify("", fmt.Sprintf("this conversation was in %s, and goes on in %s", was, o.place.Workspace))
	}
	if imported := record.FreshImport(records); imported != nil {
		o.adopt(imported)
	}
	return nil
}

// adopt takes over a conversation of the original fx. Its provider is only a
// preference, since fx restores none of that program's credentials.
func (o *opener) adopt(imported *record.Imported) {
	for _, warning := range imported.Warnings {
		o.notify("", "imported from the original fx: "+warning)
	}
	name := o.resumed.Provider
	o.adopted = true
	connection, err := o.loaded.Connect(name, o.env)
	problem := "which this fx does not know"
	if err == nil {
		_, err = credentials.Find(connection, o.loaded.CredentialSource, o.env)
		problem = "for which there is no key"
	}
	if err != nil {
		o.resumed = nil
	}
	if err != nil && name != "" && o.options.Provider == "" {
		o.notify("", fmt.Sprintf("this conversation used provider %s, %s, and goes on with the current one", name, problem))
	}
}

func (o *opener) use(saved *journal.Journal) {
	o.journal, o.blobs = saved, journal.BlobsOf(o.catalog.Dir(o.id))
	o.cleanUp = append(o.cleanUp, saved.Close)
}

// create makes what a new conversation lacks, and what every one needs. Nothing
// here touches the disk or starts a keeper.
func (o *opener) create() error {
	if o.id == "" {
		o.id = catalog.NewID()
	}
	o.place.Shell = keeper.LoginShell()
	commands := keeper.Options{Dir: o.catalog.Terminals(o.id), Shell: o.place.Shell, Environ: o.env}
	switch {
	case o.options.NoSave:
		store := new(memory.Store)
		o.journal, o.blobs = store, store
		commands.Dir, commands.Temporary = filepath.Join(os.TempDir(), "fx-"+catalog.NewID()), true
	case o.place.Profile == "":
		return &messages.Error{Code: "SaveFailed", Message: "there is nowhere to save the conversation, because HOME is not an absolute path; set HOME or FX_HOME, or use --no-save"}
	case o.journal == nil:
		o.use(o.catalog.Create(o.id))
	}
	host, chosen := keeper.NewHost(commands), o.setup.Load().settings
	o.host = host
	if err := o.confine(chosen); err != nil {
		o.notify("permissions", "no command will run, because "+err.Error())
	}
	if o.since > 0 {
		host.Reap()
	}
	o.commands, o.cleanUp = host, append(o.cleanUp, func(ctx context.Context) error {
		if o.leaving.Load() && !o.options.NoSave {
			host.Leave()
			return nil
		}
		stopped, living, err := host.Close(ctx)
		for _, command := range stopped {
			o.notify("", "stopped, since fx is exiting: "+text.Line(command.Command, 120))
		}
		for _, command := range living {
			o.notify("", fmt.Sprintf("still running: %s. Step in with `fx terminal attach %s`; end it with `fx terminal stop %[2]s`", text.Line(command.Command, 120), command.ID))
		}
		return err
	})
	o.files = &files.Files{Place: o.place, Blobs: o.blobs, MaxBytes: chosen.MaxToolResultBytes}
	o.web = &web.Web{Transport: web.System(), UserAgent: userAgent, Blobs: o.blobs}
	o.gitStatus = func(ctx context.Context) (bool, bool) { return pty.GitStatus(ctx, o.place.Workspace, o.env) }
	o.warnOfFullAccess()
	return nil
}

func (o *opener) warnOfFullAccess() {
	if o.loaded.Mode != messages.ModeFullAccess || o.loaded.FullAccessAcknowledged || o.loaded.ReadOnly {
		return
	}
	o.notify("permissions", "full access is on: every command and file change runs unchecked, whatever your rules say")
	if !o.options.NoSave {
		_ = settings.Save(o.place.Profile, "yolo_acknowledged", true) // at worst the warning comes again
	}
}
