//go:build faults

package machine

import "os"

// pose makes every folder seem shared, and this machine the one that FX_FAULTS_MACHINE names.
func pose() (Machine, bool) {
	name := os.Getenv("FX_FAULTS_MACHINE")
	return Machine{Name: name}, name != ""
}
