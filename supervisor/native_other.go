//go:build !linux && !darwin

package supervisor

import "errors"

// Init does nothing on this system.
func Init() {}

func nativeWorld(Options) (*world, error) {
	return nil, errors.New("fx has storage and commands only on Linux and macOS")
}
