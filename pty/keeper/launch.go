package keeper

// This file starts a keeper, the process that runs a conversation's commands so that they can
// outlive fx. Each keeper has a folder, with a lock file and a socket. The lock file also holds the
// token, a secret that every request must carry.

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/process/machine"
	"github.com/fx/fx/pty/socket"
)

// Flag is the first argument of a process that is to be a keeper. The folder follows it.
const Flag = "--fx-internal-keeper"

const (
	// temporaryArgument follows the folder if the conversation is not saved.
	temporaryArgument = "temporary"
	// tokenLength is the length of the token at the start of the lock file.
	tokenLength = 26
)

// A keeper inherits these descriptors from launch.
const (
	listenerFD = 3 + iota
	lockFD
	firstClientFD
)

var errLocked = errors.New("a keeper holds the lock")

// lockFolder takes the lock that a keeper holds for life. It returns errLocked, or an elsewhereError if
// the keeper is on another machine. Closing the file releases the lock.
func lockFolder(dir string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}

	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = errLocked
	}
	err = cmp.Or(checkElsewhere(dir, machine.Here(dir), err == nil), err)
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

// IsRunning reports whether a folder has a keeper.
func IsRunning(dir string) bool {
	lock, err := lockFolder(dir)
	if err != nil {
		return errors.Is(err, errLocked) || isElsewhere(err)
	}

	_ = lock.Close()
	return false
}

// launch starts a keeper, and returns its token and a connection that keeps it alive.
//
// The lock, the socket and that connection are made here and handed down. So there is nothing to
// wait for, and no moment at which the keeper has no client.
func launch(dir string, temporary bool) (string, net.Conn, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return "", nil, err
	}
	defer lock.Close()

	// The previous keeper may have been killed, and have left processes behind.
	ledger{dir: dir}.reap()

	token := rand.Text()[:tokenLength]
	if _, err := lock.WriteAt([]byte(token), 0); err != nil {
		return "", nil, err
	}

	if err := saveMachine(dir, machine.Here(dir)); err != nil {
		return "", nil, err
	}

	listener, err := listen(dir)
	if err != nil {
		return "", nil, err
	}
	defer listener.Close()

	hold, keeperEnd, err := socketPair()
	if err != nil {
		return "", nil, err
	}
	defer keeperEnd.Close()

	args := []string{Flag, dir}
	if temporary {
		args = append(args, temporaryArgument)
		// The sandbox hides ~/.fx, but not a temporary folder, so the token must not stay there.
		// The keeper reads it through the descriptor that it inherits.
		_ = os.Remove(lock.Name())
	}

	inherited := []*os.File{listener, lock, keeperEnd} // These become listenerFD and the rest.
	if err := startDetached(args, inherited); err != nil {
		return "", nil, errors.Join(err, hold.Close())
	}
	return token, hold, nil
}

// listen creates the folder's socket, and returns it as a file that a child can inherit.
func listen(dir string) (*os.File, error) {
	_ = os.Remove(filepath.Join(dir, socketName))

	var file *os.File
	err := socket.Reach(dir, socketName, func(address *net.UnixAddr) error {
		listener, err := net.ListenUnix("unix", address)
		if err != nil {
			return err
		}
		defer listener.Close()
		listener.SetUnlinkOnClose(false)

		if err := os.Chmod(address.Name, 0o600); err != nil {
			return err
		}
		file, err = listener.File()
		return err
	})
	return file, err
}

// socketPair returns the two ends of a connection. The second is for a child to inherit.
func socketPair() (net.Conn, *os.File, error) {
	// macOS cannot create the pair with close-on-exec set, so no fork may happen until it is.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}

	childEnd := os.NewFile(uintptr(fds[1]), "hold")
	conn, err := fromDescriptor(uintptr(fds[0]), net.FileConn)
	if err != nil {
		return nil, nil, errors.Join(err, childEnd.Close())
	}
	return conn, childEnd, nil
}

// fromDescriptor makes a connection or a listener of a descriptor. Package net works on a copy, so
// the original is closed.
func fromDescriptor[T any](fd uintptr, open func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(fd, "socket")
	defer file.Close()

	return open(file)
}

// startDetached runs this program again as nobody's child. The shell in between exits at once, so
// there is no zombie to reap, and whoever kills fx's process tree misses the keeper.
func startDetached(args []string, inherited []*os.File) error {
	program, err := process.Program()
	if err != nil {
		return err
	}
	if _, err := os.Stat(program); err != nil {
		return fmt.Errorf("fx's own binary is gone, so start fx again: %w", err)
	}

	shell := &exec.Cmd{
		Path: "/bin/sh",
		Args: append([]string{"sh", "-c", `"$@" &`, "sh", program}, args...),
		Dir:  "/",
		// Few threads and no huge pages keep an idle keeper small.
		Env:         []string{"GOMAXPROCS=2", "GODEBUG=disablethp=1"},
		ExtraFiles:  inherited,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	return shell.Run()
}
