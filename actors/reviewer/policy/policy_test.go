package policy_test

import (
	"testing"

	"github.com/fx/fx/actors/reviewer/policy"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
)

// TestTheChecksComeInOrder starts with a policy to which every check applies. It then takes away
// whatever has just decided, one check at a time.
func TestTheChecksComeInOrder(t *testing.T) {
	action := run("make; one; two")
	p := granting(readOnly(fullAccess("allow bash *", "ask bash one", "deny bash two")), action)
	p.Remembered = []record.Remembered{{ID: 7, Effect: "deny", Identity: action.Identity()}}

	expect := func(step policy.Step, source, reason string) {
		t.Helper()
		got := p.Decide(action)
		if got.Step != step || got.Source != source || got.Reason != reason {
			t.Errorf("got %+v, want %s by %s: %s", got, step, source, reason)
		}
		if (got.Rule != nil) != (source == policy.SourceRule) {
			t.Errorf("a decision by %s has the rule %v", source, got.Rule)
		}
	}

	expect(policy.Deny, "read_only", "this run is read-only, and `make` may change something")

	p.ReadOnly = false
	expect(policy.Allow, "mode", "full access checks nothing")

	p.Mode = messages.ModeAsk
	expect(policy.Deny, "rule", `the rule "bash": {"two": "deny"} matches `+"`two`")

	p.Rules.Active = parseRules("allow bash *", "ask bash one")
	expect(policy.Deny, "remembered", "the remembered rule 7 says deny")

	p.Remembered = nil
	expect(policy.Allow, "grant", "the user has allowed it for this run")

	p.Grants = nil
	expect(policy.AskPerson, "rule", `the rule "bash": {"one": "ask"} matches `+"`one`")

	p.Rules.Active = parseRules("allow bash *")
	expect(policy.Allow, "rule", `the rule "bash": {"*": "allow"} matches `+"`make`")

	p.Rules.Active = nil
	expect(policy.AskPerson, "mode", "the permission mode is ask, and no rule allows `one`")

	p.Mode = messages.ModeAuto
	expect(policy.Review, "default", "`one`: it is not in the routine list")

	action = run("make")
	expect(policy.Allow, "routine", "it is routine")

	action = read("README.md")
	expect(policy.Allow, "default", "it needs no permission")
}

func TestAReadOnlyRunDeniesWhateverMayChangeSomething(t *testing.T) {
	p := readOnly(auto())
	checkDecisions(t, []decisionTest{
		{p, read("README.md"), "allow by default"},
		{p, run("cd src && git diff | head"), "allow by routine"},
		{p, run("cat .env"), "review `cat .env`: .env is a well-known kind of credential file"},
		{p, write("README.md"), "deny by read_only"},
		{p, run("go test ./..."), "deny by read_only"},
		{p, run("ls > list"), "deny by read_only"},
		{p, run("IFS=1"), "deny by read_only"},
		{p, run("ls", intoPython), "deny by read_only"},
		{p, mcpCall("mcp_a", "{}"), "deny by read_only"},
	})
}

func TestAskModeAsksAboutAllButHarmlessCalls(t *testing.T) {
	watch := policy.Action{Tool: "shell", Category: policy.CategoryBash}
	checkDecisions(t, []decisionTest{
		{ask(), read("README.md"), "allow by default"},
		{ask(), skill("pdf"), "allow by default"},
		{ask("deny bash *"), watch, "allow by default"},
		{ask(), read(".env"), "ask by mode"},
		{ask(), write("README.md"), "ask by mode"},
		{ask(), run("make"), "ask by mode"},
		{ask(), run("cd src"), "ask by mode"},
		{ask(), sensitive(read("a.png")), "ask by mode"},
		{auto(), sensitive(read("a.png")), "allow by routine"},
	})
}
