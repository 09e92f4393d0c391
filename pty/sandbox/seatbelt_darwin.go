package sandbox

import (
	"fmt"
	"os"
)

const program = "/usr/bin/sandbox-exec"

// Mechanism names what enforces the sandbox.
const Mechanism = "sandbox-exec"

func available() error {
	if _, err := os.Stat(program); err != nil {
		return fmt.Errorf("%s is missing", program)
	}
	return nil
}

// Wrap returns the way to run a program within a policy. Paths are passed as
// parameters, so that none needs quoting. The last rule that matches wins.
func (p *Policy) Wrap(arguments []string) []string {
	wrapped, profile := []string{program}, "(version 1)(allow default)(deny file-write*)"
	add := func(rule string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("PATH", len(wrapped))
			wrapped, profile = append(wrapped, "-D", name+"="+path), profile+fmt.Sprintf("(%s (subpath (param %q)))", rule, name)
		}
	}
	if add("allow file-write*", p.Writable...); p.Hidden != "" {
		add("deny file-read-data file-write*", p.Hidden)
		add("allow file-read-data", p.Shown...)
	}
	return append(append(wrapped, "-p", profile), arguments...)
}

// Main has no work on macOS.
func Main([]string) error { return errMisused }
