package files

// This file has the tool apply_patch. patch_plan.go works out what a patch makes of each file, and
// patch_write.go writes that, whole or not at all.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/internal/patch"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
	"github.com/fx/fx/messages/wire"
)

const (
	patchName = "apply_patch"
	editName  = "edit_file"
	writeName = "write_file"
	readName  = "read_file"

	// patchAction is the action in the summary of a shell call that is a patch, so that it is shown as an edit.
	patchAction = "patch"
)

// patchDescription is short, since it is offered only to models that know the format.
const patchDescription = "Change files, all or none. Between *** Begin Patch and *** End Patch, each starts with " +
	"*** Add File:, *** Delete File: or *** Update File: and its path. " +
	"Each @@ hunk needs enough context to match once."

var editVerbs = view.Verbs{Doing: "Editing", Done: "Edited", Do: "Edit"}

type patchArguments struct {
	Input string `json:"input"`
	// Dir and Rest come from a shell command. They are the folder in which it would run, and what else it says.
	Dir  string `json:"cwd,omitzero" hidden:"true"`
	Rest string `json:"rest_of_command,omitzero" hidden:"true"`
}

// Patch returns apply_patch.
func (f *Files) Patch() tool.Tool {
	t := tool.Define(tool.Definition[patchArguments]{
		Name:        patchName,
		Description: patchDescription,
		Category:    policy.CategoryEdit,
		WritesFiles: true,
		// A model with a small context window is not offered it, since its system prompt names edit_file.
		Optional: true,
		Kind:     view.KindEdit,
		Verbs:    editVerbs,
		Summarize: func(args patchArguments, _ record.Terminals) view.CallSummary {
			return view.CallSummary{Subject: args.subject()}
		},
		Prepare: f.preparePatch,
		Recover: f.recoverPatch,
	})

	t.Grammar = patch.Grammar
	// The models that are trained to write patches are offered this tool in place of edit_file.
	t.PatchesFor = editName
	return t
}

// subject names the files of a patch.
func (a patchArguments) subject() string {
	sections, _ := patch.Parse(a.Input) // The call's result reports a bad patch.

	var names []string
	for _, section := range sections {
		name := a.locate(section.Path)
		if section.MoveTo != "" {
			name += " → " + a.locate(section.MoveTo)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// locate returns a path of the patch as any other tool would be given it.
func (a patchArguments) locate(path string) string {
	if a.Dir == "" || filepath.IsAbs(path) || path == "~" || strings.HasPrefix(path, "~/") {
		return path
	}
	return filepath.Join(a.Dir, path)
}

// WithPatches returns the shell tool such that a command which applies a patch is a call of apply_patch.
// No such program exists, but models have learnt to run it.
func WithPatches(shell tool.Tool) tool.Tool {
	shell.Redirect = func(arguments string) (name, redirected string) {
		if args, isPatch := patchOfCommand(arguments); isPatch {
			return patchName, string(wire.Marshal(args))
		}
		return "", ""
	}

	summarize := shell.Summarize
	shell.Summarize = func(arguments string, terminals record.Terminals) view.CallSummary {
		if args, isPatch := patchOfCommand(arguments); isPatch {
			return view.CallSummary{Action: patchAction, Subject: args.subject()}
		}
		return summarize(arguments, terminals)
	}

	shell.ActionVerbs = maps.Clone(shell.ActionVerbs)
	shell.ActionVerbs[patchAction] = editVerbs
	return shell
}

// patchOfCommand turns the arguments of a shell call into those of apply_patch, if its command applies a patch.
func patchOfCommand(arguments string) (patchArguments, bool) {
	// This runs for every command when a conversation is replayed.
	if !strings.Contains(arguments, "Begin Patch") {
		return patchArguments{}, false
	}

	fields, err := tool.ReadFields(arguments)
	get := func(name string) string { return wire.StringOrJSON(fields.Get(name)) }

	command, isPatch := patch.FromCommand(get("command"))
	if err != nil || !isPatch || cmp.Or(get("action"), "run") != "run" {
		return patchArguments{}, false
	}

	// Some models write "workdir" for "cwd". If that were ignored, the patch would go to other files.
	args := patchArguments{Input: command.Patch, Dir: cmp.Or(get("cwd"), get("workdir")), Rest: command.Rest}
	if command.Dir != "" {
		args.Dir = args.locate(command.Dir)
	}
	return args, true
}

// section is the part of a patch that is about one file, with its paths resolved. Target differs from path
// only in a move.
type section struct {
	patch.Section
	path   workspace.Path
	target workspace.Path
}

func (s section) moves() bool { return s.target.Real != s.path.Real }

func (f *Files) preparePatch(call *tool.Call, args patchArguments) (*tool.Plan, error) {
	sections, err := resolveSections(call, args)
	if err != nil {
		return nil, err
	}
	plan := planFor(call.Workspace, sections)

	// This error could reveal a file's content, so it is returned only once the call has been allowed.
	changes, err := f.changesOf(call, sections)
	if err != nil {
		plan.Action.Fails = true
		plan.Run = func(context.Context) (*record.Result, error) { return nil, f.explain(call, err) }
		return plan, nil //nolint:nilerr // Run returns it.
	}

	plan.Action.Change = changes.forReview()
	plan.BuildIntent = func() (*record.Intent, error) { return changes.buildIntent(call.Workspace, f.Blobs) }
	plan.Run = func(ctx context.Context) (*record.Result, error) { return changes.apply(ctx, call) }
	return plan, nil
}

func resolveSections(call *tool.Call, args patchArguments) ([]section, error) {
	if args.Rest != "" {
		return nil, tool.Invalid("Not run: a patch must be the whole command. Send the rest in another call.")
	}

	parsed, err := patch.Parse(args.Input)
	if err != nil {
		return nil, tool.Invalid("Nothing was changed: %v.", err)
	}

	if args.Dir != "" {
		dir, err := resolve(call, args.Dir)
		if err != nil {
			return nil, err
		}
		if info, err := call.Workspace.Files.Stat(dir.Real); err != nil || !info.IsDir() {
			return nil, tool.Invalid("Nothing was changed: %s is not a folder.", dir.Shown)
		}
	}

	var sections []section
	for _, p := range parsed {
		target := cmp.Or(p.MoveTo, p.Path)
		if strings.HasSuffix(target, "/") {
			return nil, tool.Invalid("Nothing was changed: %s names a folder. Give the path of a file.", target)
		}

		s := section{Section: p}
		if s.path, err = resolve(call, args.locate(p.Path)); err != nil {
			return nil, err
		}
		if s.target, err = resolve(call, args.locate(target)); err != nil {
			return nil, err
		}
		sections = append(sections, s)
	}
	return sections, nil
}

// planFor starts a plan with all that the sections touch. Each of its parts is the call of another file
// tool that would do the same, so the same rules hold.
func planFor(w *workspace.Workspace, sections []section) *tool.Plan {
	plan := &tool.Plan{}

	write := func(like string, path workspace.Path) {
		dir := filepath.Dir(path.Real)
		part := policy.Action{
			Tool:          like,
			Category:      policy.CategoryEdit,
			Paths:         append([]workspace.Path{path}, missingFolders(w, dir)...),
			ProbesContent: like == editName,
		}

		plan.Action.Parts = append(plan.Action.Parts, part)
		plan.Action.Paths = append(plan.Action.Paths, part.Paths...)
		plan.OtherDirs = append(plan.OtherDirs, dir)
	}

	for _, s := range sections {
		if s.Kind == patch.Update {
			write(editName, s.path)
		} else {
			write(writeName, s.path)
		}

		// A file that the patch adds again is overwritten, as write_file would do.
		addsAgain := func(other section) bool { return other.Kind == patch.Add && other.path.Real == s.path.Real }
		if s.Kind == patch.Delete && !slices.ContainsFunc(sections, addsAgain) {
			plan.Action.Parts[len(plan.Action.Parts)-1].Deletes = true
		}

		// A move also counts as a read, or it could take a file out from under a rule that denies reading it.
		if s.moves() {
			write(writeName, s.target)
			read := policy.Action{Tool: readName, Category: policy.CategoryRead, Paths: []workspace.Path{s.path}}
			plan.Action.Parts = append(plan.Action.Parts, read)
		}
	}
	return plan
}

// hunkError tells the model why a hunk, one block of changed lines, could not be placed in a file's content.
func hunkError(miss *patch.Miss, path workspace.Path, content string) error {
	hunk := fmt.Sprintf("hunk %d of %s", miss.Hunk, path.Shown)
	e := &missError{path: path, content: content, wanted: miss.Wanted, places: miss.Places, from: miss.From}

	switch miss.Problem {
	case patch.NotFound:
		e.problem = "the kept and removed lines of " + hunk + " are not in the file"
	case patch.NoAnchor:
		e.problem = "the line after @@ in " + hunk + " is not in the file"
	case patch.OutOfOrder:
		e.problem = hunk + " matches above its @@ line or the end of the hunk before it"
		e.advice = "Put the hunks in the file's order, and join those that share lines."
	case patch.NotAtEnd:
		e.problem = hunk + " matches before the end of the file"
		e.advice = `Leave out "*** End of File".`
	case patch.Ambiguous:
		e.problem = hunk + " matches several places"
		e.advice = "Give it more kept lines, or after @@ a line above it that occurs once, such as a function's first."
	case patch.NoContext:
		e.problem = hunk + " does not say where its lines go after the line that it follows"
		e.advice = "Give it a kept line before or after them."
	}
	return e
}
