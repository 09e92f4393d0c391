//go:build !linux

package journal

// unmapPages has no way to find the maps here. The system takes their pages back when it needs them.
func unmapPages(string) {}
