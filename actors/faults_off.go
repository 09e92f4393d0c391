//go:build !faults

package actors

func injectFault(string) {}
