package shellscan_test

import (
	"slices"
	"testing"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/internal/shellscan/scantest"
)

func TestOnlySomeSearchesLookIntoFolders(t *testing.T) {
	files := scantest.NewFiles([]string{"/work/a.go"}, nil)

	for line, want := range map[string]bool{
		"grep -rn KEY":                   true,
		"grep --rec KEY":                 true,
		"grep --directories=recurse KEY": true,
		"rg KEY":                         true,
		"git grep KEY":                   true,
		"grep -n KEY a.go":               false,
		"ls | grep -v -- -":              false,
		"cat a.go":                       false,
	} {
		paths := shellscan.Analyse(line, "/work", "/home", files).SearchedPaths()
		if got := len(paths) > 0; got != want {
			t.Errorf("%s searches %q", line, paths)
		}
	}
}

func TestASearchThatNamesAPathPassesOverItsOwnFolder(t *testing.T) {
	files := scantest.NewFiles([]string{"/work/src/a.go"}, nil)

	for line, want := range map[string]bool{
		"grep -rn KEY src":                  false,
		"grep -r KEY src --include='*.go'":  false,
		"rg -i 'a key' src":                 false,
		"grep -rn KEY src .":                true,
		"grep -r 'KEY src'":                 true,
		"grep -r -e KEY -e src":             true,
		"grep -r --exclude-dir src KEY":     true,
		"grep -rA 3 src":                    true,
		"rg -r KEY src":                     true,
		"git grep KEY src":                  true,
		"grep -r KEY src && grep -r SECRET": true,
	} {
		paths := shellscan.Analyse(line, "/work", "/home", files).SearchedPaths()
		if got := slices.Contains(paths, "/work"); got != want {
			t.Errorf("%s searches %q", line, paths)
		}
	}
}
