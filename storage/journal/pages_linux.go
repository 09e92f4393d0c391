package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// unmapPages lets go of the pages of a database's files. Badger writes through memory maps,
// so all that it has written would stay resident. The files keep it, and a read maps it in again.
//
// It must run between commits. Badger then neither moves nor ends the map of a value log, and
// with no compaction it never ends that of a table. So the addresses stay those of these files.
func unmapPages(dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	maps, _ := os.ReadFile("/proc/self/maps") // this is only thrift
	for line := range strings.Lines(string(maps)) {
		name := filepath.Base(line)
		if err != nil || !strings.HasSuffix(line, " "+dir+"/"+name) || !strings.HasSuffix(name, ".vlog\n") && !strings.HasSuffix(name, ".sst\n") {
			continue
		}
		var from, to uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &from, &to); err == nil {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, from, to-from, syscall.MADV_DONTNEED)
		}
	}
}
