package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

// writeSkill makes a skill whose body is "Body of" and its folder.
func writeSkill(r *rig.Rig, dir, name, description string) {
	const format = "---\nname: %s\ndescription: %s\n---\nBody of %s.\n"
	r.Write(dir+"/SKILL.md", fmt.Sprintf(format, name, description, dir))
}

// publishSkills makes a repository with the skills "one" and "two", which git takes for
// github.com/acme/skills.
func publishSkills(r *rig.Rig) {
	writeSkill(r, "~/source/pack/one", "one", "The first")
	writeSkill(r, "~/source/pack/two", "two", "The second")

	r.Bash(`cd ~/source
		echo 'echo hi' > pack/one/run; chmod +x pack/one/run
		git init -q; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm start
		git config --global url.file://$HOME/source.insteadOf https://github.com/acme/skills`)
}

func TestTheModelInstallsASkill(t *testing.T) {
	r := rig.New(t)
	publishSkills(r)
	r.Model.Script(
		do(tool("install_skill", "source", "acme/skills@one")),
		do(tool("skill", "location", "one")),
		do(tool("install_skill", "source", "acme/skills@one", "skill", "two")),
		say("done"),
	)

	rig.Equal(r, "calls", r.Ask("go").Statuses(), []string{"success", "success", "tool_failed"})
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 2)
	rig.Equal(r, "what is installed", r.Bash("ls -A ~/.fx/skills"), "one\n")
	rig.Equal(r, "what its program prints", r.Bash("~/.fx/skills/one/run"), "hi\n")
}

func TestTheInterfaceManagesSkills(t *testing.T) {
	r := rig.New(t)
	publishSkills(r)
	writeSkill(r, "~/.fx/skills/one", "one", "The first")
	r.Model.Answer(func(*request) reply { return say("Used.") })

	w := r.Shell()
	w.Say("/skills add npx skills add https://skills.sh/acme/skills --skill=two -y", "installed two")
	w.Say("/skills add ~/source --skill three", "no usable skill named three")
	w.Say("/skills create mine", "created")
	w.Say("/skills remove one", "removed one")
	w.Say("/skills", "Skills · 2", "mine", "The second")

	w.Type(rig.Esc, "try $tw")
	w.Shows("Skills · 1")
	w.Say(rig.Tab+"now", "┃ try $two now", "Skills loaded: two", "Used.")
	r.Contains(r.Model.Last().Said(), "Body of ~/source/pack/two")

	w.Say("/mine please", "Skills loaded: mine")
	w.Quit()
}

// BenchmarkFirstRequest compares a bare profile with one of 20 servers of 100 tools, and 200 skills.
func BenchmarkFirstRequest(b *testing.B) {
	bare := rig.Serial(b)
	bare.Binary() // This builds fx before the clock starts.

	full := rig.Serial(b)
	for i := range 200 {
		name := fmt.Sprint("skill", i)
		writeSkill(full, "~/.fx/skills/"+name, name, strings.Repeat("words ", 40))
	}
	var servers []string
	for i := range 20 {
		servers = append(servers, server(fmt.Sprint("server", i), "wide", ""))
	}
	withServers(full, servers...)

	untilRequest := func(r *rig.Rig) time.Duration {
		started := time.Now()
		carryOut(r)
		return r.Model.Last().Arrived.Sub(started)
	}

	var bareTook, fullTook time.Duration
	for b.Loop() {
		bareTook += untilRequest(bare)
		fullTook += untilRequest(full)
	}

	full.Contains(string(full.Model.Last().Body), "server19", "skill199")
	full.Lacks(string(full.Model.Last().Body), "schema-mark")
	b.ReportMetric(bareTook.Seconds()*1000/float64(b.N), "bare-ms")
	b.ReportMetric(fullTook.Seconds()*1000/float64(b.N), "full-ms")
}
