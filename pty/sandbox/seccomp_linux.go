//go:build amd64 || arm64

package sandbox

// This file lists the system calls of a confined command. Any other fails, so there are no sockets, no
// io_uring, no ptrace, and no changes to a file's mode, owner, times or attributes, which Landlock would allow.

import (
	"slices"
	"unsafe" //nolint:depguard // Package unix has no wrapper for seccomp.

	"golang.org/x/sys/unix"
)

// allowedCalls either affect only the command's own processes, or are limited by Landlock.
var allowedCalls = []uint32{
	// Files.
	unix.SYS_OPENAT, unix.SYS_CLOSE, unix.SYS_CLOSE_RANGE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_FCNTL,
	unix.SYS_READ, unix.SYS_READV, unix.SYS_PREAD64, unix.SYS_PREADV, unix.SYS_LSEEK, unix.SYS_FADVISE64,
	unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_PWRITE64, unix.SYS_PWRITEV, unix.SYS_FTRUNCATE,
	unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_SENDFILE, unix.SYS_SPLICE, unix.SYS_COPY_FILE_RANGE,
	unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_STATFS, unix.SYS_FSTATFS, unix.SYS_READLINKAT,
	unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_GETDENTS64, unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR,
	unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UMASK,

	// Memory.
	unix.SYS_BRK, unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE,
	unix.SYS_MSYNC, unix.SYS_MEMBARRIER, unix.SYS_MEMFD_CREATE, unix.SYS_MBIND,
	unix.SYS_PKEY_ALLOC, unix.SYS_PKEY_FREE, unix.SYS_PKEY_MPROTECT,

	// Processes and threads.
	unix.SYS_EXECVE, unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_WAIT4, unix.SYS_WAITID, unix.SYS_SETPGID,
	unix.SYS_FUTEX, unix.SYS_SET_ROBUST_LIST, unix.SYS_SET_TID_ADDRESS, unix.SYS_RSEQ, unix.SYS_PRCTL,
	unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SCHED_GETPARAM, unix.SYS_SCHED_GETSCHEDULER,
	unix.SYS_SCHED_GET_PRIORITY_MIN, unix.SYS_SCHED_GET_PRIORITY_MAX,

	// Signals.
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_RT_SIGSUSPEND,
	unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_RT_SIGPENDING, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
	unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL,

	// Time and waiting.
	unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_GETTIMEOFDAY, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP,
	unix.SYS_SETITIMER, unix.SYS_GETITIMER, unix.SYS_TIMER_CREATE, unix.SYS_TIMER_SETTIME, unix.SYS_TIMER_DELETE,
	unix.SYS_PIPE2, unix.SYS_EVENTFD2, unix.SYS_PPOLL, unix.SYS_PSELECT6,
	unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT,

	// Facts about the process and the machine.
	unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETPGID, unix.SYS_GETSID, unix.SYS_GETGROUPS,
	unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_GETRESUID, unix.SYS_GETRESGID,
	unix.SYS_CAPGET, unix.SYS_GETRLIMIT, unix.SYS_GETRUSAGE, unix.SYS_GETPRIORITY, unix.SYS_TIMES,
	unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETCPU, unix.SYS_GETRANDOM,
}

// allowedIoctls concern only a descriptor. Others can change a file that is open for reading.
var allowedIoctls = []uint32{unix.TCGETS, unix.TIOCGWINSZ, unix.TIOCINQ, fionbio, fionclex, fioclex}

// Package unix lacks these, which are the same on both architectures.
const (
	fionbio  = 0x5421
	fionclex = 0x5450
	fioclex  = 0x5451
)

// attributeReads fail as on a file system without extended attributes, about which ls does not complain.
var attributeReads = []uint32{unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_LISTXATTR, unix.SYS_LLISTXATTR}

const newNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// These are offsets in the kernel's seccomp_data. Those of the arguments are of their lower halves.
const (
	callNumber     = 0
	callArch       = 4
	firstArgument  = 16
	secondArgument = 24
)

// filter is a piece of a BPF program.
type filter = []unix.SockFilter

// filterSystemCalls applies to the calling thread, and to all that it starts.
func filterSystemCalls() error {
	program := buildFilter()
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}

	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return errno
	}
	return nil
}

func buildFilter() filter {
	allow := finish(unix.SECCOMP_RET_ALLOW)
	refuse := fail(unix.EPERM)

	calls := slices.Concat(
		load(callNumber),
		ifAnyOf(slices.Concat(allowedCalls, olderCalls), allow),
		ifAnyOf(attributeReads, fail(unix.ENOTSUP)),
		when(unix.BPF_JEQ, unix.SYS_IOCTL, load(secondArgument), ifAnyOf(allowedIoctls, allow), refuse),
		when(unix.BPF_JEQ, unix.SYS_CLONE, load(firstArgument), when(unix.BPF_JSET, newNamespaces, refuse), allow),
		// The process 0 is the caller.
		when(unix.BPF_JEQ, unix.SYS_PRLIMIT64, load(firstArgument), when(unix.BPF_JEQ, 0, allow), refuse),
		// A library that is told that a recent call does not exist falls back on an older one.
		when(unix.BPF_JGE, unix.SYS_CLONE3, fail(unix.ENOSYS)),
		refuse,
	)

	// The calls of another architecture have other numbers, so a match jumps over their refusal.
	isNative := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: auditArch, Jt: 1}
	return slices.Concat(load(callArch), filter{isNative}, refuse, calls)
}

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func finish(action uint32) filter {
	return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}}
}

func fail(errno unix.Errno) filter {
	return finish(unix.SECCOMP_RET_ERRNO | uint32(errno))
}

// when runs the steps if the loaded word passes a test against a value. They must be fewer than 256
// instructions, and must finish.
func when(test uint16, value uint32, steps ...filter) filter {
	body := slices.Concat(steps...)
	jump := unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}
	return append(filter{jump}, body...)
}

func ifAnyOf(values []uint32, step filter) filter {
	var tests filter
	for _, value := range values {
		tests = append(tests, when(unix.BPF_JEQ, value, step)...)
	}
	return tests
}
