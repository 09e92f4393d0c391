//go:build faults

package disk

import "os"

// pretendFull lets tests that cannot mount a small disk have a full one: it is
// full while the file that FX_FAULTS_DISK_FULL names exists.
func pretendFull() bool {
	_, err := os.Stat(os.Getenv("FX_FAULTS_DISK_FULL"))
	return err == nil
}
