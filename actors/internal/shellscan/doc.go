// Package shellscan works out what a shell command line would do, without running it. The
// permission policy decides on the result. It is not an API.
//
// [Analyse] parses a line as bash does and returns a [Line]. For
//
//	cd src && timeout 60 go test ./... > test.log
//
// the Line has the commands "cd src", "timeout 60 go test ./..." and "go test ./...", and says
// that src/test.log is written. The package only describes. It knows no rules and no workspace,
// so whether a path is acceptable is for the policy to say.
//
// # What it can know
//
//   - The commands in lists, pipelines, conditions, loops and substitutions (flow.go), and those
//     that a wrapper such as env, xargs, sudo, sh -c or find -exec runs (wrappers.go).
//   - The words that a program receives, after quotes, one brace list, globs, ~, $HOME, $PWD,
//     $TMPDIR (words.go) and the variables that the line sets or loops over (variables.go).
//   - The places where a command's output is harmless whatever it is, such as after echo (computed.go).
//   - The folders that a command may run in. After "cd a; ls" there are two, because cd may fail,
//     and each relative path is recorded from both.
//   - Whether a command is routine: it only reads, or does everyday work such as building and
//     testing, so it may run without a review. The table in routine.go says so for a program and
//     its options (classify.go), and says which arguments are paths (paths.go).
//   - The files that rm, mv, cp, chmod and sed -i alter (alter.go, sed.go), and those that a command
//     outside the table names or runs as a script (mentions.go).
//   - Whether a line with an inline program, as of python -c, would work in confinement (inline.go).
//
// # What it cannot know
//
//   - The value of any other variable, or the output of a command.
//   - What a program outside the table does.
//   - What a project's own code does. "go test" runs it, and a task of make or npm is judged by
//     its name alone.
//   - The user's aliases, functions and PATH. A program is trusted to do what its name says.
//   - The files below a folder that a command searches. Only the folder is recorded.
//   - How the files will have changed by the time a command runs. Links and globs are resolved
//     once, before any of the line has run. Where the line itself may change what a written path
//     means, that path gets a doubt (hazards.go).
//
// # Invariants
//
// Uncertainty is reported, and never resolved in the line's favour. A command that is not in the
// table is [Unknown], one with a word that could be anything is not [Command.Certain], and syntax
// that is not followed sets [Line.Doubt]. So does syntax on which bash and zsh disagree, since the
// user's shell may be either.
//
// A doubt does not end the analysis. Every command that can still be found is listed, so that a
// deny rule sees it.
//
// Any text is valid input, and the work is bounded: a line that is too long or too deeply nested
// gets a doubt. The file system is reached only through [Files], and is never changed.
package shellscan
