package supervisor_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

const crowd, crowdSteps = 500, 10

// Benchmark500Conversations plays the provider. The conversations are in a second process,
// with their journals in its memory.
func Benchmark500Conversations(b *testing.B) {
	r := rig.Serial(b)
	r.Write("a.txt", strings.Repeat("a line\n", 100))
	var together sync.WaitGroup
	r.Model.Forget()
	r.Model.Answer(func(q *scripted.Request) scripted.Reply {
		if len(q.Results()) < crowdSteps {
			return scripted.Do(scripted.Read("a.txt"))
		}
		together.Done()
		together.Wait() // all are in their last request at once
		return scripted.Say("done")
	})
	self, err := os.Executable()
	r.Must(err)
	peak := 0
	for b.Loop() {
		together.Add(crowd)
		_, figure, _ := strings.Cut(r.Bash("CROWD=1 '"+self+"'"), "VmHWM:")
		kilobytes, err := strconv.Atoi(strings.Fields(figure)[0])
		r.Must(err)
		peak = max(peak, kilobytes<<10)
	}
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}

func runCrowd() {
	var all sync.WaitGroup
	for range crowd {
		c, err := supervisor.Open(supervisor.Options{Host: supervisor.Host{Journal: new(store)}})
		if err != nil {
			log.Fatal(err)
		}
		all.Go(func() {
			if answer, err := c.Ask(context.Background(), "go"); errors.Join(err, c.Close()) != nil || answer != "done" {
				log.Fatal(answer, err)
			}
		})
	}
	all.Wait()
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", status)
	os.Exit(0)
}
