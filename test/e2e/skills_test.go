package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

func writeSkill(r *rig.Rig, dir, name, description string) {
	r.Write(dir+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nBody of %s.\n", name, description, dir))
}

func TestSkillsLoadAsOthersWroteThem(t *testing.T) {
	r := rig.New(t)
	r.Write(".claude/skills/bom/SKILL.md", "\ufeff---\r\nname: bom\r\ndescription: \"With a \\\"mark\\\"\"\r\nmetadata:\r\n  name: other\r\n---\r\nBody.")
	writeSkill(r, "skills/colon", "colon", "Use when: tests fail")
	writeSkill(r, "~/.fx/skills/folded", "folded", ">-\n  One line\n  and another")
	writeSkill(r, "~/.codex/skills/plain", "plain", "One line\n  continued")
	r.Write("~/.agents/skills/bare/SKILL.md", "No front matter.")
	r.Write("skills/open/SKILL.md", "---\nname: open\n")
	writeSkill(r, "~/store/far", "far", "From a store")
	r.Bash("mkdir .agents; ln -s ../.claude/skills .agents/skills; ln -s ~/store/far skills/far; ln -s nowhere skills/broken; ln -s ~/store/far ~/.fx/skills/far")
	r.Model.Answer(func(*request) reply { return say("ok") })
	r.Contains(r.Ask("go").Stderr, "skills/broken", "repair", "skills/far", "skill_symlink_authorities", "skills/open", "no closing", "~/.fx/skills/far", "not followed")
	r.Contains(r.Model.Last().System, "- colon (skills/colon): Use when: tests fail\n- bom (.claude/skills/bom): With a \"mark\"\n"+
		"- folded (~/.fx/skills/folded): One line and another\n- plain (~/.codex/skills/plain): One line continued\n- bare (~/.agents/skills/bare)\n")
	r.Setenv("FX_SKILL_SYMLINK_AUTHORITIES", r.Home+"/store")
	r.Ask("go")
	r.Contains(r.Model.Last().System, "From a store")
}

func TestTheCatalogKeepsToItsBudget(t *testing.T) {
	r := rig.New(t)
	for i := range 40 {
		writeSkill(r, fmt.Sprintf("skills/s%02d", i), fmt.Sprintf("s%02d", i), strings.Repeat("words ", 100)+fmt.Sprintf("topic%02d", i))
	}
	catalog := func() string {
		_, list, _ := strings.Cut(r.Model.Last().System, "- s00")
		list, _, _ = strings.Cut(list, "\n\n")
		return list
	}
	carryOut(r)
	rig.Equal(r, "shortened to fit", len(catalog()) > 7800 && len(catalog()) <= 8000 && strings.Contains(catalog(), "s39"), true)
	r.SettingsWithModel(`{"context_window": 400000}`, "")
	carryOut(r)
	r.Contains(catalog(), "topic39")
	r.Settings(`"context_limits": {"skill_catalog_bytes": 200}`)
	r.Contains(carryOut(r, find("topic39"))[0], `"location":"skills/s39"`)
	r.Contains(catalog(), "s09", "30 more are not listed")
}

func TestSkillsAreLoadedByMentionOrByTool(t *testing.T) {
	r := rig.New(t)
	writeSkill(r, "skills/notes", "notes", "Release notes")
	writeSkill(r, "skills/twin", "twin", "One")
	writeSkill(r, "~/.claude/skills/twin", "twin", "Two")
	r.Write("skills/notes/ref/a.md", "A reference.")
	r.Write("secret", "private")
	r.Bash("ln -s ../../secret skills/notes/link")
	r.Model.Answer(func(*request) reply { return say("ok") })
	for prompt, loads := range map[string]bool{
		"write $notes.": true, "/notes now": true, "Please use the notes skill": true, "$twin (~/.claude/skills/twin)": true,
		"echo $HOME `$notes` a/$notes": false, "do not use the notes skill": false, "$twin": false,
	} {
		result := r.Ask(prompt)
		rig.Equal(r, prompt, []bool{strings.Contains(r.Model.Last().Said(), "Body of"), strings.Contains(result.Stderr, "Skills loaded"), result.Steps == 0}, []bool{loads, loads, true})
	}
	r.Contains(r.Ask("$twin").Stderr, "2 skills are named twin")

	load := func(resource string) reply {
		return do(tool("skill", "location", "skills/notes", "resource", resource))
	}
	r.Model.Script(load(""), load("ref/a.md"), load("../../secret"), load("link"), do(tool("skill", "name", "notes").With("offset", "4")))
	r.Ask("go")
	r.Contains(strings.Join(r.Model.Last().Results(), "|"), `<skill_content name="notes"`, "Body of", "|", "A reference.", "|", "not inside", "|", "a link", "|", ">\nname: notes")
	r.Settings(`"context_limits": {"skill_chunk_bytes": 10}, "permission": {"skill": {"twin": "deny"}}`)
	r.Model.Script(load(""), do(tool("skill", "location", "skills/twin")))
	rig.Equal(r, "statuses", r.Ask("go").Statuses(), []string{"tool_failed", "policy_denied"})
}

func TestSkillsAreInstalled(t *testing.T) {
	r := rig.New(t)
	writeSkill(r, "~/source/pack/one", "one", "The first")
	writeSkill(r, "~/source/pack/two", "two", "The second")
	r.Bash(`cd ~/source; echo 'echo hi' > pack/one/run; chmod +x pack/one/run; git init -q; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm start
		git config --global url.file://$HOME/source.insteadOf https://github.com/acme/skills`)
	r.Model.Script(do(tool("install_skill", "source", "acme/skills@one")), do(tool("skill", "location", "one")), do(tool("install_skill", "source", "acme/skills@one", "skill", "two")), say("done"))
	rig.Equal(r, "statuses", r.Ask("go").Statuses(), []string{"success", "success", "tool_failed"})
	rig.Equal(r, "reviews", len(r.Model.Reviews()), 2)
	rig.Equal(r, "what is there", r.Bash("ls -A ~/.fx/skills; ~/.fx/skills/one/run"), "one\nhi\n")

	r.Model.Answer(func(*request) reply { return say("Used.") })
	w := r.Shell()
	w.Say("/skills add npx skills add https://skills.sh/acme/skills --skill=two -y", "installed two")
	w.Say("/skills add ~/source --skill three", "no usable skill named three")
	w.Say("/skills create mine", "created")
	w.Say("/skills remove one", "removed one")
	w.Say("/skills", "Skills 2", "mine", "The second")
	w.Type(rig.Esc, "try $tw")
	w.Shows("Skills 1")
	w.Say(rig.Tab+"now", "┃ try $two now", "Skills loaded: two", "Used.")
	r.Contains(r.Model.Last().Said(), "Body of ~/source/pack/two")
	w.Hides("Esc stops it")
	w.Say("/mine please", "Skills loaded: mine")
	w.Quit()
}

// BenchmarkFirstRequest compares a bare profile with one of 20 servers of 100 tools, and 200 skills.
func BenchmarkFirstRequest(b *testing.B) {
	bare, full := rig.Serial(b), rig.Serial(b)
	var entries []string
	for i := range 200 {
		writeSkill(full, fmt.Sprint("~/.fx/skills/skill", i), fmt.Sprint("skill", i), strings.Repeat("words ", 40))
		entries = append(entries, server(fmt.Sprint("server", i), "wide", ""))
	}
	withServers(full, entries[:20]...)
	bare.Binary()
	var took [2]time.Duration
	for b.Loop() {
		for i, r := range []*rig.Rig{bare, full} {
			started := time.Now()
			carryOut(r)
			took[i] += r.Model.Last().Arrived.Sub(started)
		}
	}
	full.Contains(string(full.Model.Last().Body), "server19", "skill199")
	full.Lacks(string(full.Model.Last().Body), "schema-mark")
	b.ReportMetric(took[0].Seconds()*1000/float64(b.N), "bare-ms")
	b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "full-ms")
}
