package prompt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
)

const (
	// maxProjectFiles is how many folders' main files are told at once, apart from the profile's.
	maxProjectFiles = 32
	maxFileBytes    = 64 << 20
)

// Instructions is the [Source] of the user's standing rules: a folder's AGENTS.md or, if it has
// none, its CLAUDE.md, with the companions that companions.go finds. Those of the profile (~/.fx), the
// workspace and its ancestors always apply.
type Instructions struct {
	Workspace *workspace.Workspace
	Limits    config.Limits
	// Policy says which files may be imported.
	Policy policy.Policy
	// Scopes are the folders below the workspace whose instructions apply too, and the rules whose
	// globs have matched.
	Scopes []string
}

// All returns a block for each file, outermost first.
func (in Instructions) All(context.Context) Update { return in.Changes(nil) }

// Changes returns a block for each file that is new, has changed or is gone. Known has the version
// of each file that the model has been told, under the file's fact.
func (in Instructions) Changes(known map[string]string) Update {
	folders := in.folders()
	present := in.collect(folders...)
	files := slices.Concat(present, in.removed(folders, present, known))

	files = slices.DeleteFunc(files, func(file *instructionFile) bool { return file.version() == known[file.fact] })
	in.applyTotalLimits(files)

	var update Update
	for _, file := range files {
		update.Facts = append(update.Facts, record.Fact{Name: file.fact, Value: file.version()})
		update.Blocks = append(update.Blocks, file.block(known[file.fact] != ""))
		update.Notices = append(update.Notices, file.notices...)

		switch {
		case file.whyLeftOut() != "":
			update.Notices = append(update.Notices, file.path+" is left out: "+file.whyLeftOut())
		case file.cut:
			const format = "%s is cut to %d bytes; project_instruction_file_bytes sets the limit"
			update.Notices = append(update.Notices, fmt.Sprintf(format, file.path, in.Limits.InstructionFile.Bytes))
		}
	}
	return update
}

// removed returns an empty file for each that the model knows, and that is not among the present.
func (in Instructions) removed(
	folders []string, present []*instructionFile, known map[string]string,
) []*instructionFile {
	isGone := func(fact string) bool {
		isPresent := slices.ContainsFunc(present, func(file *instructionFile) bool { return file.fact == fact })
		return known[fact] != "" && !isPresent
	}

	var gone []*instructionFile
	for _, dir := range folders {
		if fact := factName(dir); isGone(fact) {
			global := dir == in.Workspace.Paths.Profile
			gone = append(gone, &instructionFile{dir: dir, path: in.mainPath(dir), fact: fact, global: global})
		}
	}
	for _, fact := range slices.Sorted(maps.Keys(known)) {
		if path, ok := strings.CutPrefix(fact, companionPrefix); ok && isGone(fact) {
			gone = append(gone, &instructionFile{dir: filepath.Dir(path), path: path, fact: fact})
		}
	}
	return gone
}

// Unseen returns the folders, from below the workspace down to dir, with instructions that the
// model does not know in their present version.
func (in Instructions) Unseen(dir string, known map[string]string) []string {
	var unseen []string
	for ; isBelow(in.Workspace.Root(), dir); dir = filepath.Dir(dir) {
		if len(in.collect(dir)) == 0 {
			continue
		}

		// A file that another folder has imported already is told only there.
		in.Scopes = append(slices.Clip(in.Scopes), dir)
		isUnseen := func(file *instructionFile) bool { return file.dir == dir && file.version() != known[file.fact] }
		if slices.ContainsFunc(in.collect(in.folders()...), isUnseen) {
			unseen = append(unseen, dir)
		}
	}

	slices.Reverse(unseen)
	return unseen
}

// The model's knowledge of a folder's main file is kept under factName, and that of any other file under
// companionPrefix and its path.
const companionPrefix = "instructions in "

func factName(dir string) string { return "instructions of " + dir }

func isBelow(dir, path string) bool { return path != dir && workspace.Within(dir, path) }

// folders returns the profile, the ancestors, the workspace and the scopes, in that order.
func (in Instructions) folders() []string {
	paths := in.Workspace.Paths

	folders := append([]string{paths.Workspace}, in.ancestors()...)
	if paths.Profile != "" && !slices.Contains(folders, paths.Profile) {
		folders = append(folders, paths.Profile)
	}
	slices.Reverse(folders)

	for _, dir := range slices.Sorted(slices.Values(in.Scopes)) {
		if isBelow(paths.Workspace, dir) && !slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// ancestors returns the folders above the workspace that count, nearest first. Within the user's
// home they end just below it. Elsewhere they end with the top of the repository.
func (in Instructions) ancestors() []string {
	paths := in.Workspace.Paths
	tree := paths.Worktree
	if tree.Project == "" {
		return in.ancestorsOf(paths.Workspace)
	}

	// Above the top of a worktree, the folders above its project count.
	var inside []string
	for dir := paths.Workspace; isBelow(tree.Dir, dir); dir = filepath.Dir(dir) {
		inside = append(inside, filepath.Dir(dir))
	}
	return append(inside, in.ancestorsOf(tree.Project)...)
}

func (in Instructions) ancestorsOf(start string) []string {
	paths := in.Workspace.Paths

	counts := func(dir string) bool { return isBelow(paths.Home, dir) }
	if !workspace.Within(paths.Home, start) {
		top := in.Workspace.Repository(start).Root
		counts = func(dir string) bool { return workspace.Within(top, dir) }
	}

	var ancestors []string
	for dir := start; dir != "/" && counts(filepath.Dir(dir)); dir = filepath.Dir(dir) {
		ancestors = append(ancestors, filepath.Dir(dir))
	}
	return ancestors
}

// applyTotalLimits marks the files for which there is no room. Whole files are kept while they
// fit: first the profile's, and then the others from the deepest outwards.
func (in Instructions) applyTotalLimits(files []*instructionFile) {
	byPriority := slices.Clone(files)
	slices.SortStableFunc(byPriority, func(a, b *instructionFile) int {
		return cmp.Compare(b.priority(), a.priority())
	})

	total := in.Limits.InstructionsTotal.Bytes
	used := 0
	projectFiles := 0

	for _, file := range byPriority {
		switch {
		case file.content == "":
			// It takes no room.
		case projectFiles == maxProjectFiles && file.isMain():
			file.overLimit = fmt.Sprintf("only the %d nearest files are used", maxProjectFiles)
		case len(file.content) > total-used:
			const format = "the instructions together are over %d bytes, the limit project_instructions_total_bytes"
			file.overLimit = fmt.Sprintf(format, total)
		case file.global || !file.isMain():
			used += len(file.content)
		default:
			used += len(file.content)
			projectFiles++
		}
	}
}

// instructionFile is one file of a folder's instructions. It need not exist.
type instructionFile struct {
	dir  string
	path string
	// fact is the name under which its version is kept.
	fact string
	// global marks the user's own files, which apply everywhere.
	global bool
	// globs are the paths to which a rule is limited.
	globs []string
	// notices are for the user, whenever the model is told of the file.
	notices []string

	content string
	// cut says that content is only the start of the file.
	cut bool
	// problem is why the file cannot be used, and overLimit is why there is no room for it.
	problem   string
	overLimit string
}

// version changes whenever the model should be told of the file again. It is empty if there is
// nothing to tell.
func (f *instructionFile) version() string {
	if f.content == "" && f.problem == "" && !f.cut {
		return ""
	}

	sum := sha256.Sum256([]byte(f.path + "\x00" + f.content + "\x00" + f.problem))
	return hex.EncodeToString(sum[:12])
}

func (f *instructionFile) isMain() bool { return f.fact == factName(f.dir) }

func (f *instructionFile) whyLeftOut() string { return cmp.Or(f.problem, f.overLimit) }

func (f *instructionFile) priority() int {
	if f.global {
		return math.MaxInt
	}
	return strings.Count(f.dir, "/")
}

// block words the file for the model, which may know an earlier version.
func (f *instructionFile) block(knownBefore bool) string {
	body := text.EscapeTags(f.content)
	switch {
	case f.whyLeftOut() != "":
		body = "[Left out: " + f.whyLeftOut() + ".]"
	case f.cut:
		body += "\n[The file is longer; the rest was cut. Read it if you need it.]"
	case body == "":
		body = "[These instructions have been removed and no longer apply.]"
	case knownBefore:
		body = "[This replaces the earlier version.]\n" + body
	}

	scope := f.dir
	if f.global {
		scope = "everywhere"
	}
	if f.globs != nil {
		scope += ", for " + strings.Join(f.globs, ", ")
	}

	const format = "<fx-instructions path=%q scope=%q>\n%s\n</fx-instructions>"
	return fmt.Sprintf(format, text.EscapeTags(f.path), text.EscapeTags(scope), body)
}

// mainPath returns a folder's AGENTS.md or, if it has none, its CLAUDE.md.
func (in Instructions) mainPath(dir string) string {
	path := filepath.Join(dir, "AGENTS.md")
	if dir == in.Workspace.Paths.Profile {
		return path
	}

	if _, err := in.Workspace.Files.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return filepath.Join(dir, "CLAUDE.md")
	}
	return path
}

func (in Instructions) read(dir string) *instructionFile {
	file := &instructionFile{
		dir:    dir,
		path:   in.mainPath(dir),
		fact:   factName(dir),
		global: dir == in.Workspace.Paths.Profile,
	}

	info, err := in.Workspace.Files.Lstat(file.path)
	if err != nil {
		return file
	}

	if info.Mode().Type() == fs.ModeSymlink {
		err = in.checkLink(file)
	}
	if err == nil {
		err = in.load(file)
	}
	if err != nil {
		file.problem = err.Error()
	}
	return file
}

// checkLink keeps a cloned repository from having fx send any file that it likes. Only the
// profile's file may link out of its folder, and only to a file in the user's home.
func (in Instructions) checkLink(file *instructionFile) error {
	target, err := in.Workspace.Files.EvalSymlinks(file.path)
	switch {
	case err != nil:
		return errors.New("it is a broken link")
	case isBelow(file.dir, target):
		return nil
	case file.global && isBelow(in.Workspace.Paths.Home, target):
		return nil
	}
	return errors.New("it is a link to a file outside its folder")
}

// load reads as many whole lines of a file as its limit allows.
func (in Instructions) load(file *instructionFile) error {
	limit := in.Limits.InstructionFile.Bytes

	// Text in UTF-16 may shrink to half its size when it is decoded.
	raw, info, err := in.Workspace.ReadStart(file.path, int64(2*limit+4*utf8.UTFMax))

	var pathErr *fs.PathError
	switch {
	case info == nil || !info.Mode().IsRegular():
		return workspace.ErrNotRegular
	case info.Size() > maxFileBytes:
		return errors.New("it is larger than 64 MiB")
	case errors.As(err, &pathErr):
		// The path is given beside the problem already.
		return pathErr.Err
	case err != nil:
		return err
	}

	whole := string(text.Decode(raw))
	content := text.Prefix(whole, limit)
	file.cut = len(content) < len(whole)

	lastNewline := strings.LastIndexByte(content, '\n')
	if file.cut && lastNewline >= 0 {
		content = content[:lastNewline]
	}

	if !utf8.ValidString(content) || strings.ContainsRune(content, 0) {
		return errors.New("it is not UTF-8 or UTF-16 text; save it as UTF-8")
	}
	file.content = strings.TrimSpace(strings.ReplaceAll(content, "\r\n", "\n"))
	return nil
}
