package cli

import (
	"os/exec"
	"strings"
	"testing"
)

// The linter sees only fx's own imports, and a library could bring these in too.
func TestFxLinksNeitherTemporalNorGRPC(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", "./fx").Output()
	if err != nil || !strings.Contains(string(listed), "/fx/supervisor\n") {
		t.Fatalf("cannot list the packages of fx: %v", err)
	}

	for line := range strings.Lines(string(listed)) {
		if strings.HasPrefix(line, "go.temporal.io/") || strings.HasPrefix(line, "google.golang.org/grpc") {
			t.Errorf("fx imports %s", line)
		}
	}
}
