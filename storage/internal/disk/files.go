// Package disk has the file operations that the packages in storage share: atomic writes,
// locks between processes, and a check for free space.
package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Durability says whether a file must survive a loss of power.
type Durability bool

const (
	// Synced waits until the file and its name are on disk.
	Synced Durability = true
	// Unsynced is for a file that can be rebuilt.
	Unsynced Durability = false
)

// Replace writes a file that only its owner can read. A reader sees the old content or the
// new, and never a part of either.
func Replace(path string, data []byte, durability Durability) error {
	dir := filepath.Dir(path)
	temporary, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}

	err = writeAndClose(temporary, data, durability)
	if err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temporary.Name())
		return err
	}

	if durability == Synced {
		return SyncDir(dir)
	}
	return nil
}

func writeAndClose(file *os.File, data []byte, durability Durability) error {
	_, err := file.Write(data)
	if err == nil && durability == Synced {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// SyncDir makes the names in a folder durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}

	// Some network file systems cannot sync a folder. Their servers store a name before they confirm it.
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}

// ErrLocked says that another process holds a lock.
var ErrLocked = errors.New("another process holds the lock")

// LockFile creates a file if need be, and locks it as Lock does. Closing it releases the lock. Unlike a
// lock on a folder, NFS passes this one on to other machines.
func LockFile(path string, timeout time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := Lock(file, timeout); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// ReadSmall reads the start of a file into buffer, and returns the part that it filled, which
// is empty after an error.
//
// It makes three system calls, without the set-up of an os.File. That matters to `fx sessions`,
// which reads two files of every conversation.
func ReadSmall(path string, buffer []byte) []byte {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|NoWait, 0)
	if err != nil {
		return nil
	}
	n, _ := syscall.Read(fd, buffer)
	_ = syscall.Close(fd)
	return buffer[:max(n, 0)]
}
