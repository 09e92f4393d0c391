package keeper

// This file deals with a folder that several machines share, as with a home on NFS. The keeper's socket
// and the ids of its processes are of use only on its own machine. From any other, it looks like a keeper
// that was killed, so there the folder is only read.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fx/fx/messages/process/machine"
)

// machineName is the file that names the machine of the latest keeper. A local folder has none.
const machineName = "keeper.machine"

// elsewhereError says that a folder's keeper is, or may be, running on another machine.
type elsewhereError struct {
	machine string
	// socket is set if the keeper cannot be told from one that was killed.
	socket string
}

func (e *elsewhereError) Error() string {
	message := fmt.Sprintf("this conversation's commands run on the machine %.100q; "+
		"reach them there, or end them there with `fx terminal stop`", e.machine)
	if e.socket != "" {
		message += ". If that machine is gone, remove " + e.socket
	}
	return message
}

func isElsewhere(err error) bool {
	_, ok := errors.AsType[*elsewhereError](err)
	return ok
}

// checkElsewhere returns an elsewhereError unless the folder's keeper is known to be here, or gone.
func checkElsewhere(dir string, here machine.Machine, isLockFree bool) error {
	if !here.IsShared() || !MayHaveLive(dir) {
		return nil
	}

	owner := savedMachine(dir)
	switch {
	case !here.MayReplace(owner):
		return &elsewhereError{machine: owner.Name, socket: filepath.Join(dir, socketName)}
	case here.IsOther(owner.Name) && !isLockFree:
		return &elsewhereError{machine: owner.Name}
	}
	return nil
}

// saveMachine is called before a keeper's socket is made.
func saveMachine(dir string, here machine.Machine) error {
	path := filepath.Join(dir, machineName)
	if here.IsShared() {
		return os.WriteFile(path, here.Encode(), 0o600)
	}

	// The folder may have been copied from a shared one.
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func savedMachine(dir string) machine.Machine {
	content, _ := os.ReadFile(filepath.Join(dir, machineName))
	return machine.Decode(content)
}
