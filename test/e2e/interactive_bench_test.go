package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
)

// echoTimes reports how long it takes from keys until a text has been written to the terminal.
func echoTimes(b *testing.B, p *rig.Process, round func(i int) (keys, shows string)) {
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		time.Sleep(3 * time.Millisecond) // so that keys fall on every phase of a frame
		keys, shows := round(i)
		start := time.Now()
		if _, err := p.Terminal.WriteString(keys); err != nil {
			b.Fatal(err)
		}
		p.Await(shows)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	for name, index := range map[string]int{"median-ms": len(times) / 2, "p99-ms": len(times) * 99 / 100, "worst-ms": len(times) - 1} {
		b.ReportMetric(times[index].Seconds()*1e3, name)
	}
}

func keystroke(i int) (keys, shows string) {
	character := string(rune('一' + i))
	return rig.Backspace + character, character
}

func BenchmarkKeystrokeDuringAStream(b *testing.B) {
	r := rig.Serial(b)
	const block = "Some **bold** words and `code` in a paragraph of a reply that comes much faster than anyone reads.\n\n```go\nfunc f() int { return 1 }\n```\n\n"
	words := 0
	r.Model.Script(reply{Text: strings.Repeat(block, 40_000), Hold: make(chan struct{}), Sent: func(string) {
		if words++; words%50 == 0 {
			time.Sleep(time.Millisecond)
		}
	}})
	p := r.StartOnTerminal("stream a lot")
	p.Await("bold")
	start := time.Now()
	echoTimes(b, p, keystroke)
	b.ReportMetric(float64(words)/time.Since(start).Seconds(), "deltas/s")
	p.Await("bold") // the stream has outlasted the measurement
	p.Stop(9)
}

func BenchmarkKeystrokeAfter5000Messages(b *testing.B) {
	r := rig.Serial(b)
	r.Write("a.txt", "some text\n")
	for range 2500 {
		r.Model.Script(reply{Text: "Let me **look** at that again.", Calls: do(read("a.txt")).Calls})
	}
	r.Model.Script(say("Last words."))
	r.Ask("go")
	p := r.StartOnTerminal("-c")
	p.Await("Last words.")
	b.Run("composer", func(b *testing.B) { echoTimes(b, p, keystroke) })
	b.Run("Ctrl+O", func(b *testing.B) {
		echoTimes(b, p, func(i int) (string, string) { return rig.Ctrl('o'), []string{"PgUp/PgDn", "small"}[i%2] })
	})
	p.Stop(9)
}

func BenchmarkMentionAmong100000Files(b *testing.B) {
	r := rig.Serial(b)
	r.GitInit()
	name := func(i int) string {
		return fmt.Sprintf("services/area%02d/module%03d/handler_%05d.go", i/2000, i/100, i)
	}
	for i := range 100_000 - 10 {
		if i%100 == 0 {
			r.Write(name(i), "")
		}
		r.Must(os.WriteFile(r.Path(name(i)), nil, 0o600))
	}
	p := r.StartOnTerminal()
	p.Await("small")
	time.Sleep(2 * time.Second) // a person's first words
	echoTimes(b, p, func(i int) (string, string) {
		file := 7919 * (i + 1) % 99_000
		return fmt.Sprintf("%s@hand_%05d", rig.Ctrl('u'), file), name(file)
	})
	p.Stop(9)
}
