package shellscan_test

import (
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
