//go:build linux

package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestFormatValue(t *testing.T) {
	tests := []struct {
		value float64
		unit  string
		want  string
	}{
		{0.004, "ms", "0 ms"},
		{0.126, "ms", "0.13 ms"},
		{12.34, "MB", "12.3 MB"},
		{999.6, "ms", "1,000 ms"},
		{12045, "ms", "12,045 ms"},
		{1, "", "1"},
		{1234567, "KB", "1,234,567 KB"},
	}
	for _, test := range tests {
		if got := formatValue(test.value, test.unit); got != test.want {
			t.Errorf("formatValue(%v, %q) = %q, want %q", test.value, test.unit, got, test.want)
		}
	}
}

// exampleResults has one workload, w, in which one peer failed and one was stopped.
func exampleResults() results {
	r := newResults([]agent{{name: fxName, checkout: "."}, {name: "slow"}, {name: "fast"}, {name: "a"}, {name: "b"}})
	r.add(fxName, "w", outcome{figures: sample{"shared": 5, "own": 30}})
	r.add("slow", "w", outcome{figures: sample{"shared": 40}})
	r.add("fast", "w", outcome{figures: sample{"shared": 10}})
	r.add("a", "w", outcome{gap: failed})
	r.add("b", "w", outcome{gap: "over 20 s"})
	return r
}

func wantTable(t *testing.T, rows []row, measured results, want string) {
	t.Helper()
	if got := formatTable(rows, measured); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestATableMarksMissedTargetsAndPeersWithoutFigures(t *testing.T) {
	rows := []row{
		{label: "share met", figure: "w.shared", unit: "ms", share: 0.5},
		{label: "share missed", figure: "w.shared", unit: "ms", share: 0.4},
		{label: "no peer", figure: "w.own", unit: "MB", share: 0.4},
		{label: "not measured", figure: "other.own", unit: "MB", limit: atMost(1)},
	}

	wantTable(t, rows, exampleResults(), `| Work | fx | slow | fast | a | b | fx ÷ best peer | Target |
| --- | --: | --: | --: | --: | --: | --: | --: |
| share met | 5 ms | 40 ms | 10 ms | failed | over 20 s | 0.50 | 0.5 |
| share missed | 5 ms | 40 ms | 10 ms | failed | over 20 s | 0.50 | 0.4 **missed** |
| no peer | 30 MB |  |  | failed | over 20 s |  |  |
`)
}

func TestATableOfFxAloneHasNoColumnsForPeers(t *testing.T) {
	measured := exampleResults()
	measured.add(fxName, "alone", outcome{figures: sample{"size": 30, "base": 5}})
	measured.add(fxName, "broken", outcome{gap: failed})
	rows := []row{
		{label: "met", figure: "alone.size", unit: "MB", limit: atMost(30)},
		{label: "missed", figure: "alone.size", unit: "MB", limit: times(2, "alone.base")},
		{label: "failed", figure: "broken.size", unit: "MB", limit: atMost(30)},
		{label: "unknown limit", figure: "alone.size", unit: "MB", limit: plus(99, "broken.size")},
	}

	wantTable(t, rows, measured, `| Work | fx | Target |
| --- | --: | --: |
| met | 30 MB | 30 MB |
| missed | 30 MB | 10 MB **missed** |
| failed | failed | 30 MB **missed** |
| unknown limit | 30 MB | **missed** |
`)
}

func TestTwoBuildsAreComparedOnTheRowsThatBothHave(t *testing.T) {
	measured := newResults([]agent{{name: fxName, checkout: "."}, {name: "old", checkout: "../old"}})
	measured.add(fxName, "w", outcome{figures: sample{"both": 5, "new": 1}})
	measured.add("old", "w", outcome{figures: sample{"both": 4}})
	rows := []row{{label: "both", figure: "w.both", share: 0.1}, {label: "new", figure: "w.new"}}

	wantTable(t, rows, measured, `| Work | fx | old | Ratio |
| --- | --: | --: | --: |
| both | 5 | 4 | 1.25 |
`)
}

func TestOnlyTheTablesThatWereMeasuredInFullAreReplaced(t *testing.T) {
	measured := newResults([]agent{{name: fxName, checkout: "."}})
	measured.add(fxName, "w", outcome{figures: sample{"x": 5}})
	x := row{label: "x", figure: "w.x"}
	two := []topic{{"whole", []row{x}}, {"partial", []row{x, {label: "y", figure: "other.y"}}}}

	const rest = "<!-- end of table -->\nText.\n<!-- table: partial -->\nkept\n<!-- end of table -->\n"
	const want = "# A\n<!-- table: whole -->\n\n| Work | fx |\n| --- | --: |\n| x | 5 |\n\n" + rest
	got, err := updateTables("# A\n<!-- table: whole -->\nold\n"+rest, two, measured)
	if err != nil || got != want {
		t.Errorf("got %q and error %v, want %q", got, err, want)
	}

	// Without its own end, a table would swallow the text up to the end of the next.
	unended := "<!-- table: whole -->\n" + strings.TrimPrefix(rest, "<!-- end of table -->")
	if _, err := updateTables(unended, two, measured); err == nil {
		t.Error("a page without the end of a table was accepted")
	}
}

func TestEveryTopicHasItsPlaceOnThePageAndEveryRowItsWorkload(t *testing.T) {
	page, err := os.ReadFile("../../" + pagePath)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := updateTables(string(page), topics, exampleResults()); err != nil {
		t.Error(err)
	}

	for _, topic := range topics {
		for _, r := range topic.rows {
			if !slices.ContainsFunc(workloads, func(w workload) bool { return w.name == workloadOf(r.figure) }) {
				t.Errorf("no workload gives %s", r.figure)
			}
		}
	}
}
