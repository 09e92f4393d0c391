//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"errors"

	"github.com/fx/fx/messages/process"
)

var errCannotConfine = errors.New("this system cannot confine a command")

// CanConfine reports whether this system can enforce a confinement, which it cannot.
func CanConfine() bool {
	return false
}

// Confine always fails.
func Confine(process.Confinement, []string) ([]string, error) {
	return nil, errCannotConfine
}

// ConfineMain always fails.
func ConfineMain([]string) error {
	return errCannotConfine
}
