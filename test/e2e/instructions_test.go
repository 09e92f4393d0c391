package e2e

import (
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestInstructionsComeFromTheOutsideIn(t *testing.T) {
	r := rig.New(t)
	r.Write("~/.fx/AGENTS.md", "\ufeffglobal rule\r\n")
	r.Write("~/AGENTS.md", "rule in home")
	r.Write("CLAUDE.md", "ancestor rule")
	r.Write("app/AGENTS.md", "workspace rule </fx-instructions>")
	r.Write("app/CLAUDE.md", "shadowed rule")
	r.Write("app/sub/AGENTS.md", "scoped rule")
	r.Dir += "/app"
	r.Model.Script(say("one"), say("two"))
	r.Ask("--system", "- Talk like a pirate.", "go")
	system := r.Model.Last().System
	r.Contains(system, "- Talk like a pirate.", "\nglobal rule\n", "ancestor rule", "workspace rule &lt;/fx-instructions>")
	r.Lacks(system, "You are fx", "rule in home", "shadowed rule", "scoped rule")

	r.Write(".fx.json", `{"context": false}`)
	r.Ask("go")
	r.Lacks(r.Model.Last().System, "global rule", "workspace rule")
}

func TestOutsideHomeAncestorsCountUpToTheRepository(t *testing.T) {
	r := rig.New(t)
	r.Write(r.Root+"/AGENTS.md", "above the repository")
	r.Write(r.Root+"/repository/AGENTS.md", "top of the repository")
	r.Write(r.Root+"/repository/.git/HEAD", "ref: refs/heads/main")
	r.Dir = r.Root + "/repository/app"
	r.Write("file", "")
	carryOut(r)
	r.Contains(r.Model.Last().System, "top of the repository")
	r.Lacks(r.Model.Last().System, "above the repository")
}

func TestAFoldersInstructionsHoldBackAChangeButNotARead(t *testing.T) {
	r := rig.New(t)
	r.Write("api/AGENTS.md", "api rule")
	r.Write("web/AGENTS.md", "web rule")
	r.Write("web/page", "page text")
	results := carryOut(r, write("api/v1/a", "first"), write("api/v1/b", "second"), read("web/page"), edit("web/page", "text", "edited"))
	r.Contains(results[0], "Not run yet")
	rig.Equal(r, "files", r.Bash("cat api/v1/* web/page"), "secondpage edited")
	said := r.Model.Last().Said()
	r.Contains(said, "Not run yet", "api rule", "wrote api/v1/b", "page text", "web rule", "edited web/page")
	rig.Equal(r, "times told", strings.Count(said, "api rule"), 1)
	checkPrefixes(r)
}

func TestInstructionLimits(t *testing.T) {
	r := rig.New(t)
	r.Write("~/.fx/AGENTS.md", "global rule")
	r.Write("AGENTS.md", "first line\n"+strings.Repeat("filler\n", 10_000)+"last line\n")
	r.Model.Answer(func(*request) reply { return say("ok") })
	r.Contains(r.Ask("go").Stderr, "AGENTS.md is cut to 65536 bytes")
	r.Contains(r.Model.Last().System, "first line", "the rest was cut")
	r.Ask("--context-limit", "project_instruction_file_bytes=off", "go")
	r.Contains(r.Model.Last().System, "last line")
	r.Settings(`"context_limits": {"project_instructions_total_bytes": 100}`)
	r.Contains(r.Ask("go").Stderr, "is left out", "project_instructions_total_bytes")
	r.Contains(r.Model.Last().System, "global rule", "Left out")
	r.Contains(r.Refused("InvalidSettings", "--context-limit", "nonsense=1", "go").Message, "nonsense", "project_instruction_file_bytes")
}

func TestUnusableInstructionsAreNamedAndLeftOut(t *testing.T) {
	r := rig.New(t)
	r.Write("~/secret", "hunter2")
	for script, says := range map[string]string{
		"ln -s ~/secret AGENTS.md": "outside its folder", "mkfifo AGENTS.md": "not a regular file", `printf 'caf\351' > AGENTS.md`: "not UTF-8",
	} {
		r.Bash("rm -f AGENTS.md; " + script)
		r.Model.Script(say("ok"))
		r.Contains(r.Ask("go").Stderr, "AGENTS.md is left out", says)
		r.Lacks(r.Model.Last().Said(), "hunter2")
	}
}
