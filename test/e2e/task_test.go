package e2e

import (
	"slices"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/sample"
)

func TestFixAFailingTest(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"auto by default": nil, "full access": {"--full-access"}} {
		t.Run(name, func(t *testing.T) {
			rig.EachProtocol(t, func(r *rig.Rig) {
				env, err := sample.GoEnvironment()
				r.Must(err)
				r.Env = append(r.Env, env...)
				for name, content := range sample.Files {
					r.Write(name, content)
				}
				r.GitInit()
				r.Model.Script(sample.Script()...)

				result := r.Ask(append(slices.Clone(flags), sample.Prompt)...)
				r.Contains(result.FinalOutput, "Fixed `Median`")
				rig.Equal(r, "calls", result.Statuses(), []string{"nonzero_exit", "success", "success", "success", "success", "success"})
				rig.Equal(r, "changes", r.Bash("go test ./... >/dev/null; git status --short"), " M median.go\n")
				rig.Equal(r, "reviews", len(r.Model.Reviews()), 0)
				r.Contains(r.Model.Last().System, sample.Files["AGENTS.md"], "git status at the start: clean", "git branch: main")
				rig.Equal(r, "replayed reasoning", r.Model.Last().Messages[1].Reasoning, "First see how it fails.")

				r.Model.Script(say("median.go"))
				resumed := r.Ask("--resume", result.SessionID, "which file was it?")
				rig.Equal(r, "id", resumed.SessionID, result.SessionID)
				r.Contains(r.Model.Last().Said(), sample.Prompt, "want 2.5", "edited median.go", "Fixed `Median`", "which file was it?")
				checkPrefixes(r)
			})
		})
	}
}

func TestTheFirstRequestIsSmall(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		carryOut(r)
		first := r.Model.Last()
		if len(first.Body) > 10_000 {
			r.Errorf("the first request has %d bytes", len(first.Body))
		}
		want := []string{"read_file", "glob_files", "grep_files", "edit_file", "write_file", "shell", "subagent", "web_fetch", "read_tool_result", "install_skill"}
		if first.Header.Get("ai-language-model-id") != "" {
			want = slices.Insert(want, len(want)-2, "exa_search")
		}
		rig.Equal(r, "tools", first.Tools, want)
	})
}

func TestChangesInTheSurroundingsAreAppended(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		r.Write("AGENTS.md", "old rule")
		r.GitInit()
		carryOut(r, shell("git checkout -qb feature"), write("AGENTS.md", "new rule"))
		r.Model.Script(say("ok"))
		r.Ask("-c", "again")
		r.Contains(r.Model.Last().Said(), "old rule", "git branch: main", "git branch: feature", "new rule", "permission mode: auto", "again")
		checkPrefixes(r)
	})
}

func TestAConversationCanChangeProviders(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "alpha")
	odd := read("a.txt")
	odd.ID = "functions.read_file:0"
	r.Model.Script(reply{Reasoning: "unsigned thought", Calls: append(do().Calls, odd)}, say("one"), say("two"))
	r.Ask("first")
	r.Ask("-c", "--provider", rig.Gateway, "second")
	last := r.Model.Last()
	r.Lacks(string(last.Body), "unsigned thought", odd.ID)
	r.Contains(last.Said(), "first", "alpha", "one", "second")
}
