package shellscan

import (
	"slices"
	"strings"
)

// SearchedPaths returns the paths below which a line may read every file. They include the folder in which
// a search runs, unless the search surely names others.
func (l Line) SearchedPaths() []string {
	var paths []string
	for _, used := range l.Paths {
		isSearched := used.Use == Searched && (used.Command == NoCommand || l.Commands[used.Command].mayDescend())
		if isSearched && !used.passedOver && !slices.Contains(paths, used.Real) {
			paths = append(paths, used.Real)
		}
	}
	return paths
}

// namesWhatItSearches reports whether a search has both a pattern and a path, as "grep -rn KEY src" has. It
// is false if any option may take the next word, since an operand could then be that option's value.
func (e *entry) namesWhatItSearches(arguments []word) bool {
	if e.searchSwitches == "" {
		return false
	}

	operands := 0
	for _, argument := range arguments {
		holdsItsValue := strings.HasPrefix(argument.text, "--") && strings.Contains(argument.text, "=")
		letters, isOption := strings.CutPrefix(argument.text, "-")
		areSwitches := letters != "" && strings.Trim(letters, e.searchSwitches) == ""

		switch {
		case !argument.known:
			return false
		case !isOption:
			operands++
		case !holdsItsValue && !areSwitches:
			return false
		}
	}
	return operands >= 2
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
