package process

import (
	"fmt"
	"os"
)

// Program returns a path by which this program can be run again as a helper. On Linux that
// is this very build, also after an upgrade has put another in its place.
func Program() (string, error) {
	path, err := os.Executable()
	own := fmt.Sprintf("/proc/%d/exe", os.Getpid())
	if running, unknown := os.Stat(own); unknown == nil {
		if there, _ := os.Stat(path); !os.SameFile(running, there) {
			return own, nil
		}
	}
	return path, err
}
