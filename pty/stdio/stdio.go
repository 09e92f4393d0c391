// Package stdio runs the programs that fx talks to over their standard streams. It is not an API.
//
// Each has a file in a ledger, which its fx keeps locked. A file that nobody has locked was left
// by a kill, and names what is to be removed.
package stdio

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/pty/internal/proctree"
)

const (
	// A program gets endOfInput to end by itself, and then grace after SIGTERM.
	endOfInput, grace = 200 * time.Millisecond, 700 * time.Millisecond
	dockerTime        = 10 * time.Second
)

// Launcher starts programs in a folder.
type Launcher struct {
	Dir     string
	Environ []string
	// Ledger is a private folder. It is made when it is needed.
	Ledger string
}

type entry struct {
	Tree proctree.Tree `json:"tree"`
	// Docker is the program that has made a container, whose id is in the file beside this one.
	Docker string `json:"docker,omitempty"`
}

// Start runs a command in a session of its own, with more variables.
func (l Launcher) Start(words, variables []string, stderr io.Writer) (*process.Piped, error) {
	marker, environ := rand.Text(), slices.Concat(l.Environ, variables)
	program, err := l.find(words[0], environ)
	if err != nil {
		return nil, err
	}
	file, path, err := l.claim(marker)
	if err != nil {
		return nil, fmt.Errorf("cannot note it in %s: %w", l.Ledger, err)
	}
	var e entry
	if at := runAt(words); at > 0 {
		words, e.Docker = slices.Insert(slices.Clone(words), at+1, "--cidfile", path+".cid"), program
	}
	command := &exec.Cmd{
		Path: program, Args: words, Dir: l.Dir, Env: append(environ, proctree.MarkerVariable+"="+marker), Stderr: stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, WaitDelay: endOfInput,
	}
	output, theirs, err := os.Pipe() // Wait would close the usual one with the last lines unread
	var input io.WriteCloser
	if err == nil {
		defer theirs.Close()
		command.Stdout = theirs
		input, _ = command.StdinPipe() // Start fails too then
		err = command.Start()
	}
	if err != nil {
		_, _, _ = os.Remove(path), file.Close(), output.Close()
		return nil, err
	}
	e.Tree = proctree.Of(command.Process.Pid, marker)
	_ = json.NewEncoder(file).Encode(e) // it matters only after a kill
	exited := make(chan struct{})
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	return &process.Piped{Input: input, Output: output, Exited: exited, Stop: sync.OnceValue(func() string {
		_ = input.Close()
		select {
		case <-exited:
		case <-time.After(endOfInput):
		}
		l.remove(path, e)
		_, _ = file.Close(), output.Close()
		<-exited
		return command.ProcessState.String()
	})}, nil
}

// find goes by the PATH that the program will have.
func (l Launcher) find(name string, environ []string) (string, error) {
	dirs := []string{l.Dir}
	for _, variable := range environ {
		if path, isPath := strings.CutPrefix(variable, "PATH="); isPath && !strings.Contains(name, "/") {
			dirs = slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) })
		}
	}
	if filepath.IsAbs(name) {
		dirs = []string{"/"}
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no program %q; install it, or correct the command", name)
}

// runAt finds the word run of a docker command that leaves the container's id to fx.
func runAt(words []string) int {
	if filepath.Base(words[0]) != "docker" || slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "--cidfile") }) {
		return -1
	}
	return slices.Index(words[:min(len(words), 3)], "run")
}

// claim locks a file before it has the name that a sweep looks for.
func (l Launcher) claim(name string) (*os.File, string, error) {
	path := filepath.Join(l.Ledger, name+".json")
	if err := os.MkdirAll(l.Ledger, 0o700); err != nil {
		return nil, "", err
	}
	file, err := os.CreateTemp(l.Ledger, "new")
	if err != nil {
		return nil, "", err
	}
	return file, path, errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), os.Rename(file.Name(), path))
}

func (l Launcher) remove(path string, e entry) {
	if e.Tree.Leader.PID > 0 {
		proctree.Terminate(grace, e.Tree)
	}
	if id, _ := os.ReadFile(path + ".cid"); len(id) > 0 && e.Docker != "" {
		ctx, cancel := context.WithTimeout(context.Background(), dockerTime)
		defer cancel()
		command := exec.CommandContext(ctx, e.Docker, "rm", "-f", strings.TrimSpace(string(id)))
		command.Env = l.Environ
		_ = command.Run() // with --rm it may be gone already
	}
	_, _ = os.Remove(path+".cid"), os.Remove(path)
}

// Sweep removes what killed processes have left.
func (l Launcher) Sweep() {
	names, _ := os.ReadDir(l.Ledger)
	var sweeping sync.WaitGroup
	for _, name := range names {
		if path := filepath.Join(l.Ledger, name.Name()); strings.HasSuffix(path, ".json") {
			sweeping.Go(func() {
				file, err := os.Open(path)
				if err != nil {
					return
				}
				defer file.Close()
				if e := (entry{}); syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
					_ = json.NewDecoder(file).Decode(&e) // an empty one names nothing
					l.remove(path, e)
				}
			})
		}
	}
	sweeping.Wait()
}
