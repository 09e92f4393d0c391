package e2e

// These tests are about what the interface writes to the terminal, and the state that it leaves
// the terminal in.

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/fx/fx/test/rig"
	"github.com/fx/fx/test/scripted"
)

func TestResizingNeitherRepeatsNorLosesARow(t *testing.T) {
	r := rig.New(t)
	const rows = 200
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "- L%03d of a reply with some words\n", i)
	}

	// The stream pauses at rows 10, 30, 50 and so on, once for each size.
	sizes := []struct{ columns, rows int }{
		{60, 20}, {100, 30}, {40, 12}, {80, 24}, {30, 24}, {120, 40}, {50, 10}, {80, 24}, {20, 15}, {80, 24},
	}
	pauseAt := regexp.MustCompile(`^L.[13579]0`)
	paused := make(chan string)
	resume := make(chan struct{})
	r.Model.Script(reply{
		Text: text.String() + "\nThe end.",
		Sent: func(word string) {
			if pauseAt.MatchString(word) {
				paused <- strings.TrimSpace(word)
				<-resume
			}
		},
	})

	w := r.InBash(`echo from before; exec "$FX" "a long reply"`)
	for i, size := range sizes {
		w.Shows(<-paused)
		if i == len(sizes)/2 {
			w.Type("a draft that is wide enough to be cut by a narrow window")
		}

		// The stream resumes first, so that the resize races with the drawing.
		resume <- struct{}{}
		w.Resize(size.columns, size.rows)
	}
	w.Shows("The end.")
	w.Type(rig.Ctrl('c'))
	w.Quit()

	all := w.All()
	for i := range rows {
		label := fmt.Sprintf("L%03d", i)
		if count := strings.Count(all, label); count != 1 {
			t.Fatalf("%d rows have %s in:\n%s", count, label, all)
		}
	}
	r.Contains(all, "from before", "fx v", "┃ a long reply", "L000", "L199")
	// No part of the footer is left in the scrollback, and the screen was never cleared or reset.
	r.Lacks(all, "Writing", "a draft", "auto · small")
	r.Lacks(w.Output(), "\x1b[2J", "\x1b[3J", "\x1bc", "\x1b[H")
}

func TestControlBytesNeverAct(t *testing.T) {
	r := rig.New(t)
	// These would clear the screen, set the title, and clear the screen by a C1 control.
	const controls = "\x1b[2J\x1b]2;owned\a\u009b2J"
	r.Setenv("FX_PERMISSION_MODE", "ask")
	r.Settings(`"permission": {"bash": "allow"}, "statusLine": {"session": true}`)
	r.Write("evil.txt", "a"+controls+"\n")
	r.Write("name"+controls, "")
	r.GitInit()

	// The command prints the two bytes of "é" apart, and they must still be shown as one character.
	const command = `cat evil.txt; printf 'caf\303'; until [ -e open ]; do sleep 0.02; done; printf '\251\n'; # `
	r.Model.Script(
		reply{
			Reasoning: controls,
			Text:      "text" + controls + " &#27;[2J\n\n```\n" + controls + "\n```\n",
			Calls: []scripted.Call{
				read("evil.txt"),
				edit("evil.txt", "a", "b"),
				tool("no"+controls, "x"+controls, controls),
				read(controls),
				shell(command + controls),
			},
		},
		say("The end."),
	)

	// The bytes pass through a prompt, an approval, live output, a diff and a completion.
	w := r.Shell()
	w.Say(rig.Paste("paste"+controls), "Make this change?", `b\x1B[2J`)
	w.Type("1")
	w.Shows("Running cat", `│ b\x1B[2J`)
	openGate(r)
	w.Shows("café", "The end.")
	w.Say("/diff", "1 file changed", `+ b\x1B[2J`)
	w.Type(rig.Ctrl('c'))
	w.Type("@name")
	w.Shows(`❯ name\x1B[2J`)
	w.Type(rig.Tab, rig.Ctrl('c'))

	checkTranscriptAndQuit := func(w *rig.Window) {
		w.Shows("evil.txt")
		w.Resize(80, 200)
		w.Type(rig.Ctrl('o'), rig.Tab, rig.Home)
		w.Shows("You", "Reasoning", `a\x1B[2J`, "café", "The end.")
		w.Type(rig.Esc)
		w.Quit()
		r.Lacks(w.Output(), "\x1b[2J", "\x1b]2;owned", "\u009b", `\xC3`)
	}
	checkTranscriptAndQuit(w)
	checkTranscriptAndQuit(r.Shell("-c"))
}

func TestTheFullTranscriptStaysOpenWhileTheConversationLoads(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("Earlier answer."))
	id := r.Ask("earlier").SessionID

	// fx reads this file to see whether another fx has the conversation. As a named pipe, it holds
	// up the loading until the test closes it.
	tokenFile := r.Path("~/.fx/running/" + id + ".token")
	r.Must(syscall.Mkfifo(tokenFile, 0o600))
	w := r.InBash(`"$FX" -c`)
	pipe, err := os.OpenFile(tokenFile, os.O_WRONLY, 0)
	r.Must(err)

	w.Type(rig.Ctrl('o'))
	w.Shows("Transcript")
	r.Must(os.Remove(tokenFile))
	r.Must(pipe.Close())

	w.Shows("Earlier answer.", "Transcript")
	w.Type(rig.Ctrl('o'))
	w.Quit()
}

func TestTheFullTranscriptKeepsItsPlace(t *testing.T) {
	r := rig.New(t)
	r.Settings(`"collapse_tool_calls": true`)
	r.Write("a.txt", "inside the file\n")
	early, release := pause(sayAndDo("Early. ", write("late", "")))
	r.Model.Script(do(read("a.txt"), shell("seq 100"), read("missing")), early, say("Late."))
	w := r.Shell("--full-access")
	w.Say("look", "● 3 tool calls · 2 read · 1 command · 1 failed\n\nEarly.")

	// The transcript has what Ctrl+L has cleared and what is collapsed. It ignores typed text.
	w.Type("kept", rig.Ctrl('l'))
	w.Hides("┃ look")
	w.Type(rig.Ctrl('o'), rig.Tab, rig.Home, "typed\r")
	w.Shows("┃ look", "Read a.txt", "inside the file", "command: seq 100")
	page := w.Screen()

	// The turn ends behind it. fx asks for a title only after that.
	release()
	r.Until("the turn has ended", func() bool { return r.Model.Titles() == 1 })
	w.Type(rig.PageDown, rig.PageUp, rig.Down)
	w.Hides(page)
	w.Type(rig.Up)
	w.Shows(page)

	// Closing it shows what has happened meanwhile, and the draft.
	w.Type(rig.Ctrl('o'))
	w.Shows("Early.", "Late.", "┃ kept\n")
	r.Lacks(w.All(), "Read a.txt")
	w.Type(rig.Ctrl('c'))
	w.Quit()
}

func TestTheLookFollowsTheSettings(t *testing.T) {
	t.Parallel()
	const (
		darkBackground  = "\x1b[48;5;236m"
		lightBackground = "\x1b[48;5;254m"
		colouredKeyword = "\x1b[35mfunc"
	)
	for name, c := range map[string]struct {
		settings string
		env      []string
		// has and lacks are parts of the bytes that fx writes, in any order.
		has   []string
		lacks []string
	}{
		"the terminal's background": {
			has:   []string{darkBackground, colouredKeyword, "\x1b[?2026h"},
			lacks: []string{lightBackground},
		},
		"a theme": {
			settings: `"theme": "light"`,
			has:      []string{lightBackground},
			lacks:    []string{darkBackground},
		},
		"FX_THEME": {
			settings: `"theme": "dark"`,
			env:      []string{"FX_THEME=light"},
			has:      []string{lightBackground},
			lacks:    []string{darkBackground},
		},
		"lines": {
			settings: `"input_appearance": "lines"`,
			has:      []string{strings.Repeat("─", 80)},
			lacks:    []string{darkBackground},
		},
		"NO_COLOR": {
			env:   []string{"NO_COLOR=1"},
			has:   []string{"func f()"},
			lacks: []string{"\x1b[3m", "\x1b[35m", "\x1b[36m", "\x1b[48"},
		},
		"no synchronised output": {
			env:   []string{"FX_SYNC_UPDATES=0"},
			lacks: []string{"2026h"},
		},
		"categories": {
			has: []string{"Session"},
		},
		"no categories": {
			settings: `"slash_menu_categories": false`,
			lacks:    []string{"Session"},
		},
		"earlier rows scroll away": {
			has: []string{strings.Repeat("\n", 23)},
		},
		"earlier rows stay": {
			settings: `"startup_scrollback": false`,
			lacks:    []string{"\n\n"},
		},
		"segments": {
			settings: `"statusLine": {"context": true, "session": true, "workspace": true, "sandbox": true}`,
			has:      []string{"no sandbox", "hello", "Context: ", "~/project"},
		},
		"a wrong value": {
			settings: `"statusLine": {"context": "yes"}`,
			has:      []string{"statusLine.context"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Settings(c.settings)
			r.Env = append(r.Env, c.env...)
			r.Model.Script(say("```go\nfunc f()\n```\nThe end."))

			w := r.Shell()
			w.Say("hello", "The end.")
			w.Type("/res")
			w.Shows("/reset", "/resume")
			w.Type(rig.Ctrl('c'))
			w.Quit()

			for _, part := range c.has {
				r.Contains(w.Output(), part)
			}
			// The end of an ordinary row must not count as a newline that scrolls.
			r.Lacks(strings.ReplaceAll(w.Output(), "\r\n", "\r."), c.lacks...)
		})
	}
}

func TestTheTerminalIsRestoredOnEveryWayOut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		keys   string
		signal syscall.Signal
		panics bool
		status int
	}{
		"Ctrl+D":  {keys: rig.Ctrl('d'), status: 0},
		"a panic": {keys: "/diff\r", panics: true, status: 2},
		"SIGTERM": {signal: syscall.SIGTERM, status: 143},
		"SIGINT":  {signal: syscall.SIGINT, status: 130},
		"SIGHUP":  {signal: syscall.SIGHUP, status: 129},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			if c.panics {
				r.WithFaults()
				r.Setenv("FX_FAULTS_SHELL", "1")
			}
			// Without the trap, bash would exit when its child dies of SIGINT.
			w := r.InBash(`
				trap : INT
				stty -g > before
				bash -c 'echo $$ > pid; exec "$FX"' 2> errors
				status=$?
				stty -g > after
				echo "status $status"`)
			w.Shows("auto · small")
			r.Contains(w.State().Title, "fx v", " | project")

			if c.signal == 0 {
				w.Type(c.keys)
			} else {
				// The transcript is on the alternate screen, so there is more to restore.
				w.Type(rig.Ctrl('o'))
				w.Shows("Transcript")
				r.Must(syscall.Kill(rig.Decode[int](r, r.Read("pid")), c.signal))
			}
			w.Shows(fmt.Sprintln("status", c.status))
			w.Wait()

			if c.panics {
				r.Contains(r.Read("errors"), "injected fault")
			}
			rig.Equal(r, "the terminal's modes", r.Read("after"), r.Read("before"))
			rig.Equal(r, "the terminal's state", w.State(), rig.WindowState{})
			r.Lacks(w.All(), "auto · small")
		})
	}
}

func TestCtrlZSuspendsAndKeepsTheLock(t *testing.T) {
	r := rig.New(t)
	numberReplies(r)
	w := r.InBash(`set -m; "$FX"; echo stopped; read -r; fg; echo "status $?"`)
	w.Shows("auto · small")
	w.Say("hello", "Reply 1.")

	w.AwaitIdle()
	w.Type("a draft", rig.Ctrl('z'))
	w.Shows("stopped")

	rig.Equal(r, "the terminal's state", w.State(), rig.WindowState{})
	r.Refused("SessionBusy", "-c", "meanwhile")

	// The first Enter lets the script resume fx, and the second sends the draft.
	w.Say("", "stopped", "┃ a draft")
	w.Say("", "Reply 2.")
	w.Quit()
}

// listenAsHerdr stands in for Herdr, a terminal multiplexer that shows what an agent is doing. It
// sends each request that it gets to the channel, and closes that once the listener is closed.
func listenAsHerdr(r *rig.Rig) (net.Listener, <-chan string) {
	socket := r.Root + "/herdr"
	listener, err := net.Listen("unix", socket)
	r.Must(err)
	r.Setenv("HERDR_SOCKET_PATH", socket)
	r.Setenv("HERDR_PANE_ID", "p1")

	requests := make(chan string, 100)
	go func() {
		defer close(requests)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			line, _ := bufio.NewReader(conn).ReadString('\n')
			requests <- line
			_, _ = fmt.Fprintln(conn, "{}")
			_ = conn.Close()
		}
	}()
	return listener, requests
}

func TestBellsAndHerdrReports(t *testing.T) {
	r := rig.New(t)
	herdr, requests := listenAsHerdr(r)
	r.Settings(`"permission_mode": "ask", "notifications": {"turn_end": true, "attention_required": true}`)
	r.Model.Script(do(shell("touch made")), say("The end."), say("Quiet."))

	// The bell rings for an approval, and at the end of the turn.
	w := r.Shell()
	r.Until("the pane is named", func() bool { return len(requests) >= 4 })
	w.Say("private words", "Run this command?")
	r.Until("the bell rings", func() bool { return w.State().Bells == 1 })
	w.Type("1")
	r.Until("the bell rings again", func() bool { return w.State().Bells == 2 })
	w.Quit()

	// Variables turn off both the bell and the reports.
	r.Setenv("FX_HERDR", "False")
	r.Setenv("FX_SOUND", "off")
	quiet := r.Shell()
	quiet.Say("again", "Quiet.")
	quiet.Quit()
	rig.Equal(r, "bells", quiet.State().Bells, 0)

	r.Must(herdr.Close())
	var log strings.Builder
	for line := range requests {
		log.WriteString(line)
	}
	const params = `"params":{"pane_id":"p1","source":"custom:fx","agent":"fx",`
	r.Contains(log.String(),
		`{"id":"1","method":"pane.report_agent_session",`+params+`"agent_session_id":"`,
		`{"id":"2","method":"pane.report_agent",`+params+`"state":"`,
		`"pane.rename","params":{"pane_id":"p1","label":"fx"}`,
		`"agent.rename","params":{"target":"p1","name":"fx"}`,
		`"state":"blocked","custom_status":"permission"}`,
		`"state":"working"}`,
		`"state":"idle"}`,
		`{"target":"p1","name":null}`,
		`"pane.clear_agent_authority","params":{"pane_id":"p1","source":"custom:fx"}`,
		`"label":null}}`+"\n")
	rig.Equal(r, "runs that reported", strings.Count(log.String(), `"id":"1"`), 1)
	r.Lacks(log.String(), "private words")
}

func TestTheEngineTellsTheInterfaceWhatToShow(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "one\ntwo\n")
	r.Model.Script(
		do(
			read("a.txt"),
			tool("grep_files", "pattern", "o"),
			shell(`printf '1%%\r99%%\n\033[32mgreen\033[0m\n'`),
		),
		say("The end."),
	)

	// A resumed conversation shows the same.
	for _, args := range [][]string{{"--full-access", "look"}, {"-c"}} {
		w := r.Shell(args...)
		w.Shows("✓ Read a.txt · 2 lines\n✓ Searched o · 2 matches\n", "\n  │ 99%\n  │ green\n", "The end.")
		w.Quit()
		r.Contains(w.Output(), "\x1b[32mgreen")
	}
	r.Contains(r.Model.Last().Results()[2], "1%\n99%\ngreen\n")
}

func TestAFileIsShownWhileItStreamsIn(t *testing.T) {
	rig.EachProtocol(t, func(r *rig.Rig) {
		rest := make(chan struct{})
		writing := do(write("big.txt", strings.Repeat("a line\n", 150)))
		writing.HoldCall = rest
		r.Model.Script(writing, say("The end."))

		// Half of the arguments have a little less than half of the lines.
		w := r.Shell("--full-access", "write it")
		w.Shows("○ Writing big.txt · 7", " lines\n")
		close(rest)
		w.Shows("The end.")
		w.Quit()
	})
}

func TestASubagentsEditShowsInItsRow(t *testing.T) {
	r := rig.New(t)
	r.Write("a.txt", "one\n")
	done, release := pause(say("Edited. "))
	r.Model.Script(
		do(tool("subagent", "action", "run", "task", "tidy up")),
		do(edit("a.txt", "one", "1")),
		done,
		say("The end."),
	)

	w := r.Shell("--full-access", "go")
	w.Shows("one-off: tidy up", " · 1 edit (↑")
	release()
	w.Shows("✓ Delegated tidy up · changed a.txt (↑", "The end.")
	w.Quit()
}
