package e2e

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
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "- L%03d of a reply with some words\n", i)
	}
	reached, goOn := make(chan string), make(chan struct{})
	r.Model.Script(reply{Text: text.String() + "\nThe end.", Sent: func(word string) {
		if regexp.MustCompile(`^L.[13579]0`).MatchString(word) {
			reached <- strings.TrimSpace(word)
			<-goOn
		}
	}})
	w := r.InBash(`echo from before; exec "$FX" "a long reply"`)
	for i, size := range [][2]int{{60, 20}, {100, 30}, {40, 12}, {80, 24}, {30, 24}, {120, 40}, {50, 10}, {80, 24}, {20, 15}, {80, 24}} {
		w.Shows(<-reached)
		if i == 5 {
			w.Type("a draft that is wide enough to be cut by a narrow window")
		}
		goOn <- struct{}{}
		w.Resize(size[0], size[1]) // while the stream runs on
	}
	w.Shows("The end.")
	w.Type(rig.Ctrl('c'))
	w.Quit()
	all := w.All()
	for i := range 200 {
		rig.Equal(r, fmt.Sprintf("rows with L%03d in\n%s", i, all), strings.Count(all, fmt.Sprintf("L%03d", i)), 1)
	}
	r.Contains(all, "from before", "fx v", "┃ a long reply", "L000", "L199")
	r.Lacks(all, "Writing", "a draft", "auto · small")
	r.Lacks(w.Output(), "\x1b[2J", "\x1b[3J", "\x1bc", "\x1b[H")
}

func TestControlBytesNeverAct(t *testing.T) {
	r := rig.New(t)
	const evil = "\x1b[2J\x1b]2;owned\a\u009b2J"
	r.Setenv("FX_PERMISSION_MODE", "ask")
	r.Settings(`"permission": {"bash": "allow"}, "statusLine": {"session": true}`)
	r.Write("evil.txt", "a"+evil+"\n")
	r.Write("name"+evil, "")
	r.GitInit()
	r.Model.Script(
		reply{Reasoning: evil, Text: "text" + evil + " &#27;[2J\n\n```\n" + evil + "\n```\n", Calls: []scripted.Call{
			read("evil.txt"), edit("evil.txt", "a", "b"), tool("no"+evil, "x"+evil, evil), read(evil),
			shell(`cat evil.txt; printf 'caf\303'; until [ -e open ]; do sleep 0.02; done; printf '\251\n'; # ` + evil),
		}}, say("The end."))
	w := r.Shell()
	w.Say("\x1b[200~paste"+evil+"\x1b[201~", "Make this change?", `b\x1B[2J`)
	w.Type("1")
	w.Shows("Running cat", `  b\x1B[2J`)
	r.Write("open", "")
	w.Shows("café", "The end.")
	w.Say("/diff", `+ b\x1B[2J`)
	w.Type("@name")
	w.Shows(`❯ name\x1B[2J`)
	w.Type(rig.Tab, rig.Ctrl('c'))
	for _, window := range []func() *rig.Window{func() *rig.Window { return w }, func() *rig.Window { return r.Shell("-c") }} {
		w := window()
		w.Shows("evil.txt")
		w.Resize(80, 200)
		w.Type(rig.Ctrl('o'), rig.Home)
		w.Shows("You", "Reasoning", `a\x1B[2J`, "café", "The end.")
		w.Type(rig.Esc)
		w.Quit()
		r.Lacks(w.Output(), "\x1b[2J", "\x1b]2;owned", "\u009b", `\xC3`)
	}
}

func TestTheFullTranscriptStaysOpenWhileTheConversationLoads(t *testing.T) {
	r := rig.New(t)
	r.Model.Script(say("Earlier answer."))
	// Opening reads this file, to see whether another fx has the conversation.
	token := r.Home + "/.fx/running/" + r.Ask("earlier").SessionID + ".token"
	r.Must(syscall.Mkfifo(token, 0o600))
	w := r.InBash(`"$FX" -c`)
	gate, err := os.OpenFile(token, os.O_WRONLY, 0)
	r.Must(err)
	w.Type(rig.Ctrl('o'))
	w.Shows("Transcript")
	r.Must(os.Remove(token))
	r.Must(gate.Close())
	w.Shows("Earlier answer.", "Transcript")
	w.Type(rig.Ctrl('o'))
	w.Quit()
}

func TestTheFullTranscriptKeepsItsPlace(t *testing.T) {
	r := rig.New(t)
	release := make(chan struct{})
	r.Settings(`"collapse_tool_calls": true`)
	r.Write("a.txt", "inside the file\n")
	r.Model.Script(do(read("a.txt"), shell("seq 100"), read("missing")), reply{Text: "Early. ", Hold: release, Calls: []scripted.Call{write("late", "")}}, say("Late."))
	w := r.Shell("--full-access")
	w.Say("look", "● 3 tool calls · 2 read · 1 command · 1 failed\n\nEarly.")
	w.Type("kept", rig.Ctrl('l'))
	w.Hides("┃ look")
	w.Type(rig.Ctrl('o'), rig.Home, "typed\r")
	w.Shows("┃ look", "Read a.txt", "inside the file", "command: seq 100")
	page := w.Screen()
	close(release)
	r.Until("the turn has ended", func() bool { return r.Model.Titles() == 1 })
	w.Type(rig.PageDown, rig.PageUp, rig.Down)
	w.Hides(page)
	w.Type(rig.Up)
	w.Shows(page)
	w.Type(rig.Ctrl('o'))
	w.Shows("Early.", "Late.", "┃ kept\n")
	r.Lacks(w.All(), "Read a.txt")
	w.Type(rig.Ctrl('c'))
	w.Quit()
}

func TestTheLookFollowsTheSettings(t *testing.T) {
	t.Parallel()
	const dark, light, keyword = "\x1b[48;5;236m", "\x1b[48;5;254m", "\x1b[35mfunc"
	for name, c := range map[string]struct {
		settings, variable string
		has, lacks         []string
	}{
		"the terminal's background": {has: []string{dark, keyword, "\x1b[?2026h"}, lacks: []string{light}},
		"a theme":                   {settings: `"theme": "light"`, has: []string{light}, lacks: []string{dark}},
		"FX_THEME":                  {settings: `"theme": "dark"`, variable: "FX_THEME=light", has: []string{light}, lacks: []string{dark}},
		"lines":                     {settings: `"input_appearance": "lines"`, has: []string{strings.Repeat("─", 80)}, lacks: []string{dark}},
		"NO_COLOR":                  {variable: "NO_COLOR=1", has: []string{"func f()"}, lacks: []string{"\x1b[3m", "\x1b[35m", "\x1b[36m", "\x1b[48"}},
		"no synchronised output":    {variable: "FX_SYNC_UPDATES=0", lacks: []string{"2026h"}},
		"categories":                {has: []string{"Session"}},
		"no categories":             {settings: `"slash_menu_categories": false`, lacks: []string{"Session"}},
		"earlier rows":              {has: []string{strings.Repeat("\n", 23)}},
		"earlier rows stay":         {settings: `"startup_scrollback": false`, lacks: []string{"\n\n"}},
		"segments": {
			settings: `"statusLine": {"context": true, "session": true, "workspace": true, "sandbox": true}`,
			has:      []string{"no sandbox", "hello", "Context: ", "~/project"},
		},
		"a slip": {settings: `"statusLine": {"context": "yes"}`, has: []string{"statusLine.context"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Settings(c.settings)
			r.Env = append(r.Env, c.variable+map[bool]string{true: "UNUSED="}[c.variable == ""])
			r.Model.Script(say("```go\nfunc f()\n```\nThe end."))
			w := r.Shell()
			w.Say("hello", "The end.")
			w.Type("/res")
			w.Shows("/reset", "/resume")
			w.Type(rig.Ctrl('c'))
			w.Quit()
			for _, wanted := range c.has {
				r.Contains(w.Output(), wanted)
			}
			r.Lacks(strings.ReplaceAll(w.Output(), "\r\n", "\r."), c.lacks...)
		})
	}
}

func TestTheTerminalIsRestoredOnEveryWayOut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		keys   string
		signal syscall.Signal
		status int
	}{
		"Ctrl+D": {keys: rig.Ctrl('d')}, "a panic": {keys: "/diff\r", status: 2},
		"SIGTERM": {signal: syscall.SIGTERM, status: 143}, "SIGINT": {signal: syscall.SIGINT, status: 130}, "SIGHUP": {signal: syscall.SIGHUP, status: 129},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			if name == "a panic" {
				r.WithFaults()
				r.Setenv("FX_FAULTS_SHELL", "1")
			}
			w := r.InBash(`trap : INT; stty -g > before; bash -c 'echo $$ > pid; exec "$FX"' 2> errors; status=$?; stty -g > after; echo "status $status"`)
			w.Shows("auto · small")
			r.Contains(w.State().Title, "fx v", " | project")
			if w.Type(c.keys); c.signal != 0 {
				w.Type(rig.Ctrl('o'))
				w.Shows("Transcript")
				r.Must(syscall.Kill(rig.Decode[int](r, r.Read("pid")), c.signal))
			}
			w.Shows(fmt.Sprintln("status", c.status))
			w.Wait()
			rig.Equal(r, "the terminal's modes", r.Read("after"), r.Read("before"))
			rig.Equal(r, "the terminal's state", w.State(), rig.WindowState{})
			r.Lacks(w.All(), "auto · small")
		})
	}
}

func TestCtrlZSuspendsAndKeepsTheLock(t *testing.T) {
	r := rig.New(t)
	echoing(r)
	w := r.InBash(`set -m; "$FX"; echo stopped; read -r; fg; echo "status $?"`)
	w.Shows("auto · small")
	w.Say("hello", "Reply 1.")
	w.Type("a draft", rig.Ctrl('z'))
	w.Shows("stopped")
	rig.Equal(r, "the terminal's state", w.State(), rig.WindowState{})
	r.Refused("SessionBusy", "-c", "meanwhile")
	w.Say("", "stopped", "┃ a draft")
	w.Say("", "Reply 2.")
	w.Quit()
}

func TestBellsAndHerdrReports(t *testing.T) {
	r := rig.New(t)
	listener, err := net.Listen("unix", r.Root+"/herdr")
	r.Must(err)
	reports := make(chan string, 100)
	go func() {
		defer close(reports)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			line, _ := bufio.NewReader(conn).ReadString('\n')
			reports <- line
			_, _ = fmt.Fprintln(conn, "{}")
			_ = conn.Close()
		}
	}()
	r.Setenv("HERDR_SOCKET_PATH", r.Root+"/herdr")
	r.Setenv("HERDR_PANE_ID", "p1")
	r.Settings(`"permission_mode": "ask", "notifications": {"turn_end": true, "attention_required": true}`)
	r.Model.Script(do(shell("true")), say("The end."), say("Quiet."))
	w := r.Shell()
	r.Until("the pane is named", func() bool { return len(reports) == 4 })
	w.Say("private words", "Run this command?")
	r.Until("the bell rings", func() bool { return w.State().Bells == 1 })
	w.Type("1")
	r.Until("the bell rings again", func() bool { return w.State().Bells == 2 })
	w.Quit()

	r.Setenv("FX_HERDR", "False")
	r.Setenv("FX_SOUND", "off")
	quiet := r.Shell()
	quiet.Say("again", "Quiet.")
	quiet.Quit()
	rig.Equal(r, "bells", quiet.State().Bells, 0)

	r.Must(listener.Close())
	var all string
	for line := range reports {
		all += line
	}
	const about = `{"pane_id":"p1","source":"custom:fx","agent":"fx",`
	r.Contains(all, `{"id":"1","method":"pane.report_agent_session","params":`+about+`"agent_session_id":"`, `{"id":"2","method":"pane.report_agent","params":`+about+`"state":"`,
		`"pane.rename","params":{"pane_id":"p1","label":"fx"}`, `"agent.rename","params":{"target":"p1","name":"fx"}`,
		`"state":"blocked","custom_status":"permission"}`, `"state":"working"}`, `"state":"idle"}`,
		`{"target":"p1","name":null}`, `"pane.clear_agent_authority","params":{"pane_id":"p1","source":"custom:fx"}`, `"label":null}}`+"\n")
	rig.Equal(r, "runs that reported", strings.Count(all, `"id":"1"`), 1)
	r.Lacks(all, "private words")
}
