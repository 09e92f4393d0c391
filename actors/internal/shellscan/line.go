package shellscan

// This file has the types in which [Analyse] describes a command line.

import "slices"

// NoCommand takes the place of an index into [Line.Commands] where there is no such command.
const NoCommand = -1

// Line describes everything that a command line would do.
type Line struct {
	// Commands lists every command, however it is nested. A wrapper comes before what it wraps.
	Commands []Command
	// Doubt is the first reason why the line may do more than Commands and Paths say. It is empty
	// if the whole line was understood.
	Doubt string
	// Paths lists the files and folders that the line uses. A path may appear more than once.
	Paths []Path
	// Destroys says when the line alters or overwrites a file that exists. It is Never if a command is Unknown.
	Destroys Timing
}

// Timing says when a line does something.
type Timing int

const (
	// Never is for what the line does not do.
	Never Timing = iota
	// AtStart is before any command that may take long.
	AtStart
	// Later is after such a command, as the rm of "make; rm a" is.
	Later
)

// OnlyReads reports whether the line is known to change no file.
func (l Line) OnlyReads() bool {
	mayChange := func(c Command) bool { return c.Class.MayChange() }
	isWritten := func(p Path) bool { return p.Use == Output }
	return l.Doubt == "" && !slices.ContainsFunc(l.Commands, mayChange) && !slices.ContainsFunc(l.Paths, isWritten)
}

// Command is one program with its arguments.
type Command struct {
	// Text is the words without their quotes, such as "/usr/bin/git -C src push".
	Text string
	// Plain is Text without the program's folder and git's own options, such as "git push".
	Plain string
	Class Class
	// Concern says why the class is Unknown. It is empty for the other classes.
	Concern string
	// Certain is false if a word, or a variable that is set for the command, could be anything.
	Certain bool
	// Wrapper is the index of the command that has these words as its arguments, or NoCommand.
	Wrapper int
	// Inline marks an Unknown command whose code is in the line, and seems only to compute and print.
	Inline bool
}

// Class says how much a command can do.
type Class int

const (
	// Passes is a command that only runs another one, as timeout does, or changes the folder.
	Passes Class = iota
	// Reads is a command that changes nothing.
	Reads
	// Develops is a command that builds, tests, formats or records work, or that alters the files which
	// it names. It may run the project's code.
	Develops
	// Unknown is any other command. Nothing is known about what it does.
	Unknown
)

// MayChange reports whether a command of the class may change something.
func (c Class) MayChange() bool {
	return c == Develops || c == Unknown
}

// Path is a file or folder that a command names or runs in.
type Path struct {
	// Real is absolute and has no symlinks.
	Real string
	// Written is absolute too, but keeps the symlinks that the command named.
	Written string
	Use     Use
	// Command is the index of the command that uses the path. It is NoCommand for a redirection
	// and for the value of a variable.
	Command int
	// Missing says that this may not be a path at all: nothing is there, or it was derived from a
	// pattern. It is only set for paths that are named, shown or searched.
	Missing bool

	// Overwrites says that an Output loses the content that it has, as with ">" but not with ">>".
	Overwrites bool
	// Source is the Real of the file whose content cp or mv puts at an Altered path. Moves is set for mv.
	Source string
	Moves  bool
	// Doubt says why an Altered or overwritten path may not be what the command ends up changing. It
	// completes a sentence about the path.
	Doubt string

	// passedOver marks the folder in which a search runs, if the search is told to look elsewhere.
	passedOver bool
}

// Use says what a command does with a path.
type Use int

const (
	// Named is a path whose content is not read, as with ls.
	Named Use = iota
	// Shown is a file whose content a known program reads, as with cat.
	Shown
	// Searched is like Shown, but includes everything below a folder, as with grep -r.
	Searched
	// MaybeWritten is a path that is given to a command of the class Develops.
	MaybeWritten
	// Input is the source of a redirection.
	Input
	// Output is the target of a redirection, or what mkdir, touch, tee or git mv creates.
	Output
	// Altered is a plain file that rm, mv, cp, chmod or sed -i changes, removes or creates.
	Altered
	// Mentioned is something that exists, and that is named among the words of a command
	// which is not a known reader.
	Mentioned
	// Executed is like Mentioned, for a file that the command seems to run as a script.
	Executed
)

// isReadOperand reports whether the use belongs to a program that only reads. The arguments of
// such a program are often patterns or numbers rather than paths.
func (u Use) isReadOperand() bool {
	return u == Named || u == Shown || u == Searched
}
