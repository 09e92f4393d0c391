package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/fx/fx/messages/record"
)

// visibleSeqs is a Fold that lists the records which no cut hides.
type visibleSeqs struct{ seqs []record.Seq }

func (f *visibleSeqs) Add(records []record.Record) {
	for _, r := range record.Visible(records) {
		f.seqs = append(f.seqs, r.Seq)
	}
}

func closeWithCheckpoint(t *testing.T, j *Journal) {
	t.Helper()
	must(t, j.Close(t.Context(), new(visibleSeqs)))
}

// checkpointed returns the folder of a conversation that has a checkpoint. The first of its two tables has a
// subagent's record, and the names of a record in a value log and of one in a blob.
func checkpointed(t *testing.T) string {
	t.Helper()
	j := create(t)
	j.Append(subagent, prompt("the first"))
	j.Append(record.MainAgent, prompt("logged"+strings.Repeat(" ", valueThreshold)))
	j.Append(record.MainAgent, prompt("spilled"+strings.Repeat(" ", maxInlineBytes)))
	j.Append(record.MainAgent, slices.Repeat([]record.Body{prompt("more")}, minCheckpointRecords)...)
	j.Append(record.MainAgent, &record.Compacted{})
	closeWithCheckpoint(t, j)

	j = resume(t, j.dir, true)
	j.Append(record.MainAgent, prompt("the last"))
	closeWithCheckpoint(t, j)
	return j.dir
}

// resume checks that the fold is that of all records, and whether it came from the checkpoint.
func resume(t *testing.T, dir string, fromCheckpoint bool) *Journal {
	t.Helper()
	var got, want visibleSeqs
	j, err := Resume(dir, zap.NewNop(), ignoreCommit, &got)
	must(t, err)
	t.Cleanup(func() { closeAndWait(j) })

	want.Add(Salvage(dir))
	if !slices.Equal(got.seqs, want.seqs) {
		t.Errorf("the fold has %d records, want %d", len(got.seqs), len(want.seqs))
	}
	if j.unread != fromCheckpoint {
		t.Errorf("from the checkpoint: got %t, want %t", j.unread, fromCheckpoint)
	}
	return j
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(content), 0o600))
}

// damage changes a byte of the first file that matches a pattern: the first of some text in it.
func damage(t *testing.T, dir, pattern, text string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	must(t, err)

	content, err := os.ReadFile(paths[0])
	must(t, err)
	file, err := os.OpenFile(paths[0], os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt([]byte{'#'}, int64(bytes.Index(content, []byte(text))))
	must(t, err)
	must(t, file.Close())
}

func TestOnlyALongAndCompactedConversationHasACheckpoint(t *testing.T) {
	for _, bodies := range [][]record.Body{
		{prompt("short"), &record.Compacted{}},
		slices.Repeat([]record.Body{prompt("not compacted")}, minCheckpointRecords),
	} {
		j := create(t)
		j.Append(record.MainAgent, bodies...)
		closeWithCheckpoint(t, j)

		_, err := os.Stat(filepath.Join(j.dir, checkpointName))
		wantError(t, err, os.ErrNotExist)
	}
}

func TestTheRecordsBeforeACheckpointCanBeLoaded(t *testing.T) {
	j := resume(t, checkpointed(t), true)
	want := Count(j.dir)

	// The database is opened by the first commit, so the two rounds read in different ways.
	for range 2 {
		records, err := j.Load()
		must(t, err)
		if len(records) != int(want) {
			t.Fatalf("got %d records, want %d", len(records), want)
		}
		records, err = j.LoadAgent(subagent)
		must(t, err)
		wantPrompts(t, records, "1 the first")

		want = j.Append(record.MainAgent, prompt("next")).Seq
	}
}

func TestACheckpointThatIsOfNoUseIsRebuilt(t *testing.T) {
	dir := checkpointed(t)
	path := filepath.Join(dir, checkpointName)
	change := func(change func([]byte) []byte) func() { return func() { rewrite(t, path, change) } }

	for name, spoil := range map[string]func(){
		"missing": func() { must(t, os.Remove(path)) },
		"empty":   change(func([]byte) []byte { return nil }),
		"cut":     change(func(b []byte) []byte { return b[:len(b)/2] }),
		"corrupt": change(func(b []byte) []byte { return append(b[:len(b)-1], b[len(b)-1]+1) }),
		"from another build": change(func(b []byte) []byte {
			b[crc32.Size+1]++
			binary.BigEndian.PutUint32(b, checkpointSum(b))
			return b
		}),
		"from another conversation": func() {
			must(t, os.Rename(filepath.Join(checkpointed(t), checkpointName), path))
		},
		"older than the records of a writer that knows no checkpoints": func() {
			j, _ := open(t, dir)
			j.Append(record.MainAgent, prompt("later"))
			closeAndWait(j)
		},
	} {
		t.Log(name)
		spoil()
		closeWithCheckpoint(t, resume(t, dir, false))
		closeWithCheckpoint(t, resume(t, dir, true))
	}
}

func TestACheckpointFollowsACut(t *testing.T) {
	j := resume(t, checkpointed(t), true)
	j.Append(record.MainAgent, &record.Rewound{Cut: &record.Cut{After: 2}})
	j.Append(record.MainAgent, slices.Repeat([]record.Body{prompt("more")}, 2*pageRecords)...)
	closeWithCheckpoint(t, j)

	resume(t, j.dir, true)
}

func TestACloseWithoutTimeForACheckpointLosesNoRecord(t *testing.T) {
	j := resume(t, checkpointed(t), true)
	last := j.Append(record.MainAgent, prompt("next"))
	j.LimitCheckpoint(0)
	closeWithCheckpoint(t, j)

	j = resume(t, j.dir, false)
	if j.index.count != last.Seq {
		t.Errorf("got %d records, want %d", j.index.count, last.Seq)
	}
	closeWithCheckpoint(t, j)
	resume(t, j.dir, true)
}

func TestTheRunAfterAKillLeavesACheckpoint(t *testing.T) {
	j := resume(t, checkpointed(t), true)
	j.Append(record.MainAgent, prompt("before the kill"))
	must(t, flush(j))

	killed := filepath.Join(t.TempDir(), "killed")
	must(t, os.CopyFS(killed, os.DirFS(j.dir)))

	j = resume(t, killed, false)
	j.Append(record.MainAgent, prompt("after the kill"))
	closeWithCheckpoint(t, j)
	resume(t, killed, true)
}

func TestNoCheckpointHidesDamage(t *testing.T) {
	for pattern, text := range map[string]string{
		"db/*.sst":       "the first",
		"db/*.vlog":      "logged",
		"blobs/*":        "spilled",
		"db/MANIFEST":    "Bdgr",
		"db/KEYREGISTRY": "Hello Badger",
	} {
		t.Run(pattern+" between runs", func(t *testing.T) {
			t.Parallel()
			dir := checkpointed(t)
			damage(t, dir, pattern, text)

			_, err := Resume(dir, zap.NewNop(), ignoreCommit, new(visibleSeqs))
			wantError(t, err, ErrDamaged)
		})

		t.Run(pattern+" during a run", func(t *testing.T) {
			t.Parallel()
			j := resume(t, checkpointed(t), true)
			j.Append(record.MainAgent, prompt("next"))
			must(t, flush(j))
			damage(t, j.dir, pattern, text)
			closeWithCheckpoint(t, j)

			_, err := Resume(j.dir, zap.NewNop(), ignoreCommit, new(visibleSeqs))
			wantError(t, err, ErrDamaged)
		})
	}
}

// hideChanges makes the damage so far look like that of a failing disk, which changes a file and not its stamp.
func hideChanges(t *testing.T, dir string) {
	t.Helper()
	saved, err := readCheckpoint(dir)
	must(t, err)
	saved.head.seal, err = sealOf(dir)
	must(t, err)
	must(t, saved.write(dir))
}

func TestADamagedIndexThatLeavesNoStampFailsTheFirstSave(t *testing.T) {
	dir := checkpointed(t)
	tables, err := filepath.Glob(filepath.Join(dir, "db/*.sst"))
	must(t, err)
	rewrite(t, tables[0], func(table []byte) []byte {
		table[len(table)-40]++
		return table
	})
	hideChanges(t, dir)

	j := resume(t, dir, true)
	j.Append(record.MainAgent, prompt("next"))
	if err := j.Close(t.Context(), new(visibleSeqs)); err == nil {
		t.Error("the record was saved")
	}

	_, err = Resume(dir, zap.NewNop(), ignoreCommit, new(visibleSeqs))
	wantError(t, err, ErrDamaged)
}

func TestDamageThatLeavesNoStampIsFoundByTheFirstRead(t *testing.T) {
	for _, isOpen := range []bool{false, true} {
		dir := checkpointed(t)
		damage(t, dir, "db/*.sst", "the first")
		hideChanges(t, dir)

		j, err := Resume(dir, zap.NewNop(), ignoreCommit, new(visibleSeqs))
		must(t, err)
		if isOpen {
			j.Append(record.MainAgent, prompt("next"))
		}
		_, err = j.Load()
		wantError(t, err, ErrDamaged)
		closeWithCheckpoint(t, j)

		_, err = Resume(dir, zap.NewNop(), ignoreCommit, new(visibleSeqs))
		wantError(t, err, ErrDamaged)
	}
}

func TestDamageThatAnotherReaderHasFoundEndsACheckpoint(t *testing.T) {
	for name, read := range map[string]func(dir string) error{
		"Read": func(dir string) error {
			_, err := Read(dir)
			return err
		},
		"Open": func(dir string) error {
			_, _, err := Open(dir, zap.NewNop(), ignoreCommit)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := checkpointed(t)
			damage(t, dir, "db/*.sst", "the first")
			hideChanges(t, dir)
			wantError(t, read(dir), ErrDamaged)

			_, err := Resume(dir, zap.NewNop(), ignoreCommit, new(visibleSeqs))
			wantError(t, err, ErrDamaged)
		})
	}
}
