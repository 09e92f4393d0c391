package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fx/fx/storage/internal/disk"
)

// Blobs is the folder with what is too large for a record: long results, and what
// files held before a change. Each is named by its SHA-256.
type Blobs string

// BlobsOf returns the blobs of the conversation in dir.
func BlobsOf(dir string) Blobs { return Blobs(filepath.Join(dir, blobsName)) }

// Put stores content durably and returns its name.
func (b Blobs) Put(content []byte) (string, error) {
	name := nameOf(content)
	if _, err := b.Get(name); err == nil {
		return name, nil
	}
	if err := os.MkdirAll(string(b), 0o700); err != nil {
		return "", err
	}
	if err := disk.CheckSpace(string(b), len(content)); err != nil {
		return "", err
	}
	return name, disk.Replace(filepath.Join(string(b), name), content, disk.Synced)
}

// Get returns a blob. The error for an unknown name is fs.ErrNotExist.
func (b Blobs) Get(name string) ([]byte, error) {
	if raw, err := hex.DecodeString(name); err != nil || len(raw) != sha256.Size {
		return nil, fs.ErrNotExist
	}
	content, err := os.ReadFile(filepath.Join(string(b), name))
	if err == nil && nameOf(content) != name {
		return nil, fmt.Errorf("the stored copy %s is damaged", name)
	}
	return content, err
}

func nameOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
