package machine

import "syscall"

// inspectMount never trusts the locks, since statfs does not say whether a mount keeps them local.
func inspectMount(dir string) (isShared, sharesLocks bool) {
	var system syscall.Statfs_t
	return syscall.Statfs(dir, &system) == nil && isSharedOnMacOS(system.Flags), false
}
