// Package stdio runs the programs that fx talks to over their standard streams, such as MCP servers.
// It is not an API.
//
// Each program has a file in one folder, the ledger. The fx that started it keeps that file locked. A file
// that nobody has locked was left by a kill, and names what [Launcher.Sweep] has to remove:
//
//	MARKER.json      the program's processes
//	MARKER.json.cid  the id of its container, if the program is "docker run"
//
// MARKER is a random id. It is also in the program's environment, where it identifies descendants.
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
	"github.com/fx/fx/messages/process/machine"
	"github.com/fx/fx/pty/internal/proctree"
)

const (
	// exitGrace is how long a program gets to end by itself after its input is closed.
	exitGrace = 200 * time.Millisecond
	// stopGrace is the time between SIGTERM and SIGKILL.
	stopGrace = 700 * time.Millisecond
	// dockerTimeout limits the removal of a container.
	dockerTimeout = 10 * time.Second

	entrySuffix       = ".json"
	containerIDSuffix = ".cid"
)

// Launcher starts programs.
type Launcher struct {
	// Dir is the folder in which the programs run.
	Dir     string
	Environ []string
	// Ledger is a private folder. It is made when it is needed.
	Ledger string
}

// entry is the content of a file in the ledger.
type entry struct {
	Tree proctree.Tree `json:"tree"`
	// Docker is the path of the docker program, if it was asked to write a container's id.
	Docker string `json:"docker,omitempty"`
	// Machine names the one on which the program runs, if others share the ledger.
	Machine string `json:"machine,omitempty"`
}

// Start runs a program in a session of its own. Words are its name and arguments, and variables are
// added to its environment.
func (l Launcher) Start(words, variables []string, stderr io.Writer) (*process.Piped, error) {
	environ := slices.Concat(l.Environ, variables)
	program, err := l.findProgram(words[0], environ)
	if err != nil {
		return nil, err
	}

	marker := rand.Text()
	entryPath := filepath.Join(l.Ledger, marker+entrySuffix)
	entryFile, err := createLocked(entryPath)
	if err != nil {
		return nil, fmt.Errorf("cannot note it in %s: %w", l.Ledger, err)
	}

	// A container is no descendant of docker, so it can only be removed by its id.
	e := entry{Machine: machine.Here(l.Ledger).Name}
	args, isDockerRun := withContainerIDFile(words, entryPath+containerIDSuffix)
	if isDockerRun {
		e.Docker = program
	}

	cmd := &exec.Cmd{
		Path:        program,
		Args:        args,
		Dir:         l.Dir,
		Env:         append(environ, proctree.MarkerEntry(marker)),
		Stderr:      stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   exitGrace,
	}
	input, output, err := startPiped(cmd)
	if err != nil {
		_ = os.Remove(entryPath)
		_ = entryFile.Close()
		return nil, err
	}

	e.Tree = proctree.Of(cmd.Process.Pid, marker)
	_ = json.NewEncoder(entryFile).Encode(e) // The entry matters only after a kill.

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells more than the error.
		close(exited)
	}()

	stop := func() string {
		_ = input.Close()
		select {
		case <-exited:
		case <-time.After(exitGrace):
		}

		l.cleanUp(entryPath, e)
		_ = entryFile.Close()
		_ = output.Close()

		<-exited
		return cmd.ProcessState.String()
	}
	return &process.Piped{Input: input, Output: output, Exited: exited, Stop: sync.OnceValue(stop)}, nil
}

// startPiped starts a command, and returns the pipes to its standard input and from its output.
func startPiped(cmd *exec.Cmd) (io.WriteCloser, io.ReadCloser, error) {
	// Wait would close the pipe of StdoutPipe with the last lines unread.
	output, childEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childEnd.Close()
	cmd.Stdout = childEnd

	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = output.Close()
		return nil, nil, err
	}
	return input, output, nil
}

// findProgram returns the file of a program, going by the PATH that the program will have.
func (l Launcher) findProgram(name string, environ []string) (string, error) {
	for _, dir := range l.searchDirs(name, environ) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no program %q; install it, or correct the command", name)
}

// searchDirs returns the folders in which a program's name is looked up.
func (l Launcher) searchDirs(name string, environ []string) []string {
	if filepath.IsAbs(name) {
		return []string{"/"}
	}
	if strings.Contains(name, "/") {
		return []string{l.Dir}
	}

	// The last PATH counts. Its relative folders are skipped, since they lie in the workspace.
	for _, variable := range slices.Backward(environ) {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			isRelative := func(dir string) bool { return !filepath.IsAbs(dir) }
			return slices.DeleteFunc(filepath.SplitList(path), isRelative)
		}
	}
	return []string{l.Dir} // There is no PATH at all.
}

// withContainerIDFile makes a "docker run" or "docker container run" write its container's id to
// path. It returns other commands as they are, as well as one that names such a file itself.
func withContainerIDFile(words []string, path string) (args []string, changed bool) {
	const flag = "--cidfile"
	isFlag := func(word string) bool { return strings.HasPrefix(word, flag) }
	if filepath.Base(words[0]) != "docker" || slices.ContainsFunc(words, isFlag) {
		return words, false
	}

	// "run" is the second or the third word.
	run := slices.Index(words[:min(len(words), 3)], "run")
	if run < 0 {
		return words, false
	}
	return slices.Insert(slices.Clone(words), run+1, flag, path), true
}

// createLocked creates a file in the ledger. The file is locked before it gets the name that Sweep
// looks for.
func createLocked(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "new")
	if err != nil {
		return nil, err
	}

	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return file, nil
}

// Sweep removes the processes and containers that were left when an fx was killed.
func (l Launcher) Sweep() {
	files, _ := os.ReadDir(l.Ledger)

	var sweeping sync.WaitGroup
	for _, file := range files {
		if strings.HasSuffix(file.Name(), entrySuffix) {
			sweeping.Go(func() { l.sweepEntry(filepath.Join(l.Ledger, file.Name())) })
		}
	}
	sweeping.Wait()
}

// sweepEntry cleans up after one program, unless its fx is still running.
func (l Launcher) sweepEntry(path string) {
	file, err := os.OpenFile(path, os.O_RDWR, 0) // NFS locks only a file that is open for writing.
	if err != nil {
		return
	}
	defer file.Close()

	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return
	}

	var e entry
	_ = json.NewDecoder(file).Decode(&e) // An empty file names nothing, and is only removed.
	if !machine.Here(l.Ledger).IsOther(e.Machine) {
		l.cleanUp(path, e)
	}
}

// cleanUp ends a program's processes, and removes its container and its files.
func (l Launcher) cleanUp(entryPath string, e entry) {
	// The pid is 0 if fx was killed before it wrote the entry.
	if e.Tree.Leader.PID > 0 {
		proctree.Terminate(stopGrace, e.Tree)
	}

	idPath := entryPath + containerIDSuffix
	id, _ := os.ReadFile(idPath)
	if len(id) > 0 && e.Docker != "" {
		l.removeContainer(e.Docker, strings.TrimSpace(string(id)))
	}

	_ = os.Remove(idPath)
	_ = os.Remove(entryPath)
}

func (l Launcher) removeContainer(docker, id string) {
	ctx, cancel := context.WithTimeout(context.Background(), dockerTimeout)
	defer cancel()

	cmd := exec.CommandContext(ctx, docker, "rm", "-f", id)
	cmd.Env = l.Environ
	_ = cmd.Run() // A container that was run with --rm may be gone already.
}
