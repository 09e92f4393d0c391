package settings

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage"
)

var defaultInterface = config.Interface{
	MenuCategories: true, StartupScrollback: true, PromptHistory: true, SessionTitles: true,
	SoundAtTurnEnd: runtime.GOOS == "darwin", SoundForAttention: runtime.GOOS == "darwin",
}

// lenient makes a mistake a diagnostic. How the shell looks is no reason to stop a run.
func lenient(read func(*config.Interface, value) error) func(*Loaded, value) error {
	return func(s *Loaded, v value) error {
		if err := read(&s.Interface, v); err != nil {
			s.slips = append(s.slips, err)
		}
		return nil
	}
}

// flags reads the members of a group that it knows.
func (v value) flags(known map[string]*bool) error {
	members, err := v.members()
	err = cmp.Or(append(misspelt(members, slices.Sorted(maps.Keys(known))), err)...)
	for _, member := range members {
		if into := known[member.name]; into != nil && !member.isNull() {
			err = cmp.Or(err, member.flag(into))
		}
	}
	return err
}

func readPromptHistory(ui *config.Interface, v value) error {
	return v.flags(map[string]*bool{"enabled": &ui.PromptHistory})
}

func readStatusLine(ui *config.Interface, v value) error {
	return v.flags(map[string]*bool{"context": &ui.ShowContext, "session": &ui.ShowSession, "workspace": &ui.ShowWorkspace, "sandbox": &ui.ShowSandbox})
}

func readNotifications(ui *config.Interface, v value) error {
	return v.flags(map[string]*bool{"turn_end": &ui.SoundAtTurnEnd, "attention_required": &ui.SoundForAttention, "max": &ui.SoundForActions})
}

func readTheme(ui *config.Interface, v value) error {
	err := v.text(&ui.Theme)
	ui.Theme = normal(ui.Theme)
	return err
}

func readInputAppearance(ui *config.Interface, v value) error {
	var word string
	err := v.choice(&word, "tint", "lines")
	ui.RuledInput = word == "lines"
	return err
}

func (s *Loaded) applyInterfaceEnvironment(env storage.Environment) {
	ui := &s.Interface
	s.AutoUpgrade = s.AutoUpgrade && !slices.Contains([]string{"0", "false", "off"}, normal(env.Get("FX_AUTO_UPGRADE")))
	ui.Theme = cmp.Or(normal(env.Get("FX_THEME")), ui.Theme)
	if sound := normal(env.Get("FX_SOUND")); sound != "" {
		on := !slices.Contains([]string{"0", "false", "off"}, sound)
		ui.SoundAtTurnEnd, ui.SoundForAttention, ui.SoundForActions = on, on, sound == "max"
	}
}
