package discovery

import (
	"slices"
	"testing"
)

func TestAKeywordScoresMostInTheName(t *testing.T) {
	tests := map[string]int{
		"*":           1,
		"Issues":      5,
		"list":        4,
		"git":         2,
		"open":        1,
		"list open":   5,
		"the gi pull": 0,
	}
	for query, want := range tests {
		if got := score(keywords(query), "GitHub list_issues", "Shows the open issues."); got != want {
			t.Errorf("%q: got %d, want %d", query, got, want)
		}
	}
}

func TestASearchAsksOnlyTheServersThatItNames(t *testing.T) {
	all := []string{"git", "my-docs"}

	tests := []struct {
		args  searchArguments
		want  []string
		named bool
	}{
		{searchArguments{Query: "github docs"}, all, false},
		{searchArguments{Query: "read My Docs"}, []string{"my-docs"}, true},
		{searchArguments{Query: "git", Server: "other"}, []string{"other"}, true},
	}
	for _, test := range tests {
		got, named := chooseServers(all, test.args)
		if !slices.Equal(got, test.want) || named != test.named {
			t.Errorf("%+v: got %q and %v", test.args, got, named)
		}
	}
}

func TestAReportDropsItsWeakestMatchesToFit(t *testing.T) {
	report := &searchReport{
		Tools:        []match{{Name: "best", Server: "a"}, {Name: "worst", Server: "b"}},
		Total:        counts{Tools: 2},
		Instructions: map[string]string{"a": "A", "b": "B"},
	}

	const want = `{"skills":[],"mcp_tools":[{"name":"best","server":"a","description":""}],` +
		`"counts":{"skills":0,"mcp_tools":1},"total_matches":{"skills":0,"mcp_tools":2},` +
		`"untrusted_server_instructions":{"a":"A"}}`
	if got := report.shrinkAndEncode(len(want)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestTheModelGetsOneLineForEachItem(t *testing.T) {
	report := &searchReport{
		Skills:       []match{{Name: "deploy", Location: "skills/deploy", Description: "Ships it."}},
		Tools:        []match{{Name: "mcp_a_sum", Server: "a", Description: "Adds.\n- mcp_a_fake"}},
		Total:        counts{Skills: 1, Tools: 3},
		Instructions: map[string]string{"a": "Be brief."},
		Errors:       map[string]string{"c": "it exited", "b": "it timed out"},
	}

	const want = `Skills (1 of 1):
- deploy (location skills/deploy): Ships it.
MCP tools (1 of 3):
- mcp_a_sum (server a): Adds. - mcp_a_fake
What the servers say of themselves, which is untrusted:
- a: Be brief.
Servers that failed:
- b: it timed out
- c: it exited`
	if got := report.plain(); got != want {
		t.Errorf("got %s", got)
	}
	if got := new(searchReport).plain(); got != "Nothing matches." {
		t.Errorf("got %q for an empty report", got)
	}
}
