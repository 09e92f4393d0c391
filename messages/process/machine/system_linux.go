package machine

import (
	"fmt"
	"os"
	"syscall"
)

// inspectMount costs one system call for a local folder.
func inspectMount(dir string) (isShared, sharesLocks bool) {
	var system syscall.Statfs_t
	if syscall.Statfs(dir, &system) != nil || !isSharedOnLinux(uint32(system.Type)) {
		return false, false
	}

	var folder syscall.Stat_t
	if syscall.Stat(dir, &folder) != nil {
		return true, false
	}

	// Linux spreads the two numbers of a device over these bits.
	major := folder.Dev >> 8 & 0xfff
	minor := folder.Dev&0xff | folder.Dev>>12&0xffffff00
	mounts, _ := os.ReadFile("/proc/self/mountinfo") // Without it, the locks are not trusted.
	return true, serverKeepsLocks(string(mounts), fmt.Sprintf("%d:%d", major, minor))
}
