package disk

// This file gives a folder one writer, also where several machines share it.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fx/fx/messages/process/machine"
)

// ownerName is the file that names the writer's machine. It exists only in a shared folder, and only while
// that is locked or after its writer was killed.
const ownerName = "owner"

// FolderLock is the right to write in a folder.
type FolderLock struct {
	// folder has a lock that keeps out this machine's other processes. NFS does not pass it on.
	folder *os.File
	// owner is nil in a local folder. Otherwise it is locked too, and holds here.
	owner *os.File
	here  machine.Machine
}

// ElsewhereError is an [ErrLocked] whose holder is on another machine.
type ElsewhereError struct {
	// Machine is its name, or empty if that is not known.
	Machine string
	// File is set if the holder cannot be told from one that was killed. Removing it frees the folder.
	File string
}

func (e *ElsewhereError) Unwrap() error { return ErrLocked }

func (e *ElsewhereError) Error() string {
	where := "another machine"
	if e.Machine != "" {
		where = fmt.Sprintf("the machine %.100q", e.Machine)
	}

	if e.File == "" {
		return "an fx on " + where + " has it open; wait for that one to end"
	}
	const format = "an fx on %s has it open or was killed, and this file system does not tell which; " +
		"use it there, or remove %s if no fx runs there"
	return fmt.Sprintf(format, where, e.File)
}

// LockDir locks a folder. It returns [ErrLocked] if the lock is still held after timeout.
func LockDir(path string, timeout time.Duration) (*FolderLock, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}

	lock := &FolderLock{folder: folder, here: machine.Here(path)}
	err = Lock(folder, timeout)
	if err == nil && lock.here.IsShared() {
		lock.owner, err = becomeOwner(filepath.Join(path, ownerName), lock.here, timeout)
	}
	if err != nil {
		_ = folder.Close()
		return nil, err
	}
	return lock, nil
}

// becomeOwner returns the file at path, locked and with here in it.
//
// Creating a file exclusively is atomic among machines, whatever becomes of their locks. A file that is
// there already is taken over only from an owner that is surely gone.
func becomeOwner(path string, here machine.Machine, timeout time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	isNew := err == nil
	if errors.Is(err, fs.ErrExist) {
		file, err = os.OpenFile(path, os.O_RDWR, 0)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, &ElsewhereError{} // Its owner is just leaving.
		}
	}
	if err != nil {
		return nil, err
	}

	if isNew {
		// Another machine may hold the lock for as long as it takes to find the file empty.
		err = Lock(file, max(timeout, time.Second))
	} else {
		err = takeOver(file, here, timeout)
	}
	if err == nil {
		err = overwrite(file, here.Encode())
	}

	if err != nil {
		if isNew {
			_ = os.Remove(path)
		}
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// takeOver locks the file of an earlier owner, and fails unless that one is gone.
func takeOver(file *os.File, here machine.Machine, timeout time.Duration) error {
	lockErr := Lock(file, timeout)
	content, _ := io.ReadAll(io.LimitReader(file, 1<<10))
	owner := machine.Decode(content)

	switch {
	case errors.Is(lockErr, ErrLocked):
		return &ElsewhereError{Machine: owner.Name}
	case lockErr != nil:
		return lockErr
	// The file is empty while its owner comes or goes.
	case owner.Name == "" || !here.MayReplace(owner):
		return &ElsewhereError{Machine: owner.Name, File: file.Name()}
	}
	return nil
}

// overwrite never leaves the file empty on the way, and makes sure that the server has the content.
func overwrite(file *os.File, content []byte) error {
	if _, err := file.WriteAt(content, 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(content))), file.Sync())
}

// Check fails if another machine has taken the folder. That can happen after this one was cut off from the
// server for so long that its locks expired, or after someone has removed the owner's file.
func (l *FolderLock) Check() error {
	if l.owner == nil {
		return nil
	}

	content, err := os.ReadFile(l.owner.Name())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !bytes.Equal(content, l.here.Encode()) {
		return errors.New("this fx has lost its lock, and another machine may be writing; start fx again")
	}
	return nil
}

// Close releases the lock. It may be called again.
func (l *FolderLock) Close() error {
	if l.owner != nil {
		// Whoever has the file open and gets its lock next must not take it for that of a killed owner.
		if l.Check() == nil {
			_ = l.owner.Truncate(0)
			_ = os.Remove(l.owner.Name())
		}
		_ = l.owner.Close()
		l.owner = nil
	}
	return l.folder.Close()
}
