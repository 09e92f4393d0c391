//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fx/fx/messages/process"
)

// probeFlag makes the test binary the confined program.
const probeFlag = "--probe"

//nolint:forbidigo // The child answers on its standard output.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == ConfineFlag:
		fmt.Println(ConfineMain(os.Args[2:]))
		os.Exit(1)
	case len(os.Args) > 1 && os.Args[1] == probeFlag:
		probe()
	default:
		m.Run()
	}
}

// probe prints each system call whose outcome is wrong. It aims them at the file "kept", and at the process
// that has started it, which is not confined.
//
//nolint:forbidigo // The child answers on its standard output.
func probe() {
	errorOf := func(_ int, err error) error { return err }
	raw := func(call, first uintptr) error {
		_, _, errno := unix.Syscall(call, first, 0, 0)
		return errno
	}

	parent := os.Getppid()
	kept, _ := unix.Open("kept", unix.O_RDONLY, 0)
	temp := filepath.Join(os.TempDir(), "file")
	_, pairErr := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	_, readErr := os.ReadFile("kept")

	for _, call := range []struct {
		name      string
		got, want error
	}{
		{"read", readErr, nil},
		{"write in TMPDIR", os.WriteFile(temp, []byte("a"), 0o600), nil},
		{"own limits", unix.Prlimit(0, unix.RLIMIT_CORE, nil, new(unix.Rlimit)), nil},
		{"write", errorOf(unix.Open("kept", unix.O_WRONLY, 0)), unix.EACCES},
		{"open to truncate", errorOf(unix.Open("kept", unix.O_RDONLY|unix.O_TRUNC, 0)), unix.EACCES},
		{"truncate", unix.Truncate("kept", 0), unix.EPERM},
		{"unlink", unix.Unlink("kept"), unix.EACCES},
		{"rename", unix.Rename("kept", temp), unix.EACCES},
		{"link", unix.Link("kept", temp+"2"), unix.EPERM},
		{"chmod", unix.Chmod("kept", 0o777), unix.EPERM},
		{"fchmod", unix.Fchmod(kept, 0o777), unix.EPERM},
		{"fchmodat2", raw(unix.SYS_FCHMODAT2, 0), unix.ENOSYS},
		{"chown", unix.Chown("kept", os.Getuid(), -1), unix.EPERM},
		{"utimes", unix.Utimes("kept", make([]unix.Timeval, 2)), unix.EPERM},
		{"setxattr", unix.Setxattr("kept", "user.a", nil, 0), unix.EPERM},
		{"chattr", unix.IoctlSetPointerInt(kept, unix.FS_IOC_SETFLAGS, 0), unix.EPERM},
		{"UDP socket", errorOf(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)), unix.EPERM},
		{"Unix socket", errorOf(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)), unix.EPERM},
		{"socketpair", pairErr, unix.EPERM},
		{"io_uring", raw(unix.SYS_IO_URING_SETUP, 0), unix.EPERM},
		{"signal", unix.Kill(parent, 0), unix.EPERM},
		{"ptrace", raw(unix.SYS_PTRACE, unix.PTRACE_PEEKDATA), unix.EPERM},
		{"other's limits", unix.Prlimit(parent, unix.RLIMIT_CORE, nil, new(unix.Rlimit)), unix.EPERM},
		{"/proc", errorOf(unix.Open(fmt.Sprintf("/proc/%d/cmdline", parent), unix.O_RDONLY, 0)), unix.EACCES},
		{"inherited file", errorOf(unix.Write(inheritedDescriptor, []byte("a"))), unix.EBADF},
	} {
		if !errors.Is(call.got, call.want) {
			fmt.Printf("%s: got %v, want %v\n", call.name, call.got, call.want)
		}
	}
	fmt.Println("done")
}

// inheritedDescriptor is higher than any that the probe opens itself.
const inheritedDescriptor = 40

func TestAConfinedProgramIsRefusedWhatCouldDoHarm(t *testing.T) {
	if !CanConfine() {
		t.Skip("this kernel cannot confine a command")
	}
	root := newFolder(t, "project", "tmp")
	project := filepath.Join(root, "project")

	kept, err := os.Create(filepath.Join(project, "kept"))
	must(t, err)
	defer kept.Close()

	program, err := os.Executable()
	must(t, err)
	args, err := Confine(process.Confinement{Workspace: project, Home: root}, []string{program, probeFlag})
	must(t, err)

	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir = project
	command.Env = []string{"TMPDIR=" + filepath.Join(root, "tmp"), "GORACE=atexit_sleep_ms=0"}
	command.ExtraFiles = append(make([]*os.File, inheritedDescriptor-3), kept)

	if output, err := command.CombinedOutput(); err != nil || string(output) != "done\n" {
		t.Errorf("got %v:\n%s", err, output)
	}
	if left, _ := os.ReadDir(filepath.Join(root, "tmp")); len(left) > 0 {
		t.Errorf("%v is left in the temporary folder", left)
	}
}
