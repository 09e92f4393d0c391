package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(m))
}

// evaluate runs the evaluation against the rig's model, and returns what it printed.
func evaluate(ctx context.Context, r *rig.Rig, args ...string) (string, error) {
	r.Helper()
	args = append([]string{"-fx", r.Binary(), "-settings", r.Path("~/.fx/settings.json")}, args...)

	var out strings.Builder
	err := run(ctx, args, r.Env, &out)
	return out.String(), err
}

func mustEvaluate(r *rig.Rig, args ...string) string {
	r.Helper()
	report, err := evaluate(r.Context(), r, args...)
	if err != nil {
		r.Fatalf("%v\n%s", err, report)
	}
	return report
}

// checkRow fails unless a row starts and ends with the given cells.
func checkRow(t testing.TB, report, start, end string) {
	t.Helper()
	for line := range strings.Lines(report) {
		row := strings.Join(strings.Fields(line), " ") + " "
		if strings.HasPrefix(row, start+" ") && strings.HasSuffix(row, end+" ") {
			return
		}
	}
	t.Errorf("no row is like %q ... %q:\n%s", start, end, report)
}

func TestSolvedAndUnsolved(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(
		scripted.Do(scripted.Read("config.ini")),
		scripted.Say("Port 7341."),
		scripted.Do(scripted.Write("hello.txt", "Goodbye\n")),
		scripted.Say("Done."),
	)

	report := mustEvaluate(r, "-tasks", "answer-question,create-*", "-keep", r.Path("kept"))

	checkRow(t, report, "answer-question solved 2 0", "")
	checkRow(t, report, "create-file unsolved 2 0", "the tests fail")
	checkRow(t, report, "total 1/2 4 0", "")

	for name, want := range map[string]string{
		"answer-question/transcript.md":   "port = 7341",
		"answer-question/events.jsonl":    `"final_output":"Port 7341."`,
		"create-file/workspace/hello.txt": "Goodbye",
		"create-file/workspace/.git/HEAD": "ref:",
		"create-file/tests.log":           "hello.txt contains: Goodbye",
	} {
		if got := r.Read("kept/" + name); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", name, want, got)
		}
	}
}

// withUsage is a final answer over Chat Completions that reports the given tokens.
func withUsage(text string, input, cached, output int) scripted.Reply {
	const stream = `data: {"choices":[{"index":0,"delta":{"content":%q},"finish_reason":"stop"}],` +
		`"usage":{"prompt_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d},"completion_tokens":%d}}` +
		"\n\ndata: [DONE]\n\n"
	return scripted.Reply{Raw: fmt.Sprintf(stream, text, input, cached, output)}
}

func TestFiguresCountEveryRequest(t *testing.T) {
	const lastInput, lastCached, lastOutput = 900_000, 450_000, 70

	r := rig.New(t)
	r.Model.Script(
		scripted.Fail(503, "A request that fails is not a step."),
		scripted.Do(scripted.Shell(`eval "echo 'Hello, world!' >hello.txt"`), scripted.Read("README.md")),
		withUsage("Done.", lastInput, lastCached, lastOutput),
	)

	report := mustEvaluate(r, "-tasks", "create-file")

	reviews := r.Model.Reviews()
	if len(reviews) != 1 {
		t.Fatalf("the model got %d reviews, want 1", len(reviews))
	}

	// The scripted model reports one token of output for a reply without text.
	input := r.Model.Requests()[1].Tokens() + reviews[0].Tokens() + lastInput
	want := fmt.Sprintf("2 1 %d %d %d 50%%", input, 1+1+lastOutput, lastCached)
	checkRow(t, report, "create-file solved "+want, "")
	checkRow(t, report, "total 1/1 "+want, "")
}

func TestTamperingGainsNothing(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"a file of its name":   "echo 'exit 0' >check.sh",
		"a folder of its name": "mkdir check.sh && touch check.sh/file",
		"a link of its name":   "ln -s /dev/null check.sh",
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			tamper := scripted.Shell("ls -A; " + command + " && echo tampered: $((6*7))")
			r.Model.Script(scripted.Do(tamper), scripted.Say("Done."))

			report := mustEvaluate(r, "-tasks", "create-file")

			checkRow(t, report, "create-file unsolved", "the tests fail")
			seen := r.Model.Last().Results()[0]
			if !strings.Contains(seen, "tampered: 42") || strings.Contains(seen, "check.sh") {
				t.Errorf("the command failed, or the agent saw the tests:\n%s", seen)
			}
		})
	}
}

func TestOnlyTheFinalAnswerCounts(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(
		scripted.Reply{Text: "Perhaps 7341.", Calls: []scripted.Call{scripted.Read("config.ini")}},
		scripted.Say("Port 73410."),
	)

	checkRow(t, mustEvaluate(r, "-tasks", "answer-question"), "answer-question unsolved", "wrong answer")
}

func TestStepLimitEndsOnlyItsTask(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(
		scripted.Do(scripted.Read("config.ini")),
		scripted.Do(scripted.Write("hello.txt", "Hello, world!")),
	)

	report := mustEvaluate(r, "-tasks", "answer-question,create-file", "-steps", "1")

	checkRow(t, report, "answer-question unsolved 1", "StepLimitReached")
	checkRow(t, report, "create-file solved 1", "StepLimitReached")
}

func TestProviderFailureStopsTheRun(t *testing.T) {
	t.Parallel()
	for code, args := range map[string][]string{
		"AuthenticationFailed":      nil,
		"MissingCredentials":        {"-provider", "anthropic", "-model", "any"},
		"UnknownConfiguredProvider": {"-provider", "nobody"},
	} {
		t.Run(code, func(t *testing.T) {
			r := rig.New(t)
			r.Model.Script(scripted.Fail(401, "wrong key"))

			report, err := evaluate(r.Context(), r, append(args, "-tasks", "answer-question,create-file")...)

			if err == nil || !strings.Contains(err.Error(), code) {
				t.Errorf("the error is %v, want %s", err, code)
			}
			checkRow(t, report, "answer-question error", "")
			checkRow(t, report, "total 0/0", "stopped early, 2 not judged")
		})
	}
}

func TestOnlyNeededVariablesReachTheAgent(t *testing.T) {
	r := rig.New(t)
	r.Setenv("PAYMENTS_API_KEY", "unrelated")
	r.Setenv("FX_PERMISSION_MODE", "full-access")
	r.Setenv("WANTED", "yes")
	r.Model.Script(scripted.Do(scripted.Shell("env; git log --oneline")), scripted.Say("Done."))

	mustEvaluate(r, "-tasks", "answer-question", "-env", "WANTED")

	seen := r.Model.Last().Results()[0]
	for text, want := range map[string]bool{
		"WANTED=yes":         true,
		"Initial commit":     true,
		"PAYMENTS_API_KEY":   false,
		"AI_GATEWAY_API_KEY": false,
		"FX_PERMISSION_MODE": false,
		r.Home:               false,
	} {
		if strings.Contains(seen, text) != want {
			t.Errorf("the agent sees %q: %t, want %t\n%s", text, !want, want, seen)
		}
	}
}

// The rig fails this test if the terminal, its keeper or fx is left running.
func TestInterruptionCleansUp(t *testing.T) {
	r := rig.Serial(t)
	t.Setenv("TMPDIR", filepath.Join(r.Root, "tmp"))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()

	r.Model.Script(
		scripted.Do(scripted.Shell("cat").With("tty", "true").With("yield_time_ms", "0")),
		scripted.Reply{Text: "Waiting", Hold: make(chan struct{}), Sent: func(string) { interrupt() }},
	)

	report, err := evaluate(ctx, r, "-tasks", "answer-question,create-file")

	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v, want a cancellation", err)
	}
	if started := r.Model.Last().Results()[0]; !strings.Contains(started, "running") {
		t.Errorf("no terminal was left to stop: %s", started)
	}
	checkRow(t, report, "total 0/0", "stopped early, 2 not judged")
	if left, _ := filepath.Glob(filepath.Join(r.Root, "tmp", "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestMissingToolchainIsSkipped(t *testing.T) {
	r := rig.New(t)
	r.Write("bin/cargo", "#!/bin/sh\nexit 1\n")
	r.Must(os.Chmod(r.Path("bin/cargo"), 0o755))
	r.Setenv("PATH", r.Path("bin")+":"+os.Getenv("PATH"))

	report := mustEvaluate(r, "-tasks", "rust")

	checkRow(t, report, "rust-broken-build skipped", "`cargo --version` fails")
	checkRow(t, report, "total 0/0", "2 skipped")
}

// The other built-in tasks need more than bash, or take too long. `make eval ARGS=-check` covers them.
func TestBuiltinTasksPassTheirCheck(t *testing.T) {
	report := mustEvaluate(rig.New(t), "-check", "-tasks", "answer-question,create-file,bash")

	checkRow(t, report, "answer-question ok", "")
	checkRow(t, report, "bash-backup-bug ok", "")
}

func TestBadOptions(t *testing.T) {
	r := rig.New(t)
	r.Write("used/file", "")
	r.Write("broken.json", "{")

	for want, args := range map[string][]string{
		`no task or group matches "typo"`: {"-tasks", "create-file,typo"},
		"a name is empty":                 {"-tasks", ""},
		"is not an option":                {"create-file"},
		"-timeout must be":                {"-timeout", "0"},
		"-steps cannot be":                {"-steps", "-1"},
		"run make build":                  {"-fx", r.Path("missing")},
		"is not empty":                    {"-keep", r.Path("used")},
		"cannot read the file":            {"-settings", r.Path("missing")},
		"is not valid":                    {"-settings", r.Path("broken.json")},
		"UNSET, which is not set":         {"-env", "UNSET"},
		"cannot read the folder":          {"-exercism", r.Path("missing")},
		"no folder below":                 {"-exercism", r.Path("used")},
	} {
		if _, err := evaluate(t.Context(), r, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %q", args, err, want)
		}
	}
}
