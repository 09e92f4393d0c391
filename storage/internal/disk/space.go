//go:build linux || darwin

package disk

import (
	"errors"
	"fmt"
	"syscall"
)

// reserve is the room to leave. Badger writes through memory maps, so on a full
// disk it does not get an error: the process dies of SIGBUS.
const reserve = 8 << 20

// CheckSpace returns an error that wraps ENOSPC unless size more bytes fit in dir.
// It also fails if dir is gone, where an open database would go on writing to nowhere.
func CheckSpace(dir string, size int) error {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); errors.Is(err, syscall.ENOENT) {
		return errors.New("its folder has been removed")
	} else if err != nil || stat.Blocks == 0 {
		return nil //nolint:nilerr // some file systems do not say
	}
	if free := stat.Bavail * uint64(stat.Bsize); free < uint64(size)+reserve || pretendFull() {
		return fmt.Errorf("%w (fx needs %d MB free)", syscall.ENOSPC, (size+reserve)>>20+1)
	}
	return nil
}
