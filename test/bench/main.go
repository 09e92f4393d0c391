//go:build linux

// Command bench measures fx beside other coding agents, on the scripted model.
// docs/performance.md has the method. Run it from the top of the repository.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// slowSample is not repeated.
const slowSample = time.Minute

// scratch holds all stages until the end: after many removals, ext4 is slow to make files.
var scratch string

// sample is the figures of one run, by name.
type sample map[string]float64

// figures are medians, by agent and then by "workload.name".
type figures map[string]sample

func main() {
	only := flag.String("only", "", "run the workloads that match this regular expression")
	alone := flag.Bool("alone", false, "leave out the peers")
	runs := flag.Int("runs", 0, "take this many samples of each workload")
	write := flag.Bool("write", false, "put the table and the chart in docs/")
	flag.Parse()
	log.SetFlags(0)
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 {
		log.Fatal("bench starts other people's programs, so it needs a network with only loopback; use make bench")
	}
	must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	var err error
	scratch, err = os.MkdirTemp("", "fx-bench-")
	must(err)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() { must(fmt.Errorf("stopped: %v", <-signals)) }()

	agents, chosen := installed(*alone), regexp.MustCompile(*only)
	found, failed := figures{}, false
	for _, a := range agents {
		found[a.name] = sample{}
	}
	for _, w := range workloads {
		if *runs > 0 {
			w.runs = *runs
		}
		if chosen.MatchString(w.name) && !w.compare(agents, found) {
			failed = true
		}
	}
	rows := table(agents, found)
	must(os.RemoveAll(scratch))
	fmt.Print(rows)
	if failed {
		log.Fatal("an agent did not do the work")
	} else if *write {
		must(publish(rows, chart(agents, found)))
	}
}

// compare has the agents take turns, so that a change of load reaches all of them.
func (w workload) compare(agents []agent, into figures) (succeeded bool) {
	if w.alone {
		agents = agents[:1]
	}
	samples, done, succeeded := make([][]sample, len(agents)), make([]bool, len(agents)), true
	var stages []*stage
	for _, a := range agents {
		stages = append(stages, newStage(a))
	}
	for round := range w.runs {
		for i, s := range stages {
			if done[i] {
				continue
			}
			log.Printf("%s: %s, %d of %d", w.name, s.name, round+1, w.runs)
			if round == 0 {
				_, _ = s.turn(answer) // a first use makes databases and caches; a failure will come again
			}
			start := time.Now()
			got, err := w.measure(s)
			if samples[i], done[i] = append(samples[i], got), err != nil || time.Since(start) > slowSample; err != nil {
				log.Printf("%s: %s FAILED: %v", w.name, s.name, err)
				samples[i], succeeded = []sample{nil}, false
			}
		}
	}
	for i, s := range stages {
		for name := range samples[i][0] {
			var values []float64
			for _, one := range samples[i] {
				values = append(values, one[name])
			}
			into[s.name][w.name+"."+name] = median(values)
		}
	}
	return succeeded
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func ms(d time.Duration) float64 { return d.Seconds() * 1e3 }

// must is for failures of the harness itself.
func must(err error) {
	if err != nil {
		sweep()
		_ = os.RemoveAll(scratch)
		log.Fatal(err)
	}
}
