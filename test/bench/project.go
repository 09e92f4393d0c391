//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A project is the files that a task works on, by their paths.
type project map[string]string

// loadProject reads a module that fx depends on, so go.sum pins its content. It adds a Makefile whose
// target `test` runs go test with the arguments.
func loadProject(module, testArgs string) (project, error) {
	dir, err := goOutput("list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return nil, err
	}
	if dir == "" {
		return nil, fmt.Errorf("%s is not in the module cache; run go mod download", module)
	}

	p := project{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(dir + "/" + path)
		p[path] = string(content)
		return err
	})
	if err != nil {
		return nil, err
	}

	// An agent has none of the user's environment, so the Makefile says where Go and its build cache are.
	places, err := goOutput("env", "GOROOT", "GOCACHE")
	if err != nil {
		return nil, err
	}
	root, cache, _ := strings.Cut(places, "\n")

	const makefile = "test:\n\t@CGO_ENABLED=0 GOCACHE='%s' '%s/bin/go' test -trimpath -vet=off -count=1 %s\n"
	p["Makefile"] = fmt.Sprintf(makefile, cache, root, testArgs)
	return p, nil
}

func goOutput(args ...string) (string, error) {
	output, err := exec.Command("go", args...).Output()
	if err != nil {
		return "", fmt.Errorf("go %s failed: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(output)), nil
}

// replace changes a text that a file has exactly once.
func (p project) replace(path, old, replacement string) error {
	if count := strings.Count(p[path], old); count != 1 {
		return fmt.Errorf("%s has %q %d times; fit the task to the module's new version", path, old, count)
	}

	p[path] = strings.Replace(p[path], old, replacement, 1)
	return nil
}

func (p project) paths() []string { return slices.Sorted(maps.Keys(p)) }

func (p project) writeTo(dir string) {
	for path, content := range p {
		writeFile(dir+"/"+path, content)
	}
}

// checkIn returns an error unless a folder has each of the project's files, byte for byte.
func (p project) checkIn(dir string) error {
	for _, path := range p.paths() {
		content, err := os.ReadFile(dir + "/" + path)
		if err != nil {
			return err
		}
		if string(content) != p[path] {
			return fmt.Errorf("%s did not end up as the task leaves it", path)
		}
	}
	return nil
}
