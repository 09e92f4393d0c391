// Package pack stores the versions of a user's files, which undo needs, in one append-only file. A version that
// resembles an earlier one is stored as the difference from it, so the file grows with the changes.
//
// The file is a list of frames, one for each version (frame.go). A frame has either the whole content,
// or a delta (delta.go) from an earlier frame, its base. A few hashes of the content find that base
// (sketch.go), and chain.go keeps the way back to a whole version short.
//
// # Invariants
//
//   - A whole frame is never changed. A kill or a loss of power can only tear frames that were not
//     synced, and the next writer appends over what follows the last whole one.
//   - Damage costs only the versions that it hits, and those that are deltas from them. Keep stores
//     such a version again, and the later frame then counts.
//   - A writer locks the file for each version, and a reader takes no lock. Each reads the headers that
//     others have appended when it needs them. No file stays open between calls.
//   - Only an index stays in memory, and no content.
package pack

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fx/fx/storage/internal/disk"
	"github.com/fx/fx/storage/journal/internal/quota"
)

const (
	// maxContentBytes is well above any file that fx changes. It bounds the memory that a damaged frame
	// can ask for.
	maxContentBytes = 128 << 20
	// lockTimeout is how long a writer waits for another to store one version.
	lockTimeout = 10 * time.Second
)

// Name is the SHA-256 of a version's content.
type Name = [sha256.Size]byte

// Pack is the file at Path, which is created by the first Keep. Any goroutine may use it.
type Pack struct {
	Path string
	// Limit is the most bytes that the file may have. Zero stands for the limit of any conversation.
	Limit int64

	mu    sync.Mutex
	index index
	// synced is how much of the file this Pack has synced, and needed is how much must be synced for
	// all that Keep has accepted. That includes what a killed process has written but never synced.
	synced int64
	needed int64
	// syncErr is final, because the system may drop what it could not write, and then report success.
	syncErr error
}

// Keep stores content under its name, unless an intact copy is there. It is durable only after Sync.
// Past the limit, the error wraps record.ErrVersionsFull.
func (p *Pack) Keep(name Name, content []byte) error {
	if len(content) > maxContentBytes {
		return fmt.Errorf("a file of %d bytes is too large to keep", len(content))
	}

	p.mu.Lock()
	defer p.mu.Unlock()

	file, err := p.openLocked()
	if err != nil {
		return err
	}
	defer file.Close()

	size, err := p.catchUp(file)
	if err != nil {
		return err
	}
	if version, ok := p.index.versions[name]; ok && isIntact(file, version.offset) {
		p.needed = max(p.needed, version.end)
		return nil
	}

	frame := newFrame(file, &p.index, name, content)
	if err := p.append(file, size, frame); err != nil {
		return err
	}
	p.needed = p.index.end
	return nil
}

// openLocked opens the file for writing, and creates it if need be. Closing it releases the lock.
func (p *Pack) openLocked() (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE
	file, err := os.OpenFile(p.Path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		_ = os.MkdirAll(filepath.Dir(p.Path), 0o700) // If this fails, so does the second attempt.
		file, err = os.OpenFile(p.Path, flags, 0o600)
	}
	if err != nil {
		return nil, err
	}

	if err := disk.Lock(file, lockTimeout); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("cannot write %s: %w", p.Path, err)
	}
	return file, nil
}

// catchUp adds to the index the frames that others have appended, and returns the file's size.
func (p *Pack) catchUp(file *os.File) (int64, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}

	// Only something other than fx can have made the file shorter.
	if info.Size() < p.index.end {
		p.index = index{}
		p.synced = 0
	}
	return info.Size(), scanFrames(file, p.index.end, info.Size(), p.index.add)
}

// append writes a frame after the last whole one, in a file of the given size.
func (p *Pack) append(file *os.File, size int64, f frame) error {
	encoded := f.encode()
	if err := quota.Check(f.end(), p.Limit); err != nil {
		return err
	}
	if err := disk.CheckSpace(filepath.Dir(p.Path), len(encoded)); err != nil {
		return err
	}

	if size > f.offset {
		if err := file.Truncate(f.offset); err != nil {
			return err
		}
	}
	if _, err := file.WriteAt(encoded, f.offset); err != nil {
		return err
	}
	p.index.add(f)
	return nil
}

// Sync makes all that Keep has accepted durable.
func (p *Pack) Sync() error {
	p.mu.Lock()
	defer p.mu.Unlock()

	if p.needed <= p.synced {
		return nil
	}
	if p.syncErr != nil {
		return p.syncErr
	}

	file, err := os.OpenFile(p.Path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()

	if err := file.Sync(); err != nil {
		p.syncErr = fmt.Errorf("%w; check the disk, and start fx again", err)
		return p.syncErr
	}
	// The file's name may be as new as its content.
	if p.synced == 0 {
		if err := disk.SyncDir(filepath.Dir(p.Path)); err != nil {
			return err
		}
	}

	p.synced = p.index.end
	p.needed = p.synced
	return nil
}

// Get returns a version that it has checked against its name. The error for an unknown name is
// fs.ErrNotExist.
func (p *Pack) Get(name Name) ([]byte, error) {
	file, err := os.Open(p.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	offset, err := p.find(file, name)
	if err != nil {
		return nil, err
	}

	content, err := readContent(file, offset)
	if err == nil && sha256.Sum256(content) != name {
		err = errDamaged
	}
	if err != nil {
		return nil, fmt.Errorf("the stored copy %x cannot be read: %w", name, err)
	}
	return content, nil
}

// find returns the offset of a version's frame.
func (p *Pack) find(file *os.File, name Name) (int64, error) {
	p.mu.Lock()
	defer p.mu.Unlock()

	if _, err := p.catchUp(file); err != nil {
		return 0, err
	}
	version, ok := p.index.versions[name]
	if !ok {
		return 0, fs.ErrNotExist
	}
	return version.offset, nil
}

// Position returns a number that is greater for a version that was stored later, or -1 for one that
// cannot be found.
func (p *Pack) Position(name Name) int64 {
	file, err := os.Open(p.Path)
	if err != nil {
		return -1
	}
	defer file.Close()

	offset, err := p.find(file, name)
	if err != nil {
		return -1
	}
	return offset
}
