package shellscan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fx/fx/actors/internal/shellscan"
	"github.com/fx/fx/actors/internal/shellscan/scantest"
)

// The command lines in these tests are analysed and never run.

var files = scantest.NewFiles(
	[]string{
		"/home/project/.env",
		"/home/project/a.go",
		"/home/project/b.go",
		"/home/project/node_modules/.bin/tsc",
		"/home/project/src/main.go",
		"/home/other/file",
	},
	map[string]string{"/home/project/out": "/home/other"},
)

func analyse(line string) shellscan.Line {
	return shellscan.Analyse(line, "/home/project", "/home", files)
}

func TestAnalyseDescribesAWholeLine(t *testing.T) {
	got := analyse("timeout 60 /usr/bin/git -C src diff main.go > out/log")

	wantCommands := []shellscan.Command{
		{
			Text:    "timeout 60 /usr/bin/git -C src diff main.go",
			Plain:   "timeout 60 /usr/bin/git -C src diff main.go",
			Class:   shellscan.Passes,
			Certain: true,
			Wrapper: shellscan.NoCommand,
		},
		{
			Text:    "/usr/bin/git -C src diff main.go",
			Plain:   "git diff main.go",
			Class:   shellscan.Reads,
			Certain: true,
			Wrapper: 0,
		},
	}
	if !slices.Equal(got.Commands, wantCommands) {
		t.Errorf("the commands are %+v, want %+v", got.Commands, wantCommands)
	}

	const src = "/home/project/src"
	wantPaths := []shellscan.Path{
		{
			Real:       "/home/other/log",
			Written:    "/home/project/out/log",
			Use:        shellscan.Output,
			Command:    shellscan.NoCommand,
			Overwrites: true,
		},
		{Real: src, Written: src, Use: shellscan.Named, Command: 1},
		{Real: src + "/main.go", Written: src + "/main.go", Use: shellscan.Shown, Command: 1},
	}
	if !slices.Equal(got.Paths, wantPaths) {
		t.Errorf("the paths are %+v, want %+v", got.Paths, wantPaths)
	}
}

func TestEveryCommandIsFound(t *testing.T) {
	tests := []struct {
		line string
		want []string
	}{
		{"a; b && c || d | e & f", []string{"a", "b", "c", "d", "e", "f"}},
		{"(a; { b; })", []string{"a", "b"}},
		{"if a; then b; elif c; then d; else e; fi", []string{"a", "b", "c", "d", "e"}},
		{"while a; do b; done", []string{"a", "b"}},
		{"for f in x y; do a $f; done", []string{"a x", "a y"}},
		{"a $(b) <(c)", []string{"b", "c", "a $(b) <(c)"}},
		{"sudo -u me env CI=1 a", []string{"sudo -u me env CI=1 a", "env CI=1 a", "a"}},
		{"xargs -n 1 a", []string{"xargs -n 1 a", "a {}"}},
		{"bash -lc 'a; b'", []string{"bash -lc a; b", "a", "b"}},
		{"sh <<'END'\na\nEND", []string{"sh", "a"}},
		{"env -S 'a b'", []string{"env -S a b", "a b"}},
		{"watch -n 1 a", []string{"watch -n 1 a", "a"}},
		{"trap a EXIT", []string{"trap a EXIT", "a"}},
		{"npx -y a", []string{"npx -y a", "a"}},
		{`find -exec a {} + -ok b \;`, []string{"find -exec a {} + -ok b ;", "a {}", "b"}},
		{`find -exec a + b \;`, []string{"find -exec a + b ;", "a + b"}},
		{`find -ok a {} + b \;`, []string{"find -ok a {} + b ;", "a {} + b"}},
		{"command -v a", []string{"command -v a"}},
		{"a; b 'unclosed", []string{"a", "b 'unclosed"}},
	}
	for _, test := range tests {
		var got []string
		for _, command := range analyse(test.line).Commands {
			got = append(got, command.Text)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%q has the commands %q, want %q", test.line, got, test.want)
		}
	}
}

func TestAWrappersOptionsDoNotHideItsCommand(t *testing.T) {
	tests := map[string]string{
		"sudo -Eu root rm x":          "rm x",
		"sudo -uroot rm x":            "rm x",
		"sudo --user=root rm x":       "rm x",
		"sudo --us root rm x":         "rm x",
		"sudo -- rm x":                "rm x",
		"xargs --max-args 1 rm":       "rm {}",
		"xargs -is rm s":              "rm s {}",
		"xargs -rn 1 rm":              "rm {}",
		"env --split-string='rm x'":   "rm x",
		"env -iS'rm' x":               "rm x",
		"flock lock --command 'rm x'": "rm x",
		"watch -d -n 1 rm x":          "rm x",
		"trap -- 'rm x' EXIT":         "rm x",
		"uv run --with pkg rm x":      "rm x",
		"npx -p pkg rm x":             "rm x",
		"su --command 'rm x'":         "rm x",
		"su root --command='rm x'":    "rm x",
		"su -lc 'rm x'":               "rm x",
	}
	for line, want := range tests {
		wrapped := analyse(line).Commands[1:]
		if len(wrapped) != 1 || wrapped[0].Text != want {
			t.Errorf("%q runs %+v, want only %q", line, wrapped, want)
		}
	}
}

func TestWordsAreExpandedWhereTheyAreKnown(t *testing.T) {
	tests := []struct {
		words   string
		want    string
		certain bool
	}{
		{`'a'"b"\c "\$d"`, "abc $d", true},
		{"~ ~/a $HOME ${HOME}/b", "/home /home/a /home /home/b", true},
		{"$PWD $(pwd)", "/home/project /home/project", true},
		{"$? $(nproc)", "0 2", true},
		{"x.{a,b}", "x.a x.b", true},
		{"*.go", "a.go b.go", true},
		{"'*.go' *.none", "*.go *.none", true},
		{"*env .e*", "*env .env", true},
		{"\"$(cat <<'END'\nsome text\nEND\n)\"", "some text", true},
		{"$x", "$x", false},
		{"~root", "~root", false},
		{"{1..3}", "{1..3}", false},
		{"=ls", "=ls", false},
		{`$'\x61'`, `\x61`, false},
		{"[!a].go", "[!a].go", false},
		{"../*", "../*", false},
	}
	for _, test := range tests {
		got := analyse("echo " + test.words).Commands[0]
		if got.Text != "echo "+test.want || got.Certain != test.certain {
			t.Errorf("%q gives %q (certain: %t), want %q (certain: %t)",
				test.words, got.Text, got.Certain, test.want, test.certain)
		}
	}
}

func TestAVariableIsKnownOnlyWhereItWasSurelySet(t *testing.T) {
	tests := map[string]string{
		"x=a; cat $x":                       "cat a",
		"x=a y=$x/b; (cat ${y})":            "cat a/b",
		"true && x=a && true && cat $x":     "cat a",
		`x='a b'; cat "$x"`:                 "cat a b",
		"for f in a; do x=$f; cat $x; done": "cat a",
		"x='a b'; cat $x":                   "cat $x",
		"true && x=a; cat $x":               "cat $x",
		"true && x=a || cat $x":             "cat $x",
		"true || x=a && cat $x":             "cat $x",
		"x=a | cat $x":                      "cat $x",
		"x=a & cat $x":                      "cat $x",
		"(x=a) && cat $x":                   "cat $x",
		"x=a < none; cat $x":                "cat $x",
		"echo $(x=a); cat $x":               "cat $x",
		"if true; then x=a; fi; cat $x":     "cat $x",
		"sh -c x=a; cat $x":                 "cat $x",
		"x=a; sh -c 'cat $x'":               "cat $x",
		"for x in a; do true; done; cat $x": "cat $x",
	}
	for line, want := range tests {
		commands := analyse(line).Commands
		if got := commands[len(commands)-1].Text; got != want {
			t.Errorf("%q ends with %q, want %q", line, got, want)
		}
	}
}

func TestRoutineCommandsGetTheirClass(t *testing.T) {
	tests := map[shellscan.Class][]string{
		shellscan.Passes: {"cd src", "timeout 5 a", "env CI=1 a", "sh -c a", "npx tsc", "uv run pytest"},
		shellscan.Reads: {
			"/bin/ls -la",
			"sed -n '/a/,+3p;s|b|c|g' a.go",
			"awk -F, '{print $1}' a.go",
			"jq .env a.go",
			"git --no-pager log",
			"git branch --list 'fix/*'",
			"git tag -l --points-at HEAD",
			"find . -exec wc {} +",
		},
		shellscan.Develops: {
			"CI=1 go test ./...",
			"python3.12 -m pytest",
			"node_modules/.bin/tsc",
			"./gradlew :app:compileKotlin",
			"git commit -m --amend",
			"git checkout main",
			"npm run test:unit",
			"make -j 4 -C src V=1 test",
			"cmake --build build --target test",
			"tox -e py312,lint",
			"mkdir -p a/b",
		},
	}
	for want, lines := range tests {
		for _, line := range lines {
			got := analyse(line).Commands[0]
			if got.Class != want || got.Concern != "" {
				t.Errorf("%q has class %d (%q), want %d", line, got.Class, got.Concern, want)
			}
		}
	}
}

func TestOtherCommandsGetAConcern(t *testing.T) {
	tests := map[string][]string{
		"it is not in the routine list":                  {"deploy", "git push", "go run .", "python -m go test"},
		"./ls is not a known program":                    {"./ls"},
		"bin/git is not a known program":                 {"bin/git status"},
		"a variable is set that can change what it does": {"PATH=. ls", "CI=$x ls"},
		"git's option -c is not routine":                 {"git -c a=b status"},
		"the value of $x is not known":                   {"cat $x"},
		"its option -ro is not routine":                  {"sort -ro a.go"},
		"its option --out is not routine":                {"sort --out=a.go"},
		"its option --exec is not routine":               {"go test --exec a"},
		"its option -Zflag is not routine":               {"cargo build -Zflag"},
		"its option --amend is not routine":              {"git commit --amend", "git commit -m -m --amend"},
		"it runs another program in a way that is not routine": {
			"sudo ls", "env", "env -i ls", "timeout $x ls", "sh -x -c ls", "eval ls", "npx jest",
		},
		"with these arguments it is not routine": {
			"sed 's/a/b/w x' a.go",
			`awk '{print > "x"}'`,
			"jq -n env",
			"uniq a.go b.go",
			"date 0101",
			"npm install -- -a",
			"git checkout a.go",
			"git fetch origin +main:main",
			"make deploy",
			"make test SHELL=x",
			"npm run cleanDatabase",
			"npm run --workspace test deploy",
			"mvn deploy",
			"rake test db:drop",
			"cmake -DX_LAUNCHER=1 .",
		},
	}
	for want, lines := range tests {
		for _, line := range lines {
			got := analyse(line).Commands[0]
			if got.Class != shellscan.Unknown || got.Concern != want {
				t.Errorf("%q has class %d (%q), want Unknown (%q)", line, got.Class, got.Concern, want)
			}
		}
	}
}

func TestOnlySomeReadersMayBeGivenFoundFiles(t *testing.T) {
	tests := map[string]shellscan.Class{
		"find . | xargs wc":            shellscan.Reads,
		"git ls-files | xargs grep a":  shellscan.Reads,
		"find . -exec wc {} +":         shellscan.Reads,
		"find . | xargs cat":           shellscan.Unknown,
		"cat a.go | xargs wc":          shellscan.Unknown,
		"find . -printf a | xargs wc":  shellscan.Unknown,
		"find . | xargs wc < a.go":     shellscan.Unknown,
		"find . -exec wc {}/../../a +": shellscan.Unknown,
	}
	for line, want := range tests {
		commands := analyse(line).Commands
		got := commands[len(commands)-1].Class
		if got != want {
			t.Errorf("the last command of %q has class %d, want %d", line, got, want)
		}
	}
}

func TestWhatIsNotUnderstoodGetsADoubt(t *testing.T) {
	tests := []struct {
		line string
		want string
	}{
		{"export CI=1; cd src && ls 2>&1", ""},
		{"ls\r", "it holds a carriage return"},
		{"f() { ls; }", "it uses shell syntax that is not followed: f() { ls; }"},
		{"$x a", "it runs a program that is not known: $x"},
		{`sh -c "$x"`, "it runs code that is not known"},
		{"echo ${x:=a}", "it expands ${x:=a}"},
		{"x=1; for f in $(ls); do echo $x $f; done", ""},
		{"PATH=1", "it sets a variable: PATH=1"},
		{"x=1; read x", "it sets a variable: x=1"},
		{"x=1; x=2", "it sets a variable: x=2"},
		{"x=$y", "it sets a variable: x=$y"},
		{"echo $=x", "it has a variable that bash and zsh expand differently"},
		{`echo "$PWD[x]"`, "it has a variable that bash and zsh expand differently"},
		{"for f in $(ls); do deploy; done", "it loops over values that are not known"},
		{"export", "it sets or prints variables: export"},
		{"ls > $x", "it redirects to a file that is not known: $x"},
		{"ls {fd}> a", "it keeps a file open in a variable"},
		{"cat <<< $x", "its input has parts that are not known"},
		{"cd -", "it changes to a folder that is not known"},
		{"env -C $x ls", "it changes to a folder that is not known"},
		{`find -execdir ls \;`, "it runs a command in folders that are not known"},
		{`find -okdir ls \;`, "it runs a command in folders that are not known"},
		{"sudo -i cat a.go", "it runs a command in folders that are not known"},
		{"sudo -Hiu me cat a.go", "it runs a command in folders that are not known"},
		{"sudo --chroot=out cat a.go", "it runs a command in folders that are not known"},
		{"chroot out cat a.go", "it runs a command in folders that are not known"},
		{"su - me -c 'cat a.go'", "it runs a command in folders that are not known"},
		{"echo a >! a.go", "it redirects to a file that is not known: !"},
		{"echo a > **/a.go", "it redirects to a file that is not known: **/a.go"},
		{"command cd src", "it changes folders in a way that is not followed"},
		{"cd a; cd b; cd c; cd d; ls", "it changes folders too often to follow"},
		{"for f in $x; do ls; done", "it loops over values that are not known"},
		{"for PATH in a; do ls; done", "it loops over values that are not known"},
		{"for f in a; do cd $f; done", "it changes folders in a loop"},
		{"for f in a; do for f in b; do ls; done; done", "its loops share a variable"},
		{strings.Repeat("env ", 10) + "ls", "it is nested too deeply"},
		{strings.Repeat("ls;", 1001), "it is too long to follow"},
	}
	for _, test := range tests {
		got := analyse(test.line).Doubt
		if got != test.want {
			t.Errorf("%.60q has the doubt %q, want %q", test.line, got, test.want)
		}
	}
}

var useNames = map[shellscan.Use]string{
	shellscan.Named:        "named",
	shellscan.Shown:        "shown",
	shellscan.Searched:     "searched",
	shellscan.MaybeWritten: "maybe-written",
	shellscan.Input:        "input",
	shellscan.Output:       "output",
	shellscan.Altered:      "altered",
	shellscan.Mentioned:    "mentioned",
	shellscan.Executed:     "executed",
}

// describePaths lists the paths of a line. It writes the project's folder as ".", and puts a "?"
// after a missing path.
func describePaths(line string) string {
	var paths []string
	for _, path := range analyse(line).Paths {
		name := strings.Replace(path.Real, "/home/project", ".", 1)
		if path.Missing {
			name += "?"
		}
		paths = append(paths, fmt.Sprintf("%s %s", useNames[path.Use], name))
	}
	return strings.Join(paths, ", ")
}

func TestPathsAreRecordedWithTheirUse(t *testing.T) {
	tests := map[string]string{
		"echo a.go":                "",
		"deploy a.go none":         "mentioned ./a.go",
		"sh -x a.go b.go":          "executed ./a.go, mentioned ./b.go",
		"python3.12 < a.go":        "input ./a.go, executed ./a.go",
		"src/main.go":              "executed ./src/main.go",
		`node -e 'read(".env")'`:   "named ., mentioned ./.env",
		"rm a.go":                  "altered ./a.go",
		"mv a.go src":              "shown ./a.go, altered ./a.go, altered ./src/a.go",
		"cp a.go b.go out":         "shown ./a.go, shown ./b.go, altered /home/other/a.go, altered /home/other/b.go",
		"mkdir d && cp a.go d":     "output ./d, shown ./a.go, altered ./d/a.go",
		"sed -Ei.bak s/a/b/ a.go":  "altered ./a.go, altered ./a.go.bak, shown ./a.go",
		"ls a.go none":             "named ., named ./a.go",
		"cat a.go none":            "named ., shown ./a.go, shown ./none?",
		"cat out/file":             "named ., shown /home/other/file",
		"grep pattern src":         "searched ., searched ./src",
		"grep -e a.go src":         "searched ., searched ./src",
		"grep -e -e .env":          "searched ., searched ./.env",
		"grep -- -e .env":          "searched ., searched ./.env",
		"grep -- --include out":    "searched ., searched /home/other",
		"grep -rf.env":             "searched ., searched ./.env, searched ./.env",
		"grep a ~/none":            "searched ., searched /home/none?",
		"grep a --include='*.pem'": "searched ., shown ./.pem?",
		"rg a -g '.e*' -g '!b.go'": "searched ., shown ./.e?, shown ./.env?",
		"grep -R a src":            "searched ., searched ./src",
		"gofmt -w ../other":        "maybe-written ., maybe-written ./-w, maybe-written /home/other",
		"PYTHONPATH=../other true": "maybe-written /home/other",
		"touch new":                "output ./new",
		"git mv a.go c.go":         "output ./a.go, shown ./a.go, output ./c.go, shown ./c.go?",
		"true < a.go >> log":       "input ./a.go, output ./log",
		"true <> a.go":             "input ./a.go, output ./a.go",
		"true > /dev/null 2>&1":    "",
		"true > out/../new":        "output /home/new",
	}
	for line, want := range tests {
		got := describePaths(line)
		if got != want {
			t.Errorf("%q has the paths %q, want %q", line, got, want)
		}
	}
}

func TestPathsAreSeenFromEveryPossibleFolder(t *testing.T) {
	tests := map[string]string{
		"cd src && touch x":                 "output ./src/x",
		"env -C src touch x":                "output ./src/x",
		"env -C a --chdir=src touch x":      "output ./src/x",
		"sudo -D out touch x":               "output /home/other/x",
		"uv run --directory src touch x":    "output ./src/x",
		"cd src || touch x":                 "output ./x",
		"cd src; touch x":                   "output ./x, output ./src/x",
		"! cd src && touch x":               "output ./x",
		"(cd src) && touch x":               "output ./x",
		"cd src & touch x":                  "output ./x",
		"true | cd src && touch x":          "output ./x, output ./src/x",
		"if true; then cd src; fi; touch x": "output ./x, output ./src/x",
	}
	for line, want := range tests {
		got := describePaths(line)
		if got != want {
			t.Errorf("%q has the paths %q, want %q", line, got, want)
		}
	}
}

func TestNoSpellingOfAnOptionHidesAPath(t *testing.T) {
	tests := map[string]string{
		"grep -ie -e .env":          "searched ./.env",
		"grep -ie -e -e -e .env":    "searched ./.env",
		"grep --reg -e .env":        "searched ./.env",
		"grep a --label -e .env":    "searched ./.env",
		"grep -ie --include out":    "searched /home/other",
		"git grep -ie -e .env":      "searched ./.env",
		"rg -ie -e .env":            "searched ./.env",
		"pytest -xk -k ../other":    "maybe-written /home/other",
		"rg a -ig '.e*'":            "shown ./.env?",
		"rg a '-g.e*'":              "shown ./.env?",
		"rg a '-g=.e*'":             "shown ./.env?",
		"grep -r a '--inc=.e*'":     "shown ./.env?",
		"rg -ie -- --glob '.e*' ./": "shown ./.env?",
	}
	for line, want := range tests {
		if got := describePaths(line); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s among them", line, got, want)
		}
	}
}

// A line that only reads is not recorded, so a writer that passed for a reader could not be undone.
func TestNoWriterPassesForAReader(t *testing.T) {
	writers := []string{
		"xxd a.go b.go", "xxd -g -l a.go b.go", "xxd -len -l 5 b.go", "xxd a.go -p", "xxd - b.go", "xxd -- a.go b.go",
		"uniq a.go -c", "uniq -cf -s 1 b.go",
		"sed -i s/a/b/ a.go", "sed -ni p a.go", "sed s/a/b/ a.go --in-pl", "sed -ne p -e 'w b.go' a.go",
		"rm a.go", "mv a.go c.go", "cp a.go c.go", "chmod +x a.go", "tee a.go", "tee -a a.go",
	}
	for _, line := range writers {
		if analyse(line).OnlyReads() {
			t.Errorf("%q passes for a line that only reads", line)
		}
	}

	for _, line := range []string{"xxd -g1 -l 64 -s -0x10 a.go", "uniq -ci -f 2", "sed -nEe 2p a.go", "git branch -avv"} {
		if !analyse(line).OnlyReads() {
			t.Errorf("%q does not pass for a line that only reads", line)
		}
	}
}

func TestWhenALineDestroysAFile(t *testing.T) {
	tests := map[string]shellscan.Timing{
		"make > new; cp a.go c.go":   shellscan.Never,
		"serve > a.go":               shellscan.Never,
		"rm a.go; make":              shellscan.AtStart,
		"make > a.go":                shellscan.AtStart,
		"make; rm a.go":              shellscan.Later,
		"rm b.go; sleep 9; : > a.go": shellscan.Later,
	}
	for line, want := range tests {
		if got := analyse(line).Destroys; got != want {
			t.Errorf("%q: got %d, want %d", line, got, want)
		}
	}
}
