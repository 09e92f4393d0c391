package sandbox

// This file works out what a confined command may read, and which variables it gets. Confinement is much
// stricter than the sandbox, and needs no setting: it is for a program that only has to compute and print.
// confine_linux.go enforces it.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/messages/process"
)

// ConfineFlag is the first argument of a process that is to run a command in confinement. That process
// must call ConfineMain.
const ConfineFlag = "--fx-internal-confine"

// keptVariables are those that a confined command gets, besides LC_*. Any other may hold a secret.
var keptVariables = strings.Fields(`PATH HOME USER LOGNAME LANG LANGUAGE TZ TERM NO_COLOR CI AI_AGENT TMPDIR
	LD_LIBRARY_PATH VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION NODENV_ROOT NODENV_VERSION NODE_ENV NODE_PATH
	PYTHONPATH PYTHONHOME PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8 PYTHONUNBUFFERED PYTHONWARNINGS`)

// ConfinedEnviron returns the part of an environment that a confined command gets.
func ConfinedEnviron(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(keptVariables, name) && !strings.HasPrefix(name, "LC_")
	})
}

// systemPatterns match the installed programs and the files that they need to start. Most of /etc, /proc and
// /usr/local is left out, since secrets are kept there too.
var systemPatterns = strings.Fields(`/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib* /usr/share
	/usr/local/bin /usr/local/lib* /usr/local/share /nix/store /home/linuxbrew/.linuxbrew/Cellar
	/etc/ld.so.cache /etc/localtime /etc/timezone /etc/locale.alias /etc/os-release /etc/mime.types
	/etc/passwd /etc/group /etc/nsswitch.conf /etc/python3* /etc/ssl/openssl.cnf /etc/ssl/certs
	/etc/pki/tls/openssl.* /etc/crypto-policies /dev/zero /dev/random /dev/urandom
	/proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu`)

// managerParts are what a version manager such as pyenv needs of the folder that holds its shims.
var managerParts = []string{"shims", "bin", "libexec", "plugins", "pyenv.d", "nodenv.d", "version", "versions"}

// projectParts are what interpreters and version managers look for in each folder above the workspace.
var projectParts = []string{"node_modules", ".python-version", ".node-version"}

// readablePaths returns the files and folders that a confined command may read, apart from the Hidden paths in
// them. It runs in dir, and searchPath is its PATH. Only the last element of a result can be a link. Such a
// link must not be followed, since a project could ship one that leads to the user's secrets.
func readablePaths(c process.Confinement, dir, searchPath string) []string {
	var paths []string
	for _, pattern := range systemPatterns {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		for _, match := range matches {
			paths = append(paths, resolve(match))
		}
	}

	// pip installs here when it is given --user.
	paths = append(paths, entriesStartingWith(resolve(filepath.Join(c.Home, ".local/lib")), "python")...)

	for above := c.Workspace; above != filepath.Dir(above); above = filepath.Dir(above) {
		paths = append(paths, joinEach(filepath.Dir(above), projectParts...)...)
	}

	binDirs := slices.Concat(filepath.SplitList(searchPath),
		joinEach(c.Workspace, ".venv/bin", "venv/bin"), joinEach(dir, ".venv/bin", "venv/bin"))
	home := resolve(c.Home)
	for _, binDir := range binDirs {
		paths = append(paths, interpreterPaths(resolve(binDir), home)...)
	}

	profile := resolve(c.Profile)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return contains(path, home) || overlap(path, profile) || contains(c.Workspace, path)
	})
	paths = append(paths, c.Workspace)

	slices.Sort(paths)
	return slices.Compact(paths)
}

// interpreterPaths returns each Python and Node in a folder of programs, with its libraries. A virtual
// environment has libraries of its own, and links to an interpreter that has more.
func interpreterPaths(binDir, home string) []string {
	var paths []string
	for _, program := range entriesStartingWith(binDir, "python", "node") {
		for _, form := range []string{program, resolve(program)} {
			if !isInterpreter(form) {
				continue
			}
			paths = append(paths, form)

			// An installation can share its prefix with the user's own files, as in ~/.local.
			prefix := filepath.Dir(filepath.Dir(form))
			switch folder := filepath.Base(filepath.Dir(form)); {
			case prefix == home:
			case folder == "bin":
				paths = append(paths, joinEach(prefix, "lib", "lib64", "pyvenv.cfg")...)
			case folder == "shims":
				paths = append(paths, joinEach(prefix, managerParts...)...)
			}
		}
	}
	return paths
}

// isInterpreter accepts an executable file with a name such as python3.12 or node.
func isInterpreter(path string) bool {
	name := strings.TrimRight(filepath.Base(path), "0123456789.")
	if name != "python" && name != "node" {
		return false
	}

	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func entriesStartingWith(dir string, prefixes ...string) []string {
	entries, _ := os.ReadDir(dir) // Most of these folders need not exist.

	var paths []string
	for _, entry := range entries {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry.Name(), prefix) }) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func joinEach(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}
