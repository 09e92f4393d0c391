// Package running has the commands that reach a conversation in another process: `fx ps`, `fx send`
// and `fx cancel`.
package running

import (
	"os"

	"go.uber.org/zap"

	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/supervisor/remote"
)

// Target is a conversation, with the means to reach it if it is running and to read it if not.
type Target struct {
	ID      string
	Client  remote.Client
	Catalog catalog.Catalog
}

// Find returns the conversation that a command line names, by its id, the start of that, or as
// "last". It does not check that an id exists.
func Find(name string) (Target, error) {
	// The empty workspace means the current folder.
	paths, err := storage.Environment(os.Environ()).Paths("")
	if err != nil {
		return Target{}, err
	}

	target := Target{
		ID:      name,
		Client:  remote.Client{Profile: paths.Profile},
		Catalog: catalog.Catalog{Profile: paths.Profile, Log: zap.NewNop()},
	}

	switch name {
	case "":
	case "last":
		target.ID, err = target.latestIn(paths.Workspace)
	default:
		target.ID, err = target.Catalog.Expand(name, target.Client.IDs()...)
	}
	return target, err
}

// latestIn returns the id of a workspace's latest conversation. A running conversation counts from
// the time at which it was opened, so it can be the latest even if it has saved nothing yet.
func (t Target) latestIn(workspace string) (string, error) {
	latest, err := t.Catalog.Latest(workspace)

	// If the running conversations cannot be listed, the saved ones will do.
	running, _ := t.Client.List()
	belongs := t.Catalog.Of(workspace)
	for _, status := range running {
		if belongs(status.Workspace) && status.StartedMS > latest.UpdatedMS {
			latest = catalog.Summary{ID: status.ID, UpdatedMS: status.StartedMS}
			err = nil
		}
	}
	return latest.ID, err
}
