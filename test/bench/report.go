//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The files that -write changes.
const (
	pagePath  = "docs/performance.md"
	chartPath = "docs/performance.svg"
)

// formatTable returns a Markdown table of the rows that were measured for fx, or "" if there are none.
// A column that would be empty is left out.
func formatTable(rows []row, measured results) string {
	header := []string{"Work"}
	for _, a := range measured.agents {
		header = append(header, a.name)
	}
	if measured.comparesBuilds() {
		header = append(header, "Ratio", "Target")
	} else {
		header = append(header, "fx ÷ best peer", "Target")
	}

	var body [][]string
	for _, r := range rows {
		isOnlyOurs := measured.comparesBuilds() && measured.cell(measured.agents[1].name, r) == ""
		if measured.cell(fxName, r) == "" || isOnlyOurs {
			continue
		}

		cells := []string{r.label}
		for _, a := range measured.agents {
			cells = append(cells, measured.cell(a.name, r))
		}
		body = append(body, append(cells, formatRatio(r, measured), formatTarget(r, measured)))
	}
	if len(body) == 0 {
		return ""
	}

	alignment := append([]string{"---"}, slices.Repeat([]string{"--:"}, len(header)-1)...)
	var table strings.Builder
	for _, cells := range append([][]string{header, alignment}, body...) {
		for column, cell := range cells {
			if slices.ContainsFunc(body, func(line []string) bool { return line[column] != "" }) {
				fmt.Fprintf(&table, "| %s ", cell)
			}
		}
		table.WriteString("|\n")
	}
	return table.String()
}

// formatRatio returns fx's figure as a share of the best other one, or "" if there is no such share.
func formatRatio(r row, measured results) string {
	own := measured.own(r.figure)
	best := measured.bestOther(r.figure)
	if math.IsNaN(own) || math.IsInf(best, 1) || best == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", own/best)
}

// formatTarget returns a row's target, if it has one, and marks it unless fx is known to meet it.
func formatTarget(r row, measured results) string {
	best := measured.bestOther(r.figure)

	var limit float64
	var target string
	switch {
	case r.share > 0 && !math.IsInf(best, 1) && !measured.comparesBuilds():
		limit = r.share * best
		target = fmt.Sprint(r.share)
	case r.limit != nil:
		limit = r.limit(measured)
		target = formatValue(limit, r.unit)
	default:
		return ""
	}

	if measured.own(r.figure) <= limit {
		return target
	}
	return strings.TrimSpace(target + " **missed**")
}

// formatValue rounds a value below 1,000 to three digits and at most two decimals, and a larger one to
// a whole number. It returns "" for NaN.
func formatValue(value float64, unit string) string {
	if math.IsNaN(value) {
		return ""
	}

	number := fmt.Sprintf("%.3g", math.Round(value*100)/100)
	if whole := int(math.Round(value)); whole >= 1000 {
		number = strconv.Itoa(whole)
		for at := len(number) - 3; at > 0; at -= 3 {
			number = number[:at] + "," + number[at:]
		}
	}
	return strings.TrimSpace(number + " " + unit)
}

// publish writes the tables and the chart whose workloads have all run. The others stay as they are.
func publish(measured results) error {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	updated, err := updateTables(string(page), topics, measured)
	if err != nil {
		return err
	}
	if err := os.WriteFile(pagePath, []byte(updated), 0o644); err != nil {
		return err
	}

	var compared []row
	for _, t := range topics {
		compared = append(compared, t.rows...)
	}
	compared = slices.DeleteFunc(compared, func(r row) bool { return r.share == 0 })
	if !haveAllRun(compared, measured) {
		return nil
	}
	return os.WriteFile(chartPath, []byte(drawChart(compared, measured)), 0o644)
}

// updateTables replaces the text between the markers of each topic whose workloads have all run.
func updateTables(page string, topics []topic, measured results) (string, error) {
	const end = "<!-- end of table -->"

	for _, t := range topics {
		start := "<!-- table: " + t.name + " -->"
		before, rest, hasStart := strings.Cut(page, start)
		old, after, hasEnd := strings.Cut(rest, end)
		if !hasStart || !hasEnd || strings.Contains(old, "<!--") {
			return "", fmt.Errorf("%s has no place for a table; add the lines %s and %s", pagePath, start, end)
		}

		if haveAllRun(t.rows, measured) {
			page = before + start + "\n\n" + formatTable(t.rows, measured) + "\n" + end + after
		}
	}
	return page, nil
}

func haveAllRun(rows []row, measured results) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return !measured.hasRun(r.figure) })
}
