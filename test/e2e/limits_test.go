package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

// capped runs fx with 1 GB of memory and 20 s of CPU, and returns all that it printed. The race
// detector needs more of both.
func capped(r *rig.Rig, before, arguments string) string {
	if !rig.Racing() {
		before = "ulimit -d 1000000 -t 20; " + before
	}
	printed := r.Bash(before + ` "$FX" ` + arguments + ` 2>&1 || test $? = 1`)
	r.Lacks(printed, "goroutine 1 ")
	return printed
}

func nested(open, inner, end string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(end, depth)
}

func TestWhatIsTooLargeIsRefused(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{
		"~/.fx/settings.json": "larger than", ".fx.json": "larger than", ".mcp.json": "larger than", "AGENTS.md": "larger than",
		".fx/skills/s/SKILL.md": "limit", "huge.txt": "16 MiB", ".gitignore": "[glob] 1 matches", ".git/index": "[glob] 1 matches", ".git/config": "[glob] 1 matches",
	} {
		t.Run(path, func(t *testing.T) {
			r := rig.New(t)
			r.Write(".gitignore", "ignored\n")
			r.Write("ignored", "")
			r.Write("found.go", "")
			r.Write(".git/HEAD", "ref: refs/heads/main\n")
			r.Write(path, "")
			r.Must(os.Truncate(r.Path(path), 8<<30))
			r.Model.Script(do(read("huge.txt"), tool("glob_files", "pattern", "*.go"), tool("skill", "location", ".fx/skills/s")), say("done"))
			r.Contains(capped(r, "", "ask go")+r.Model.Last().Said(), want)
		})
	}
}

func TestWhatIsEndlessOrTooDeepIsRefused(t *testing.T) {
	r := rig.New(t)
	r.Contains(capped(r, "yes |", "ask"), "8 MiB")
	r.Contains(capped(r, "", "ask --image /dev/zero go"), "/dev/zero")
	r.Write(".fx.json", nested(`{"a":`, "1", "}", 100_000))
	r.Contains(capped(r, "", "status"), ".fx.json:1:", "depth")

	r.Model.Script(do(
		scripted.Call{Name: "read_file", Arguments: nested(`{"a":`, "1", "}", 100_000)}, shell(nested("$(", "true", ")", 20_000)), read("/dev/zero"),
		tool("grep_files", "pattern", nested("(", "a", ")", 2000)).With("regex", "true"), tool("glob_files", "pattern", strings.Repeat("{a,b,*}", 40)+"x"),
	), say("done"))
	r.Model.Review(func(*request) reply { return scripted.Decide("caution", "too deep") })
	r.Write(strings.Repeat("a", 60), "")
	capped(r, "", "ask go")
	r.Contains(strings.Join(r.Model.Last().Results(), ""), "not a JSON object", "too deep", "regular file", "nests too deeply", "alternatives")

	r.Model.Answer(func(*request) reply { return reply{Raw: "data: " + strings.Repeat("x", 33<<20)} })
	r.Contains(capped(r, "", "ask go"), "32 MiB")
}

// BenchmarkTenTimes reports by how much the time grows with ten times the input, start-up aside.
func BenchmarkTenTimes(b *testing.B) {
	lines := func(format string, n int) string {
		var all strings.Builder
		for i := range n {
			fmt.Fprintf(&all, format, i)
		}
		return all.String()
	}
	// Each case prepares a turn for n of 1 to 10.
	for name, prepare := range map[string]func(r *rig.Rig, n int){
		"prompt": func(r *rig.Rig, n int) { r.Write("prompt", lines("word %d ", n*60_000)) },
		"edit": func(r *rig.Rig, n int) {
			r.Write("a", lines("line %d\n", n*100_000))
			r.Model.Script(do(edit("a", "0\n", "o\n").With("replace_all", "true")))
		},
		"write": func(r *rig.Rig, n int) { r.Model.Script(do(write("a", lines("line %d\n", n*100_000)))) },
		"calls": func(r *rig.Rig, n int) { r.Model.Script(do(slices.Repeat([]scripted.Call{read("prompt")}, n*500)...)) },
		"rules": func(r *rig.Rig, n int) {
			r.Settings(`"permission": {"read": {` + lines(`"*/%d/*": "deny", `, n*4000) + `"z": "deny"}}`)
			r.Model.Script(do(read("prompt")))
		},
		"skills": func(r *rig.Rig, n int) {
			for i := range n * 1000 {
				writeSkill(r, fmt.Sprint(".fx/skills/s", i), fmt.Sprint("s", i), "A skill")
			}
		},
		"prose":     func(r *rig.Rig, n int) { r.Model.Script(say(lines("*word* %d ", n*10_000))) },
		"table":     func(r *rig.Rig, n int) { r.Model.Script(say("|a|b|\n|-|-|\n" + lines("|row|%d|\n", n*5000))) },
		"code":      func(r *rig.Rig, n int) { r.Model.Script(say("```go\n" + lines("x := \"%d\" // y\n", n*5000))) },
		"quotation": func(r *rig.Rig, n int) { r.Model.Script(say(strings.Repeat(">", n*50_000) + " deep")) },
	} {
		b.Run(name, func(b *testing.B) {
			took := map[int]time.Duration{}
			for b.Loop() {
				for _, n := range []int{0, 1, 10} {
					r := rig.Serial(b)
					r.Binary()
					r.Write("prompt", "go")
					if r.Model.Answer(func(*request) reply { return say("done") }); n > 0 {
						prepare(r, n)
					}
					start := time.Now()
					p := r.InBashUnseen(`exec "$FX" ask <prompt`)
					rig.Equal(r, "status", p.Wait().Status, 0)
					took[n] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[10]-took[0])/float64(took[1]-took[0]), "times")
			b.ReportMetric(took[10].Seconds()/float64(b.N), "largest-s")
		})
	}
}
