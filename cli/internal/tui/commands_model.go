package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fx/fx/cli/internal/present"
	"github.com/fx/fx/cli/internal/tui/signin"
	"github.com/fx/fx/messages/config"
)

// This file has /model, /effort and /fast. A provider's catalog is its list of models. Effort is
// how hard a model reasons, and fast is a provider's faster, more expensive tier.
//
// Each type with a handle method is a message, which runs on the interface's goroutine. A picker is a
// list whose rows carry such messages, and App.loadPicker fills one in the background. A reconfigure
// message applies a choice to the conversation, and saves the edits that prefer makes to the settings.

// fastCheckTimeout bounds the look at the catalog before /fast takes effect.
const fastCheckTimeout = 3 * time.Second

// autoEffort leaves the effort to the provider.
const autoEffort = "auto"

// defaultEfforts are offered for a model whose catalog entry lists none.
var defaultEfforts = []string{"low", "medium", "high"}

func effortOf(model config.Model) string { return cmp.Or(model.Effort, autoEffort) }

// chooseModel is /model.
func chooseModel(a *App, query string) {
	pickModel(a, signin.Provider{Name: a.setup.Connection.Name, Model: a.setup.Model.ID}, query)
}

func pickModel(a *App, provider signin.Provider, query string) {
	a.loadPicker(modelPicker(provider.Name, query, nil), func(ctx context.Context) (message, error) {
		models, err := a.services.models(ctx, provider.Name)
		return modelsListed{provider: provider.Name, query: query, items: modelItems(provider, models)}, err
	})
}

// modelPicker also takes any id that is typed, since a catalog may be missing or out of date.
func modelPicker(provider, query string, items []item) pickerConfig {
	typed := func(id string) item {
		var use message = useModel{provider: provider, info: config.ModelInfo{ID: id}}

		// The warning needs a catalog. Without one there is at most one item, for the current model.
		if len(items) > 1 {
			use = sequence{warning{topic: "Model", text: provider + " does not list " + id + ", and may refuse it"}, use}
		}
		return item{Label: id, Detail: "as typed", Enter: use}
	}

	return pickerConfig{
		Title:   "Models of " + provider,
		Items:   items,
		Query:   query,
		Empty:   "it lists none; type a model's id",
		Ranked:  true,
		Typed:   typed,
		TabHint: "Tab provider",
		Tab:     runCommand{"/provider"},
	}
}

// modelItems puts the provider's current model first, whether or not the catalog has it.
func modelItems(provider signin.Provider, models []config.ModelInfo) []item {
	_, listed := findModel(models, provider.Model)
	if provider.Model != "" && !listed {
		models = append(slices.Clip(models), config.ModelInfo{ID: provider.Model})
	}

	var items []item
	for _, info := range models {
		it := item{Label: info.ID, Enter: useModel{provider: provider.Name, info: info}}
		if info.ContextWindow > 0 {
			it.Detail = present.Tokens(info.ContextWindow) + " context"
		}

		if info.ID == provider.Model {
			it.Tag = "current"
			items = slices.Insert(items, 0, it)
		} else {
			items = append(items, it)
		}
	}
	return items
}

func findModel(models []config.ModelInfo, id string) (config.ModelInfo, bool) {
	for _, info := range models {
		if info.ID == id {
			return info, true
		}
	}
	return config.ModelInfo{}, false
}

// modelsListed fills the model picker, once the catalog has been fetched.
type modelsListed struct {
	provider string
	query    string
	items    []item
}

// handle picks the model at once if the argument of /model is exactly the selected row, and the
// user has not edited it. That row may be an id as typed, except with Vercel's AI Gateway, where an
// id that the catalog lacks leaves the picker open.
func (m modelsListed) handle(a *App) {
	p := a.picker
	p.Reconfigure(modelPicker(m.provider, m.query, m.items))

	isID := m.query != "" && p.Query() == m.query && p.Current().Label == m.query
	listed := slices.ContainsFunc(m.items, func(it item) bool { return it.Label == m.query })
	if isID && (listed || m.provider != config.Gateway) {
		p.PickWhenLoaded()
	}
}

// useModel moves the conversation to a model, or opens one with it, and saves the choice.
type useModel struct {
	provider string
	info     config.ModelInfo
}

func (m useModel) handle(a *App) {
	choice := config.Choice{Provider: m.provider, Model: m.info.ID}
	save := []edit{prefer(m.info.ID, "models", m.provider), prefer(m.provider, "provider")}

	// Without a provider in the choice, the conversation stays with its server, whatever the
	// settings file says by now.
	if a.conv.isOpen() && m.provider == a.setup.Connection.Name {
		choice.Provider = ""
	}

	// An effort level that the new model does not list goes back to auto. Only a built-in
	// provider's catalog is trusted for this, and an id that was merely typed has no context
	// window.
	effort := a.setup.Model.Effort
	effortsAreKnown := m.info.ContextWindow > 0 && a.setup.Connection.BuiltIn()
	if effort != "" && effortsAreKnown && !slices.Contains(m.info.Efforts, effort) {
		choice.Effort = autoEffort
		save = append(save, prefer(autoEffort, "effort"))
	}

	if a.conv.isOpen() {
		a.handle(reconfigure{topic: "Model", choice: choice, save: save, then: modelChanged{m.info}})
		return
	}
	// No conversation could be opened so far. retryID is the one that failed, or empty for a new one.
	saveSettings(a, "Settings", save)
	a.handle(openConversation{id: a.retryID, choice: choice, then: modelChanged{m.info}})
}

// modelChanged confirms the new model, and offers its effort levels if it has any.
type modelChanged struct{ info config.ModelInfo }

func (m modelChanged) handle(a *App) {
	// The outbox has the prompts that were submitted and not sent yet. Any that were held back during
	// the change of provider can go.
	a.outbox.held = false
	a.conv.listedModel = m.info
	a.handle(optionChanged{topic: "Model", value: m.info.ID})

	if len(m.info.Efforts) > 0 {
		a.openPicker(pickerConfig{Title: "Effort", Items: effortItems(effortOf(a.setup.Model), m.info.Efforts)})
	}
}

// optionChanged confirms a change of the model or its options, which a running turn does not follow.
type optionChanged struct {
	topic string
	value string
	// remark is added to the notice as it is. It may be empty.
	remark string
}

func (m optionChanged) handle(a *App) {
	when := ""
	if a.conv.tracker.TurnRunning() {
		when = ", from the next turn"
	}
	a.notice(m.topic, m.value+when+m.remark)
}

// chooseEffort is /effort.
func chooseEffort(a *App, level string) {
	info := a.setup.Connection.Info(a.setup.Model.ID)
	if level == "" {
		pickEffort(a, info)
		return
	}

	// A typed level is checked against the settings, without waiting for a catalog.
	level = strings.ToLower(level)
	known := slices.Concat([]string{autoEffort, "none", "minimal", "xhigh", "max"}, defaultEfforts, info.Efforts)

	switch {
	case info.NoEffort && level != autoEffort:
		a.handle(noEffortWarning(info.ID))
	case !slices.Contains(known, level):
		a.warn("Effort", "there is no level "+level+"; /effort lists those of this model")
	default:
		a.handle(useEffort(level))
	}
}

func pickEffort(a *App, info config.ModelInfo) {
	provider := a.setup.Connection.Name
	current := effortOf(a.setup.Model)

	a.loadPicker(pickerConfig{Title: "Effort"}, func(ctx context.Context) (message, error) {
		models, _ := a.services.models(ctx, provider) // Without a catalog, the default levels do.
		if listed, ok := findModel(models, info.ID); ok {
			info = listed
		}

		switch {
		case info.NoEffort:
			return sequence{closePicker{}, noEffortWarning(info.ID)}, nil
		case len(info.Efforts) > 0:
			return fillPicker{effortItems(current, info.Efforts)}, nil
		}
		return fillPicker{effortItems(current, defaultEfforts)}, nil
	})
}

func noEffortWarning(model string) warning {
	return warning{topic: "Effort", text: model + " takes no effort level; /model chooses another model"}
}

// effortItems lists the current level, then auto, and then the model's other levels.
func effortItems(current string, levels []string) []item {
	items := []item{{Label: current, Tag: "current", Enter: useEffort(current)}}

	for _, level := range slices.Compact(append([]string{autoEffort}, levels...)) {
		if level != current {
			items = append(items, item{Label: level, Enter: useEffort(level)})
		}
	}
	return items
}

func useEffort(level string) reconfigure {
	return reconfigure{
		topic:  "Effort",
		choice: config.Choice{Effort: level},
		save:   []edit{prefer(level, "effort")},
		then:   optionChanged{topic: "Effort", value: level},
	}
}

// chooseFast is /fast.
func chooseFast(a *App, word string) {
	var on bool
	switch word {
	case "":
		on = !a.setup.Model.Fast
	case "on", "off":
		on = word == "on"
	default:
		a.showUsage("fast")
		return
	}

	connection := a.setup.Connection
	model := a.setup.Model.ID
	// A catalog on another host may describe other models, so it cannot rule the tier out.
	hasCatalog := connection.BuiltIn() && connection.CatalogIsOnSameHost()

	a.inOrder("Fast", func() (message, error) {
		if on && hasCatalog {
			ctx, cancel := context.WithTimeout(a.runner.ctx, fastCheckTimeout)
			defer cancel()

			models, _ := a.services.models(ctx, connection.Name) // Without a catalog, the provider decides.
			if info, ok := findModel(models, model); ok && !info.Fast {
				return nil, errors.New(model + " has no faster tier")
			}
		}
		return useFast(on, connection), nil
	})
}

func useFast(on bool, connection config.Connection) reconfigure {
	changed := optionChanged{topic: "Fast", value: onOff(on)}
	// These two protocols have no way to ask for a faster tier.
	if connection.Protocol == config.ChatProtocol || connection.Protocol == config.AnthropicProtocol {
		changed.remark = "; " + connection.Name + " has no such setting"
	}

	return reconfigure{
		topic:  "Fast",
		choice: config.Choice{Fast: &on},
		save:   []edit{prefer(on, "fast_mode")},
		then:   changed,
	}
}
