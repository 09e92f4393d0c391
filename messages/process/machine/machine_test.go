package machine

import "testing"

func TestWhoMayReplaceAnOwnerWhoseLockIsFree(t *testing.T) {
	a := Machine{Name: "a"}
	b := Machine{Name: "b"}
	lockingA := Machine{Name: "a", SharesLocks: true}
	lockingB := Machine{Name: "b", SharesLocks: true}

	for _, c := range []struct {
		here, owner Machine
		want        bool
	}{
		{a, a, true},
		{lockingA, lockingB, true},
		{a, b, false},
		{lockingA, b, false},
		{a, lockingB, false},
		// The folder has been copied to a local disk, or from one.
		{Machine{}, b, true},
		{a, Machine{}, true},
	} {
		if got := c.here.MayReplace(Decode(c.owner.Encode())); got != c.want {
			t.Errorf("%+v in the place of %+v: got %v", c.here, c.owner, got)
		}
	}
}

func TestWhichMountsAreShared(t *testing.T) {
	const nfs, ext4, tmpfs, overlay = 0x6969, 0xef53, 0x01021994, 0x794c7630
	for kind, want := range map[uint32]bool{nfs: true, ext4: false, tmpfs: false, overlay: false} {
		if got := isSharedOnLinux(kind); got != want {
			t.Errorf("the type %#x: got %v", kind, got)
		}
	}

	const local, journaled, noDevices = 0x1000, 0x800000, 0x10
	if isSharedOnMacOS(local|journaled) || !isSharedOnMacOS(noDevices) {
		t.Error("on macOS, exactly the mounts without MNT_LOCAL are shared")
	}
}

func TestWhichMountsHaveTheirLocksOnTheServer(t *testing.T) {
	const mounts = `25 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw
90 25 0:50 / /home rw,relatime shared:40 - nfs4 files:/home rw,vers=4.2,hard,local_lock=none
91 25 0:51 / /my\040home rw - nfs files:/a rw,vers=3,hard,nolock,local_lock=all
92 25 0:52 / /b rw - nfs files:/b rw,vers=3,local_lock=flock
93 25 0:53 / /c rw - nfs files:/c rw,vers=3,local_lock=posix
94 25 0:54 / /d rw - fuse.sshfs me@files:/d rw,user_id=1000
`
	for device, want := range map[string]bool{
		"0:50": true, "0:51": false, "0:52": false, "0:53": true, "0:54": false, "8:1": false, "0:5": false,
	} {
		if got := serverKeepsLocks(mounts, device); got != want {
			t.Errorf("the device %s: got %v", device, got)
		}
	}
}
