package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// threeTurns saves a conversation with tables and value logs. Killed, it also has
// a memory table.
func threeTurns(r *rig.Rig, killed bool) (id string, said []string) {
	echo(r)
	said = []string{"first", "second " + strings.Repeat("long ", 2000), "third"}
	id = r.Ask(said[0]).SessionID
	r.Ask("-c", said[1])
	if !killed {
		r.Ask("-c", said[2])
		return id, said
	}
	r.Model.Script(reply{Text: "wait", Hold: make(chan struct{})})
	fx := r.Start("ask", "-c", said[2])
	fx.Await("wait")
	fx.Stop(syscall.SIGKILL)
	return id, said
}

func TestDamageToEachKindOfFile(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		suffix string
		killed bool
		// vital is set if some damage to the file must be reported.
		vital bool
	}{
		{suffix: ".sst", vital: true},
		{suffix: ".sst", killed: true, vital: true},
		{suffix: ".vlog", vital: true},
		{suffix: ".vlog", killed: true, vital: true},
		{suffix: ".mem", killed: true, vital: true},
		{suffix: "MANIFEST", vital: true},
		{suffix: "MANIFEST", killed: true, vital: true},
		{suffix: "KEYREGISTRY", vital: true},
		{suffix: "DISCARD", killed: true},
	} {
		t.Run(fmt.Sprint(c.suffix, " killed=", c.killed), func(t *testing.T) {
			r := rig.New(t)
			id, said := threeTurns(r, c.killed)
			dir := conversationDir(r, id)
			r.Bash("cp -R " + dir + " ~/intact")

			// Of several files, the second is in the middle of the conversation.
			files, err := filepath.Glob(dir + "/db/*" + c.suffix)
			r.Must(err)
			path := files[min(1, len(files)-1)]
			content := []byte(r.Read(path))
			// Some files are allocated ahead, and end in zeros that hold nothing.
			used := max(len(bytes.TrimRight(content, "\x00")), 16)

			reported := false
			checkAndRestore := func() {
				if checkDamaged(r, id, said) {
					reported = true
				}
				r.Bash("rm -r ~/.fx/conversations/*; cp -R ~/intact " + dir)
			}
			for _, offset := range []int{0, used / 3, used - 9, used - 1} {
				t.Logf("%s: byte %d of %d is flipped", filepath.Base(path), offset, used)
				writeByte(r, path, offset, ^content[offset])
				checkAndRestore()

				t.Logf("%s: cut at byte %d of %d", filepath.Base(path), offset, used)
				r.Must(os.Truncate(path, int64(offset)))
				checkAndRestore()
			}

			rig.Equal(r, "some damage was reported", reported, c.vital)
		})
	}
}

func writeByte(r *rig.Rig, path string, offset int, value byte) {
	r.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	r.Must(err)
	_, err = file.WriteAt([]byte{value}, int64(offset))
	r.Must(err)
	r.Must(file.Close())
}

// checkDamaged resumes a damaged conversation, and accepts two outcomes. Either the conversation is
// whole after all, or fx reports the damage, leaves the files alone and can recover the first
// turns. It returns true for the second.
func checkDamaged(r *rig.Rig, id string, said []string) bool {
	r.Helper()
	dir := conversationDir(r, id)
	before := r.Files(dir)

	result := r.Try("--resume", id, "next")
	if result.ExitCode == 0 {
		rig.Equal(r, "prompts", prompts(r, id), append(slices.Clone(said), "next"))
		r.Contains(r.Model.Last().Said(), "answer 1", "answer 2")
		return false
	}
	rig.Equal(r, "error", result.Error, "SessionDamaged")
	r.Contains(result.Message, "fx session recover "+id)

	type recovery struct {
		ID string `json:"recovered_id"`
	}
	recovered := rig.Decode[recovery](r, r.Succeed("session", "recover", id, "--json")).ID
	rig.Equal(r, "the damaged files", r.Files(dir), before)

	kept := prompts(r, recovered)
	rig.Equal(r, "recovered prompts", kept, said[:max(len(kept), 1)])
	r.Ask("--resume", recovered, "next")
	return true
}

func TestRecoveryKeepsAllThatIsIntact(t *testing.T) {
	r := rig.New(t)
	summariseAs(r, say("THE SUMMARY"))
	r.Model.Script(do(shell("echo ran >> log; for ((i = 0; i < 9000; i++)); do echo line-$i.; done")))
	id, said := threeTurns(r, false)
	r.Succeed("session", "compact", id)

	// A healthy conversation is not copied.
	r.Contains(r.Succeed("session", "recover", id), "healthy")
	rig.Equal(r, "conversations", listed(r), []string{id})

	// Every command that meets the damage names the remedy.
	r.Bash("cd " + conversationDir(r, id) + "; rm db/MANIFEST summary.json")
	for _, command := range [][]string{
		{"session", id},
		{"session", "fork", id},
		{"session", "undo", id},
		{"ask", "-c", "go"},
		{"sessions"},
	} {
		r.Contains(r.Run(command...).Stderr, "fx session recover "+id)
	}

	// The copy has the turns and the summary, and does not run the command again.
	r.Contains(r.Succeed("session", "recover", id), "recovered 3 turns into")
	rig.Equal(r, "prompts", prompts(r, "last"), said)
	r.Ask("-c", "go on")
	r.Contains(r.Model.Last().Said(), "THE SUMMARY", "go on")
	rig.Equal(r, "runs", r.Read("log"), "ran\n")

	// It also has the command's whole output.
	recovered := listed(r)[0]
	output := r.Bash("cat " + conversationDir(r, recovered) + "/terminals/*.out")
	rig.Equal(r, "lines of output", strings.Count(output, "\n"), 9000)
}

func TestAFormatFromANewerFxIsRefusedUntouched(t *testing.T) {
	r := rig.New(t)
	id, _ := threeTurns(r, false)
	dir := conversationDir(r, id)
	r.Write(dir+"/format", "2\n")
	before := r.Files(dir)

	r.Contains(r.Refused("SessionFormatTooNew", "-c", "go").Message, "upgrade fx")
	for _, verb := range []string{"show", "recover", "fork", "undo", "remove"} {
		r.Contains(r.Run("session", verb, id, "--json").Stdout, "SessionFormatTooNew")
	}
	r.Contains(r.Run("sessions", "prune", "--older-than", "0s").Stderr, "kept "+id)

	rig.Equal(r, "files", r.Files(dir), before)
}

func TestAFullDiskPausesTheTurn(t *testing.T) {
	r := rig.New(t)
	r.WithFaults()
	r.Setenv("FX_FAULTS_DISK_FULL", r.Path("full"))

	checkFullDisk(r, "touch full", "rm full")

	// A prompt that was never saved leaves no turn to finish.
	r.Write("full", "")
	r.Contains(r.Refused("SaveFailed", "a new conversation").Message, "run this command again")
}

// This test needs the right to mount, so it is skipped for an ordinary user.
func TestARealFullDisk(t *testing.T) {
	r := rig.New(t)
	disk := mountSmallDisk(r, "~/.fx/conversations", "size=24m")

	filler := disk + "/filler"
	checkFullDisk(r, "cat /dev/zero > "+filler+" 2>/dev/null || true", "rm "+filler)
}

func TestADiskThatIsOutOfInodes(t *testing.T) {
	r := rig.New(t)
	disk := mountSmallDisk(r, "~/.fx/conversations", "size=64m,nr_inodes=200")

	fill := "touch " + disk + "/filler{1..200} 2>/dev/null || true"
	checkFullDisk(r, fill, "rm "+disk+"/filler*")

	r.Bash(fill)
	r.Contains(r.Refused("SaveFailed", "a new conversation").Message, "out of inodes", "delete some files")
	r.Contains(r.Refused("SaveFailed", "-c", "an old one").Message, "out of inodes", "delete some files")
}

func TestAResumeNeedsNoRoomInTheTemporaryFolder(t *testing.T) {
	r := rig.New(t)
	threeTurns(r, true)
	disk := mountSmallDisk(r, r.Root+"/tmp", "size=64k")
	r.Bash("cat /dev/zero > " + disk + "/filler 2>/dev/null || true")
	r.Model.Script(do(shell("echo ran")), say("done"))

	rig.Equal(r, "calls", r.Ask("-c", "go on").Statuses(), []string{"success"})
	rig.Equal(r, "what is beside the conversation", r.Bash("ls -A ~/.fx/conversations"), listed(r)[0]+"\n")
}

// mountSmallDisk puts a file system of its own at a folder until the test ends, and returns the folder's path.
// It skips the test for a user who may not mount one.
func mountSmallDisk(r *rig.Rig, folder, options string) string {
	r.Helper()
	path := r.Path(folder)
	r.Must(os.MkdirAll(path, 0o700))

	if r.Bash("mount -t tmpfs -o "+options+" tmpfs "+path+" 2>/dev/null || echo refused") != "" {
		r.Skip("a small file system cannot be mounted here")
	}
	r.Cleanup(func() { r.Bash("umount -l " + path) })
	return path
}

// checkFullDisk fills the disk between two commands of a turn, and finishes the turn once there is
// space again. The bash scripts fill and free make the disk full and undo that.
func checkFullDisk(r *rig.Rig, fill, free string) {
	r.Helper()
	first := do(shell("echo 1 >> log; echo one"))
	second := do(shell("echo 2 >> log"))
	r.Model.Script(first, when(func(*request) reply {
		r.Bash(fill)
		return second
	}))

	result := r.Refused("SaveFailed", "the prompt")
	r.Contains(result.Message, "no space left", "free some space", "--finish")

	// While the disk is full, nothing more runs, but what is saved can be read.
	r.Refused("SaveFailed", "-c", "--finish")
	r.Refused("SaveFailed", "another conversation")
	r.Contains(r.Succeed("session", "export", "last"), "the prompt", "]\none\n")
	rig.Equal(r, "effects", r.Read("log"), "1\n")

	// The reply with the second command was never saved, so the model is asked for it again.
	r.Bash(free)
	r.Model.Script(second, say("done"))
	r.Ask("-c", "--finish")
	r.Contains(r.Model.Last().Said(), "the prompt", "]\none\n")
	rig.Equal(r, "effects", r.Read("log"), "1\n2\n")
}

// Past half a megabyte, fx releases the memory pages of the journal that it has written. This
// conversation has more than a megabyte.
func TestALargeConversationIsReadBackWhole(t *testing.T) {
	r := rig.New(t)
	var calls []scripted.Call
	for i := range 40 {
		name := fmt.Sprint(i)
		r.Write(name, strings.Repeat("line of file "+name+"\n", 1900))
		calls = append(calls, read(name))
	}
	results := carryOut(r, calls...)

	r.Model.Script(say("again"))
	r.Ask("-c", "more")

	rig.Equal(r, "the results after a resume", r.Model.Last().Results(), results)
}
