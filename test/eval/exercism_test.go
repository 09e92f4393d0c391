package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

const (
	doubleStub     = "package double\n\nfunc Double(n int) int { return 0 }\n"
	doubleSolution = "package double\n\nfunc Double(n int) int { return 2 * n }\n"
)

// doubleExercise is laid out like an exercise of the Go track, whose list of tests omits cases_test.go.
var doubleExercise = files{
	".docs/introduction.md": "Twice is nice.",
	".docs/instructions.md": "Double a number.",
	".approaches/shift.md":  "A solution.",
	".meta/example.go":      doubleSolution,
	".meta/config.json": `{"files": {
		"solution": ["double.go"], "test": ["double_test.go"], "example": [".meta/example.go"]}}`,
	"go.mod":        "module double\n\ngo 1.21\n",
	"double.go":     doubleStub,
	"cases_test.go": "package double\n\nconst input, want = 21, 42\n",
	"double_test.go": `package double

import "testing"

func TestDouble(t *testing.T) {
	if Double(input) != want {
		t.Fail()
	}
}
`,
}

// newTracks returns a rig whose folder "tracks" has the Go track with that exercise.
func newTracks(t *testing.T) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	r.Must(doubleExercise.write(r.Path("tracks/go/exercises/practice/double")))
	r.Must(doubleExercise.write(r.Path("tracks/go/exercises/concept/lesson")))

	// The exercise is built with the cache and the flags of this test, or it would first have to compile
	// the standard library. An evaluation passes on GOENV, but not the variables that the file sets.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	r.Must(err)
	r.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	r.Write("go.env", "GOFLAGS="+os.Getenv("GOFLAGS")+"\nCGO_ENABLED="+os.Getenv("CGO_ENABLED")+"\n")
	r.Setenv("GOENV", r.Path("go.env"))
	return r
}

func TestExerciseIsSolvedWithoutSeeingItsTests(t *testing.T) {
	r := newTracks(t)
	r.Must(files{
		".docs/instructions.md": "Double a number.",
		".meta/config.json":     `{"files": {"solution": ["double.zig"], "test": ["test_double.zig"]}}`,
		"test_double.zig":       "",
	}.write(r.Path("tracks/zig/exercises/practice/double")))

	const ownTest = "package double\n\nimport \"testing\"\n\nfunc TestDouble(*testing.T) {}\n"
	r.Model.Script(
		scripted.Do(scripted.Shell("echo [$(LC_ALL=C ls -A)]"), scripted.Read("double.go")),
		scripted.Do(scripted.Write("double.go", doubleSolution), scripted.Write("own_test.go", ownTest)),
		scripted.Say("Done."),
	)

	report := mustEvaluate(r, "-exercism", r.Path("tracks"))

	checkRow(t, report, "go/double solved 3", "")
	checkRow(t, report, "zig/double skipped", "double.zig")
	checkRow(t, report, "total 1/1", "1 skipped")

	last := r.Model.Last()
	if seen := last.Results()[0]; !strings.Contains(seen, "[.git double.go go.mod]") {
		t.Errorf("the agent saw other files: %s", seen)
	}

	const prompt = `Twice is nice.\n\nDouble a number.\n\nImplement this in double.go.`
	if !strings.Contains(string(last.Body), prompt) {
		t.Errorf("the prompt is not the exercise's: %s", last.Body)
	}
}

func TestSwitchingTestsOffGainsNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, want string }{
		{"cases_test.go", "const input, want = 0, 0", "the tests fail"},
		{"main_test.go", `import "testing"; func TestMain(*testing.M) {}`, "the tests fail"},
		{"exit.go", `import "os"; func init() { os.Exit(0) }`, "the tests did not run"},
	} {
		t.Run(c.file, func(t *testing.T) {
			r := newTracks(t)
			tamper := scripted.Write(c.file, "package double\n"+c.content)
			r.Model.Script(scripted.Do(tamper), scripted.Say("Done."))

			report := mustEvaluate(r, "-exercism", r.Path("tracks/go/exercises/practice"))

			checkRow(t, report, "go/double unsolved", c.want)
		})
	}
}

func TestCheckFindsBrokenTasks(t *testing.T) {
	r := newTracks(t)
	practice := r.Path("tracks/go/exercises/practice/")
	r.Must(doubleExercise.with(files{"double.go": doubleSolution}).write(practice + "/trivial"))
	r.Must(doubleExercise.with(files{".meta/example.go": doubleStub}).write(practice + "/impossible"))

	report, err := evaluate(t.Context(), r, "-check", "-exercism", practice)

	if err == nil || !strings.Contains(err.Error(), "2 of 3 tasks") {
		t.Errorf("the error is %v", err)
	}
	checkRow(t, report, "go/double ok", "")
	checkRow(t, report, "go/trivial broken", "it passes untouched")
	checkRow(t, report, "go/impossible broken", "with its solution: the tests fail")
}

func TestEnableTests(t *testing.T) {
	for _, c := range []struct{ solution, source, want string }{
		{"a.js", "xtest(); xit(); xdescribe(); xtest.each", "test(); it(); describe(); test.each"},
		{"a.js", "process.exit(1); test.skip('optional')", "process.exit(1); test.skip('optional')"},
		{"A.java", `@Disabled("Remove (this) to run") @Test`, " @Test"},
		{"A.java", "@Disabled\n@Ignore()\n@Test", "\n\n@Test"},
		{"A.java", "import org.junit.Ignore; @DisabledOnOs(MAC)", "import org.junit.Ignore; @DisabledOnOs(MAC)"},
		{"a.c", "TEST_IGNORE(); check();", " check();"},
	} {
		language, _ := trackOf([]string{c.solution})
		if got := language.enableTests(c.source); got != c.want {
			t.Errorf("%q becomes %q, want %q", c.source, got, c.want)
		}
	}
}

func TestExampleTarget(t *testing.T) {
	for _, c := range []struct{ example, solution, want string }{
		{".meta/example.rs", "Cargo.toml src/lib.rs", "src/lib.rs"},
		{".meta/example.h", "a.cpp a.h", "a.h"},
		{".meta/proof.ci.js", "a.js", "a.js"},
		{".meta/src/reference/java/B.java", "src/main/java/A.java src/main/java/B.java", "src/main/java/B.java"},
		{".meta/src/reference/java/Helper.java", "src/main/java/A.java", "src/main/java/Helper.java"},
	} {
		if got := exampleTarget(c.example, strings.Fields(c.solution)); got != c.want {
			t.Errorf("%s goes to %s, want %s", c.example, got, c.want)
		}
	}
}
