// Package machine tells apart the machines that share a folder over a network, as with a home on NFS.
// It is not an API.
//
// A socket, a process id and a lock on a folder mean something on one machine only. A lock on a file
// reaches the others only on some mounts. So whoever uses such a folder writes a [Machine] into it, and
// the other machines keep out. On a local disk nothing is written, and a change of the host's name does
// no harm.
package machine

import (
	"os"
	"slices"
	"strings"
)

// Machine is one of those that share a folder. The zero value stands for the only user of a local folder.
type Machine struct {
	// Name is the host's name.
	Name string
	// SharesLocks says that the server keeps this machine's locks on files, so that others see them.
	SharesLocks bool
}

// Here returns this machine, as a user of a folder that exists.
func Here(dir string) Machine {
	if posed, ok := pose(); ok {
		return posed
	}

	isShared, sharesLocks := inspectMount(dir)
	if !isShared {
		return Machine{}
	}

	name, _ := os.Hostname()
	if name == "" {
		name = "localhost"
	}
	return Machine{Name: name, SharesLocks: sharesLocks}
}

// IsShared reports whether other machines may use the folder.
func (m Machine) IsShared() bool { return m.Name != "" }

// IsOther reports whether a saved name is that of another machine. If either side has no name, the folder
// was or is local, and so has been moved or copied since.
func (m Machine) IsOther(name string) bool {
	return m.IsShared() && name != "" && name != m.Name
}

// MayReplace reports whether this machine may take a folder over from its owner, given that it has got
// the lock which the owner holds while it lives. That proves the owner gone only if they see each
// other's locks.
func (m Machine) MayReplace(owner Machine) bool {
	return !m.IsOther(owner.Name) || m.SharesLocks && owner.SharesLocks
}

const sharesLocksLine = "shares locks"

// Encode returns the stored form: a line with the name, and perhaps one about the locks.
func (m Machine) Encode() []byte {
	text := m.Name + "\n"
	if m.SharesLocks {
		text += sharesLocksLine + "\n"
	}
	return []byte(text)
}

// Decode reads what Encode has written. It passes over lines that it does not know.
func Decode(data []byte) Machine {
	lines := strings.Split(string(data), "\n")
	return Machine{Name: lines[0], SharesLocks: slices.Contains(lines[1:], sharesLocksLine)}
}
