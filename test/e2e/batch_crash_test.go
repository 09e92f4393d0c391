package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

// TestABatchKilledAtRandomMoments has four tasks for each kill, so FX_TEST_KILLS=50 makes it 200 tasks.
func TestABatchKilledAtRandomMoments(t *testing.T) {
	kills, random := killPlan(3, 21)
	count := 4 * kills

	var prompts, want []string
	for n := 1; n <= count; n++ {
		const format = `{"prompt":"$ echo %d >> $LOG; echo made >> file%[1]d","check":"echo check %[1]d >> $LOG"}`
		prompts = append(prompts, fmt.Sprintf(format, n))
		want = append(want, fmt.Sprint(n), fmt.Sprint("check ", n))
	}
	r := batchRig(rig.New(t), prompts...)
	args := []string{"batch", "run", r.Path("~/tasks"), "--setup", `echo "$PWD" >> $LOG.setup`}

	landed := 0
	for left := kills; left > 0; left-- {
		// The kills are spread over the batch. A third of them aim at the start-up, when worktrees are made and
		// conversations are taken up again.
		logged := strings.Count(r.Read("~/log"), "\n")
		mark := logged + random.IntN(max((len(want)-logged-8)/left, 1)*2)
		maxDelay := 30 * time.Millisecond
		if random.IntN(3) == 0 {
			mark = 0
			maxDelay = 250 * time.Millisecond
		}

		fx := r.Start(args...)
		r.Until("the batch gets on", func() bool { return strings.Count(r.Read("~/log"), "\n") >= min(mark, len(want)) })
		time.Sleep(time.Duration(random.Int64N(int64(maxDelay))))
		if fx.Stop(syscall.SIGKILL).Signal == syscall.SIGKILL {
			landed++
		}

		if saved := r.Bash("ls ~/.fx/batches/*/batch.json 2> /dev/null || true"); saved != "" {
			args = []string{"batch", "resume", "last"}
		}
	}
	result := batchJSON(r, 0, args[1:]...)
	t.Logf("%d tasks, and %d of %d kills met a running fx", count, landed, kills)

	commands := strings.Split(strings.TrimSpace(r.Read("~/log")), "\n")
	rig.Equal(r, "commands and checks", slices.Sorted(slices.Values(commands)), slices.Sorted(slices.Values(want)))
	rig.Equal(r, "setups that ran twice", r.Bash("sort ~/log.setup | uniq -d"), "")
	rig.Equal(r, "conversations", len(rig.Decode[struct{ Sessions []struct{} }](r,
		r.Succeed("sessions", "--all", "--limit", "100", "--json")).Sessions), min(count, 100))
	for _, task := range result.Tasks {
		rig.Equal(r, "changed files", task.ChangedFiles, []string{"file" + task.ID})
	}
	checkNoWorktrees(r)
	r.Until("every process has gone", func() bool { return len(r.Processes()) == 0 })

	r.Succeed("batch", "apply", "last")
	rig.Equal(r, "the results", r.Bash("cat file*"), strings.Repeat("made\n", count))
	_, err := os.Stat(r.Path(".git/index.lock"))
	rig.Equal(r, "git is left unlocked", os.IsNotExist(err), true)
}
