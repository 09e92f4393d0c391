//go:build !faults

package machine

// pose does nothing here. With the build tag "faults", a test can play several machines.
func pose() (Machine, bool) { return Machine{}, false }
