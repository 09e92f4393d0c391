//go:build !faults

package disk

func pretendFull() bool { return false }
