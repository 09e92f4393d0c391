package custom

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func expandWith(template, typed string) (*Expansion, error) {
	v := &values{
		typed:     typed,
		words:     SplitArguments(typed),
		names:     []string{"file", "new-name", "extra"},
		variables: map[string]string{"CLAUDE_SKILL_DIR": "/my skills"},
	}

	pieces, err := v.expand(template)
	return &Expansion{pieces: pieces}, err
}

func TestPlaceholders(t *testing.T) {
	tests := []struct{ template, typed, want string }{
		{"<$ARGUMENTS>", `a "b c"`, `<a "b c">`},
		{"$1 $0 $ARGUMENTS[1] $2 $ARGUMENTS[9] $ARGUMENTS", `a "b c"`, `b c a b c $2 $ARGUMENTS[9] a "b c"`},
		{"$file-old $new-name <$extra> $files $HOME", "a b", "a-old b <> $files $HOME\n\nARGUMENTS: a b"},
		{`\$0 \\$0 \$ARGUMENTS \$HOME $ARGUMENTS`, "a", `$0 \\a $ARGUMENTS \$HOME a`},
		{"${CLAUDE_SKILL_DIR} ${OTHER}", "", "/my skills ${OTHER}"},
		{"$0|$ARGUMENTS", "don't stop", "don't|don't stop"},
		{"$ARGUMENTS", "$0 !`id`", "$0 !`id`"},
		{"Really!`not a command`", "", "Really!`not a command`"},
	}
	for _, test := range tests {
		e, err := expandWith(test.template, test.typed)
		if err != nil || e.Lines() != nil || e.Fill(nil) != test.want {
			t.Errorf("%q with %q: got %+v, %v", test.template, test.typed, e.pieces, err)
		}
	}
}

func TestArgumentsInCommandsAreWrittenAsAPersonWould(t *testing.T) {
	tests := map[string]string{
		"git diff $ARGUMENTS":                  "git diff main 'a b'",
		"x=$ARGUMENTS env":                     `x='main "a b"' env`,
		"awk '{print $3}' f":                   "awk '{print $3}' f",
		"${CLAUDE_SKILL_DIR}/run.sh $1":        "'/my skills'/run.sh 'a b'",
		`python3 ${CLAUDE_SKILL_DIR}/a.py $1`:  "python3 '/my skills'/a.py 'a b'",
		`sh -c "git log $0"`:                   `sh -c "git log main"`,
		`[[ -n "$1" ]] && python -m pytest $1`: `[[ -n "a b" ]] && python -m pytest 'a b'`,
	}
	for template, want := range tests {
		e, err := expandWith("!`"+template+"`", `main "a b"`)
		if err != nil || !slices.Equal(e.Lines(), []string{want}) {
			t.Errorf("%s: got %q, %v", template, e.Lines(), err)
		}
	}
}

// Each of these prints its argument.
var printingTemplates = []string{
	`printf %s $0`, `printf %s "$0"`, `printf %s '$0'`, `printf %s ""$0''`, `x=$0; printf %s "$x"`,
	`printf %s "$(printf %s '$0')"`, `printf %s "$(printf %s "$0")"`, `for x in $0; do printf %s "$x"; done`,
	`cat <<< $0`,
}

func TestAnArgumentStaysTextInTheShell(t *testing.T) {
	const argument = "a'; echo 1; '\"; echo 2; \" $(echo 3) `echo 4` \\ * ~ {a,b} #\n!x $HOME"

	for _, template := range printingTemplates {
		v := &values{words: []string{argument}}
		line, err := v.commandLine(template)
		if err != nil {
			t.Fatalf("%s: %v", template, err)
		}

		output, err := exec.Command("bash", "-c", line).Output()
		if got := strings.TrimSuffix(string(output), "\n"); err != nil || got != argument {
			t.Errorf("%s: got %q, %v", template, got, err)
		}
	}
}

func TestAnArgumentIsRefusedWhereNoQuoteWouldHold(t *testing.T) {
	templates := []string{
		`$0`, `eval echo $0`, `sh -c 'echo $0'`, `echo $0 | bash`, `xargs /bin/sh -c "echo $0"`, `ssh host echo "$0"`,
		`python3 -c "print('$0')"`, `awk '/$0/' f`, `echo $(($0))`, `x=$0; echo $((x))`, `[[ $0 -eq 1 ]]`,
		`echo ${x:-$0}`, `echo $'$0'`, `echo $$0`, `echo \\\$0`, "echo `echo $0`", "cat <<E\n$0\nE", `true # $0`,
		`x=$0; $x`, `echo "$0`,
	}
	for _, template := range templates {
		v := &values{words: []string{"a[$(echo 1)]"}}
		if line, err := v.commandLine(template); err == nil {
			t.Errorf("%s became %s", template, line)
		}
	}

	v := &values{words: []string{"E"}}
	if line, err := v.commandLine("cat <<E\n$0\necho text\nE"); err == nil {
		t.Errorf("a word has ended a here-document: %s", line)
	}
}

func FuzzArguments(f *testing.F) {
	f.Add("Do $0 !`echo \"$ARGUMENTS\" '$1'` \\$2\n```!\ncat $file\n```", `a'b "c $(d)"`)

	f.Fuzz(func(t *testing.T, template, typed string) {
		// Whatever is typed, it adds no command.
		e, err := expandWith(template, typed)
		if inserted := len(insertedPattern().FindAllString(template, -1)); err == nil && len(e.Lines()) > inserted {
			t.Fatalf("got the commands %q", e.Lines())
		}

		// The parser drops these two, which a shell keeps or never gets.
		if strings.ContainsAny(typed, "\x00\r") {
			return
		}
		for _, template := range printingTemplates[:4] {
			line, err := (&values{words: []string{typed}}).commandLine(template)
			if err != nil {
				continue
			}

			file, _ := parseLine(line)
			words, err := expand.Fields(nil, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...)
			if err != nil || !slices.Equal(words, []string{"printf", "%s", typed}) {
				t.Fatalf("%s has the words %q, %v", line, words, err)
			}
		}
	})
}

func TestTheLimitsOfATemplate(t *testing.T) {
	command := func(bytes int) string { return "!`echo $0 " + strings.Repeat("x", bytes-len("echo $0 ")) + "`" }

	if _, err := expandWith(command(maxInsertedBytes), "a"); err != nil {
		t.Error(err)
	}
	if _, err := expandWith(command(maxInsertedBytes+1), "a"); err == nil {
		t.Error("a command that is too long is accepted")
	}
	if _, err := (&values{names: make([]string, maxListed+1)}).expand("text"); err == nil {
		t.Error("too many names are accepted")
	}
}
