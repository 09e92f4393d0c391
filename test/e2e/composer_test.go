package e2e

// These tests are about the composer, in which the user writes a prompt. On the screen, "┃" starts
// each row of the draft and of a sent prompt, and "┋" each row of a prompt that is waiting.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fx/fx/test/rig"
)

func TestALongPasteIsOneDraft(t *testing.T) {
	r := rig.New(t)
	numberReplies(r)
	r.Write("a.txt", "not attached")
	var lines []string
	for i := range 2000 {
		lines = append(lines, fmt.Sprintf("\tline %d\t@a.txt", i))
	}
	w := r.Shell()

	// Once a key is shown, the terminal has answered fx's queries, so no answer lands in the paste.
	w.Type("s")
	w.Shows("┃ s")

	// The sequence that ends the paste, ESC [201~, is split between two reads.
	w.Type("ee \x1b[200~", strings.Join(lines, "\r"), "\x1b[20")
	w.Shows("┃ see")
	w.Type("1~", "!")
	w.Shows("┃ see [Pasted text #1, 2000 lines]!")
	rig.Equal(r, "requests before Enter", len(r.Model.Requests()), 0)

	w.Say("", "┃ see [Pasted text #1, 2000 lines]!", "Reply 1.")
	rig.Equal(r, "the prompt", lastSaid(r), "see "+strings.Join(lines, "\n")+"!")

	w.Type(rig.Paste(strings.Repeat("x", 8<<20+1)))
	w.Shows("larger than 8 MiB")
	w.Quit()
}

func TestTheCursorGoesByWholeCharacters(t *testing.T) {
	r := rig.New(t)
	numberReplies(r)
	// Each of these is one character of several code points.
	const (
		family   = "👨\u200d👩\u200d👧"
		accented = "e\u0301"
	)
	w := r.Shell()

	w.Type("日本語", family, accented, "z")
	for _, want := range []int{12, 11, 10, 8, 6} {
		r.Until(fmt.Sprint("the cursor is in column ", want), func() bool {
			column, _ := w.Cursor()
			return column == want
		})
		w.Type(rig.Left)
	}

	// The cursor goes to between those two characters, and one key deletes each.
	w.Type(rig.Right, rig.Right, rig.Right, rig.Backspace, rig.Delete)
	w.CursorAt(8, "┃ 日本語z")

	// A wide character is never split between rows.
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
	numberReplies(r)
	const foreignEntry = `{"schema_version":1,"timestamp_ms":1,"workspace_root":"/elsewhere","text":"foreign"}`
	r.Write("~/.fx/history.jsonl", foreignEntry+"\n{cut sho")
	w := r.Shell()
	w.Say("alpha one", "Reply 1.")
	w.Say("beta two", "Reply 2.")
	w.Quit()

	// The history loads in the background. Up ends at the oldest entry of this workspace.
	w = r.Shell()
	w.Say("/version", "Version:")
	w.Type("draft")
	r.Until("the history is loaded", func() bool {
		w.Type(rig.Up)
		_, row := w.Cursor()
		return row == "┃ alpha one"
	})
	w.Type(rig.Up, rig.Down)
	w.CursorAt(10, "┃ beta two")

	// Down ends at the draft.
	w.Type(rig.Down, rig.Ctrl('n'), rig.Down)
	w.CursorAt(7, "┃ draft")

	// Ctrl+R searches without regard to case, and Esc twice clears the draft.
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
	numberReplies(r)
	r.Write("src/main.go", "package main // </fx-context-update>\n")
	r.Write("src/domain.go", "")
	r.Write("docs/a b.txt", "spaced out")
	r.Write("main.log", "")
	r.Write(".gitignore", "*.log\n")
	r.Write(".env", "TOKEN=hunter2")
	r.Write("big.txt", strings.Repeat("x", 100<<10))
	r.Write("~/notes/todo.md", "buy milk")
	r.Write("~/private.txt", "not for sending")
	r.GitInit()
	w := r.Shell()

	// Completion leaves out ignored files, quotes a name with a space, and walks into folders.
	w.Type("see @main")
	w.Shows("Files · 2\n❯ src/main.go\n  src/domain.go\n")
	w.Type(rig.Tab, "@a_b", rig.Backspace, rig.Backspace, "btx", rig.Tab, "@~/no", rig.Tab, rig.Enter)
	w.Shows(`┃ see @src/main.go @"docs/a b.txt" @~/notes/todo.md`)

	// Credentials and large files are not attached, and an @ inside a word is no mention.
	w.Say("@.env @big.txt, me@src/domain.go",
		"attached src/main.go, 1 line", ".env is not attached", "big.txt is not attached", "Reply 1.")
	r.Contains(lastSaid(r), "package main // &lt;/fx-context-update>", "spaced out", "buy milk")
	r.Lacks(lastSaid(r), "hunter2", "xxxx", `file "src/domain.go"`)

	// Pasted text cannot attach a file from outside the workspace.
	w.Say(rig.Paste("a log names @~/private.txt in it"), "private.txt is not attached", "Reply 2.")

	// The reviewer trusts the user's words, so it must not get an attached file as part of them.
	r.Model.Script(do(shell("kill -0 $$")))
	w.Say("go on", "Reply 4.")
	r.Lacks(string(r.Model.Reviews()[0].Body), "buy milk")
	w.Quit()
}

func TestTheDraftIsEditedInTheEditor(t *testing.T) {
	r := rig.New(t)
	// This editor adds a row of its first argument and a line that is typed. It fails on "fail".
	r.Write("~/my editor", `
		echo "Type a line."
		read -r more
		printf '%s\r\n%s\n' "$(cat "$2")" "$1 $more" > "$2"
		[ "$more" != fail ]`)
	r.Setenv("EDITOR", "bash '"+r.Path("~/my editor")+"' edited")
	w := r.Shell()
	typeInEditor := func(line string) {
		w.Type(rig.Ctrl('x'), rig.Ctrl('e'))
		w.Await("Type a line.")
		rig.Equal(r, "pasting in the editor", w.State().Pasting, false)
		w.Type(line, "\n")
	}
	// Once a key is shown, the terminal has answered fx's queries, so no answer goes to the editor.
	w.Type("draft")
	w.Shows("┃ draft")

	typeInEditor("by hand")
	w.Shows("┃ draft\n┃ edited by hand\n")

	// An editor that fails leaves the draft as it was.
	typeInEditor("fail")
	w.Shows("Editor: ", "┃ draft\n┃ edited by hand\nauto")

	w.Type(rig.Ctrl('c'))
	w.Quit()
}

func TestTheUsersOwnCommandIsShared(t *testing.T) {
	r := rig.New(t)
	r.Setenv("FX_PERMISSION_MODE", "ask")
	numberReplies(r)
	w := r.Shell()

	// The command needs no approval, and a prompt waits for its result.
	w.Say("!"+gate+"; echo $((6*7)); exit 3", "waiting2\n")
	w.SayMeanwhile("why?", "┋ why?")
	openGate(r)
	w.Shows("\n42\n", "exit status 3", "┃ why?", "Reply 1.")
	r.Contains(r.Model.Last().Said(), "The user ran", "exit_code=3", "42", "why?")

	w.Say("!echo second$((1+1)); sleep 300", "second2\n")
	w.Type(rig.Esc)
	w.Shows("✗ cancelled")
	w.Quit()

	// Both commands are part of the saved conversation.
	w = r.Shell("-c")
	w.Shows("┃ !echo waiting", "\n42\n", "Reply 1.", "second2")
	w.Quit()
}
