// Package usage is the ledger of what requests have cost: a file for each day, with a line for
// each request. It outlives the conversations, and holds nothing of what was said. It is not an API.
package usage

import (
	"bytes"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fx/fx/messages"
)

// Entry is one request.
type Entry struct {
	// Day is the local date, which is the file's name.
	Day      string         `json:"-"`
	Provider string         `json:"provider"`
	Model    string         `json:"model"`
	Usage    messages.Usage `json:"usage"`
}

func pathOf(profile string, day time.Time) string {
	return filepath.Join(profile, "usage-days", day.Format(time.DateOnly)+".jsonl")
}

// Add appends with one write, so processes need no lock. A request is not failed over its bookkeeping.
func Add(profile string, entry Entry) {
	line, err := json.Marshal(entry)
	if err != nil || profile == "" {
		return
	}
	path := pathOf(profile, time.Now())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err == nil {
		_, _ = file.Write(append(line, '\n'))
		_ = file.Close()
	}
}

// Since returns the entries of the last days, today included. It passes over a torn line.
func Since(profile string, days int) (entries []Entry) {
	for back := days - 1; back >= 0 && profile != ""; back-- {
		day := time.Now().AddDate(0, 0, -back)
		content, _ := os.ReadFile(pathOf(profile, day))
		for line := range bytes.Lines(content) {
			if entry := (Entry{Day: day.Format(time.DateOnly)}); json.Unmarshal(line, &entry) == nil {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}
