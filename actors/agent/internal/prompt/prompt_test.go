package prompt

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/actors/workspace/memory"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

const root = "/home/u/src/app"

var paths = config.Paths{Workspace: root, Home: "/home/u", Profile: "/home/u/.fx", Shell: "/bin/sh"}

func newInstructions(paths config.Paths) (Instructions, *memory.Files) {
	w, files := memory.New(paths)
	limits := config.Limits{InstructionFile: config.Limit{Bytes: 20}, InstructionsTotal: config.Limit{Bytes: 40}}
	return Instructions{Workspace: w, Limits: limits}, files
}

func block(dir, body string) string {
	return fmt.Sprintf("<fx-instructions path=%q scope=%q>\n%s\n</fx-instructions>", dir+"/AGENTS.md", dir, body)
}

func byName(facts []record.Fact) map[string]string {
	known := map[string]string{}
	for _, fact := range facts {
		known[fact.Name] = fact.Value
	}
	return known
}

func check[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

func TestSystem(t *testing.T) {
	check(t, System{}.Text(), basePrompt)
	check(t, System{SmallWindow: true}.Text(), smallPrompt)
	check(t, System{SmallWindow: true, Bare: true}.Text(), barePrompt)
	check(t, System{Custom: "own", Bare: true, Append: "more"}.Text(), "own\n\nmore")
	check(t, System{Custom: "own", Subagent: true, Role: "tester"}.Text(),
		"own"+subagentPrompt+"\n\nThat agent has set you this role, which grants no permission:\ntester")
}

func TestInstructionsComeFromTheOutsideIn(t *testing.T) {
	in, files := newInstructions(paths)
	in.Scopes = []string{root + "/lib", "/elsewhere"}
	dirs := []string{"/home/u/.fx", "/home/u", "/home/u/src", root + "/lib", root + "/other", "/elsewhere"}
	for _, dir := range dirs {
		files.Put(dir+"/AGENTS.md", "rule\r\n")
	}
	files.Put("/home/u/src/CLAUDE.md", "hidden by AGENTS.md")
	files.Put(root+"/CLAUDE.md", "claude")

	check(t, in.All(t.Context()).Blocks, []string{
		"<fx-instructions path=\"/home/u/.fx/AGENTS.md\" scope=\"everywhere\">\nrule\n</fx-instructions>",
		block("/home/u/src", "rule"),
		"<fx-instructions path=\"/home/u/src/app/CLAUDE.md\" scope=\"/home/u/src/app\">\nclaude\n</fx-instructions>",
		block(root+"/lib", "rule"),
	})
}

func TestOutsideHomeAncestorsCountUpToTheRepository(t *testing.T) {
	in, files := newInstructions(config.Paths{Workspace: "/srv/repo/app", Home: "/home/u"})
	files.Put("/srv/AGENTS.md", "above")
	files.Put("/srv/repo/AGENTS.md", "top")
	check(t, in.All(t.Context()).Blocks, nil)

	files.Mkdir("/srv/repo/.git")
	check(t, in.All(t.Context()).Blocks, []string{block("/srv/repo", "top")})
}

func TestChangedInstructionsAreToldAgain(t *testing.T) {
	in, files := newInstructions(paths)
	files.Put(root+"/AGENTS.md", "one")
	known := byName(in.All(t.Context()).Facts)
	check(t, in.Changes(known), Update{})

	files.Put(root+"/AGENTS.md", "two")
	check(t, in.Changes(known).Blocks, []string{block(root, "[This replaces the earlier version.]\ntwo")})

	files.Put(root+"/AGENTS.md", "")
	check(t, in.Changes(known).Blocks, []string{
		block(root, "[These instructions have been removed and no longer apply.]"),
	})
}

func TestUnusableInstructionsAreLeftOut(t *testing.T) {
	const path = root + "/AGENTS.md"
	const private = "/home/u/private"

	for problem, prepare := range map[string]func(*memory.Files){
		"it is not a regular file":                         func(f *memory.Files) { f.Mkdir(path) },
		"it is a broken link":                              func(f *memory.Files) { f.Symlink("missing", path) },
		"it is a link to a file outside its folder":        func(f *memory.Files) { f.Symlink(private, path) },
		"it is not UTF-8 or UTF-16 text; save it as UTF-8": func(f *memory.Files) { f.Put(path, "a\x00b") },
	} {
		in, files := newInstructions(paths)
		files.Put(private, "secret")
		prepare(files)

		update := in.All(t.Context())
		check(t, update.Blocks, []string{block(root, "[Left out: "+problem+".]")})
		check(t, update.Notices, []string{path + " is left out: " + problem})
	}
}

func TestTheProfilesInstructionsMayLinkIntoHome(t *testing.T) {
	in, files := newInstructions(paths)
	files.Put("/home/u/dotfiles/rules", "linked")
	files.Symlink("/home/u/dotfiles/rules", "/home/u/.fx/AGENTS.md")

	check(t, in.All(t.Context()).Blocks, []string{
		"<fx-instructions path=\"/home/u/.fx/AGENTS.md\" scope=\"everywhere\">\nlinked\n</fx-instructions>",
	})
}

func TestALongFileIsCutAtALine(t *testing.T) {
	in, files := newInstructions(paths)
	files.Put(root+"/AGENTS.md", "first line\nsecond line\n")

	update := in.All(t.Context())
	check(t, update.Blocks, []string{
		block(root, "first line\n[The file is longer; the rest was cut. Read it if you need it.]"),
	})
	check(t, update.Notices, []string{
		root + "/AGENTS.md is cut to 20 bytes; project_instruction_file_bytes sets the limit",
	})
}

func TestTheOutermostProjectFileGivesWayFirst(t *testing.T) {
	in, files := newInstructions(paths)
	for _, dir := range []string{"/home/u/.fx", "/home/u/src", root} {
		files.Put(dir+"/AGENTS.md", "fifteen bytes..")
	}

	check(t, in.All(t.Context()).Notices, []string{
		"/home/u/src/AGENTS.md is left out: " +
			"the instructions together are over 40 bytes, the limit project_instructions_total_bytes",
	})
}

func TestUnseen(t *testing.T) {
	in, files := newInstructions(paths)
	for _, dir := range []string{root, root + "/a", root + "/a/b/c"} {
		files.Put(dir+"/AGENTS.md", "rule")
	}
	check(t, in.Unseen(root+"/a/b/c", nil), []string{root + "/a", root + "/a/b/c"})

	in.Scopes = []string{root + "/a"}
	check(t, in.Unseen(root+"/a/b/c", byName(in.All(t.Context()).Facts)), []string{root + "/a/b/c"})
}

func TestAnEpochIsCompletedAndThenExtendedByNotes(t *testing.T) {
	in, files := newInstructions(paths)
	files.Put(root+"/AGENTS.md", "rule")
	files.Put(root+"/.git/HEAD", "ref: refs/heads/main")
	files.Put(root+"/.git/config", "\turl = https://me:token@github.com/o/n.git\n")
	in.Workspace.GitStatus = func(context.Context) (bool, bool) { return true, true }
	sources := Sources{in, Surroundings{Workspace: in.Workspace, Now: time.Unix(0, 0)}}

	epoch := &record.Epoch{System: "base"}
	sources.Complete(t.Context(), epoch)
	check(t, epoch.System, "base\n\n"+block(root, "rule")+`

<fx-context>
workspace and current directory: /home/u/src/app
os: `+runtime.GOOS+"/"+runtime.GOARCH+`
shell: /bin/sh
home: /home/u
GitHub repository: o/n
git status at the start: dirty
sandbox: off
additional directories: none
git branch: main
permission mode: auto (edits, tests and plain commands run at once; inline code, scripts and risky calls are reviewed)
date (UTC): 1970-01-01
</fx-context>

`+closingPrompt)

	note, _ := sources.Note(byName(epoch.Facts))
	check(t, note, nil)

	files.Put(root+"/.git/HEAD", "ref: refs/heads/next")
	note, _ = sources.Note(byName(epoch.Facts))
	check(t, note, &record.Note{
		Text:  "<fx-context-update>\ngit branch: next\n</fx-context-update>",
		Facts: []record.Fact{{Name: "git branch", Value: "next"}},
	})
}

func TestALaterEpochKeepsTheFirstGitStatus(t *testing.T) {
	in, files := newInstructions(paths)
	files.Put(root+"/.git/HEAD", "ref: refs/heads/main")
	w := in.Workspace
	w.GitStatus = func(context.Context) (bool, bool) { return false, true }
	first := Surroundings{Workspace: w}.All(t.Context())

	w.GitStatus = func(context.Context) (bool, bool) { return true, true }
	check(t, Surroundings{Workspace: w, Earlier: byName(first.Facts)}.All(t.Context()), first)

	// What was not known at the start cannot be found out later.
	unknown := Surroundings{Workspace: w, Earlier: map[string]string{}}.All(t.Context())
	check(t, strings.Contains(unknown.Blocks[0], "git status"), false)
}

func TestGitStatusDoesNotRunWhereItCouldRunAFilter(t *testing.T) {
	w, files := memory.New(paths)
	files.Put(root+"/.git/config", `[Filter "x"]`)
	w.GitStatus = func(context.Context) (bool, bool) {
		t.Error("git status ran")
		return false, false
	}

	Surroundings{Workspace: w}.All(t.Context())
}
