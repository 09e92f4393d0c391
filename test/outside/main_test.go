//go:build outside || realmodel

package outside

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// here resolves a name in this folder.
func here(name string) string {
	path, _ := filepath.Abs(name)
	return path
}

// serve starts a server on the port that it is told, and returns its address once it listens.
func serve(r *rig.Rig, commandFor func(port string) *exec.Cmd) string {
	r.Helper()
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	r.Must(err)
	address := free.Addr().(*net.TCPAddr)
	r.Must(free.Close())
	server := commandFor(strconv.Itoa(address.Port))
	server.Env, server.SysProcAttr = append(server.Env, "PATH="+os.Getenv("PATH"), "HOME="+r.TempDir()), &syscall.SysProcAttr{Setpgid: true}
	r.Must(server.Start())
	r.Cleanup(func() { _, _ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL), server.Wait() })
	r.Until("the server listens", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})
	return "http://" + address.String()
}
