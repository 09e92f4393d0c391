// Package skillstore installs, creates and removes the skills that fx manages, which are the
// folders in ~/.fx/skills. A skill is a set of instructions that the model loads when it needs them. It is
// not an API.
//
// Each change holds a lock on that folder. A skill is prepared in a staging folder and then
// renamed into place, so a kill never leaves half of one.
package skillstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/internal/disk"
)

const (
	// skillFile is the file that makes a folder a skill.
	skillFile = "SKILL.md"
	template  = "---\nname: %s\ndescription: Say when this skill applies.\n---\n\nSay what the agent is to do.\n"

	// The staging folder is beside the skills. During an install it has the copies in
	// newName, and the skills that they replace in oldName.
	stagingName = ".staging"
	newName     = "new"
	oldName     = "old"

	lockTimeout   = 10 * time.Second
	cloneTimeout  = 5 * time.Minute
	maxSkillBytes = 256 << 20
)

// Store is the managed skills of one user.
type Store struct {
	// Paths has the profile, which is ~/.fx, and the folders that a relative source starts from.
	Paths config.Paths
	// Environ is the environment for git.
	Environ []string
	// Describe reads the SKILL.md at path. The folder argument is the name of the folder that holds
	// it. The name that Describe returns becomes a folder's name unchecked, so it must be a single
	// element of a path, and not "." or "..".
	Describe func(path, folder string) (name, description string, err error)
}

// Install copies the skills of a source, such as a folder or a git URL, and returns their names. If skill
// is not empty, it copies only that one. What is installed changes only once all have been copied.
func (s Store) Install(ctx context.Context, sourceText, skill string) ([]string, error) {
	from, err := s.parseSource(sourceText, skill)
	if err != nil {
		return nil, err
	}

	var names []string
	err = s.withLock(func(root, staging string) error {
		dir, err := s.fetch(ctx, from, staging)
		if err != nil {
			return err
		}
		names, err = s.copySkills(dir, filepath.Join(staging, newName), from.skill)
		if err != nil {
			return err
		}

		for _, name := range names {
			if err := moveIntoPlace(name, staging, root); err != nil {
				return err
			}
		}
		return nil
	})
	return names, err
}

// Create writes the template of a new skill, and returns its path. The caller has checked
// that name is usable as a folder's.
func (s Store) Create(name string) (string, error) {
	var path string
	err := s.withLock(func(root, _ string) error {
		dir := filepath.Join(root, name)
		err := os.Mkdir(dir, 0o700)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists already; edit it, or choose another name", dir)
		}
		if err != nil {
			return err
		}

		path = filepath.Join(dir, skillFile)
		return os.WriteFile(path, fmt.Appendf(nil, template, name), 0o600)
	})
	return path, err
}

// Remove deletes the skill in the folder of the given name. It moves that into the staging folder,
// which withLock deletes.
func (s Store) Remove(folder string) error {
	return s.withLock(func(root, staging string) error {
		return os.Rename(filepath.Join(root, folder), filepath.Join(staging, "removed"))
	})
}

// withLock locks the folder of the skills and calls change with it, and with a fresh staging
// folder that it deletes afterwards.
func (s Store) withLock(change func(root, staging string) error) error {
	if s.Paths.Profile == "" {
		return errors.New("there is nowhere to keep skills; set HOME or FX_HOME")
	}
	root := filepath.Join(s.Paths.Profile, "skills")
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}

	lock, err := disk.LockFile(root+".lock", lockTimeout)
	if err != nil {
		return err
	}
	defer lock.Close()

	staging := filepath.Join(root, stagingName)
	restoreReplaced(staging, root)
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(staging, oldName), 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	return change(root, staging)
}

// moveIntoPlace installs a staged skill with two renames: the old version out, the new one in.
func moveIntoPlace(name, staging, root string) error {
	target := filepath.Join(root, name)
	old := filepath.Join(staging, oldName, name)

	_ = os.Rename(target, old) // There may be no old version.
	if err := os.Rename(filepath.Join(staging, newName, name), target); err != nil {
		return errors.Join(err, os.Rename(old, target))
	}
	return nil
}

// restoreReplaced brings back a skill if a kill came between the two renames of moveIntoPlace.
// If the new version is in place, the rename fails, as it should.
func restoreReplaced(staging, root string) {
	old := filepath.Join(staging, oldName)
	entries, _ := os.ReadDir(old)
	for _, entry := range entries {
		_ = os.Rename(filepath.Join(old, entry.Name()), filepath.Join(root, entry.Name()))
	}
}

// fetch returns a folder on this machine that has the source's files. It clones a repository
// into the staging folder.
func (s Store) fetch(ctx context.Context, from source, staging string) (string, error) {
	if from.repository == "" {
		return from.dir, nil
	}

	// The clone's folder has the repository's name, because a skill at its top that does not name
	// itself is named after its folder.
	name := strings.TrimSuffix(filepath.Base(from.repository), ".git")
	clone := filepath.Join(staging, "clone", name)

	args := []string{"-c", "core.symlinks=false", "clone", "--quiet", "--depth", "1"}
	if from.branch != "" {
		args = append(args, "--branch="+from.branch)
	}
	args = append(args, "--", from.repository, clone)

	ctx, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()

	// Neither git nor ssh may ask for a password, so they get no terminal.
	git := exec.CommandContext(ctx, "git", args...)
	git.Env = append(slices.Clip(s.Environ), "GIT_TERMINAL_PROMPT=0")
	git.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	git.WaitDelay = time.Second

	if output, err := git.CombinedOutput(); err != nil {
		return "", fmt.Errorf("git cannot clone it (%w): %.400s", err, strings.TrimSpace(string(output)))
	}
	return filepath.Join(clone, from.dir), nil
}

// copySkills copies each skill below from to a folder of its name below to, and returns the
// names. Of skills with the same name it takes the first. If wanted is not empty, it copies only
// the skill that has that name, or whose folder has.
func (s Store) copySkills(from, to, wanted string) ([]string, error) {
	dirs, err := findSkillDirs(from)
	if err != nil {
		return nil, err
	}

	var names []string
	var unusable error
	for _, dir := range dirs {
		folder := filepath.Base(dir)
		name, _, err := s.Describe(filepath.Join(dir, skillFile), folder)
		if err != nil {
			unusable = errors.Join(unusable, fmt.Errorf("%s: %w", folder, err))
			continue
		}

		isWanted := wanted == "" || wanted == name || wanted == folder
		if !isWanted || slices.Contains(names, name) {
			continue
		}
		if err := copyTree(dir, filepath.Join(to, name)); err != nil {
			return nil, err
		}
		names = append(names, name)
	}

	if len(names) == 0 {
		message := "the source has no usable skill"
		if wanted != "" {
			message += " named " + wanted
		}
		return nil, errors.Join(errors.New(message), unusable)
	}
	return names, nil
}

// findSkillDirs returns the folders at or below top that have a SKILL.md, in lexical order.
// It follows no link other than top itself.
func findSkillDirs(top string) ([]string, error) {
	top, err := filepath.EvalSymlinks(top)
	if err != nil {
		return nil, err
	}

	var dirs []string
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", stagingName}, entry.Name()):
			return fs.SkipDir
		case entry.Name() == skillFile && entry.Type().IsRegular():
			dirs = append(dirs, filepath.Dir(path))
		}
		return nil
	})
	return dirs, err
}

// copyTree copies the folders and regular files of a skill. It leaves out links, which could
// lead anywhere.
func copyTree(from, to string) error {
	var size int64
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		target := filepath.Join(to, strings.TrimPrefix(path, from))
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == stagingName):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case !entry.Type().IsRegular():
			return nil
		}

		info, err := entry.Info()
		if err != nil {
			return err
		}
		size += info.Size()
		if size > maxSkillBytes {
			return fmt.Errorf("%s is larger than %d MiB", filepath.Base(from), maxSkillBytes>>20)
		}

		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, content, info.Mode().Perm()|0o600)
	})
}
