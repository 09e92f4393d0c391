package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/fx/fx/messages/process/machine"
)

// lockAs leaves out the lock on the folder itself, which another machine would not see.
func lockAs(t *testing.T, dir string, here machine.Machine) (*FolderLock, error) {
	t.Helper()
	folder, err := os.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = folder.Close() })

	owner, err := becomeOwner(filepath.Join(dir, ownerName), here, 0)
	return &FolderLock{folder: folder, owner: owner, here: here}, err
}

func TestASharedFolderHasOneWriter(t *testing.T) {
	for _, sharesLocks := range []bool{true, false} {
		dir := t.TempDir()
		a := machine.Machine{Name: "a", SharesLocks: sharesLocks}
		b := machine.Machine{Name: "b", SharesLocks: sharesLocks}

		first, err := lockAs(t, dir, a)
		if err != nil {
			t.Fatal(err)
		}
		_, err = lockAs(t, dir, b)
		if elsewhere, ok := errors.AsType[*ElsewhereError](err); !ok || elsewhere.Machine != "a" {
			t.Fatalf("while a has the folder, b gets %v", err)
		}

		_ = first.Close()
		second, err := lockAs(t, dir, b)
		if err != nil {
			t.Fatalf("after a has left, b gets %v", err)
		}

		// A kill closes the file, and leaves it there. Without shared locks, a live owner looks the same.
		_ = second.owner.Close()
		third, err := lockAs(t, dir, a)
		if (err == nil) != sharesLocks {
			t.Fatalf("with shared locks %v, a gets %v after a kill on b", sharesLocks, err)
		}
		if !sharesLocks {
			third, err = lockAs(t, dir, b)
		}
		if err != nil || third.Check() != nil {
			t.Fatalf("the next owner gets %v and %v", err, third.Check())
		}
		_ = third.Close()
	}
}

func TestAnOwnerThatWasReplacedFindsOutAndLeavesTheNewOneAlone(t *testing.T) {
	dir := t.TempDir()
	first, _ := lockAs(t, dir, machine.Machine{Name: "a"})
	if err := os.Remove(filepath.Join(dir, ownerName)); err != nil {
		t.Fatal(err)
	}
	second, _ := lockAs(t, dir, machine.Machine{Name: "b"})
	defer second.Close()

	if first.Check() == nil {
		t.Error("the first owner would go on writing")
	}
	_ = first.Close()
	if err := second.Check(); err != nil {
		t.Error(err)
	}
}

// The fixture is what a kill leaves of an owner that shares its locks. It is never regenerated.
func TestAnOwnerInFormat1IsStillRespected(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}

	_, err := lockAs(t, dir, machine.Machine{Name: "laptop"})
	if elsewhere, ok := errors.AsType[*ElsewhereError](err); !ok || elsewhere.Machine != "build-7" {
		t.Errorf("a machine that cannot see its lock gets %v", err)
	}

	lock, err := lockAs(t, dir, machine.Machine{Name: "laptop", SharesLocks: true})
	if err != nil {
		t.Fatalf("a machine that sees its lock free gets %v", err)
	}
	_ = lock.Close()
}
