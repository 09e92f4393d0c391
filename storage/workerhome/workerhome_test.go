package workerhome

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func nameOf(t *testing.T, profile string) string {
	t.Helper()
	home, err := Open(profile)
	if err != nil {
		t.Fatal(err)
	}
	if err := home.Close(); err != nil {
		t.Fatal(err)
	}
	return home.Name
}

func TestANameBelongsToItsProfile(t *testing.T) {
	profile := t.TempDir()
	first := nameOf(t, profile)

	if again := nameOf(t, profile); again != first {
		t.Errorf("the name has changed from %q to %q", first, again)
	}
	if other := nameOf(t, t.TempDir()); other == first {
		t.Errorf("two profiles have the name %q", first)
	}
}

func TestANameThatAPersonHasWritten(t *testing.T) {
	profile := t.TempDir()
	nameOf(t, profile)
	write := func(content string) {
		if err := os.WriteFile(filepath.Join(profile, "worker", "name"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	write("\ufeffbuild-7\r\n")
	if got := nameOf(t, profile); got != "build-7" {
		t.Errorf("got %q", got)
	}

	write("\n")
	if _, err := Open(profile); err == nil || !strings.Contains(err.Error(), "must hold a name") {
		t.Errorf("got %v", err)
	}
}
