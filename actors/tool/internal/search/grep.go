package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/view"
)

const maxContextLines = 100

// These are the values of the argument "mode". The default is modeMatches.
const (
	modeMatches = "matches"
	modeFiles   = "files_with_matches"
	modeCount   = "count"
)

type grepArguments struct {
	Pattern         string `json:"pattern"`
	Path            string `json:"path,omitzero" jsonschema:"File or folder"`
	Include         string `json:"include,omitzero" jsonschema:"Glob, such as *.go"`
	Regex           bool   `json:"regex,omitzero"`
	CaseInsensitive bool   `json:"case_insensitive,omitzero"`
	Mode            string `json:"mode,omitzero" enum:"matches,files_with_matches,count"`
	ContextLines    int    `json:"context_lines,omitzero"`
	HeadLimit       int    `json:"head_limit,omitzero"`
	Offset          int    `json:"offset,omitzero"`
}

// Grep returns grep_files.
func Grep() tool.Tool {
	return tool.Define(tool.Definition[grepArguments]{
		Name: "grep_files",
		Description: "Find lines that contain a literal text or, with regex, match an RE2 expression. " +
			"Skips ignored and binary files.",
		Brief: &tool.Brief{
			Description: "Find the lines that contain a literal text, in all files or under path.",
			Required:    []string{"pattern"},
			Optional:    []string{"path"},
		},
		Category: policy.CategoryGrep,
		ReadOnly: true,
		Kind:     view.KindSearch,
		Verbs:    view.Verbs{Doing: "Searching", Done: "Searched", Do: "Search"},
		Summarize: func(args grepArguments, _ record.Terminals) view.CallSummary {
			return view.CallSummary{Subject: args.Pattern}
		},
		Prepare: prepareGrep,
	})
}

func (a grepArguments) check() error {
	switch {
	case a.Pattern == "":
		return tool.Invalid(`grep_files needs a "pattern" that is not empty. To see a whole file, use read_file.`)
	case len(a.Pattern) > maxPatternBytes || strings.Contains(a.Pattern, "\n"):
		return tool.Invalid(`grep_files needs "pattern": one line of up to 4096 bytes.`)
	case !slices.Contains([]string{"", modeMatches, modeFiles, modeCount}, a.Mode):
		return tool.Invalid(`grep_files: "mode" must be matches, files_with_matches or count.`)
	case a.ContextLines < 0 || a.HeadLimit < 0 || a.Offset < 0:
		return tool.Invalid("grep_files: context_lines, head_limit and offset cannot be negative.")
	}
	return nil
}

func prepareGrep(call *tool.Call, args grepArguments) (*tool.Plan, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	args.HeadLimit = min(cmp.Or(args.HeadLimit, maxRows), maxRows)

	include, err := parsePathPattern(cmp.Or(args.Include, "*"))
	if err != nil {
		return nil, err
	}
	pattern, err := compileLinePattern(args.Pattern, args.Regex, args.CaseInsensitive)
	if err != nil {
		return nil, tool.Invalid("grep_files: %v. Fix it, or leave regex out to search for the text as it is.", err)
	}
	root, err := resolveRoot(call.Workspace, args.Path)
	if err != nil {
		return nil, err
	}

	plan := newPlan(call.Workspace, root)
	plan.Run = func(ctx context.Context) (*record.Result, error) {
		return runSearch(ctx, call, root, func(s *search) (*record.Result, error) {
			g := grep{search: s, args: args, pattern: pattern}

			files, err := g.listFiles(ctx, include)
			if err != nil {
				return nil, err
			}
			g.countMatches(ctx, files)
			return g.report(), nil
		})
	}
	return plan, nil
}

// grep is one search. It first counts the matches in every file, and then reads again only the few
// files whose lines are on the page that was asked for.
type grep struct {
	*search
	args    grepArguments
	pattern *linePattern

	// matching has the files with matches, in order, and counts has how many each has. Total is the sum of
	// those. With modeFiles, each file counts once.
	matching []string
	counts   []int
	total    int
}

// listFiles returns the files to search.
func (g *grep) listFiles(ctx context.Context, include pathPattern) ([]string, error) {
	info, err := g.statRoot()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return g.includedFiles(ctx, include), nil
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is neither a folder nor a regular file", g.root.Shown)
	}

	// A file that the call names has passed the permission check, and is refused only if a rule denies reading it.
	if g.hidesName(g.root.Real, false) {
		return nil, fmt.Errorf("a permission rule forbids reading %s", g.root.Shown)
	}
	return []string{g.root.Real}, nil
}

// includedFiles returns the files below the root that match include. Models write that pattern relative
// to the root or to the top of the workspace, so either may match. A negated pattern is taken only from
// the root, since the other reading would let back in what it excludes.
func (g *grep) includedFiles(ctx context.Context, include pathPattern) []string {
	enter := func(name string, generated bool) bool { return !generated || include.namesFolder(name) }
	found := g.walk(ctx, walkOptions{enter: enter})

	starts := []string{g.root.Real}
	if top := g.workspace.Root(); !include.isNegated() && workspace.Within(top, g.root.Real) {
		starts = append(starts, top)
	}
	selects := func(file string) bool {
		return slices.ContainsFunc(starts, func(dir string) bool { return include.selects(dir, file) })
	}
	g.gaps.keep(selects, func(folder string) bool {
		return slices.ContainsFunc(starts, func(dir string) bool { return include.reaches(dir, folder) })
	})

	// The permission check saw only the folder, so files that would need approval, such as credentials, are
	// skipped. The gaps record what was skipped, for the notes at the end of the result.
	var files []string
	for _, file := range found.files {
		const showsContent = true
		byRule, asCredential := g.policy.Conceals(g.pathBelow(file), showsContent)

		switch {
		case byRule:
			g.gaps.hiddenByRule = true
		case !selects(file):
		case asCredential:
			g.gaps.credentialFiles++
		default:
			files = append(files, file)
		}
	}
	return files
}

func (g *grep) newScanner() scanner { return scanner{workspace: g.workspace, pattern: g.pattern} }

// countMatches searches the files side by side.
func (g *grep) countMatches(ctx context.Context, files []string) {
	limit := math.MaxInt
	if g.args.Mode == modeFiles {
		limit = 1
	}

	counts := make([]int, len(files))
	causes := make([]cause, len(files))
	scanners := slices.Repeat([]scanner{g.newScanner()}, g.workers)
	actors.ParallelFor(ctx, len(files), g.workers, func(worker, i int) {
		counts[i], causes[i] = scanners[worker].countMatches(ctx, files[i], limit)
	})

	for i, file := range files {
		if causes[i] != "" {
			g.gaps.paths = append(g.gaps.paths, gap{path: file, cause: causes[i]})
		}
		if counts[i] > 0 {
			g.matching = append(g.matching, file)
			g.counts = append(g.counts, counts[i])
			g.total += counts[i]
		}
	}
}
