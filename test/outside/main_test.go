//go:build outside || realmodel

package outside

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// here returns the absolute path of a name relative to this package's folder.
func here(name string) string {
	path, _ := filepath.Abs(name) // It fails only if the current folder is gone.
	return path
}

// commandLine quotes words for bash and joins them.
func commandLine(words ...string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}

// startServer runs the command that newCommand returns for a free port, and returns the server's URL
// once it listens. The server's process group is killed when the test ends.
func startServer(r *rig.Rig, newCommand func(port string) *exec.Cmd) string {
	r.Helper()
	address := freeAddress(r)
	startServerAt(r, address, newCommand)
	return "http://" + address
}

// freeAddress returns a loopback address on which nothing listens.
func freeAddress(r *rig.Rig) string {
	r.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Must(err)
	r.Must(listener.Close())
	return listener.Addr().String()
}

// startServerAt is startServer for a given address. It returns a function that kills the server early.
func startServerAt(r *rig.Rig, address string, newCommand func(port string) *exec.Cmd) (kill func()) {
	r.Helper()
	_, port, err := net.SplitHostPort(address)
	r.Must(err)

	server := newCommand(port)
	server.Env = append(server.Env, "PATH="+os.Getenv("PATH"), "HOME="+r.TempDir())
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.Must(server.Start())
	kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	})
	r.Cleanup(kill)

	r.Until("the server listens", func() bool {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return false
		}
		conn.Close()
		return true
	})
	return kill
}
