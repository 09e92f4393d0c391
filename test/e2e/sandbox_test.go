package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/sample"
)

// sandboxed makes a rig whose commands run in the sandbox. It skips the test if the kernel cannot
// enforce that.
func sandboxed(t *testing.T) *rig.Rig {
	r := rig.New(t)
	r.Settings(`"sandbox": "os"`)
	if strings.Contains(r.Run("doctor").Stdout, "this system has Landlock version") {
		t.Skip("this kernel cannot enforce the sandbox")
	}
	return r
}

func TestTheSandboxKeepsWritesInTheWorkspace(t *testing.T) {
	r := sandboxed(t)
	r.Write("~/kept", "old")
	r.Write("~/shared/file", "")
	r.Settings(fmt.Sprintf(`"sandbox": "os", "workspaces": {%q: {"additional_directories": [%q]}}`,
		r.Dir, r.Path("~/shared")))

	// The first command does only what is allowed, and each of the others writes outside.
	results := carryOut(r,
		shell(`mkdir d && echo a > d/in && mv d/in in && echo b > ../shared/file && `+
			`echo c > "$TMPDIR/t" && echo d > ~/.cache/c && cat ~/kept && echo filePerm`),
		shell("echo x > ~/direct"),
		shell(`bash -c 'bash -c "echo x > ~/grandchild"; true'`),
		shell("ln -s ../kept link; echo x > link; : > ~/kept; rm -f ~/kept; mv ~/kept ."),
		terminal("echo x > ~/terminal"),
	)

	r.Contains(results[0], "exit_code=0", "old")
	r.Lacks(results[0], "sandbox")
	rig.Equal(r, "the file in the workspace", r.Read("in"), "a\n")
	rig.Equal(r, "the file in the added folder", r.Read("~/shared/file"), "b\n")

	for _, result := range results[1:] {
		r.Contains(result, "Commands run in a sandbox")
	}
	r.Lacks(r.Bash("ls ~"), "direct", "grandchild", "terminal")
	rig.Equal(r, "the file outside", r.Read("~/kept"), "old")
}

func TestTheSandboxHidesTheProfileButForSkills(t *testing.T) {
	r := sandboxed(t)
	r.Write("~/.fx/auth.json", "hunter2")
	r.Write("~/.fx/skills/a/SKILL.md", "a skill")

	results := carryOut(r,
		shell("cat ~/.fx/auth.json; ln -s ~/.fx/auth.json link; cat link; ln ~/.fx/auth.json hard; cat hard"),
		shell("cat ~/.fx/skills/a/SKILL.md; echo x > ~/.fx/skills/a/SKILL.md; touch ~/.fx/new"),
	)

	r.Lacks(results[0], "hunter2")
	r.Contains(results[1], "a skill")
	rig.Equal(r, "the skill", r.Read("~/.fx/skills/a/SKILL.md"), "a skill")
	rig.Equal(r, "a new file exists", r.Exists("~/.fx/new"), false)
}

func TestTheSandboxRefusesARootThatHoldsTheProfile(t *testing.T) {
	r := sandboxed(t)
	r.Contains(r.Succeed("doctor"), "sandbox")
	r.Model.Script(do(shell("touch ran")), say("done"))

	r.Ask("--add-dir", r.Home, "go")

	r.Contains(r.Model.Last().Results()[0], "fx's own folder")
	rig.Equal(r, "the command ran", r.Exists("ran"), false)
	r.Contains(r.Run("--add-dir", r.Home, "doctor").Stdout, "fx's own folder")
}

func TestGoTestPassesInTheSandbox(t *testing.T) {
	r := sandboxed(t)
	setUpSampleTask(r)
	// No earlier build has had this file, so Go cannot answer from its cache.
	r.Write("unique.go", "package stats\n\nconst _ = `"+r.Root+"`\n")

	result := r.Ask(sample.Prompt)

	r.Contains(result.FinalOutput, "passes now")
}
