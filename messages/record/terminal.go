package record

// Terminal is what the model knows of a shell command that was still running when its tool call returned.
// Despite the name, the command has a terminal only if TTY is set.
type Terminal struct {
	// ID is the id that was saved, as Intent.Operation, before the command started.
	ID      string `json:"id"`
	Command string `json:"command"`
	Dir     string `json:"dir"`
	TTY     bool   `json:"tty,omitzero"`
	// Confined is as in [Command].
	Confined bool `json:"confined,omitzero"`
	// Read is how many bytes of its output the model has been given.
	Read int64 `json:"read"`
	// Alternate says that a full-screen program had the terminal at that point.
	Alternate bool `json:"alternate,omitzero"`
	// Ended says that the model has been told of the command's end.
	Ended bool `json:"ended,omitzero"`
}

// Terminals are in the order of their starts.
type Terminals []Terminal

// Find returns the terminal that has an id.
func (all Terminals) Find(id string) (Terminal, bool) {
	for _, t := range all {
		if t.ID == id {
			return t, true
		}
	}
	return Terminal{}, false
}

// TerminalUpdate tells the model how such commands stand, although it has not asked.
type TerminalUpdate struct {
	Text string `json:"text"`
	// Ended has the ids of the commands whose end Text reports.
	Ended []string `json:"ended,omitempty"`
}
