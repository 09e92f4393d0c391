package config

// Interface is the settings of the interactive shell.
type Interface struct {
	CollapseToolCalls bool
	MenuCategories    bool
	StartupScrollback bool
	PromptHistory     bool
	SessionTitles     bool
	// Theme is "light" or "dark". Anything else follows the terminal.
	Theme string
	// RuledInput draws lines around the composer, in place of a tint.
	RuledInput bool

	// The segments of the status line that are off unless chosen.
	ShowContext, ShowSession, ShowWorkspace, ShowSandbox bool

	SoundAtTurnEnd, SoundForAttention, SoundForActions bool
}
