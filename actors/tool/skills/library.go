// Package skills finds, lists and loads the skills of a workspace. It is not an API.
//
// A skill is a folder with a document, SKILL.md, that holds instructions for one kind of task. The
// system prompt has a catalog of the skills' names and descriptions. The model loads one with the
// tool skill, and the user does so by mentioning it in a prompt, as in "$pdf".
//
// What a skill holds goes to the provider without a review, and a cloned repository can bring its
// own skills. So symlinks are confined. Skills are looked for in the workspace, in the folders
// above it and in the home folder, and a link may not lead out of the one that it was found under,
// unless the user has allowed that. For example, a link in /a/.claude/skills may lead anywhere in
// /a, even if the workspace is /a/b. In ~/.fx/skills, no link is followed.
package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/view"
)

const documentName = "SKILL.md"

// A folder of a root that is no skill may hold skills, down to maxDepth. A root's search reads at most
// maxFolders such folders, since one named "skills" may be any source code.
const (
	maxDepth   = 4
	maxFolders = 500
)

// These are the values of Skill.Source. The managed skills are those in the profile (~/.fx/skills),
// where fx installs them.
const (
	sourceWorkspace = "workspace"
	sourceManaged   = "managed"
	sourceHome      = "home"
)

// Skills are looked for where other coding agents keep theirs too. The first list applies to the
// workspace and the folders above it, and the second to the home folder.
var (
	projectRoots = []string{
		".fx/skills", "skills", ".opencode/skills", ".codex/skills", ".claude/skills", ".agents/skills", ".claw/skills",
	}
	homeRoots = []string{
		".config/opencode/skills", ".codex/skills", ".claude/skills", ".agents/skills", ".claw/skills",
	}
)

var (
	errUnknownSkill = errors.New("there is no skill")
	errBrokenLink   = errors.New("it is a broken link; repair or remove it")
)

// Skill is a folder with a document.
type Skill struct {
	Name        string
	Description string
	// Location is the folder as the model knows it. Unlike the name, it is unique.
	Location string
	// Source is "workspace", "managed" or "home".
	Source string

	// OnlyForUser hides the skill from the model. IsCommand says that the user may run it as /name, with
	// the arguments that Hint describes.
	OnlyForUser bool
	IsCommand   bool
	Hint        string
	// restricts and hasHooks say that the front matter has disallowed-tools and hooks.
	restricts bool
	hasHooks  bool

	// dir and document are absolute and free of symlinks.
	dir      string
	document string
}

// A root is a folder in which skills are looked for, such as .claude/skills. Each folder in it may
// be a skill.
type root struct {
	path   string
	source string
	// boundary is the folder that links must stay in. The managed root has none, and allows no links.
	boundary string
	// foldersRead counts the folders below path that the search has read.
	foldersRead int
}

// Library is the skills of a workspace. It looks for them when it is first asked. Any goroutine may
// use it, and its methods may block.
type Library struct {
	Workspace *workspace.Workspace
	// Authorities are the folders outside a root's boundary that the user allows links to lead
	// into, with the setting skill_symlink_authorities.
	Authorities []string
	// Off makes the library empty.
	Off bool

	mu       sync.Mutex
	scanned  bool
	skills   []Skill
	warnings []string
}

// All returns the skills, and a warning for each that is left out. The caller must not change them.
func (l *Library) All() (skills []Skill, warnings []string) {
	l.mu.Lock()
	defer l.mu.Unlock()

	if !l.scanned && !l.Off {
		l.scanned = true
		l.skills = nil
		l.warnings = nil

		seen := map[string]bool{}
		for _, root := range l.roots() {
			l.scan(&root, root.path, 0, seen)
		}
	}
	return l.skills, l.warnings
}

// ForModel returns the skills that the model may load by itself.
func (l *Library) ForModel() []Skill {
	all, _ := l.All()
	return slices.DeleteFunc(slices.Clone(all), func(skill Skill) bool { return skill.OnlyForUser })
}

// Dir returns the skill's folder, without links.
func (s *Skill) Dir() string { return s.dir }

// Document returns the whole of a skill's SKILL.md.
func (l *Library) Document(skill Skill, limits config.Limits) (string, error) {
	return l.readWhole(skill, documentName, limits)
}

// Forget makes the library look for skills again when it is next asked.
func (l *Library) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()

	l.scanned = false
}

// List describes the skills for a front end.
func (l *Library) List() view.SkillList {
	all, warnings := l.All()
	list := view.SkillList{Warnings: warnings, Managed: l.managedRoot()}

	for _, root := range l.roots() {
		list.Roots = append(list.Roots, root.path)
	}
	for _, skill := range all {
		list.Skills = append(list.Skills, view.Skill{
			Name:        skill.Name,
			Description: skill.Description,
			Location:    skill.Location,
			Source:      skill.Source,
			Mention:     mentionOf(skill, all),
		})
	}
	return list
}

// find returns the skill at a location, or the only one of a name.
func (l *Library) find(wanted string) (Skill, error) {
	all, _ := l.All()
	location := strings.TrimSuffix(strings.TrimSuffix(wanted, documentName), "/")

	var (
		named     Skill
		locations []string
	)
	for _, skill := range all {
		if skill.Location == location || skill.dir == location {
			return skill, nil
		}
		if strings.EqualFold(skill.Name, wanted) {
			named = skill
			locations = append(locations, skill.Location)
		}
	}

	switch len(locations) {
	case 0:
		return Skill{}, fmt.Errorf("%w %.100q", errUnknownSkill, wanted)
	case 1:
		return named, nil
	}
	const format = "%d skills are named %s; name one by its location: %s"
	return Skill{}, fmt.Errorf(format, len(locations), wanted, strings.Join(locations, ", "))
}

// managedRoot returns the only root that fx writes to.
func (l *Library) managedRoot() string { return filepath.Join(l.Workspace.Paths.Profile, "skills") }

// roots returns the roots in the order in which their skills are listed.
func (l *Library) roots() []root {
	paths := l.Workspace.Paths
	home := l.realPath(paths.Home)
	var roots []root

	// The search goes upwards from the workspace. It stops below the home folder, which has its own
	// list.
	for dir := paths.Workspace; dir != "" && dir != home; dir = filepath.Dir(dir) {
		for _, name := range projectRoots {
			roots = append(roots, root{path: filepath.Join(dir, name), source: sourceWorkspace, boundary: dir})
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}

	if paths.Profile != "" {
		roots = append(roots, root{path: l.managedRoot(), source: sourceManaged})
	}

	if home != "" {
		for _, name := range homeRoots {
			roots = append(roots, root{path: filepath.Join(home, name), source: sourceHome, boundary: home})
		}
	}
	return roots
}

// realPath returns a path without its symlinks, or "" if it leads nowhere.
func (l *Library) realPath(path string) string {
	if path == "" {
		return ""
	}

	resolved, err := l.Workspace.Files.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	return resolved
}

// scan adds the skills in one folder of a root. Seen has the folders of those that have been added
// already, so that a link to one of them does not add it again.
func (l *Library) scan(root *root, dir string, depth int, seen map[string]bool) {
	for _, found := range l.readCandidates(*root, dir, seen) {
		skill := found.skill

		if errors.Is(found.resolveErr, fs.ErrNotExist) {
			mayDescend := found.name != "node_modules" && (!found.isLink || root.source != sourceManaged)
			if mayDescend && depth < maxDepth {
				l.descend(root, filepath.Join(dir, found.name), depth+1, seen)
			}
			continue
		}
		if seen[skill.dir] {
			continue
		}
		if err := cmp.Or(found.resolveErr, found.documentErr); err != nil {
			l.warnings = append(l.warnings, fmt.Sprintf("the skill at %s is left out: %v", skill.Location, err))
			continue
		}

		seen[skill.dir] = true
		l.skills = append(l.skills, skill)
		if caveat := skill.caveat(); caveat != "" {
			l.warnings = append(l.warnings, caveat)
		}
	}
}

// A candidate is an entry of a folder that may be a skill.
type candidate struct {
	name   string
	isLink bool
	skill  Skill
	// resolveErr is the error of [Library.resolve], and documentErr is that of reading the front matter.
	resolveErr  error
	documentErr error
}

// readCandidates returns the candidates in a folder, in order. The first request waits for them, so they are
// read on all cores. The documents of those that have been seen are not read.
func (l *Library) readCandidates(root root, dir string, seen map[string]bool) []candidate {
	entries, _ := l.Workspace.Files.ReadDir(dir) // Most roots do not exist.

	var candidates []candidate
	for _, entry := range entries {
		isLink := entry.Type() == fs.ModeSymlink
		mayBeFolder := entry.IsDir() || isLink
		if mayBeFolder && !strings.HasPrefix(entry.Name(), ".") {
			candidates = append(candidates, candidate{name: entry.Name(), isLink: isLink})
		}
	}
	if len(candidates) == 0 {
		return nil
	}

	realDir := l.realPath(dir)
	actors.ParallelFor(context.Background(), len(candidates), runtime.GOMAXPROCS(0), func(_, i int) {
		found := &candidates[i]
		found.skill = Skill{
			Location: l.Workspace.ShortName(filepath.Join(dir, found.name)),
			Source:   root.source,
			dir:      filepath.Join(realDir, found.name),
		}

		found.resolveErr = l.resolve(&found.skill, root, found.isLink)
		if found.resolveErr == nil && !seen[found.skill.dir] {
			found.documentErr = found.skill.readFrontMatter(l.Workspace, found.name)
		}
	})
	return candidates
}

// descend scans a folder that is no skill, unless the root's search has reached its limit.
func (l *Library) descend(root *root, dir string, depth int, seen map[string]bool) {
	root.foldersRead++

	switch {
	case root.foldersRead <= maxFolders:
		l.scan(root, dir, depth, seen)
	case root.foldersRead == maxFolders+1:
		const format = "only %d folders below %s were searched for nested skills"
		l.warnings = append(l.warnings, fmt.Sprintf(format, maxFolders, l.Workspace.ShortName(root.path)))
	}
}

// resolve follows the links to a skill's folder and document, and checks where they lead. It fails
// with fs.ErrNotExist for an entry that is no skill at all.
func (l *Library) resolve(skill *Skill, root root, dirIsLink bool) error {
	files := l.Workspace.Files

	if dirIsLink {
		skill.dir = l.realPath(skill.dir)
		if skill.dir == "" {
			return errBrokenLink
		}

		info, err := files.Stat(skill.dir)
		if err != nil || !info.IsDir() {
			return fs.ErrNotExist
		}
	}

	skill.document = filepath.Join(skill.dir, documentName)
	info, err := files.Lstat(skill.document)
	if err != nil {
		return err
	}

	documentIsLink := info.Mode().Type() == fs.ModeSymlink
	if documentIsLink {
		skill.document = l.realPath(skill.document)
		if skill.document == "" {
			return errBrokenLink
		}
	}

	if root.source == sourceManaged {
		if dirIsLink || documentIsLink {
			return errors.New("links are not followed there; copy it with /skills add")
		}
		return nil
	}

	// This is checked even without a link here, because the root itself may be one.
	for _, path := range []string{skill.dir, skill.document} {
		if !workspace.Within(root.boundary, path) && !l.isInAuthority(path) {
			return fmt.Errorf("it is a link to %s; to allow that, add its folder to skill_symlink_authorities", path)
		}
	}
	return nil
}

func (l *Library) isInAuthority(path string) bool {
	return slices.ContainsFunc(l.Authorities, func(authority string) bool {
		dir := l.realPath(authority)
		return dir != "" && workspace.Within(dir, path)
	})
}
