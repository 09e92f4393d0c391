//go:build faults

package actors

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A binary built with the tag "faults" panics on purpose, for the crash tests.
// FX_FAULTS=agent:3,tool:1 fails the third message to any agent and the first to
// any tool call.
var faults = struct {
	sync.Mutex
	planned  []string
	received map[string]int
}{planned: strings.Split(os.Getenv("FX_FAULTS"), ","), received: map[string]int{}}

func injectFault(kind string) {
	faults.Lock()
	defer faults.Unlock()
	faults.received[kind]++
	if slices.Contains(faults.planned, kind+":"+strconv.Itoa(faults.received[kind])) {
		panic("injected fault")
	}
}
