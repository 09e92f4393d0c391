// Package socket has what fx's private Unix sockets share. It is not an API.
package socket

import (
	"crypto/subtle"
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// longestPath is within the limits of macOS (104) and Linux (108).
const longestPath = 100

// Reach calls use with a path to a socket in dir that is short enough for the system. For
// a long dir that goes through a temporary link.
func Reach(dir, name string, use func(*net.UnixAddr) error) error {
	if path := filepath.Join(dir, name); len(path) <= longestPath {
		return use(&net.UnixAddr{Net: "unix", Name: path})
	}
	short, err := os.MkdirTemp("/tmp", "fx-")
	if err != nil {
		return err
	}
	if err = os.Symlink(dir, short+"/d"); err == nil {
		err = use(&net.UnixAddr{Net: "unix", Name: short + "/d/" + name})
	}
	return errors.Join(err, os.RemoveAll(short))
}

// Admits wants both this process's own user and the token. A sandbox may be unable to keep
// a command from a socket, but it hides the token.
func Admits(conn net.Conn, offered, token string) bool {
	user := -1
	if socket, ok := conn.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { user, _ = peerUser(int(fd)) }) // a failure leaves nobody
		}
	}
	return user == os.Geteuid() && subtle.ConstantTimeCompare([]byte(offered), []byte(token)) == 1
}
