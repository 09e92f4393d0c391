package keeper

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/messages/process/machine"
)

// The fixture names a keeper's machine that shares its locks. It is never regenerated.
func TestAMachineInFormat1IsStillRespected(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, socketName), nil, 0o600); err != nil {
		t.Fatal(err)
	}

	const isLockFree = true
	err := checkElsewhere(dir, machine.Machine{Name: "laptop"}, isLockFree)
	if !isElsewhere(err) || !strings.Contains(err.Error(), `"build-7"`) {
		t.Errorf("a machine that cannot see its lock gets %v", err)
	}
	if err := checkElsewhere(dir, machine.Machine{Name: "laptop", SharesLocks: true}, isLockFree); err != nil {
		t.Errorf("a machine that sees its lock free gets %v", err)
	}
}
