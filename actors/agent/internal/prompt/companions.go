package prompt

// This file finds all the instruction files of a folder: its AGENTS.md, the files in which Claude Code
// keeps instructions, and whatever those import with @path. A rule is a file below .claude/rules. One
// that has globs under "paths" applies only once a call has used a file that matches.

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fx/fx/actors/internal/frontmatter"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/text"
)

const (
	maxImportHops = 4
	// maxImports is how many files one file may import.
	maxImports = 64
	// maxRuleDepth is how many folders deep rules are looked for, which also ends a cycle of links.
	maxRuleDepth = 6
)

// collector gathers instruction files, each only once.
type collector struct {
	in    Instructions
	files []*instructionFile
	// seen has the paths of the files, without links.
	seen map[string]bool
}

func (in Instructions) collect(folders ...string) []*instructionFile {
	c := collector{in: in, seen: map[string]bool{}}
	for _, dir := range folders {
		c.addFolder(dir)
	}
	return c.files
}

func (c *collector) addFolder(dir string) {
	main := c.in.read(dir)
	c.add(main, 0)

	if filepath.Base(main.path) == "AGENTS.md" && main.content != "" && !main.global {
		c.addBesideAgents(main)
	}

	owner := c.in.claudeFolderOf(dir)
	if owner == "" {
		return
	}

	c.addClaudeFolder(dir, filepath.Join(owner, ".claude"))
	if !main.global {
		c.add(c.in.readCompanion(dir, filepath.Join(dir, "CLAUDE.local.md")), 0)
	}
}

// addClaudeFolder adds the instructions and the rules of the .claude folder that goes with dir.
func (c *collector) addClaudeFolder(dir, folder string) {
	// This runs before each request, and most folders have none.
	if _, err := c.in.Workspace.Files.Lstat(folder); err != nil {
		return
	}

	c.add(c.in.readCompanion(dir, filepath.Join(folder, "CLAUDE.md")), 0)
	for _, rule := range c.in.rulesOf(dir) {
		if rule.globs == nil || slices.Contains(c.in.Scopes, rule.path) {
			c.add(rule, 0)
		}
	}
}

// claudeFolderOf returns the folder whose .claude goes with dir. For the profile, that is the home.
func (in Instructions) claudeFolderOf(dir string) string {
	if dir == in.Workspace.Paths.Profile {
		return in.Workspace.Paths.Home
	}
	return dir
}

// addBesideAgents adds a CLAUDE.md that builds on the AGENTS.md beside it. Any other is most likely a
// copy that has drifted, and would tell the model everything twice.
func (c *collector) addBesideAgents(agents *instructionFile) {
	claude := c.in.readCompanion(agents.dir, filepath.Join(agents.dir, "CLAUDE.md"))
	isAgents := func(path string) bool { return filepath.Clean(path) == "AGENTS.md" }

	switch {
	case claude.content == "" || claude.content == agents.content || c.seen[c.realPath(claude.path)]:
	case slices.ContainsFunc(frontmatter.Mentions(claude.content), isAgents):
		c.add(claude, 0)
	default:
		const advice = " is left out, because AGENTS.md is beside it; to use both, add the line @AGENTS.md to it"
		agents.notices = append(agents.notices, claude.path+advice)
	}
}

func (c *collector) realPath(path string) string {
	resolved, _ := c.in.Workspace.ShellPaths().Resolve(path)
	return resolved
}

// add adds a file, and after it the files that it imports. Hops is how many imports have led to it.
func (c *collector) add(file *instructionFile, hops int) {
	if file.version() == "" {
		return
	}

	resolved := c.realPath(file.path)
	if c.seen[resolved] {
		return
	}
	c.seen[resolved] = true
	c.files = append(c.files, file)

	imported := 0
	for _, mention := range frontmatter.Mentions(file.content) {
		target := c.in.importedPath(file, mention)
		info, err := c.in.Workspace.Files.Stat(target)

		switch {
		case err != nil && filepath.Ext(mention) == ".md":
			err = errors.New("there is no such file")
		case err != nil || info.IsDir() || c.seen[c.realPath(target)]:
			// Most such words are no imports, but the names of people or packages.
			continue
		case hops == maxImportHops:
			err = fmt.Errorf("imports may be nested %d deep", maxImportHops)
		case imported == maxImports:
			err = fmt.Errorf("a file may import %d others", maxImports)
		default:
			err = c.in.checkTarget(file, target)
		}

		if err != nil {
			const format = "@%s in %s is not imported: %v"
			file.notices = append(file.notices, fmt.Sprintf(format, text.Line(mention, 200), file.path, err))
			continue
		}

		imported++
		c.add(c.in.readCompanion(file.dir, target), hops+1)
	}
}

func (in Instructions) importedPath(from *instructionFile, mention string) string {
	if rest, ok := strings.CutPrefix(mention, "~/"); ok {
		return filepath.Join(in.Workspace.Paths.Home, rest)
	}
	if filepath.IsAbs(mention) {
		return filepath.Clean(mention)
	}
	return filepath.Join(filepath.Dir(from.path), mention)
}

// checkTarget keeps a cloned repository from having fx send any file that it likes, by an import or a
// link. The user's own files may lead anywhere but to secrets.
func (in Instructions) checkTarget(from *instructionFile, target string) error {
	path, err := in.Workspace.Resolve(target)
	if err != nil {
		return err
	}

	const showsContent = true
	byRule, secret := in.Policy.Conceals(path, showsContent)
	isOwnText := from.global && filepath.Ext(path.Real) == ".md"

	switch {
	case byRule:
		return errors.New("a permission rule covers it")
	case secret && !isOwnText:
		return errors.New("it may hold credentials")
	case from.global:
		return nil
	}

	root := in.Workspace.Root()
	allowed := append([]string{root, from.dir}, in.Policy.Directories...)
	// A repository of dotfiles does not make the whole home folder a project.
	if top := in.Workspace.Repository(root).Root; top != "" && !workspace.Within(top, in.Workspace.Paths.Home) {
		allowed = append(allowed, top)
	}

	if slices.ContainsFunc(allowed, func(dir string) bool { return workspace.Within(dir, path.Real) }) {
		return nil
	}
	return errors.New("it is outside the project; to allow that, add its folder with `fx workspace add`")
}

// readCompanion reads a further file of a folder's instructions, which need not exist.
func (in Instructions) readCompanion(dir, path string) *instructionFile {
	file := &instructionFile{dir: dir, path: path, fact: companionPrefix + path, global: dir == in.Workspace.Paths.Profile}
	if _, err := in.Workspace.Files.Lstat(path); err != nil {
		return file
	}

	err := in.checkTarget(file, path)
	if err == nil {
		err = in.load(file)
	}
	if err != nil {
		file.problem = err.Error()
	}
	return file
}

// rulesOf returns the rules of a folder, in the order of their paths.
func (in Instructions) rulesOf(dir string) []*instructionFile {
	var rules []*instructionFile
	visited := map[string]bool{}

	var walk func(folder string, depth int)
	walk = func(folder string, depth int) {
		entries, _ := in.Workspace.Files.ReadDir(folder) // Most folders have no rules.
		if len(entries) == 0 {
			return
		}

		resolved, _ := in.Workspace.ShellPaths().Resolve(folder)
		if visited[resolved] {
			return
		}
		visited[resolved] = true

		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())

			switch {
			case strings.HasPrefix(entry.Name(), "."):
			case strings.EqualFold(filepath.Ext(path), ".md"):
				rules = append(rules, in.readRule(dir, path))
			case depth < maxRuleDepth && (entry.IsDir() || entry.Type() == fs.ModeSymlink):
				walk(path, depth+1)
			}
		}
	}

	if owner := in.claudeFolderOf(dir); owner != "" {
		walk(filepath.Join(owner, ".claude/rules"), 0)
	}
	return rules
}

func (in Instructions) readRule(dir, path string) *instructionFile {
	rule := in.readCompanion(dir, path)

	document, err := frontmatter.Parse(rule.content, "paths", "description")
	globs := document.List("paths")
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			err = fmt.Errorf("%.80q under its paths is not a glob", glob)
		}
	}
	if err != nil {
		rule.content = ""
		rule.problem = err.Error()
		return rule
	}

	if unknown := document.Unknown("name", "title"); unknown != nil {
		const format = "%s applies without %s, which fx ignores; only paths limits a rule"
		rule.notices = append(rule.notices, fmt.Sprintf(format, path, strings.Join(unknown, ", ")))
	}
	rule.content = strings.TrimSpace(document.Body)
	rule.globs = globs
	return rule
}

// UnseenRules returns the rules whose globs match a file, and which the model does not know in their
// present version, as the Scopes that make them apply.
func (in Instructions) UnseenRules(path string, known map[string]string) []string {
	// The folders down to the file may have rules of their own.
	for dir := filepath.Dir(path); isBelow(in.Workspace.Root(), dir); dir = filepath.Dir(dir) {
		in.Scopes = append(slices.Clip(in.Scopes), dir)
	}

	var matching []string
	for _, dir := range in.folders() {
		base := dir
		if dir == in.Workspace.Paths.Profile {
			base = in.Workspace.Root()
		}

		relative, inside := strings.CutPrefix(path, base+"/")
		if !inside {
			continue
		}

		for _, rule := range in.rulesOf(dir) {
			if rule.matches(relative) {
				matching = append(matching, rule.path)
			}
		}
	}
	if matching == nil {
		return nil
	}

	var unseen []string
	in.Scopes = slices.Concat(in.Scopes, matching)
	for _, file := range in.collect(in.folders()...) {
		if slices.Contains(matching, file.path) && file.version() != known[file.fact] {
			// The rule's folder must be a scope too.
			unseen = append(unseen, file.dir, file.path)
		}
	}
	return unseen
}

// matches goes by the conventions of .gitignore: a glob without a slash matches at any depth, and
// one for a folder matches all that is below it.
func (f *instructionFile) matches(relative string) bool {
	return slices.ContainsFunc(f.globs, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}

		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, relative) || doublestar.MatchUnvalidated(glob+"/**", relative)
	})
}
