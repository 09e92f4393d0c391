package search

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/messages/view"
)

type globArguments struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitzero" jsonschema:"Folder to search"`
	Mode    string `json:"mode,omitzero" enum:"matches,count"`
}

// Glob returns glob_files.
func Glob() tool.Tool {
	return tool.Define(tool.Definition[globArguments]{
		Name: "glob_files",
		Description: "List files whose path matches a glob (*, **, ?, [ab], {a,b}). " +
			"A pattern without a slash matches the name at any depth. Skips ignored files and hidden folders.",
		Brief: &tool.Brief{
			Description: "List files whose path matches a glob, such as * or *.go.",
			Required:    []string{"pattern"},
		},
		Category:  policy.CategoryGlob,
		ReadOnly:  true,
		Kind:      view.KindRead,
		CountedAs: view.KindSearch,
		Verbs:     view.Verbs{Doing: "Listing", Done: "Listed", Do: "List"},
		Summarize: func(args globArguments, _ record.Terminals) view.CallSummary {
			return view.CallSummary{Subject: args.Pattern}
		},
		Prepare: prepareGlob,
	})
}

func prepareGlob(call *tool.Call, args globArguments) (*tool.Plan, error) {
	if args.Pattern == "" {
		return nil, tool.Invalid(`glob_files needs "pattern", such as "*.go".`)
	}
	if !slices.Contains([]string{"", modeMatches, modeCount}, args.Mode) {
		return nil, tool.Invalid(`glob_files: "mode" must be matches or count.`)
	}

	dir, source := args.split(call.Workspace)
	pattern, err := parsePathPattern(source)
	if err != nil {
		return nil, err
	}
	root, err := resolveRoot(call.Workspace, dir)
	if err != nil {
		return nil, err
	}

	plan := newPlan(call.Workspace, root)
	plan.Run = func(ctx context.Context) (*record.Result, error) {
		return runSearch(ctx, call, root, func(s *search) (*record.Result, error) {
			return s.glob(ctx, args, pattern)
		})
	}
	return plan, nil
}

// split returns the folder to search and the pattern for the files below it. A pattern that starts
// outside the workspace or leads through a link names its own folder, which the permission rules must get to see.
func (a globArguments) split(w *workspace.Workspace) (dir, pattern string) {
	// The slash of "./" keeps the rest from matching at any depth.
	start, rest := doublestar.SplitPattern(a.Pattern)
	rest = "./" + rest

	switch {
	case filepath.IsAbs(a.Pattern) || strings.HasPrefix(a.Pattern, "~/"):
		return start, rest
	case strings.HasPrefix(a.Pattern, "../") || leadsThroughLink(w, a.Path, start):
		return filepath.Join(a.Path, start), rest
	}
	return a.Path, a.Pattern
}

// leadsThroughLink reports whether there is a link on the way from dir to a folder below it.
func leadsThroughLink(w *workspace.Workspace, dir, below string) bool {
	from, err := resolveRoot(w, dir)
	if err != nil {
		return false
	}

	to, err := w.Resolve(filepath.Join(from.Real, below))
	return err == nil && to.Real != to.Written
}

// glob lists the files below the root, the folder that is searched, that match the pattern, except for
// those that a permission rule forbids reading.
func (s *search) glob(ctx context.Context, args globArguments, pattern pathPattern) (*record.Result, error) {
	info, err := s.statRoot()
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, tool.Advised("Give the folder as path.", "%s is a file", s.root.Shown)
	}

	enter := func(name string, generated bool) bool {
		isSkipped := generated || strings.HasPrefix(name, ".")
		return !isSkipped || pattern.namesFolder(name)
	}
	found := s.walk(ctx, walkOptions{includeLinks: true, enter: enter})

	selects := func(path string) bool { return pattern.selects(s.root.Real, path) }
	isHidden := func(path string) bool { return s.hidesName(path, found.isLink[path]) }
	// The gaps are the paths that the walk skipped. Only those that could have matched are reported.
	s.gaps.keep(selects, func(folder string) bool { return pattern.reaches(s.root.Real, folder) })

	var files []string
	for _, file := range found.files {
		if selects(file) && !isHidden(file) {
			files = append(files, file)
		}
	}

	var folders []string
	if len(files) == 0 {
		s.gaps.hiddenByRule = slices.ContainsFunc(found.files, isHidden)
		for _, folder := range found.folders {
			if selects(folder) && !isHidden(folder) {
				folders = append(folders, s.shown(folder)+"/")
			}
		}
	}
	return &record.Result{Output: s.globReport(args, files, folders), Summary: text.Count(len(files), "file")}, nil
}

// globReport returns the output for the model. Folders are the names of those that match.
func (s *search) globReport(args globArguments, files, folders []string) string {
	var out strings.Builder
	total := len(files)
	notes := s.notes(total == 0)

	switch {
	case args.Mode == modeCount:
		fmt.Fprintf(&out, "[glob] count %d matches for %s\n", total, args.Pattern)

	case total == 0:
		fmt.Fprintf(&out, "[glob] no matches for %s\n", args.Pattern)

	default:
		fmt.Fprintf(&out, "[glob] %d matches for %s\n", total, args.Pattern)
		rows, count := s.fileRows(files[:min(total, maxRows)], s.room(args.Pattern, notes))
		out.WriteString(rows)
		if count < total {
			fmt.Fprintf(&out, "... [%d more; narrow the pattern or the path]\n", total-count)
		}
	}

	if len(folders) > 0 {
		fmt.Fprintf(&out, "... [only folders match: %s]\n", nameSome(folders))
	}
	return strings.TrimSuffix(out.String()+notes, "\n")
}
