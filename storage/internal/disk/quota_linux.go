package disk

import (
	"os"
	"sync"
	"unsafe" //nolint:depguard // Package unix has no wrapper for quotactl_fd.

	"golang.org/x/sys/unix"
)

// These are from linux/quota.h.
const (
	getUserQuota    = 0x800007 << 8 // QCMD(Q_GETQUOTA, USRQUOTA)
	quotaBlockBytes = 1 << 10
)

// kernelQuota is struct if_dqblk.
type kernelQuota struct {
	hardBlocks, softBlocks, usedBytes uint64
	hardFiles, softFiles, usedFiles   uint64
	bytesGraceEnd, filesGraceEnd      int64
	_                                 uint64
}

// mayAskForQuota is false for root, whom no quota binds. It is also false under a filter of system calls,
// as in a container or a hardened service, since that may kill the process for asking.
var mayAskForQuota = sync.OnceValue(func() bool {
	filter, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return os.Geteuid() != 0 && (err != nil || filter == 0)
})

// quotaIn returns the user's quota on the disk of dir. It finds none before Linux 5.14.
func quotaIn(dir string) quota {
	if !mayAskForQuota() {
		return quota{}
	}

	folder, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return quota{}
	}
	defer func() { _ = unix.Close(folder) }()

	var k kernelQuota
	_, _, errno := unix.Syscall6(unix.SYS_QUOTACTL_FD,
		uintptr(folder), getUserQuota, uintptr(os.Geteuid()), uintptr(unsafe.Pointer(&k)), 0, 0)
	if errno != 0 {
		return quota{}
	}

	return quota{
		bytes: allowance{
			used:     k.usedBytes,
			hard:     k.hardBlocks * quotaBlockBytes,
			soft:     k.softBlocks * quotaBlockBytes,
			graceEnd: k.bytesGraceEnd,
		},
		files: allowance{used: k.usedFiles, hard: k.hardFiles, soft: k.softFiles, graceEnd: k.filesGraceEnd},
	}
}
