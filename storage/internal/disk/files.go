// Package disk has the file operations that everything in storage relies on.
package disk

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Durability says whether a file must survive a loss of power.
type Durability bool

// A file that can be rebuilt need not wait for the disk.
const (
	Synced   Durability = true
	Unsynced Durability = false
)

// Replace writes a private file so that no reader ever sees a part of it.
func Replace(path string, data []byte, durability Durability) error {
	temporary, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	_, err = temporary.Write(data)
	if err == nil && durability == Synced {
		err = temporary.Sync()
	}
	if err = errors.Join(err, temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temporary.Name())
		return err
	}
	if durability == Synced {
		return SyncDir(filepath.Dir(path))
	}
	return nil
}

// SyncDir makes the names in a folder durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// ErrLocked says that another process holds a lock.
var ErrLocked = errors.New("another process holds the lock")

// LockDir opens and locks a folder.
func LockDir(path string, patience time.Duration) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := Lock(dir, patience); err != nil {
		_ = dir.Close()
		return nil, err
	}
	return dir, nil
}

// ReadSmall reads up to len(buffer) bytes of a file with three system calls, and none
// of the set-up of an os.File. A listing reads two files of every conversation.
func ReadSmall(path string, buffer []byte) []byte {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|NoWait, 0)
	if err != nil {
		return nil
	}
	n, _ := syscall.Read(fd, buffer)
	_ = syscall.Close(fd)
	return buffer[:max(n, 0)]
}
