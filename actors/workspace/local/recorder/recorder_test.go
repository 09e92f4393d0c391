//go:build linux || darwin

package recorder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/actors/workspace/local"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/process"
	"github.com/fx/fx/messages/record"
)

// fixture is a recorder on a real folder, with all else in memory. It is its own journal, blobs and keeper.
type fixture struct {
	*testing.T
	workspace.Commands

	root     string
	options  Options
	limits   limits
	recorder *Recorder

	records []record.Record
	blobs   map[string]string
	// blobsErr fails every Keep.
	blobsErr error
	status   process.Status
	notices  []string
}

func (f *fixture) Append(_ string, bodies ...record.Body) record.Record {
	for _, body := range bodies {
		f.records = append(f.records, record.Record{Body: body})
	}
	return record.Record{}
}

func (f *fixture) Sync() error { return nil }

func (f *fixture) Keep(content []byte) (string, error) {
	hash := workspace.Hash(content)
	f.blobs[hash] = string(content)
	return hash, f.blobsErr
}

func (f *fixture) Abandon(string, time.Time) (bool, error) { return f.status.State == "", nil }

func (f *fixture) Await(context.Context, string, int64) (process.Status, error) { return f.status, nil }

// noGit is a machine without git.
type noGit struct{ Git }

func (noGit) Close() {}

func (noGit) Sizes(context.Context, string, []string) ([]int64, error) { return nil, exec.ErrNotFound }

// newFixture makes a workspace with a script. Its parent folder is the test's too.
func newFixture(t *testing.T, script string) *fixture {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}

	f := &fixture{T: t, root: filepath.Join(top, "work"), limits: defaultLimits, blobs: map[string]string{}}
	f.limits.fileBytes = 100
	if err := os.Mkdir(f.root, 0o755); err != nil {
		t.Fatal(err)
	}
	f.bash(script)

	w := local.New(config.Paths{Workspace: f.root, Profile: filepath.Join(f.root, "profile")})
	w.Commands = f
	notify := func(text string) { f.notices = append(f.notices, text) }
	f.options = Options{Workspace: w, Journal: f, Blobs: f, Git: noGit{}, Dir: t.TempDir(), Notify: notify}

	t.Cleanup(func() {
		if f.recorder != nil {
			f.recorder.Close()
		}
	})
	return f
}

// start starts a process. If the last one has a window open, it ends as if it was killed.
func (f *fixture) start() {
	if f.recorder != nil {
		f.recorder.Close()
	}
	f.recorder = New(f.options, PastOf(f.records))
	f.recorder.limits = f.limits
}

func (f *fixture) bash(script string) {
	f.Helper()
	command := exec.Command("bash", "-ec", "umask 022\n"+script)
	command.Dir = f.root
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(f.root), "GIT_CONFIG_NOSYSTEM=1"}

	if output, err := command.CombinedOutput(); err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// begin opens a window for a command that names some paths.
func (f *fixture) begin(named ...string) {
	if f.recorder == nil {
		f.start()
	}

	command := workspace.RecordedCommand{ID: "id", Text: "command", ChangesGit: true}
	for _, name := range named {
		command.Paths = append(command.Paths, filepath.Join(f.root, name))
	}

	f.records = nil
	f.Append("", &record.Intent{Operation: "id", Command: &record.Command{Text: "command"}})
	f.recorder.Begin(f.Context(), command)
}

// run records a script, and describes the records.
func (f *fixture) run(script string, named ...string) string {
	f.Helper()
	f.begin(named...)
	f.bash(script)
	f.recorder.End("id")
	return f.describe()
}

// describe gives each change as "path before>after" and each gap as "path!cause", in the order of their paths.
func (f *fixture) describe() string {
	var parts, notes []string

	for _, r := range f.records {
		changed, ok := r.Body.(*record.FilesChanged)
		if !ok {
			continue
		}

		for _, change := range changed.Changes {
			parts = append(parts, f.name(change.Path)+" "+f.show(change.Before)+">"+f.show(change.After))
		}
		for _, gap := range changed.Gaps {
			parts = append(parts, f.name(gap.Path)+"!"+string(gap.Cause))
		}

		for note, isSet := range map[string]bool{
			changed.Problem: changed.Problem != "",
			"moved HEAD":    changed.HeadMoved,
			"staged":        changed.Staged,
			"still running": changed.StillRunning,
		} {
			if isSet {
				notes = append(notes, note)
			}
		}
	}

	slices.Sort(parts)
	slices.Sort(notes)
	return strings.Join(append(parts, notes...), ", ")
}

func (f *fixture) name(path string) string {
	name, _ := filepath.Rel(f.root, path)
	return name
}

func (f *fixture) show(v record.Version) string {
	content := strings.TrimSpace(f.blobs[v.Hash])

	switch {
	case !v.Exists():
		return ""
	case v.Mode == os.ModeDir|0o755:
		return "/"
	case v.Mode == os.ModeSymlink:
		return "@" + content
	case v.Mode != 0o644:
		return fmt.Sprintf("%s:%o", content, v.Mode.Perm())
	}
	return content
}

func (f *fixture) check(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("\n got %s\nwant %s", got, want)
	}
}

const (
	large   = "printf '%0200d' 0"
	gitInit = "git init -q; git config user.name t; git config user.email t@example.invalid; git add -A; git commit -qm 1"
)

func TestWhatACommandChanged(t *testing.T) {
	t.Parallel()

	tests := []struct {
		name    string
		before  string
		command string
		named   []string
		want    string
	}{
		{name: "nothing", before: "echo 1 >a", command: "touch a; cp a b; mv b a; echo >t; rm t"},
		{name: "the same size at once", before: "echo 1 >a", command: "echo 2 >a", want: "a 1>2"},
		{name: "a kept time", before: "echo 1 >a; cp -p a ../t", command: "echo 2 >a; touch -r ../t a", want: "a 1>2"},
		{name: "a rename", before: "echo 1 >a", command: "mv a b", want: "a 1>, b >1"},
		{name: "a mode", before: "echo 1 >a; mkdir d", command: "chmod 700 a d", want: "a 1>1:700, d />:700"},
		{name: "a link", before: "ln -s x l", command: "ln -sfn y l", want: "l @x>@y"},
		{name: "a link to a folder", before: "mkdir ../d; ln -s ../d l", command: "echo 1 >l/a"},
		{name: "a pipe", command: "mkfifo p"},
		{name: "new folders", command: "mkdir -p d/e; echo 1 >d/e/a", want: "d >/, d/e >/, d/e/a >1"},
		{name: "a file for a folder", before: "mkdir d; echo 1 >d/a", command: "rm -r d; echo 2 >d", want: "d />2, d/a 1>"},
		{
			name:    "swapped folders",
			before:  "mkdir d e; echo 1 >d/a; echo 2 >e/a",
			command: "mv d t; mv e d; mv t e; echo 3 >e/a",
			want:    "d/a 1>2, e/a 2>3",
		},
		{name: "a hard link", before: "echo 1 >a; ln a ../b", command: "echo 2 >../b", want: "a 1>2"},
		{name: "a new hard link", before: "echo 1 >a", command: "ln a b; echo 2 >b", want: "a 1>2, b >2"},
		{name: "fx's own files", before: "mkdir profile", command: "echo >profile/a; echo >.fx-1.tmp"},

		{name: "a large file", before: large + " >a", command: "echo 1 >a", want: "a!too_large"},
		{name: "a file that grows large", before: "echo 1 >a", command: "printf %-200s 2 >a", want: "a 1>2"},
		{name: "a new file that is large", command: large + " >a", want: "a!too_large"},
		{name: "an ignored file", before: "echo a >.gitignore", command: "echo 1 >a", want: "a!ignored"},
		{name: "packages", command: "mkdir -p node_modules/x; echo >node_modules/x/a", want: "node_modules!ignored"},
		{
			name:    "a named file in an ignored folder",
			before:  "echo d >.gitignore; mkdir -p d/e; echo 1 >d/e/a",
			command: "echo 22 >d/e/a",
			named:   []string{"d/e/a"},
			want:    "d/e/a!ignored",
		},
		{name: "outside", command: "echo 1 >../a", named: []string{"../a", "../b"}, want: "../a!outside"},
		{
			name:    "a file that becomes ignored",
			before:  "echo 1 >a",
			command: "echo a >.gitignore; echo 2 >a",
			want:    ".gitignore >a, a 1>2",
		},
		{
			name:    "files that stop being ignored are not new",
			before:  "echo '[ad]' >.gitignore; mkdir d; echo 1 >a; echo 1 >d/b",
			command: "rm .gitignore",
			want:    ".gitignore [ad]>",
		},
		{
			name:    "an ignored file that is moved into view",
			before:  "echo .env >.gitignore; echo 1 >.env",
			command: "mv .env old",
			want:    ".env!ignored, old!moved_in",
		},
		{
			name:    "a folder that is moved in from outside",
			before:  "mkdir -p ../d/e; echo 1 >../d/e/a",
			command: "mv ../d d",
			named:   []string{"../d"},
			want:    "../d!outside, d!moved_in",
		},
		{
			name:    "a file from outside that is moved onto another",
			before:  "echo 1 >a; echo 2 >../b",
			command: "mv ../b a",
			named:   []string{"../b"},
			want:    "../b!outside, a 1>2",
		},
		{
			name:    "a large file that is packed",
			before:  "seq 100 >log",
			command: "echo packed >log.tar.gz; rm log; echo 1 >log.txt",
			want:    "log!too_large, log.tar.gz!moved_in, log.txt >1",
		},
		{
			name:    "an ignored file that is unpacked",
			before:  "echo '*.gz' >.gitignore; echo packed >a.gz",
			command: "echo 1 >a; rm a.gz",
			want:    "a!moved_in, a.gz!ignored",
		},

		{
			name:    "a tracked file that is ignored",
			before:  "mkdir d; echo 1 >d/a; " + gitInit + "; echo d >.gitignore",
			command: "echo 2 >d/a; echo 2 >d/b",
			want:    "d/a 1>2, d/b!ignored",
		},
		{name: "git mv", before: "echo 1 >a; " + gitInit, command: "git mv a b", want: "a 1>, b >1, staged"},
		{name: "a branch", before: "echo 1 >a; " + gitInit, command: "git branch b; git symbolic-ref HEAD refs/heads/b", want: "moved HEAD"},
		{name: "packed references", before: "echo 1 >a; " + gitInit, command: "git pack-refs --all"},
		{name: "another repository", before: "mkdir -p d/.git", command: "rm -r d", want: "d />, d/.git!git"},
		{name: "the workspace", command: "mv ../work ../gone", want: errRootGone.Error()},
	}

	for _, test := range tests {
		for mode, watchEntries := range map[string]int{"scanned": defaultLimits.watchEntries, "watched": -1} {
			t.Run(test.name+", "+mode, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, test.before)
				f.limits.watchEntries = watchEntries
				f.check(f.run(test.command, test.named...), test.want)
			})
		}
	}
}

func TestWhatHappensBetweenCommandsIsTheUsers(t *testing.T) {
	for _, watchEntries := range []int{defaultLimits.watchEntries, 1} {
		f := newFixture(t, "mkdir d; echo 1 >d/a; echo 1 >b")
		f.limits.watchEntries = watchEntries

		f.check(f.run("mv d e"), "d />, d/a 1>, e >/, e/a >1")
		f.bash("echo mine >e/a; echo mine >new; rm b")
		f.check(f.run("echo 2 >e/a"), "e/a mine>2")

		// A copy of the workspace takes its place.
		f.bash("cp -R ../work ../copy; mv ../work ../old; mv ../copy ../work")
		f.check(f.run("echo 3 >e/a"), "e/a 2>3")
	}
}

func TestMoreEventsThanTheKernelQueues(t *testing.T) {
	f := newFixture(t, "echo 1 >a; touch b c")
	f.limits.watchEntries = 0

	// Events that alternate cannot be merged, and the queue holds 16,384.
	f.check(f.run("for ((i=0; i<5000; i++)); do : >b; : >c; done; echo 2 >a"), "a 1>2")
}

func TestPastALimitTheUserIsToldOnce(t *testing.T) {
	tests := []struct {
		name       string
		lower      func(*fixture)
		want       string
		wantNotice string
	}{
		{
			name:       "files",
			lower:      func(f *fixture) { f.limits.entries = 1 },
			want:       "the workspace has too many files that are not ignored, of which fx follows up to 1",
			wantNotice: "`command` cannot be rewound: the workspace has too many files",
		},
		{
			name:       "home",
			lower:      func(f *fixture) { f.options.Workspace.Paths.Home = f.root },
			want:       errHome.Error(),
			wantNotice: "`command` cannot be rewound: the workspace is your home folder",
		},
		{
			name:       "copies",
			lower:      func(f *fixture) { f.limits.copyBytes = 1 },
			want:       "a!no_room",
			wantNotice: "the change to a cannot be rewound: there was no room",
		},
		{
			name:       "versions",
			lower:      func(f *fixture) { f.blobsErr = errors.New("full") },
			want:       "a!no_room",
			wantNotice: "the change to a cannot be rewound: there was no room",
		},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "echo 1 >a; touch b c")
			test.lower(f)

			f.check(f.run("echo 22 >a"), test.want)
			f.check(f.run("echo 333 >a"), test.want)
			if len(f.notices) != 1 || !strings.HasPrefix(f.notices[0], test.wantNotice) {
				t.Errorf("the notices are %q", f.notices)
			}
		})
	}
}

func TestOldCopiesMakeRoomForNewOnes(t *testing.T) {
	f := newFixture(t, "echo 0 >a")
	f.limits.copyBytes = 30

	for i := range 20 {
		f.check(f.run(fmt.Sprint("echo ", i+1, " >a")), fmt.Sprint("a ", i, ">", i+1))
	}
}

func TestWithoutAFolderOnlyNamesAreRecorded(t *testing.T) {
	f := newFixture(t, "echo 1 >a; echo 1 >b")
	f.options.Dir = ""

	f.check(f.run("echo 22 >a"), "a!not_saved")
	if len(f.blobs) > 0 || len(f.notices) > 0 {
		t.Errorf("the blobs are %q, and the notices %q", f.blobs, f.notices)
	}
}

func TestTheBaselineIsRemovedAtTheEnd(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	f.run("echo 2 >a")
	f.recorder.Close()

	if left, _ := os.ReadDir(f.options.Dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

// awaitNextTick returns a time after all changes so far, and waits until later ones get a later time.
func (f *fixture) awaitNextTick() int64 {
	now := time.Now().UnixNano()
	probe := filepath.Join(f.options.Dir, "probe")

	for {
		_ = os.Remove(probe)
		_ = os.WriteFile(probe, nil, 0o600)
		if found, _ := stampOf(probe); found.ChangedNS > now {
			return now
		}
	}
}

func TestACommandThatOutlivesFx(t *testing.T) {
	t.Parallel()

	tests := []struct {
		name  string
		state process.State
		// later is done after the command, in the workspace.
		later string
		// damaged is the file that a power cut has overwritten with zeros.
		damaged string
		want    string
	}{
		{name: "ended", state: process.Completed, want: "a 1>2, d/b 1>"},
		{name: "never started"},
		{name: "running", state: process.Running, want: "a 1>2, d/b 1>, still running"},
		{name: "lost", state: process.Lost, want: "a!unseen, d/b 1>"},
		{name: "and the user's file", state: process.Completed, later: "echo 3 >c", want: "a 1>2, c!unseen, d/b 1>"},
		{name: "and the user's edit", state: process.Completed, later: "echo 3 >>a", want: "a!unseen, d/b 1>"},
		{
			name:  "and the user's old folder",
			state: process.Completed,
			later: "mv ../old old",
			want:  "a 1>2, d/b 1>, old >/, old/a!unseen",
		},
		{name: "without the log", state: process.Completed, damaged: logName, want: problemNoBaseline},
		{name: "without the copies", state: process.Completed, damaged: copiesName, want: "a!lost, d/b!lost"},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "mkdir d ../old gone; echo 0 >a; echo 1 >d/b; echo 1 >../old/a; echo 1 >gone/a")

			// The log gets a second update, which is not all of the table.
			f.run("echo 1 >a; rm -r gone")
			f.begin()
			f.start()

			f.bash("echo 2 >a; rm d/b")
			f.status.State = test.state
			if ended := f.awaitNextTick(); test.state == process.Completed {
				f.status.EndedNS = ended
			}
			f.bash(test.later)

			if test.damaged != "" {
				path := filepath.Join(f.options.Dir, test.damaged)
				found, _ := stampOf(path)
				_ = os.WriteFile(path, make([]byte, found.Size), 0o600)
			}

			f.recorder.Settle(t.Context())
			f.check(f.describe(), test.want)
			if test.state != "" && HasUnfinished(f.records) {
				t.Error("the next fx would record the command again")
			}
		})
	}
}

func TestACommandEndsWhileFxIsWriting(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo 1 >a; echo 1 >b")
	change := record.Change{
		Path:   filepath.Join(f.root, "b"),
		Before: workspace.Hash([]byte("1\n")),
		After:  workspace.Hash([]byte("2\n")),
	}

	f.start()
	done := f.recorder.Writing(change)
	f.check(f.run("echo 2 >a; echo 2 >b"), "a 1>2")

	// The write fails at another file, and is taken back during the next command.
	f.check(f.run("echo 3 >a; echo 1 >b"), "a 2>3")

	done()
	f.check(f.run("echo 2 >b"), "b 1>2")
}

func TestAKillBeforeFxReportsItsOwnWrite(t *testing.T) {
	t.Parallel()

	hash := workspace.Hash([]byte("2\n"))
	edit := func(path string) record.Body {
		return &record.Intent{Call: "edit", Change: &record.Change{Path: path, After: hash}}
	}
	merge := func(path string) record.Body {
		return &record.MergeStarted{Changes: []record.FileChange{{Path: path, After: record.Version{Hash: hash}}}}
	}

	tests := []struct {
		name   string
		intent func(path string) record.Body
		// endedMS is when the edit got its result, or 0. The command begins at 100.
		endedMS int64
		content string
		want    string
	}{
		{name: "an edit", intent: edit, content: "2", want: "a 1>2"},
		{name: "a merge", intent: merge, content: "2", want: "a 1>2"},
		{name: "an edit that a later fx has finished", intent: edit, endedMS: 200, content: "2", want: "a 1>2"},
		{name: "an edit from before the command", intent: edit, endedMS: 50, content: "2", want: "a 1>2, b!unseen"},
		{name: "other content", intent: edit, content: "3", want: "a 1>2, b!unseen"},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "echo 1 >a; echo 1 >b")
			f.begin()
			f.records[0].TimeMS = 100

			f.bash("echo 2 >a")
			f.status = process.Status{State: process.Completed, EndedNS: f.awaitNextTick()}

			f.Append("", test.intent(filepath.Join(f.root, "b")))
			f.bash("echo " + test.content + " >b")
			if test.endedMS != 0 {
				f.records = append(f.records, record.Record{TimeMS: test.endedMS, Body: &record.Result{Call: "edit"}})
			}

			f.start()
			f.recorder.Settle(t.Context())
			f.check(f.describe(), test.want)
		})
	}
}

func TestManyChangesAreSpreadOverRecords(t *testing.T) {
	changed := &record.FilesChanged{
		Operation: "id",
		Changes:   make([]record.FileChange, maxPathsPerRecord+1),
		Gaps:      make([]record.Gap, 1),
	}

	var got []string
	for _, body := range split(changed) {
		if part, ok := body.(*record.FilesChanged); ok {
			got = append(got, fmt.Sprint(len(part.Changes), len(part.Gaps), part.Operation))
		}
	}
	if want := []string{"1000 0", "1 0", "0 1", "0 0id"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMoveFromAPlaceThatTheCommandDoesNotName(t *testing.T) {
	tests := []struct{ name, command, want string }{
		{"from outside", "mv ../out/* .", "e >/, e/f!moved_in, o!moved_in"},
		{"from an ignored folder", "mv node_modules/* .", "m!moved_in, node_modules!ignored"},
		{"a copy that keeps its times", "cp -p ../out/o o", "o >1"},
		{"a hard link", "ln ../out/o o", "o >1"},
		{"within the workspace, with an edit", "mv a b; printf 2 >b", "a 1>, b >2"},
		{"a backup of a file that stays the same", "mv a a.bak; cp a.bak a", "a.bak >1"},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "mkdir -p ../out/e node_modules; echo 1 | tee ../out/o ../out/e/f node_modules/m a")

			created, isKnown := createdNS(filepath.Join(f.root, "a"))
			if !isKnown {
				t.Skip("this file system does not say when a file was created")
			}
			// The files must be older than the command by more than their clock's tick.
			time.Sleep(time.Until(time.Unix(0, created).Add(2 * tickOf(created))))

			if got := f.run(test.command); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
