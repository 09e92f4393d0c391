//go:build linux || darwin

package disk

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// NoWait is the flag that keeps opening a FIFO from blocking.
const NoWait = syscall.O_NONBLOCK

// Lock takes an exclusive lock on an open file or folder, waiting at most
// patience. Closing the file, or the end of the process, releases it.
func Lock(file *os.File, patience time.Duration) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		if !time.Now().Before(deadline) {
			return ErrLocked
		}
	}
}
