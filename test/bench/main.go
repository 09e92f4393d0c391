//go:build linux

// Command bench measures fx beside other coding agents, on the scripted model. Run it with `make bench`.
// docs/performance.md has the method and the results.
//
// A workload (workloads.go) runs an agent (agents.go) on its stage (stage.go), checks that the work was
// done, and returns a sample. The medians of the samples (series.go) are the figures that the rows of the
// tables (rows.go) show and compare with their targets. Most workloads measure time and memory. The coding
// tasks (tasks.go) count what their requests would cost (prompt.go).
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
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// scratchDir holds every stage. Nothing is removed before the end, because ext4 is slow to create files
// after many removals.
var scratchDir string

func main() {
	only := flag.String("only", "", "run the workloads that match this regular expression")
	peers := flag.String("peers", "", "run the peers whose names match this regular expression")
	alone := flag.Bool("alone", false, "leave out the peers")
	against := flag.String("against", "", "compare with the fx that is built in this checkout, in place of the peers")
	runs := flag.Int("runs", 0, "take this many samples of each workload")
	prompts := flag.String("prompts", "", "save the prompts of the coding tasks in this folder")
	write := flag.Bool("write", false, "put the tables and the chart in docs/")
	flag.Parse()
	log.SetFlags(0)

	chosenWorkloads, err := regexp.Compile(*only)
	must(err)
	chosenPeers, err := regexp.Compile(*peers)
	must(err)
	if *write && (*alone || *against != "" || *peers != "") {
		log.Fatal("-write needs the figures of all peers; leave out -alone, -against and -peers")
	}
	setUp()

	agents := []agent{fxAgent(fxName, ".")}
	switch {
	case *against != "":
		agents = append(agents, fxAgent("Other fx", *against))
	case !*alone:
		isLeftOut := func(peer agent) bool { return !chosenPeers.MatchString(peer.name) }
		agents = append(agents, slices.DeleteFunc(installedPeers(), isLeftOut)...)
	}

	start := time.Now()
	measured := newResults(agents)
	var failures []string
	for _, w := range workloads {
		if !chosenWorkloads.MatchString(w.name) {
			continue
		}
		if *runs > 0 {
			w.runs = *runs
		}

		log.Printf("%s, at %v", w.name, time.Since(start).Round(time.Second))
		for _, s := range w.compare(agents, *prompts) {
			measured.add(s.stage.agent.name, w.name, s.outcome())
			if s.gap == failed {
				failures = append(failures, s.stage.agent.name+" in "+w.name)
			}
		}

		// The page is written after each workload, so a run that is cut short keeps its finished tables.
		if *write {
			must(publish(measured))
		}
	}

	for _, t := range topics {
		if table := formatTable(t.rows, measured); table != "" {
			fmt.Printf("\n## %s\n\n%s", t.name, table)
		}
	}
	must(os.RemoveAll(scratchDir))

	log.Printf("The run took %v.", time.Since(start).Round(time.Second))
	if len(failures) > 0 {
		log.Fatalf("These failed, and their cells say so: %s.", strings.Join(failures, ", "))
	}
}

// setUp prepares this process to run the agents and to clean up after them.
func setUp() {
	interfaces, err := net.Interfaces()
	if err != nil || len(interfaces) != 1 {
		log.Fatal("bench starts other people's programs, so it needs a network with only loopback; use make bench")
	}

	// A subreaper inherits its descendants' orphans, so an agent's daemons can be measured and ended.
	must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))

	scratchDir, err = os.MkdirTemp("", "fx-bench-")
	must(err)

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() { must(fmt.Errorf("stopped: %v", <-signals)) }()
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

// must cleans up and exits on a failure of the benchmark itself, as opposed to one of an agent.
func must(err error) {
	if err == nil {
		return
	}

	killDescendants()
	_ = os.RemoveAll(scratchDir)
	log.Fatal(err)
}
