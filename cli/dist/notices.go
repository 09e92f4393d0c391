package main

// This file builds THIRD-PARTY-NOTICES, which has the licences of the code that is in the programs.

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// unlicensedModule is published without a licence. Temporal's API imports it, for the generated descriptions of two
// protobuf options. The notices say so. Any other module or version without a licence stops the release.
const unlicensedModule = "github.com/nexus-rpc/nexus-proto-annotations v0.1.0"

// dependency is a third-party package that is linked into a program.
type dependency struct {
	// module is the module's path and version, or "Go".
	module string
	// moduleDir is the root folder of the module, and dir is the package's folder, in or below it.
	moduleDir string
	dir       string
}

// thirdPartyNotices returns the licences of Go and of all that is linked in for a platform.
func thirdPartyNotices(target platform) ([]byte, error) {
	dependencies, err := listDependencies(target)
	if err != nil {
		return nil, err
	}
	return collectNotices(dependencies)
}

// listDependencies returns Go itself, and then the third-party packages in sorted order.
func listDependencies(target platform) ([]dependency, error) {
	goRoot, err := run(nil, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}

	// For each third-party package this prints the three fields of a dependency, separated by tabs.
	// It prints nothing for the standard library and for fx's own packages.
	const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}"
	arguments := []string{"list", "-deps", "-f", format}
	for _, name := range programs {
		arguments = append(arguments, "./cli/"+name)
	}
	listed, err := run(target.env(), "go", arguments...)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(listed, "\n")
	slices.Sort(lines)

	dependencies := []dependency{{module: "Go", moduleDir: goRoot, dir: goRoot}}
	for _, line := range lines {
		fields := strings.Split(line, "\t")
		dependencies = append(dependencies, dependency{module: fields[0], moduleDir: fields[1], dir: fields[2]})
	}
	return dependencies, nil
}

// collectNotices looks in each package's folder and in those above it, up to its module's, because
// a package that was copied from elsewhere may have a licence of its own. It fails for a module
// without any.
func collectNotices(dependencies []dependency) ([]byte, error) {
	notices := bytes.NewBufferString("fx includes the following software, under these terms.\n")
	visited := map[string]bool{}
	licensed := map[string]bool{}

	for _, d := range dependencies {
		for dir := d.dir; strings.HasPrefix(dir, d.moduleDir) && !visited[dir]; dir = filepath.Dir(dir) {
			visited[dir] = true

			files, err := readNotices(dir)
			if err != nil {
				return nil, err
			}
			for _, f := range files {
				path := strings.TrimPrefix(filepath.Join(dir, f.name), d.moduleDir+"/")
				fmt.Fprintf(notices, "\n==== %s: %s ====\n\n%s", d.module, path, f.content)
				licensed[d.module] = true
			}
		}

		switch {
		case licensed[d.module]:
		case d.module == unlicensedModule:
			fmt.Fprintf(notices, "\n==== %s ====\n\nTemporal's SDK needs this, and it states no licence.\n", d.module)
		default:
			return nil, fmt.Errorf("%s has no licence file", d.module)
		}
	}
	return notices.Bytes(), nil
}

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_.].*)?$`)

// readNotices returns the licence files of one folder.
func readNotices(dir string) ([]file, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}

	var files []file
	for _, entry := range entries {
		name := entry.Name()
		// A source file such as license.go matches the pattern, but is not a licence.
		if entry.IsDir() || !noticeName.MatchString(name) || filepath.Ext(name) == ".go" {
			continue
		}

		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		files = append(files, file{name: name, content: content})
	}
	return files, nil
}
