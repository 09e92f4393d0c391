package journal

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	// initialDescriptors is the size of a new process's table of file descriptors on Linux.
	initialDescriptors = 64
	// otherDescriptors is about how many files fx has open beside those of the database.
	otherDescriptors = 32
)

// reserveDescriptors makes room for Badger to open all files of a database. It does not block.
//
// Linux doubles a process's table of descriptors whenever that is full, and each time stops the caller for about
// 10 ms. Asking for one high descriptor grows the table in one step, while fx is still busy starting.
func reserveDescriptors(databaseFiles int) {
	needed := databaseFiles + otherDescriptors
	if needed < initialDescriptors {
		return
	}

	// A failure costs only time.
	go func() {
		file, err := os.Open(os.DevNull)
		if err != nil {
			return
		}
		defer file.Close()

		if high, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, needed); err == nil {
			_ = unix.Close(high)
		}
	}()
}
