//go:build linux || darwin

package disk

// This file checks a user's disk quota, which the free space of a disk does not show. On a local disk,
// a write through a memory map that exceeds it ends the process as a full disk does. On NFS the sync fails
// with EDQUOT instead.

import (
	"fmt"
	"syscall"
	"time"
)

// quota is what a user may store on one disk. The zero value has no limit.
type quota struct {
	bytes allowance
	files allowance
}

// allowance is the use of one resource and its limits. A limit of 0 is none.
type allowance struct {
	used uint64
	hard uint64
	// soft may be exceeded until the Unix time graceEnd, which is 0 while it is not exceeded.
	soft     uint64
	graceEnd int64
}

func (a allowance) permits(more uint64, now time.Time) bool {
	isGraceOver := a.soft > 0 && a.graceEnd != 0 && now.Unix() >= a.graceEnd
	if isGraceOver && a.used+more > a.soft {
		return false
	}
	return a.hard == 0 || a.used+more <= a.hard
}

func (q quota) check(size int, now time.Time) error {
	needed := uint64(size) + reservedBytes

	switch {
	case !q.bytes.permits(needed, now):
		return fmt.Errorf("%w (fx needs %d MB of it free)", syscall.EDQUOT, needed>>20+1)
	case !q.files.permits(reservedFiles, now):
		return fmt.Errorf("%w (you have too many files, and fx needs room for %d more)", syscall.EDQUOT, reservedFiles)
	}
	return nil
}
