package skillstore

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// source is where skills come from: a folder, or a repository and perhaps a folder in it.
type source struct {
	dir, repository, branch string
	// only is the one skill that is wanted, if not all are.
	only string
}

// parse takes what people paste. A line for npx is read, and never run.
func (s Store) parse(written, only string) (source, error) {
	if dir := s.folder(written); dir != "" {
		return source{dir: dir, only: only}, nil
	}
	words, filters, named := strings.Fields(written), []string{only}, []string(nil)
	if i := slices.Index(words, "add"); i > 0 && (words[0] == "npx" || words[0] == "bunx") {
		words = words[i+1:]
	}
	for i := 0; i < len(words); i++ {
		flag, value, joined := strings.Cut(words[i], "=")
		takesValue := slices.Contains([]string{"--skill", "-s", "--agent", "-a"}, flag)
		if takesValue && !joined && i+1 < len(words) {
			i++
			value = words[i]
		}
		if flag == "--skill" || flag == "-s" {
			filters = append(filters, strings.Trim(value, `"'`))
		} else if !strings.HasPrefix(flag, "-") {
			named = append(named, words[i])
		}
	}
	found := s.locate(strings.Trim(strings.Join(named, " "), `"'`))
	filters = slices.Compact(slices.DeleteFunc(append(filters, found.only), func(name string) bool { return name == "" }))
	if len(filters) > 1 {
		return found, fmt.Errorf("it names different skills (%s); name one", strings.Join(filters, ", "))
	} else if found.dir+found.repository == "" {
		return found, fmt.Errorf("%.200q is no folder, git URL or owner/repo", written)
	}
	found.only = cmp.Or(filters...)
	return found, nil
}

func (s Store) folder(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(s.Place.Home, rest)
	} else if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(s.Place.Workspace, path)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return ""
	}
	return path
}

func (s Store) locate(name string) source {
	if dir := s.folder(name); dir != "" || strings.ContainsAny(name, " ") {
		return source{dir: dir}
	}
	github := func(parts []string) string { return "https://github.com/" + parts[0] + "/" + parts[1] }
	address, err := url.Parse(name)
	if strings.HasPrefix(name, "git@") {
		return source{repository: name}
	} else if err != nil {
		return source{}
	}
	switch parts := strings.Split(strings.Trim(address.Path, "/"), "/"); {
	case strings.TrimPrefix(address.Host, "www.") == "skills.sh" && len(parts) >= 2:
		return source{repository: github(parts), only: strings.Join(parts[2:], "/")}
	case address.Host == "github.com" && len(parts) > 3 && parts[2] == "tree":
		return source{repository: github(parts), branch: parts[3], dir: filepath.Join(append([]string{"/"}, parts[4:]...)...)}
	case slices.Contains([]string{"https", "http", "ssh", "git", "file"}, address.Scheme):
		return source{repository: name}
	case address.Scheme == "" && len(parts) == 2 && !strings.ContainsAny(name[:1], "./~"):
		var only string
		parts[1], only, _ = strings.Cut(parts[1], "@")
		return source{repository: github(parts), only: only}
	}
	return source{}
}
