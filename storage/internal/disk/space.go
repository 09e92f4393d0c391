//go:build linux || darwin

package disk

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// reservedBytes is the room that must stay free. Badger, the journal's database, writes through
	// memory maps, so on a full disk it gets no error: the process dies of SIGBUS.
	reservedBytes = 8 << 20
	// reservedFiles is how many more files the disk must be able to hold. Badger tries for ever to create
	// one that it needs.
	reservedFiles = 32
)

// CheckSpace returns an error that wraps ENOSPC unless size more bytes fit in dir, or EDQUOT unless they
// fit the user's quota there. It also fails if dir is gone, because an open database would go on writing
// to deleted files.
func CheckSpace(dir string, size int) error {
	var stat syscall.Statfs_t
	err := syscall.Statfs(dir, &stat)
	if errors.Is(err, syscall.ENOENT) {
		return errors.New("its folder has been removed")
	}
	if err != nil || stat.Blocks == 0 {
		return nil //nolint:nilerr // Some file systems do not report their space.
	}

	left := room{freeBytes: stat.Bavail * uint64(stat.Bsize), files: stat.Files, freeFiles: stat.Ffree}
	if pretendFull() {
		left.freeBytes = 0
	}
	return cmp.Or(left.check(size), quotaIn(dir).check(size, time.Now()))
}

// room is what a disk has left. Files is how many inodes it has, or 0 if it makes them as needed.
type room struct {
	freeBytes uint64
	files     uint64
	freeFiles uint64
}

func (r room) check(size int) error {
	needed := uint64(size) + reservedBytes

	switch {
	case r.freeBytes < needed:
		return fmt.Errorf("%w (fx needs %d MB free)", syscall.ENOSPC, needed>>20+1)
	case r.files > 0 && r.freeFiles < reservedFiles:
		const format = "%w (the disk is out of inodes: it has too many files, and fx needs room for %d more)"
		return fmt.Errorf(format, syscall.ENOSPC, reservedFiles)
	}
	return nil
}

// Explain returns an error of a write in dir. If that is ENOSPC, it says whether bytes or inodes are lacking.
// Dir need not exist.
func Explain(dir string, err error) error {
	if !errors.Is(err, syscall.ENOSPC) {
		return err
	}

	for syscall.Access(dir, syscall.F_OK) != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return cmp.Or(CheckSpace(dir, 0), err)
}
