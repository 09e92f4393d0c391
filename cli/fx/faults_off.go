//go:build (linux || darwin) && !faults

package main

func checkForLeaks() {}
