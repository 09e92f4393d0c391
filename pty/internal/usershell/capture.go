package usershell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/pty/internal/proctree"
)

const (
	captureTime  = 10 * time.Second
	captureBytes = 8 << 20
	// section separates the parts of a dump from each other, and from whatever the
	// start-up files print. Every item of a dump ends with NUL.
	section = "fx-shell-snapshot"
)

const bashDump = `builtin printf '\0%s\0' ` + section + `
IFS=$'\n'; for __fx in $(builtin compgen -e); do builtin printf '%s=%s\0' "$__fx" "${!__fx}"; done
builtin printf '%s\0' ` + section + `
for __fx in extglob globstar nullglob dotglob nocaseglob; do builtin shopt -q $__fx 2>/dev/null && builtin echo "shopt -s $__fx"; done
builtin declare -f; builtin alias -p; builtin printf '\0'`

// Completion functions, whose names start with one underscore, are most of a zsh
// and of no use to a command.
const zshDump = `builtin printf '\0%s\0' ` + section + `
for __fx in ${(k)parameters[(R)*export*]}; do builtin printf '%s=%s\0' "$__fx" "${(P)__fx}"; done
builtin printf '%s\0' ` + section + `
for __fx in extendedglob kshglob nullglob globdots shwordsplit nonomatch; do [[ -o $__fx ]] && builtin echo "setopt $__fx"; done
for __fx in ${(k)functions}; do [[ $__fx == _[^_]* ]] || builtin typeset -f -- "$__fx"; done
builtin alias -L; builtin printf '\0'`

// snapshot is what the start-up files set up. It stays in memory.
type snapshot struct {
	env    []string
	script string
}

func (s *Shell) capture(ctx context.Context) (*snapshot, error) {
	dump := bashDump
	if isZsh(s.path) {
		dump = zshDump
	}
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	args := s.loginArgs(dump)
	shell := &exec.Cmd{Path: args[0], Args: args, Env: s.environ, Dir: "/", Stdout: input, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	err = shell.Start()
	_ = input.Close()
	if err != nil {
		return nil, err
	}
	tree := proctree.Of(shell.Process.Pid, "")
	ctx, cancel := context.WithTimeout(ctx, captureTime)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = output.SetReadDeadline(time.Now()) })

	// The dump says where it ends. The pipe may stay open in a background job.
	taken, err := parseDump(io.LimitReader(output, captureBytes))
	if err != nil {
		proctree.Terminate(0, tree)
	}
	_ = shell.Process.Kill() // before it runs a logout file
	_ = shell.Wait()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("they took over %s", captureTime)
	} else if err != nil {
		return nil, errors.New("the shell ended early or printed too much")
	}
	if taken.script != "" && !isZsh(s.path) {
		taken.script += "shopt -s expand_aliases\n"
	}
	taken.env = append(taken.env, "PATH="+mergePaths(lookup(taken.env, "PATH"), lookup(s.environ, "PATH")))
	return taken, nil
}

func parseDump(dump io.Reader) (*snapshot, error) {
	var taken snapshot
	items := bufio.NewReader(dump)
	for sections := 0; ; {
		item, err := items.ReadString(0)
		if err != nil {
			return nil, err
		}
		item = item[:len(item)-1]
		name, _, _ := strings.Cut(item, "=")
		switch {
		case item == section:
			sections++
		case sections == 1 && !slices.Contains([]string{"PWD", "OLDPWD", "SHLVL", "_"}, name):
			taken.env = append(taken.env, item)
		case sections == 2:
			taken.script = item
			return &taken, nil
		}
	}
}

// mergePaths keeps the PATH that fx was started with, in its order, behind what
// the start-up files add. Some systems' /etc/profile replaces it, which would lose
// an activated toolchain or virtual environment; the folders that it adds go last.
func mergePaths(captured, inherited string) string {
	kept := filepath.SplitList(inherited)
	var own, system []string
	for _, dir := range filepath.SplitList(captured) {
		switch {
		case slices.Contains(kept, dir):
		case slices.Contains([]string{"/", "/usr", "/usr/local"}, filepath.Dir(dir)):
			system = append(system, dir)
		default:
			own = append(own, dir)
		}
	}
	return strings.Join(slices.Concat(own, kept, system), ":")
}

func lookup(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// startupStamp changes when a start-up file does.
func (s *Shell) startupStamp() string {
	home, names := lookup(s.environ, "HOME"), []string{".bash_profile", ".bash_login", ".profile", ".bashrc"}
	if isZsh(s.path) {
		home, names = cmp.Or(lookup(s.environ, "ZDOTDIR"), home), []string{".zshenv", ".zprofile", ".zshrc", ".zlogin"}
	}
	var stamp strings.Builder
	for _, name := range names {
		var stat unix.Stat_t
		_ = unix.Stat(home+"/"+name, &stat) // a missing file stamps as zeros
		fmt.Fprintln(&stamp, stat.Ino, stat.Size, stat.Mtim, stat.Ctim)
	}
	return stamp.String()
}
