package machine

// This file decides what a mount is, from what the system says of it.

import (
	"slices"
	"strings"
)

// sharedTypes are the numbers that Linux's statfs gives for file systems that several machines can mount.
var sharedTypes = []uint32{
	0x6969,                         // NFS
	0x517b, 0xff534d42, 0xfe534d42, // SMB
	0x5346414f, 0x6b414653, // AFS
	0x00c36400, // Ceph
	0x0bd00bd0, // Lustre
	0x47504653, // GPFS
	0x19830326, // BeeGFS
	0x01161970, // GFS2
	0x7461636f, // OCFS2
	0x65735546, // FUSE, which may be sshfs, GlusterFS or a virtual machine's share
}

// isSharedOnLinux takes the type of a file system.
func isSharedOnLinux(kind uint32) bool { return slices.Contains(sharedTypes, kind) }

// isSharedOnMacOS takes the flags of a mount.
func isSharedOnMacOS(flags uint32) bool {
	const local = 0x1000 // MNT_LOCAL in sys/mount.h
	return flags&local == 0
}

// serverKeepsLocks reports whether flock on a file reaches other machines. Mounts is the text of Linux's
// /proc/self/mountinfo, and device is "MAJOR:MINOR". Only NFS is trusted to, as nfs(5) describes it.
func serverKeepsLocks(mounts, device string) bool {
	const deviceField = 2

	for line := range strings.Lines(mounts) {
		// After the dash come the type, the source and the options of the file system.
		before, after, _ := strings.Cut(line, " - ")
		mount := strings.Fields(before)
		system := strings.Fields(after)
		if len(mount) <= deviceField || mount[deviceField] != device || len(system) < 3 {
			continue
		}

		isNFS := system[0] == "nfs" || system[0] == "nfs4"
		options := strings.Split(system[2], ",")
		return isNFS && !slices.ContainsFunc(options, keepsFlockLocal)
	}
	return false
}

func keepsFlockLocal(option string) bool {
	return option == "nolock" || option == "local_lock=all" || option == "local_lock=flock"
}
