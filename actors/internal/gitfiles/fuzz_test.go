package gitfiles

import (
	"crypto/sha1"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// The short cut in MatchGlob must agree with the library.
func FuzzIgnoreRule(f *testing.F) {
	f.Add("/a/**/[b-d]*.{go}\\ ", "a/x/b.{go} ")
	f.Fuzz(func(t *testing.T, line, path string) {
		rule, ok := parseIgnoreRule(line)
		isText := utf8.ValidString(line+"/"+path) && !strings.Contains(line+path, "\ufffd")
		if !ok || !isText || len(line) >= 40 || path == "" {
			return
		}

		if MatchGlob(rule.pattern, path) != doublestar.MatchUnvalidated(rule.pattern, path) {
			t.Fatalf("%q against %q", rule.pattern, path)
		}
	})
}

func FuzzGitIndex(f *testing.F) {
	entry := strings.Repeat("\x00", objectOffset+sha1.Size) + "\x00\x03"
	padding := strings.Repeat("\x00", 27)
	f.Add([]byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + entry + "a/b" + padding))
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x02" + entry + "\x00a/b\x00" + entry + "\x01c" + padding))

	f.Fuzz(func(t *testing.T, content []byte) {
		file, _ := parseIndex(content, sha1.Size)
		if len(file.entries) > len(content)/len(entry) {
			t.Fatalf("%d names in %d bytes", len(file.entries), len(content))
		}
		if bits := parseBitmap(content, 100); len(bits) != 100 {
			t.Fatalf("%d bits", len(bits))
		}
	})
}

func FuzzGitConfig(f *testing.F) {
	f.Add("[core]\n\texcludesFile = \"~/a b\" ; note\n[includeIf \"gitdir:~/w/\"]\npath = x\\\ny\n")

	f.Fuzz(func(t *testing.T, content string) {
		entries := 0
		for range configEntries(content) {
			entries++
			if entries > len(content) {
				t.Fatal("the parser does not move on")
			}
		}
	})
}
