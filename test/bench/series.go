//go:build linux

package main

import (
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	// peerBudget is the time after which a peer takes no further sample of a workload.
	peerBudget = 5 * time.Second
	// fxLimit only ends a build of fx that hangs.
	fxLimit = 4 * time.Minute
)

// failed stands in place of the figures of an agent that did not do the work.
const failed = "failed"

// A sample has the figures of one run of a workload, by name.
type sample map[string]float64

// A series is one agent's samples of one workload.
type series struct {
	stage   *stage
	samples []sample
	// spent is the time that the samples took.
	spent time.Duration
	// gap, if set, has ended the series, and says why it has no figures.
	gap string
}

// compare returns a series for each agent that the workload applies to.
func (w workload) compare(agents []agent, promptsDir string) []*series {
	if w.shared != nil && !w.shared(agents) {
		log.Print("  skipped, because only one of the checkouts has it")
		return nil
	}

	var all []*series
	for _, a := range agents {
		if w.fxOnly && a.isPeer() {
			continue
		}

		s := newStage(a, fxLimit)
		if a.isPeer() {
			s.limit = w.limit
		}
		if promptsDir != "" {
			s.promptsDir = filepath.Join(promptsDir, w.name, a.name)
		}
		all = append(all, &series{stage: s})
	}

	if w.untimed {
		w.sampleSideBySide(all)
	} else {
		w.sampleInTurns(all)
	}

	for _, s := range all {
		log.Printf("  %s, %.1f s, runs %d: %v", s.stage.agent.name, s.spent.Seconds(), len(s.samples), s.outcome())
	}
	return all
}

// sampleInTurns has the agents take turns, so that a change in the machine's load affects them all.
func (w workload) sampleInTurns(all []*series) {
	if w.once {
		w.runs = 1
	}

	for range w.runs {
		for _, s := range all {
			isOverBudget := s.stage.agent.isPeer() && s.spent > peerBudget
			if s.gap == "" && !isOverBudget {
				s.takeSample(w)
				killDescendants()
			}
		}
	}
}

func (w workload) sampleSideBySide(all []*series) {
	var group sync.WaitGroup
	for _, s := range all {
		group.Go(func() { s.takeSample(w) })
	}
	group.Wait()
	killDescendants()
}

func (s *series) takeSample(w workload) {
	if len(s.samples) == 0 && !w.once {
		// An agent's first run creates its databases and caches. If it fails, so will the sample.
		_, _ = s.stage.turn(finalAnswer)
	}

	start := time.Now()
	figures, err := w.measure(s.stage)
	s.spent += time.Since(start)

	switch {
	case errors.Is(err, errOverLimit) && s.stage.agent.isPeer():
		s.gap = fmt.Sprintf("over %.0f s", s.stage.limit.Seconds())
	case err != nil:
		log.Printf("  %s FAILED: %.6000v", s.stage.agent.name, err)
		s.gap = failed
	default:
		s.samples = append(s.samples, figures)
	}
}

// outcome returns the median of each of the series' figures, or the reason why there are none.
func (s *series) outcome() outcome {
	if s.gap != "" {
		return outcome{gap: s.gap}
	}

	medians := sample{}
	for name := range s.samples[0] {
		var values []float64
		for _, figures := range s.samples {
			values = append(values, figures[name])
		}
		medians[name] = median(values)
	}
	return outcome{figures: medians}
}

// median returns the middle value, or the mean of the two in the middle.
func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
