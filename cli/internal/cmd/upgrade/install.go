package upgrade

// This file puts a new release in the place of the running program, in two steps: stage downloads
// and checks it, and install renames it.

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	stagedPrefix = ".fx-upgrade-"
	// trialTimeout is how long the new program may take to print its version.
	trialTimeout = 30 * time.Second
	// A staged file that is older than maxStagedAge counts as abandoned. A younger one may belong
	// to another fx that is still running.
	maxStagedAge = 24 * time.Hour
)

// staged is a new release that is checked and on disk, in the folder of the running program. Only
// renames are left to do, so an upgrade that is killed never leaves half a program in place.
type staged struct {
	version string
	// fx and fleet are the paths of the new programs. A release may have no fx-fleet.
	fx    string
	fleet string
	// target is the path of the running program.
	target string
	// targetInfo identifies the file that was at target when the download began.
	targetInfo os.FileInfo
}

// stage downloads a release and makes sure that it starts. After an error no file is left.
func stage(ctx context.Context, r release) (*staged, error) {
	target, targetInfo, err := runningProgram()
	if err != nil {
		return nil, failed("cannot find this program: %v", err)
	}
	removeAbandoned(filepath.Dir(target))

	archive, err := r.download(ctx)
	if err != nil {
		return nil, err
	}

	next := &staged{version: r.version, target: target, targetInfo: targetInfo}
	err = next.unpack(archive, r.url)
	if err == nil {
		err = next.checkStarts(ctx, "fx", next.fx)
	}
	if err == nil && next.fleet != "" {
		err = next.checkStarts(ctx, FleetProgram, next.fleet)
	}
	if err != nil {
		next.discard()
		return nil, err
	}
	return next, nil
}

// install replaces the programs, unless somebody else has replaced fx since the download. fx comes last,
// so that after a kill in between it is still the old one, and the next upgrade does both again.
func (s *staged) install() error {
	defer s.discard()

	info, err := os.Stat(s.target)
	if err != nil || !os.SameFile(info, s.targetInfo) {
		return failed("%s was replaced during the upgrade; try again", s.target)
	}

	if s.fleet != "" {
		if err := replace(fleetBeside(s.target), s.fleet); err != nil {
			return err
		}
	}
	return replace(s.target, s.fx)
}

func replace(target, with string) error {
	if err := os.Rename(with, target); err != nil {
		return failed("cannot replace %s: %v", target, errors.Unwrap(err))
	}
	return nil
}

// discard removes what has not been installed. It ignores a failure, since removeAbandoned tries again later.
func (s *staged) discard() {
	_ = os.Remove(s.fx)
	_ = os.Remove(s.fleet)
}

// checkStarts makes sure that a new program runs on this machine, and has the listed version.
func (s *staged) checkStarts(ctx context.Context, name, path string) error {
	printed, err := versionOf(ctx, path)
	if err != nil {
		return failed("%s %s does not start here: %v", name, s.version, err)
	}

	// fx-fleet prints its commit after the number.
	number, _, _ := strings.Cut(printed, " ")
	if number != versionNumber(s.version) {
		return failed("the archive of %s %s holds version %.40q", name, s.version, number)
	}
	return nil
}

// versionOf returns what a program prints for --version.
func versionOf(ctx context.Context, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()

	printed, err := exec.CommandContext(ctx, path, "--version").Output()
	return strings.TrimSpace(string(printed)), err
}

// runningProgram follows links, so that an upgrade replaces the program and not a link to it.
func runningProgram() (string, os.FileInfo, error) {
	path, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return "", nil, err
	}
	info, err := os.Stat(path)
	return path, info, err
}

// removeAbandoned removes the staged files of upgrades that were killed.
func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagedPrefix) {
			continue
		}

		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > maxStagedAge {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// unpack copies the programs out of a .tar.gz archive, which has come from url.
func (s *staged) unpack(archive io.Reader, url string) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return failed("cannot unpack %s: %v", url, err)
	}

	files := tar.NewReader(plain)
	for {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF) && s.fx != "":
			return nil
		case errors.Is(err, io.EOF):
			return failed("cannot unpack %s: it holds no fx", url)
		case err != nil:
			return failed("cannot unpack %s: %v", url, err)
		case header.Size > maxArchiveBytes:
		case header.Name == "fx" && s.fx == "":
			s.fx, err = writeProgram(filepath.Dir(s.target), files)
		case header.Name == FleetProgram && s.fleet == "":
			s.fleet, err = writeProgram(filepath.Dir(s.target), files)
		}
		if err != nil {
			return err
		}
	}
}

// writeProgram saves a program under a temporary name. It returns the path of a file that it has created
// even with an error.
func writeProgram(dir string, program io.Reader) (string, error) {
	file, err := os.CreateTemp(dir, stagedPrefix)
	if err != nil {
		const message = "cannot write in %s: %v; upgrade as its owner, or as you installed it"
		return "", failed(message, dir, errors.Unwrap(err))
	}

	// The file must be closed before it can be run.
	_, err = io.Copy(file, program)
	if err := errors.Join(err, file.Chmod(0o755), file.Sync(), file.Close()); err != nil {
		return file.Name(), failed("cannot unpack the release in %s: %v", dir, err)
	}
	return file.Name(), nil
}
