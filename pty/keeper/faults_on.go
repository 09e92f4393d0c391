//go:build faults

package keeper

import (
	"cmp"
	"os"
	"strconv"
)

// clientVersion lets a test pose as another release.
func clientVersion() int {
	version, _ := strconv.Atoi(os.Getenv("FX_FAULTS_KEEPER_VERSION"))
	return cmp.Or(version, protocolVersion)
}
