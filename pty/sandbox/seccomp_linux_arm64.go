package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// olderCalls is empty, since this architecture has only one form of each of allowedCalls.
var olderCalls []uint32
