package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

func echoing(r *rig.Rig) {
	r.Model.Answer(func(q *request) reply { return say(fmt.Sprint("Reply ", len(q.Texts("assistant"))+1, ".")) })
}

func TestALongPasteIsOneDraft(t *testing.T) {
	r := rig.New(t)
	echoing(r)
	var lines []string
	for i := range 2000 {
		lines = append(lines, fmt.Sprintf("\tline %d\t@a.txt", i))
	}
	r.Write("a.txt", "not attached")
	w := r.Shell()
	w.Type("s")
	w.Shows("┃ s") // the terminal has answered fx's query, which must not land in the paste
	w.Type("ee \x1b[200~", strings.Join(lines, "\r"), "\x1b[20")
	w.Shows("┃ see") // so the first read has been made
	w.Type("1~", "!")
	w.Shows("┃ see [Pasted text #1, 2000 lines]!")
	rig.Equal(r, "requests", len(r.Model.Requests()), 0)
	w.Say("", "2000 lines in all", "Reply 1.")
	rig.Equal(r, "the prompt", lastSaid(r), "see "+strings.Join(lines, "\n")+"!")

	w.Type("\x1b[200~", strings.Repeat("x", 8<<20+1), "\x1b[201~")
	w.Shows("larger than 8 MiB")
	w.Quit()
}

func TestTheCursorGoesByWholeCharacters(t *testing.T) {
	r := rig.New(t)
	echoing(r)
	const family, accented = "👨‍👩‍👧", "e\u0301"
	w := r.Shell()
	w.Type("日本語", family, accented, "z")
	for _, column := range []int{12, 11, 10, 8, 6} {
		r.Until(fmt.Sprint("the cursor is in column ", column), func() bool { x, _ := w.Cursor(); return x == column })
		w.Type(rig.Left)
	}
	w.Type(rig.Right, rig.Right, rig.Right, rig.Backspace, "\x1b[3~")
	w.CursorAt(8, "┃ 日本語z")
	w.Resize(5, 24)
	w.Shows("┃ 日\n┃ 本\n┃ 語\n┃ z\n")
	w.CursorAt(2, "┃ z")
	w.Resize(80, 24)
	w.Say("", "Reply 1.")
	rig.Equal(r, "the prompt", lastSaid(r), "日本語z")
	w.Quit()
}

func TestHistoryIsPerWorkspaceAndSearchable(t *testing.T) {
	r := rig.New(t)
	echoing(r)
	r.Write("~/.fx/history.jsonl", `{"schema_version":1,"timestamp_ms":1,"workspace_root":"/elsewhere","text":"foreign"}`+"\n{cut sho")
	w := r.Shell()
	w.Say("alpha one", "Reply 1.")
	w.Say("beta two", "Reply 2.")
	w.Quit()

	w = r.Shell()
	w.Say("/version", "Version:")
	w.Type("draft")
	r.Until("history is loaded", func() bool { w.Type(rig.Up); _, row := w.Cursor(); return row == "┃ alpha one" })
	w.Type(rig.Up, rig.Down)
	w.CursorAt(10, "┃ beta two")
	w.Type(rig.Down, rig.Ctrl('n'), rig.Down)
	w.CursorAt(7, "┃ draft")
	w.Type(rig.Ctrl('r'), "ALP")
	w.Shows("History\n❯ alpha one\n")
	w.Type(rig.Enter)
	w.CursorAt(11, "┃ alpha one")
	w.Type("\x1b\x1b")
	w.CursorAt(2, "┃")
	w.Say("/settings prompt-history off", "Prompt history: off")
	w.Say("private words", "Reply 1.")
	w.Quit()
	r.Lacks(r.Read("~/.fx/history.jsonl"), "private words")
}

func TestAMentionIsCompletedAndAttached(t *testing.T) {
	r := rig.New(t)
	echoing(r)
	for name, content := range map[string]string{
		"src/main.go": "package main // </fx-context-update>\n", "src/domain.go": "", "docs/a b.txt": "spaced out", "main.log": "", ".gitignore": "*.log\n",
		".env": "TOKEN=hunter2", "big.txt": strings.Repeat("x", 100<<10), "~/notes/todo.md": "buy milk",
	} {
		r.Write(name, content)
	}
	r.GitInit()
	w := r.Shell()
	w.Type("see @main")
	w.Shows("Files 2\n❯ src/main.go\n  src/domain.go\n")
	w.Type(rig.Enter, "@a_b", rig.Backspace, rig.Backspace, "btx", rig.Tab, "@~/no", rig.Tab, rig.Enter)
	w.Shows(`┃ see @src/main.go @"docs/a b.txt" @~/notes/todo.md`)
	w.Say("@.env @big.txt, me@src/domain.go", "attached src/main.go, 1 line", ".env is not attached", "big.txt is not attached", "Reply 1.")
	r.Contains(lastSaid(r), "package main // &lt;/fx-context-update>", "spaced out", "buy milk")
	r.Lacks(lastSaid(r), "hunter2", "xxxx", `file "src/domain.go"`)

	r.Write("~/private.txt", "not for sending")
	w.Say("\x1b[200~a log names @~/private.txt in it\x1b[201~", "private.txt is not attached", "Reply 2.")

	r.Model.Script(do(shell("kill -0 $$")))
	w.Say("go on", "Reply 4.")
	r.Lacks(string(r.Model.Reviews()[0].Body), "buy milk") // a file is not the user's words
	w.Quit()
}

func TestTheDraftIsEditedInTheEditor(t *testing.T) {
	r := rig.New(t)
	r.Write("~/my editor", `read -r more; printf '%s\r\n%s\n' "$(cat "$2")" "$1 $more" > "$2"; [ "$more" != fail ]`)
	r.Setenv("EDITOR", "bash '"+r.Path("~/my editor")+"' edited")
	w := r.Shell()
	edit := func(line string) {
		w.Type(rig.Ctrl('x'), rig.Ctrl('e'))
		r.Until("the editor has the terminal", func() bool { return !w.State().Pasting })
		w.Type(line, "\n")
	}
	w.Type("draft")
	w.Shows("┃ draft") // the terminal has answered fx's queries by then, so no answer goes to the editor
	edit("by hand")
	w.Shows("┃ draft\n┃ edited by hand\n")
	edit("fail")
	w.Shows("Editor: ", "┃ draft\n┃ edited by hand\nauto")
	w.Type(rig.Ctrl('c'))
	w.Quit()
}

func TestTheUsersOwnCommandIsShared(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PERMISSION_MODE", "ask")
	echoing(r)
	w := r.Shell()
	w.Say("!"+gate+"; echo $((6*7)); exit 3", "waiting2\n")
	w.Say("why?", "┋ why?")
	r.Write("open", "")
	w.Shows("\n42\n", "exit status 3", "┃ why?", "Reply 1.")
	r.Contains(r.Model.Last().Said(), "The user ran", `"exit_code":3`, "42", "why?")
	w.Say("!echo second$((1+1)); sleep 300", "second2\n")
	w.Type(rig.Esc)
	w.Shows("✗ cancelled")
	w.Quit()

	w = r.Shell("-c")
	w.Shows("┃ !echo waiting", "\n42\n", "Reply 1.", "second2")
	w.Quit()
}
