package usershell

// macOS comes with bash 3.2, which these tests do not have. They hold the scripts to what that can run.

import (
	"regexp"
	"testing"
)

func TestAVariableFromBash3KeepsItsNewlines(t *testing.T) {
	for printed, want := range map[string]string{
		"declare -- A=\"one\\\ntwo\"\n":       "declare -- A=\"one\ntwo\"\n",
		"declare -- A=\"one\\\\\\\ntwo\"\n":   "declare -- A=\"one\\\\\ntwo\"\n",
		"declare -a A='([0]=\"a\\\nb\")'\n":   "declare -a A='([0]=\"a\nb\")'\n",
		"declare -- LATER=\"one\\\\\ntwo\"\n": "declare -- LATER=\"one\\\\\ntwo\"\n",
	} {
		if got := newSnapshot([]item{{kindVariable, "A", printed}}, nil, false).variables["A"]; got != want {
			t.Errorf("%q became %q, and not %q", printed, got, want)
		}
	}
}

// sinceBash4 matches the builtins, flags, expansions and operators that came after bash 3.2.
var sinceBash4 = regexp.MustCompile(`\b(mapfile|readarray|coproc|compopt|BASHPID|BASHOPTS)\b` +
	`|\b(declare|local|typeset) -\w*[Agnlu]|\bwait -n|\[ -v |\btest -v ` +
	`|\$\{\w+(\[.\])?(\^|,|@[A-Za-z]\})|\[-\d\]\}|\{\w+\}[<>]|&>>|\|&|;;?&`)

func TestTheScriptsUseNothingThatBash3Lacks(t *testing.T) {
	shell := New("/bin/bash", []string{"HOME=" + t.TempDir()})
	captured := newSnapshot([]item{
		{kindExportedFunction, "f", "f () { :; }\n"},
		{kindAlias, "l", "alias l=ls\n"},
		{kindOption, "extglob", ""},
	}, nil, false)

	for _, scripts := range [][]string{
		shell.interactiveDumpArgs(),
		shell.scriptDumpArgs(),
		shell.Direct([]string{"true"}, nil, "in", "err").Args,
		{captured.replayCommand(), captured.scriptFor("f; l")},
	} {
		for _, script := range scripts {
			if found := sinceBash4.FindString(script); found != "" {
				t.Errorf("bash 3.2 has no %q, which is in:\n%s", found, script)
			}
		}
	}
}
