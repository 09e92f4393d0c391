package surroundings

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/fx/fx/actors/text"
)

// Repository is the git repository around a folder. Its files are read directly,
// because starting git would cost more than the rest of a step.
type Repository struct {
	// Root is the top of the work tree, or empty if there is no repository.
	Root   string
	gitDir string
}

// FindRepository looks from dir upwards.
func FindRepository(dir string) Repository {
	for {
		path := filepath.Join(dir, ".git")
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return Repository{Root: dir, gitDir: path}
		} else if link, ok := strings.CutPrefix(readSmall(path), "gitdir: "); ok {
			return Repository{Root: dir, gitDir: relativeTo(dir, link)}
		}
		if dir == filepath.Dir(dir) {
			return Repository{}
		}
		dir = filepath.Dir(dir)
	}
}

func (r Repository) branch() string {
	if r.gitDir == "" {
		return "none (not a repository)"
	}
	head := readSmall(filepath.Join(r.gitDir, "HEAD"))
	if name, ok := strings.CutPrefix(head, "ref: refs/heads/"); !ok {
		return "none (detached at " + text.Prefix(head, 12) + ")"
	} else if name != ".invalid" { // which is what the reftable format leaves there
		return text.Prefix(name, 255)
	}
	return "unknown"
}

func (r Repository) settings() string {
	if r.gitDir == "" {
		return ""
	}
	return readSmall(filepath.Join(relativeTo(r.gitDir, readSmall(filepath.Join(r.gitDir, "commondir"))), "config"))
}

// gitHubName returns owner/name of the first remote on GitHub, without any
// credential that its address may hold.
func gitHubName(settings string) string {
	for line := range strings.Lines(settings) {
		if _, rest, ok := strings.Cut(strings.TrimSpace(line), "github.com"); ok && strings.HasPrefix(strings.TrimSpace(line), "url") {
			return strings.TrimSuffix(strings.Trim(rest, ":/"), ".git")
		}
	}
	return ""
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	content, _ := os.ReadFile(path)
	return strings.TrimSpace(string(content))
}
