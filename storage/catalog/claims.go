//go:build linux || darwin

package catalog

// This file finds out whether another fx works in a folder. Each process holds a shared lock on one byte of a
// file for each of its folders. The system keeps such locks by process, and drops them when it ends, so there
// is nothing to ask and nothing to clean up.

import (
	"hash/fnv"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

const claimsFileName = "folders.lock"

// claims is shared by all conversations of the process, because closing any descriptor of the file would drop
// the locks of all of them.
var claims struct {
	sync.Mutex

	byProfile map[string]*claimsFile
}

type claimsFile struct {
	file *os.File
	// holders counts the conversations that hold each byte.
	holders map[int64]int
}

// Claim says that this process works in a folder, until release is called. It reports whether another process
// does too. That is only a hint, so a failure counts as no.
func (c Catalog) Claim(folder string) (isShared bool, release func()) {
	claims.Lock()
	defer claims.Unlock()

	open := c.openClaims()
	if open == nil {
		return false, func() {}
	}

	hash := fnv.New32a()
	_, _ = hash.Write([]byte(folder))
	offset := int64(hash.Sum32())

	control := func(command int, kind int16) int16 {
		lock := syscall.Flock_t{Type: kind, Start: offset, Len: 1}
		if syscall.FcntlFlock(open.file.Fd(), command, &lock) != nil {
			return syscall.F_UNLCK
		}
		return lock.Type
	}

	open.holders[offset]++
	control(syscall.F_SETLK, syscall.F_RDLCK)
	isShared = control(syscall.F_GETLK, syscall.F_WRLCK) != syscall.F_UNLCK

	return isShared, func() {
		claims.Lock()
		defer claims.Unlock()

		open.holders[offset]--
		if open.holders[offset] == 0 {
			delete(open.holders, offset)
			control(syscall.F_SETLK, syscall.F_UNLCK)
		}
		if len(open.holders) == 0 {
			delete(claims.byProfile, c.Profile)
			_ = open.file.Close()
		}
	}
}

// openClaims returns nil if the file cannot be opened.
func (c Catalog) openClaims() *claimsFile {
	if open := claims.byProfile[c.Profile]; open != nil || c.Profile == "" {
		return open
	}

	_ = os.MkdirAll(c.Profile, 0o700) // The next step fails if this has.
	file, err := os.OpenFile(filepath.Join(c.Profile, claimsFileName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil
	}

	if claims.byProfile == nil {
		claims.byProfile = map[string]*claimsFile{}
	}
	claims.byProfile[c.Profile] = &claimsFile{file: file, holders: map[int64]int{}}
	return claims.byProfile[c.Profile]
}
