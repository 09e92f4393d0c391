package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestResumeFindsTheRightConversation(t *testing.T) {
	r := rig.New(t)
	r.Model.Answer(func(*request) reply { return say("ok") })
	r.Refused("NoSavedSessions", "-c", "go")
	first, second := r.Ask("first").SessionID, r.Ask("second").SessionID
	project := r.Dir
	r.Dir = r.Home
	r.Ask("in another workspace")
	r.Dir = project
	rig.Equal(r, "last", r.Ask("--resume", "last", "go").SessionID, second)
	r.Ask("--resume", first, "more")
	rig.Equal(r, "prompts", r.Model.Last().Texts("user"), []string{"first", "more"})
	r.Contains(r.Succeed("-c", "ask", "--json", "go"), first)
	for _, id := range []string{"last", "nosuchid", "../conversations/" + first} {
		r.Refused("SessionNotFound", "--resume-id", id, "go")
	}
	rig.Equal(r, "what others may read", r.Bash(`find ~/.fx/conversations -maxdepth 1 -perm -004`), "")
}

func TestNoSaveLeavesNothingBehind(t *testing.T) {
	r := rig.New(t)
	before := r.Files(r.Root)
	r.Model.Script(do(shell("echo hello")), say("done"), do(shell("echo begun; sleep 300")))
	rig.Equal(r, "id", r.Ask("--no-save", "--full-access", "go").SessionID, "")
	fx := r.Start("ask", "--no-save", "--stream-json", "go")
	fx.Await(`"tool_output"`, "begun")
	fx.Stop(syscall.SIGKILL)
	r.Until("the command and its folder are gone", func() bool { return len(r.Processes()) == 0 && r.Bash("ls -A $TMPDIR") == "" })
	rig.Equal(r, "files", r.Files(r.Root), before)
}

func TestRunsSideBySide(t *testing.T) {
	r := rig.New(t)
	hold := make(chan struct{})
	r.Model.Answer(func(request *request) reply {
		if prompts := request.Texts("user"); prompts[len(prompts)-1] == "slow" {
			return reply{Text: "waiting", Hold: hold}
		} else if len(request.Results()) == 0 {
			return do(shell("echo " + prompts[0]))
		}
		return say(request.Results()[0])
	})
	var runs []*rig.Process
	for i := range 8 {
		runs = append(runs, r.Start("ask", "--json", "--full-access", fmt.Sprint("run-", i)))
	}
	r.Succeed("sessions")
	var id string
	for i, run := range runs {
		result := rig.Decode[rig.Result](r, run.Wait().Stdout)
		r.Contains(result.FinalOutput, fmt.Sprint("run-", i))
		id = result.SessionID
	}
	r.Contains(r.Succeed("doctor"), "[ok] config", "[ok] sessions: 8 saved")
	rig.Equal(r, "listed", len(listed(r)), 8)

	holder := r.Start("ask", "--stream-json", "--resume", id, "slow")
	holder.Await("waiting")
	r.Contains(r.Refused("SessionBusy", "--resume", id, "intruder").Message, id, "busy")
	close(hold)
	rig.Equal(r, "status", holder.Wait().Status, 0)
	r.Ask("--resume", id, "after")
	r.Lacks(r.Model.Last().Said(), "intruder")
}

func TestAConversationThatIsRemovedUnderFxStopsIt(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(do(shell("rm -r ~/.fx/conversations/*/db"), shell("touch ran")))
	r.Contains(r.Refused("SaveFailed", "go").Message, "has been removed")
	rig.Equal(r, "it ran", r.Exists("ran"), false)
}

func TestWithoutAPlaceToSaveNothingRuns(t *testing.T) {
	r := rig.New(t)
	r.Write("~/.fx/conversations", "a file in the way")
	r.Model.Answer(func(*request) reply { return do(shell("touch ran")) })
	r.Contains(r.Refused("SaveFailed", "go").Message, "conversations", "--no-save")
	rig.Equal(r, "it ran", r.Exists("ran"), false)
	r.Setenv("HOME", "")
	r.Contains(r.Refused("SaveFailed", "go").Message, "FX_HOME")
}
