package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/messages/process"
)

func TestOnlyTheInterpretersOwnPartsOfHomeAreReadable(t *testing.T) {
	home := newFolder(t, "project/.venv/bin", "project/venv/bin", ".pyenv/shims", ".pyenv/versions", ".ssh",
		"base/bin", "base/lib", "bin", "lib", ".local/bin", ".local/lib", ".local/share", ".fx/bin", ".fx/lib")
	in := func(path string) string { return filepath.Join(home, path) }

	programs := []string{".pyenv/shims/python", "base/bin/python3.12", "bin/node", ".local/bin/node", ".fx/bin/node"}
	for _, name := range append(programs, ".ssh/key", "bin/python-deploy") {
		must(t, os.WriteFile(in(name), nil, 0o700))
	}
	must(t, os.Symlink(in("base/bin/python3.12"), in("project/.venv/bin/python")))
	must(t, os.Symlink(in(".ssh/key"), in("project/venv/bin/python")))

	confinement := process.Confinement{Workspace: in("project"), Home: home, Profile: in(".fx")}
	searchPath := strings.Join(joinEach(home, ".pyenv/shims", "bin", ".local/bin", ".fx/bin"), ":")

	var got []string
	for _, f := range existing(readablePaths(confinement, in("project"), searchPath)) {
		if contains(home, f.path) {
			got = append(got, strings.TrimPrefix(f.path, home+"/"))
		}
	}

	want := []string{
		".local/bin/node", ".local/lib", ".pyenv/shims", ".pyenv/shims/python", ".pyenv/versions",
		"base/bin/python3.12", "base/lib", "bin/node", "project",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
