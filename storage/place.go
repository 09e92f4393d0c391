package storage

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
)

// Place locates a workspace, which is the current directory if empty, and the user's files.
func (e Environment) Place(workspace string) (config.Place, error) {
	resolved, err := filepath.Abs(workspace)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err == nil {
		_, err = os.Stat(resolved + "/.")
	}
	if err != nil {
		return config.Place{}, &messages.Error{Code: "InvalidWorkspace", Message: fmt.Sprintf("cannot use the workspace: %v; change to a folder that exists", err)}
	}
	profile, err := e.Profile()
	return config.Place{Workspace: resolved, Home: e.Home(), Profile: profile}, err
}
