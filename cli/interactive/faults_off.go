//go:build (linux || darwin) && !faults

package interactive

func injectFault() {}
