package credentials

import (
	"strings"
	"testing"
)

func TestASecretThatTheKeychainWouldCutIsRefused(t *testing.T) {
	line, fits := keychainCommand("FX", "ann", []byte("key"))
	if want := "add-generic-password -U -s FX -a \"ann\" -X 6b6579\n"; line != want || !fits {
		t.Errorf("got %q and %v", line, fits)
	}

	// With this name, the longest line that fits has 4,095 bytes.
	for size, want := range map[int]bool{2026: true, 2027: false} {
		if line, fits := keychainCommand("FX", "ann", make([]byte, size)); fits != want {
			t.Errorf("a line of %d bytes: got %v", len(line), fits)
		}
	}

	err := vault{service: "FX", account: "ann"}.write(make([]byte, 3000))
	if err == nil || !strings.Contains(err.Error(), "cannot hold a secret of 3000 bytes") {
		t.Errorf("got %v", err)
	}
}
