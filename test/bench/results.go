//go:build linux

package main

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// An outcome is what one agent's runs of one workload came to.
type outcome struct {
	figures sample
	// gap, if set, is shown in place of each figure, such as "failed" or "over 20 s".
	gap string
}

func (o outcome) String() string {
	var figures []string
	for _, name := range slices.Sorted(maps.Keys(o.figures)) {
		figures = append(figures, name+" "+formatValue(o.figures[name], ""))
	}
	return o.gap + strings.Join(figures, "; ")
}

// results has what has been measured so far. A figure is named "workload.figure".
type results struct {
	// agents starts with fx.
	agents []agent
	// outcomes is keyed by the name of an agent, and then by that of a workload.
	outcomes map[string]map[string]outcome
}

func newResults(agents []agent) results {
	r := results{agents: agents, outcomes: map[string]map[string]outcome{}}
	for _, a := range agents {
		r.outcomes[a.name] = map[string]outcome{}
	}
	return r
}

func (r results) add(agentName, workload string, result outcome) {
	r.outcomes[agentName][workload] = result
}

func workloadOf(figure string) string {
	workload, _, _ := strings.Cut(figure, ".")
	return workload
}

// hasRun reports whether the workload of a figure has run, with or without success.
func (r results) hasRun(figure string) bool {
	_, ok := r.outcomes[fxName][workloadOf(figure)]
	return ok
}

func (r results) value(agentName, figure string) (float64, bool) {
	workload, name, _ := strings.Cut(figure, ".")
	value, ok := r.outcomes[agentName][workload].figures[name]
	return value, ok
}

// cell returns an agent's figure for a row, or why it has none. It is empty if the row does not apply.
func (r results) cell(agentName string, row row) string {
	if value, ok := r.value(agentName, row.figure); ok {
		return formatValue(value, row.unit)
	}
	return r.outcomes[agentName][workloadOf(row.figure)].gap
}

// own returns a figure of fx, or NaN if there is none.
func (r results) own(figure string) float64 {
	if value, ok := r.value(fxName, figure); ok {
		return value
	}
	return math.NaN()
}

// bestOther returns the lowest value that any agent but fx has for a figure, or infinity if none has one.
func (r results) bestOther(figure string) float64 {
	best := math.Inf(1)
	for _, a := range r.agents[1:] {
		if value, ok := r.value(a.name, figure); ok {
			best = min(best, value)
		}
	}
	return best
}

// comparesBuilds reports whether fx is measured beside another build of itself, and not beside its peers.
func (r results) comparesBuilds() bool {
	return len(r.agents) > 1 && !r.agents[1].isPeer()
}
