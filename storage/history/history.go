// Package history keeps what people have typed into the interface, so that they can recall it.
// It is not an API.
//
// The history is one file for all workspaces, with a line of JSON for each entry. It is in the
// profile, ~/.fx, and Vercel's original fx uses it too, so its format is fixed.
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
	fileName      = "history.jsonl"
	schemaVersion = 1
	lockTimeout   = time.Second
	maxEntryBytes = 256 << 10

	// A file of more than maxFileBytes is trimmed to its newest entries, as far as they
	// stay within trimmedEntries and about trimmedBytes.
	maxFileBytes   = 1 << 20
	trimmedBytes   = maxFileBytes / 2
	trimmedEntries = 1000
)

type entry struct {
	Version   int    `json:"schema_version"`
	TimeMS    int64  `json:"timestamp_ms"`
	Workspace string `json:"workspace_root"`
	Text      string `json:"text"`
}

// Load returns the texts of a workspace, oldest first and without immediate repeats. It skips
// what it cannot read.
func Load(profile, workspace string) []string {
	if profile == "" {
		return nil
	}
	content, _ := os.ReadFile(filepath.Join(profile, fileName))

	var texts []string
	for line := range bytes.Lines(content) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			continue
		}
		if e.Workspace == workspace && e.Text != "" {
			texts = append(texts, e.Text)
		}
	}
	return slices.Compact(texts)
}

// Add appends a text to the history. It does nothing if the text is too large, or if there
// is no profile.
func Add(profile, workspace, text string) error {
	line, err := json.Marshal(entry{
		Version:   schemaVersion,
		TimeMS:    time.Now().UnixMilli(),
		Workspace: workspace,
		Text:      text,
	})
	if err != nil {
		return err
	}
	if len(line) > maxEntryBytes || profile == "" {
		return nil
	}

	// Trimming replaces the file, so the lock is on another, which the original fx locks too.
	if err := os.MkdirAll(profile, 0o700); err != nil {
		return err
	}
	lock, err := disk.LockFile(filepath.Join(profile, "history.lock"), lockTimeout)
	if err != nil {
		return err
	}
	defer lock.Close()

	path := filepath.Join(profile, fileName)
	sizeBefore, err := appendLine(path, line)
	if err != nil {
		return err
	}
	if sizeBefore > maxFileBytes {
		return trim(path)
	}
	return nil
}

// appendLine adds a line to a file, and returns the size that the file had before.
func appendLine(path string, line []byte) (int64, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, errors.Join(err, file.Close())
	}

	// A line that a crash has cut short must not spoil this one too.
	if endsMidLine(file, info.Size()) {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	return info.Size(), errors.Join(err, file.Close())
}

func endsMidLine(file *os.File, size int64) bool {
	if size == 0 {
		return false
	}
	var last [1]byte
	_, err := file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

// trim drops the oldest entries of the file.
func trim(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}

	lines := slices.Collect(bytes.Lines(content))
	newest := lines[max(0, len(lines)-trimmedEntries):]

	size := 0
	for _, line := range slices.Backward(newest) {
		size += len(line)
		if size >= trimmedBytes {
			break
		}
	}
	return disk.Replace(path, content[len(content)-size:], disk.Synced)
}
