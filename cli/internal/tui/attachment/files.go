// Package attachment prepares the files and images that go to the model with a prompt.
package attachment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool/images"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/mention"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/view"
)

const (
	// These limit the text of one file, and of all the files of one prompt.
	maxFileBytes  = 64 << 10
	maxTotalBytes = 256 << 10
)

// Request names the files that a prompt mentions, as in @main.go.
type Request struct {
	// Setup is the conversation's configuration, which supplies the permission mode and the rules.
	Setup view.Setup
	Paths []string
	// Unread are paths that came in text which the user may not have read, such as a paste. They
	// are attached only if they are inside the workspace.
	Unread []string
}

// Result is what goes with the prompt.
type Result struct {
	Files  []messages.File
	Images []messages.Image
	// Notes tell the user what became of each file.
	Notes []string
}

// Read reads the images and small text files among the paths. It skips a path that is not a regular
// file, since a word that starts with @ may not have been meant as one.
//
// Except in full-access mode, it does not attach files that may hold credentials, or that a
// permission rule keeps from being read. The model then sees only their names.
func Read(w *workspace.Workspace, request Request) Result {
	r := reader{
		workspace: w,
		rules:     policy.NewPolicy(request.Setup.Settings, request.Setup.Paths, nil),
		room:      maxTotalBytes,
	}

	seen := map[excerpt]bool{}
	for _, named := range request.Paths {
		path, lines, found := find(w, named)

		// Real is the path with its links resolved, and Shown is how the user and the model see it.
		key := excerpt{real: path.Real, lines: lines}
		if !found || seen[key] {
			continue
		}
		seen[key] = true

		note, err := r.attach(path, lines, slices.Contains(request.Unread, named))
		if err != nil {
			note = fmt.Sprintf("%s is not attached: %v", path.Shown, err)
		}
		r.result.Notes = append(r.result.Notes, note)
	}
	return r.result
}

// excerpt is some lines of a file, or all of it if they are zero.
type excerpt struct {
	real  string
	lines mention.Lines
}

// find returns the file that a mention names. A file whose name ends like a range of lines comes first.
func find(w *workspace.Workspace, named string) (path workspace.Path, lines mention.Lines, found bool) {
	path, err := w.Resolve(named)
	if err == nil && isRegular(w, path.Real) {
		return path, lines, true
	}

	name, lines, _ := mention.CutLines(named)
	path, err = w.Resolve(name)
	return path, lines, err == nil && isRegular(w, path.Real)
}

func isRegular(w *workspace.Workspace, path string) bool {
	info, err := w.Files.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

type reader struct {
	workspace *workspace.Workspace
	rules     policy.Policy
	// room is how many more bytes of text may be attached.
	room   int
	result Result
}

// attach adds one file to the result, and returns a note that says so.
func (r *reader) attach(path workspace.Path, lines mention.Lines, unread bool) (string, error) {
	// Conceals says whether a permission rule covers the file, and whether it may hold credentials.
	const showsContent = true
	byRule, secret := r.rules.Conceals(path, showsContent)
	switch {
	case byRule:
		return "", errors.New("a permission rule covers it")
	case unread && !workspace.Within(r.workspace.Root(), path.Real):
		return "", errors.New("it is outside the workspace, and its name was pasted or recalled; pick it with @")
	case secret:
		return "", errors.New("it may hold credentials")
	}

	if lines != (mention.Lines{}) {
		return r.attachLines(path, lines)
	}

	// The extra byte shows whether the file is over the limit.
	start, _, err := r.workspace.ReadStart(path.Real, maxFileBytes+1)
	if err != nil {
		return "", err
	}
	if images.MediaType(start) != "" {
		return r.attachImage(path)
	}
	return r.attachText(path, string(start))
}

func (r *reader) attachImage(path workspace.Path) (string, error) {
	image, err := images.Read(r.workspace, path.Real, path.Shown)
	if err != nil {
		return "", err
	}

	r.result.Images = append(r.result.Images, image)
	return "attached the image " + path.Shown, nil
}

func (r *reader) attachText(path workspace.Path, content string) (string, error) {
	lines := strings.Count(strings.TrimSuffix(content, "\n"), "\n") + 1
	return fmt.Sprintf("attached %s, %s", path.Shown, present.Count(lines, "line")), r.add(path.Shown, content)
}

// attachLines also takes a part of a file that is too large as a whole. The range may go past the end.
func (r *reader) attachLines(path workspace.Path, wanted mention.Lines) (string, error) {
	file, err := r.workspace.Read(path.Real, workspace.MaxFileBytes)
	if err != nil {
		return "", err
	}

	all := slices.Collect(strings.Lines(file.Content))
	first := max(min(wanted.First, wanted.Last), 1)
	last := min(max(wanted.First, wanted.Last), len(all))
	if first > last {
		return "", errors.New("it has only " + present.Count(len(all), "line"))
	}

	name := fmt.Sprintf("%s:%d-%d", path.Shown, first, last)
	note := fmt.Sprintf("attached %s, %s", name, present.Count(last-first+1, "line"))
	return note, r.add(name, strings.Join(all[first-1:last], ""))
}

func (r *reader) add(name, content string) error {
	if len(content) > min(maxFileBytes, r.room) {
		return errors.New("it is too large; the model can read parts of it")
	}
	if !utf8.ValidString(content) || strings.ContainsRune(content, 0) {
		return errors.New("it is not UTF-8 text")
	}

	r.result.Files = append(r.result.Files, messages.File{Path: name, Content: content})
	r.room -= len(content)
	return nil
}
