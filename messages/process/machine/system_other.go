//go:build !linux && !darwin

package machine

// inspectMount finds no shared folder where fx has no files.
func inspectMount(string) (isShared, sharesLocks bool) { return false, false }
