//go:build linux || darwin

package disk

import (
	"errors"
	"strings"
	"syscall"
	"testing"
)

func TestWhatADiskLacks(t *testing.T) {
	for _, c := range []struct {
		room room
		want string
	}{
		{room{freeBytes: 1 << 30, files: 1000, freeFiles: 500}, ""},
		{room{freeBytes: 1 << 30}, ""}, // Btrfs counts no inodes.
		{room{freeBytes: 1 << 20, files: 1000, freeFiles: 500}, "9 MB free"},
		{room{freeBytes: 1 << 30, files: 1000, freeFiles: 3}, "inodes"},
	} {
		err := c.room.check(0)
		isRight := err == nil && c.want == "" ||
			c.want != "" && errors.Is(err, syscall.ENOSPC) && strings.Contains(err.Error(), c.want)
		if !isRight {
			t.Errorf("%+v: got %v, want %q", c.room, err, c.want)
		}
	}
}
