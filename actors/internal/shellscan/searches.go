package shellscan

import (
	"slices"
	"strings"
)

// SearchedPaths returns the paths below which a line may read every file. They include the folder in which
// a search runs, since its pattern cannot always be told from a path.
func (l Line) SearchedPaths() []string {
	var paths []string
	for _, used := range l.Paths {
		isSearched := used.Use == Searched && (used.Command == NoCommand || l.Commands[used.Command].mayDescend())
		if isSearched && !slices.Contains(paths, used.Real) {
			paths = append(paths, used.Real)
		}
	}
	return paths
}

// mayDescend is false for a grep without any option that could have it look into folders.
func (c Command) mayDescend() bool {
	program, arguments, _ := strings.Cut(c.Plain, " ")
	if !wordList("grep egrep fgrep").has(program) {
		return true
	}

	return slices.ContainsFunc(strings.Fields(arguments), func(argument string) bool {
		name, _, _ := strings.Cut(argument, "=")
		return hasDash(name) && mayMeanAny(name, "-r -R -d --recursive --dereference-recursive --directories")
	})
}
