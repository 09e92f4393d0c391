// Package workerhome keeps what a worker of a fleet needs to be the same worker after a restart. It is not
// an API.
//
//	~/.fx/worker/name      is the worker's name
//	~/.fx/worker/batches   has its records of the batches that it has worked on
//	~/.fx-clones           has a bare repository for each remote. The sandbox would hide it in ~/.fx
//
// The running worker holds the lock on ~/.fx/worker.
package workerhome

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/storage/batches"
	"github.com/fx/fx/storage/internal/disk"
)

const (
	// lockTimeout gives a worker that has just been killed the time to end.
	lockTimeout  = time.Second
	maxHostBytes = 24
	randomLength = 8
)

// Home is the state of the worker that has it open.
type Home struct {
	Name    string
	Batches batches.Store
	// Clones is the folder for the worker's repositories.
	Clones string

	lock *disk.FolderLock
}

// Open locks the worker's state in a profile, and gives the worker a name if it has none yet.
func Open(profile string) (*Home, error) {
	if profile == "" {
		return nil, errors.New("a worker needs a place for its files; set HOME or FX_HOME to an absolute path")
	}
	dir := filepath.Join(profile, "worker")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}

	lock, err := disk.LockDir(dir, lockTimeout)
	if errors.Is(err, disk.ErrLocked) {
		return nil, fmt.Errorf("another worker runs in %s; raise its --jobs, or give this one its own FX_HOME", profile)
	}
	if err != nil {
		return nil, err
	}

	name, err := nameIn(filepath.Join(dir, "name"))
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Home{Name: name, Batches: batches.In(dir), Clones: profile + "-clones", lock: lock}, nil
}

// Close lets another worker open the home.
func (h *Home) Close() error { return h.lock.Close() }

// nameIn reads the name from a file, or makes one up and saves it there.
func nameIn(path string) (string, error) {
	foreign := regexp.MustCompile(`[^\w.-]`)

	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		host, _ := os.Hostname() // The random part is enough without it.
		host = text.Prefix(foreign.ReplaceAllString(host, ""), maxHostBytes)
		name := strings.TrimPrefix(host+"-"+strings.ToLower(rand.Text()[:randomLength]), "-")
		return name, disk.Replace(path, []byte(name+"\n"), disk.Synced)
	}
	if err != nil {
		return "", err
	}

	name := strings.TrimSpace(string(text.Decode(content)))
	if name == "" || foreign.MatchString(name) {
		const format = `%s must hold a name of letters, digits, "-", "_" and "."; fix it, or delete it for a new name`
		return "", fmt.Errorf(format, path)
	}
	return name, nil
}
