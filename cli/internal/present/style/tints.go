package style

// Tints are the sequences that set a background which differs slightly from the terminal's own. The
// zero value has none. It is for a terminal that is not known to be either dark or light.
type Tints struct {
	// Input is for what the user writes.
	Input string

	// Added and Removed are for the lines of a diff, and the other two for the words that differ.
	Added        string
	Removed      string
	AddedWords   string
	RemovedWords string
	// Neutral says that Added and Removed are the same grey, so that a line's margin has to show its side.
	Neutral bool
}

// DarkTints returns the tints for a dark background. The darkest green and red of the 256 indexed colours
// are too loud for whole lines, so without true colour they are kept for margins and words.
func DarkTints(trueColour bool) Tints {
	if trueColour {
		return newTints("5;236", "2;22;48;32", "2;60;28;32", "2;30;92;52", "2;112;42;48")
	}

	tints := newTints("5;236", "5;235", "5;235", "5;22", "5;52")
	tints.Neutral = true
	return tints
}

// LightTints returns the tints for a light background. They are fainter with true colour.
func LightTints(trueColour bool) Tints {
	if trueColour {
		return newTints("5;254", "2;226;247;230", "2;253;233;232", "2;172;232;186", "2;249;192;188")
	}
	return newTints("5;254", "5;194", "5;224", "5;157", "5;217")
}

func newTints(input, added, removed, addedWords, removedWords string) Tints {
	background := func(colour string) string { return "\x1b[48;" + colour + "m" }

	return Tints{
		Input:        background(input),
		Added:        background(added),
		Removed:      background(removed),
		AddedWords:   background(addedWords),
		RemovedWords: background(removedWords),
	}
}

// Band puts a row on a tint that reaches the window's right edge. It erases to get there and adds no
// spaces, so the row does not spill over if the window narrows.
func Band(tint, row string) string {
	if tint == "" {
		return row
	}
	return tint + "\x1b[K" + row + "\x1b[49m"
}
