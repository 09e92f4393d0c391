// Package history keeps what people have typed into the shell, in the file that the
// original fx uses too. It is not an API.
package history

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/storage/internal/disk"
)

const (
	fileName     = "history.jsonl"
	largestEntry = 256 << 10
	// A file past largestFile is cut to keptEntries, and to half of that size.
	largestFile = 1 << 20
	keptEntries = 1000
)

type entry struct {
	Version   int    `json:"schema_version"`
	TimeMS    int64  `json:"timestamp_ms"`
	Workspace string `json:"workspace_root"`
	Text      string `json:"text"`
}

// Load returns the entries of a workspace, oldest first. What cannot be read is passed over.
func Load(profile, workspace string) (texts []string) {
	if profile == "" {
		return nil
	}
	content, _ := os.ReadFile(filepath.Join(profile, fileName))
	for line := range bytes.Lines(content) {
		var e entry
		if json.Unmarshal(line, &e) == nil && e.Workspace == workspace && e.Text != "" {
			texts = append(texts, e.Text)
		}
	}
	return slices.Compact(texts)
}

// Add appends an entry, unless it is too large.
func Add(profile, workspace, text string) error {
	line, err := json.Marshal(entry{1, time.Now().UnixMilli(), workspace, text})
	if err != nil || len(line) > largestEntry || profile == "" {
		return err
	}
	if err := os.MkdirAll(profile, 0o700); err != nil {
		return err
	}
	lock, err := disk.LockDir(profile, time.Second)
	if err != nil {
		return err
	}
	defer lock.Close()
	path := filepath.Join(profile, fileName)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	last := []byte{'\n'}
	if _, _ = file.ReadAt(last, info.Size()-1); last[0] != '\n' { // a line that a crash cut short
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	if err = errors.Join(err, file.Close()); err != nil || info.Size() <= largestFile {
		return err
	}
	return trim(path)
}

func trim(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	lines, size := slices.Collect(bytes.Lines(content)), 0
	for kept := 0; kept < min(len(lines), keptEntries) && size < largestFile/2; kept++ {
		size += len(lines[len(lines)-1-kept])
	}
	return disk.Replace(path, content[len(content)-size:], disk.Synced)
}
