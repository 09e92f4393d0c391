//go:build linux || darwin

package disk

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"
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

func TestWhatAQuotaLacks(t *testing.T) {
	const mb = 1 << 20
	now := time.Unix(1000, 0)

	for q, want := range map[quota]string{
		{bytes: allowance{used: 900 * mb}}:                                 "",
		{bytes: allowance{used: 90 * mb, hard: 100 * mb}}:                  "",
		{bytes: allowance{used: 95 * mb, hard: 100 * mb}}:                  "9 MB",
		{bytes: allowance{used: 95 * mb, soft: 100 * mb}}:                  "",
		{bytes: allowance{used: 120 * mb, soft: 100 * mb, graceEnd: 2000}}: "",
		{bytes: allowance{used: 120 * mb, soft: 100 * mb, graceEnd: 999}}:  "9 MB",
		{files: allowance{used: 990, hard: 1000}}:                          "too many files",
	} {
		err := q.check(0, now)
		isRight := err == nil && want == "" ||
			want != "" && errors.Is(err, syscall.EDQUOT) && strings.Contains(err.Error(), want)
		if !isRight {
			t.Errorf("%+v: got %v, want %q", q, err, want)
		}
	}
}
