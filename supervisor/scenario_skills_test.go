package supervisor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fx/fx/test/scripted"
)

// writeSkill makes a skill whose body is "Body of" and its folder.
func (s *scenario) writeSkill(dir, name, description string) {
	const format = "---\nname: %s\ndescription: %s\n---\nBody of %s.\n"
	s.write(dir+"/SKILL.md", fmt.Sprintf(format, name, description, dir))
}

// writeLongSkills makes the skills s00 to s39. The description of s07 ends in "topic07".
func (s *scenario) writeLongSkills() {
	for i := range 40 {
		name := fmt.Sprintf("s%02d", i)
		s.writeSkill("skills/"+name, name, strings.Repeat("words ", 100)+fmt.Sprintf("topic%02d", i))
	}
}

// listOfLongSkills returns what the last system prompt has of those skills.
func (s *scenario) listOfLongSkills() string {
	_, list, _ := strings.Cut(s.model.Last().System, "- s00")
	list, _, _ = strings.Cut(list, "\n\n")
	return list
}

func loadSkill(location, resource string) scripted.Call {
	return tool("skill", "location", location, "resource", resource)
}

func TestSkillsLoadAsOthersWroteThem(t *testing.T) {
	s := newScenario(t)
	s.write(".claude/skills/bom/SKILL.md",
		"\ufeff---\r\nname: bom\r\ndescription: \"With a \\\"mark\\\"\"\r\nmetadata:\r\n  name: other\r\n---\r\nBody.")
	s.symlink("../.claude/skills", ".agents/skills")
	s.writeSkill("skills/colon", "colon", "Use when: tests fail")
	s.writeSkill("~/.fx/skills/folded", "folded", ">-\n  One line\n  and another")
	s.writeSkill("~/.codex/skills/plain", "plain", "One line\n  continued")
	s.write("~/.agents/skills/bare/SKILL.md", "No front matter.")

	system, _ := s.systemPrompt(options{})

	s.contains(system, `- colon (skills/colon): Use when: tests fail
- bom (.claude/skills/bom): With a "mark"
- folded (~/.fx/skills/folded): One line and another
- plain (~/.codex/skills/plain): One line continued
- bare (~/.agents/skills/bare)
`)
}

func TestABrokenSkillIsNamedAndLeftOut(t *testing.T) {
	s := newScenario(t)
	s.write("skills/open/SKILL.md", "---\nname: open\n")
	s.symlink("nowhere", "skills/broken")

	system, notices := s.systemPrompt(options{})

	s.contains(notices, "skills/broken", "repair", "skills/open", "no closing")
	s.lacks(system, "skills/broken", "skills/open")
}

func TestALinkToASkillElsewhereNeedsAnAuthority(t *testing.T) {
	s := newScenario(t)
	s.writeSkill("~/store/far", "far", "From a store")
	s.symlink(s.path("~/store/far"), "skills/far")
	s.symlink(s.path("~/store/far"), "~/.fx/skills/far")

	system, notices := s.systemPrompt(options{})
	s.contains(notices, "skills/far", "skill_symlink_authorities", "~/.fx/skills/far", "not followed")
	s.lacks(system, "From a store")

	s.setenv("FX_SKILL_SYMLINK_AUTHORITIES", s.path("~/store"))
	system, _ = s.systemPrompt(options{})
	s.contains(system, "From a store")
}

func TestDescriptionsOfSkillsAreShortenedToFitTheWindow(t *testing.T) {
	s := newScenario(t)
	s.writeLongSkills()

	s.carryOut()
	s.checkBetween("bytes of the list", len(s.listOfLongSkills()), 7801, 8000)
	s.contains(s.listOfLongSkills(), "s39")

	s.useMetadata(`{"context_window": 400000}`, "")
	s.carryOut()
	s.contains(s.listOfLongSkills(), "topic39")
}

func TestASkillThatIsNotListedCanBeFound(t *testing.T) {
	s := newScenario(t)
	s.useSettings(`"context_limits": {"skill_catalog_bytes": 200}`)
	s.writeLongSkills()

	results := s.carryOut(tool("capability_search", "query", "topic39"))

	s.contains(s.listOfLongSkills(), "s09", "30 more are not listed")
	s.contains(results[0], "(location skills/s39)")
}

func TestTheSkillListKeepsItsSizeWhenTheWindowIsLearned(t *testing.T) {
	s := newScenario(t)
	s.setenv("FX_PROVIDER", viaGateway)
	s.model.Catalog(`{"data":[{"id":"spacexai/grok-4.7","context_window":1000000,"tags":["tool-use"]}]}`)
	s.writeLongSkills()

	s.carryOut(read("a"))

	equal(s, "catalogs fetched", len(s.model.Fetches()), 1)
	s.checkCacheable()
}

func TestAMentionLoadsASkill(t *testing.T) {
	t.Parallel()

	tests := []struct {
		prompt string
		loads  bool
		notice string
	}{
		{prompt: "write $notes.", loads: true},
		{prompt: "/notes now", loads: true},
		{prompt: "Please use the notes skill", loads: true},
		{prompt: "$twin (~/.claude/skills/twin)", loads: true},
		{prompt: "echo $HOME `$notes` a/$notes"},
		{prompt: "do not use the notes skill"},
		{prompt: "$twin", notice: "2 skills are named twin"},
	}

	for _, test := range tests {
		t.Run(test.prompt, func(t *testing.T) {
			s := newScenario(t)
			s.writeSkill("skills/notes", "notes", "Release notes")
			s.writeSkill("skills/twin", "twin", "One")
			s.writeSkill("~/.claude/skills/twin", "twin", "Two")
			s.model.Script(say("ok"))

			result := s.ask(test.prompt)

			equal(s, "the model has it", strings.Contains(s.lastSaid(), "Body of"), test.loads)
			equal(s, "the user is told", strings.Contains(result.notices(), "Skills loaded"), test.loads)
			equal(s, "calls", result.statuses(), nil)
			s.contains(result.notices(), test.notice)
		})
	}
}

func TestTheSkillToolReadsOnlyInsideTheSkill(t *testing.T) {
	s := newScenario(t)
	s.writeSkill("skills/notes", "notes", "Release notes")
	s.write("skills/notes/ref/a.md", "A reference.")
	s.write("secret", "private")
	s.symlink("../../secret", "skills/notes/link")

	s.statusesOf(
		loadSkill("skills/notes", ""),
		loadSkill("skills/notes", "ref/a.md"),
		loadSkill("skills/notes", "../../secret"),
		loadSkill("skills/notes", "link"),
		tool("skill", "name", "notes").With("offset", "4"),
	)

	results := s.model.Last().Results()
	s.contains(results[0], `<skill_content name="notes"`, "Body of")
	s.contains(results[1], "A reference.")
	s.contains(results[2], "not inside")
	s.contains(results[3], "a link")
	s.contains(results[4], ">\nname: notes")
}

func TestLimitsAndRulesApplyToTheSkillTool(t *testing.T) {
	s := newScenario(t)
	s.useSettings(`"context_limits": {"skill_chunk_bytes": 10}, "permission": {"skill": {"denied": "deny"}}`)
	s.writeSkill("skills/notes", "notes", "Release notes")
	s.writeSkill("skills/denied", "denied", "One")

	statuses := s.statusesOf(loadSkill("skills/notes", ""), loadSkill("skills/denied", ""))

	equal(s, "calls", statuses, []string{"tool_failed", "policy_denied"})
}
