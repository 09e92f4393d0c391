package acp

// This file has what a client of the Agent Client Protocol (ACP), such as an editor, may choose for a
// session, which is one open conversation: the permission mode, the provider, the model, its effort and
// its speed. A choice holds for that session only, and is never saved to the settings.

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/wire"
	"github.com/fx/fx/supervisor/control"
	"github.com/fx/fx/supervisor/providers"
)

// catalogTimeout limits the wait for a provider's catalog, which is its list of models.
const catalogTimeout = 3 * time.Second

// The ids of the modes.
const (
	modeAsk        = "ask"
	modeAuto       = "auto"
	modeFullAccess = "full-access"
	// modeCode is another name for modeAuto. It is accepted, and not listed.
	modeCode = "code"
)

// The ids of the options.
const (
	optionProvider = "provider"
	optionModel    = "model"
	optionMode     = "mode"
	optionEffort   = "effort"
	optionFast     = "fast"
)

// categoryModelConfig is for an option about the model. A client takes the one with the category "model"
// for the choice of the model itself.
const categoryModelConfig = "model_config"

// autoEffort leaves the effort, which is how hard the model reasons, to the model.
const autoEffort = "auto"

type modeState struct {
	Current   string     `json:"currentModeId"`
	Available []modeInfo `json:"availableModes"`
}

type modeInfo struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

var availableModes = []modeInfo{
	{ID: modeAsk, Name: "Ask", Description: "You approve each change and command"},
	{ID: modeAuto, Name: "Auto", Description: "Routine calls run, and a model reviews the others"},
	{ID: modeFullAccess, Name: "Full access", Description: "Everything runs unchecked"},
}

type configOption struct {
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Category string          `json:"category"`
	Type     string          `json:"type"`
	Current  string          `json:"currentValue"`
	Choices  []configChoice  `json:"options"`
	Meta     *meta[modeMeta] `json:"_meta,omitzero"`
}

type configChoice struct {
	Value string `json:"value"`
	Name  string `json:"name"`
}

// modeMeta has the mode under fx's own name for it, which for full access differs from the id
// above.
type modeMeta struct {
	Mode messages.Mode `json:"permissionMode"`
}

type setModeParams struct {
	ModeID string `json:"modeId"`
}

type setOptionParams struct {
	OptionID string         `json:"configId"`
	Value    jsontext.Value `json:"value"`
}

type setOptionResult struct {
	Options []configOption `json:"configOptions"`
}

// sessionConfig lists and changes a session's options.
type sessionConfig struct {
	controls control.Controls
	// models are those of the provider in use, as they were when the options were last listed.
	models []config.ModelInfo
	// pendingMode was chosen during a turn, and takes effect when that ends. It is empty if there
	// is no such choice.
	pendingMode messages.Mode
}

func (c *sessionConfig) mode() messages.Mode { return cmp.Or(c.pendingMode, c.controls.Setup().Mode) }

func (c *sessionConfig) modes() modeState {
	current := string(c.mode())
	if c.mode() == messages.ModeFullAccess {
		current = modeFullAccess
	}
	return modeState{Current: current, Available: availableModes}
}

func (c *sessionConfig) setMode(m message, inTurn bool) error {
	params, err := decodeParams[setModeParams](m)
	if err != nil {
		return err
	}
	return c.chooseMode(params.ModeID, inTurn)
}

// chooseMode changes the permission mode. If inTurn is set, a turn is running, and the change waits
// until the session calls applyPendingMode.
func (c *sessionConfig) chooseMode(id string, inTurn bool) error {
	switch id {
	case modeAsk:
		c.pendingMode = messages.ModeAsk
	case modeAuto, modeCode:
		c.pendingMode = messages.ModeAuto
	case modeFullAccess:
		c.pendingMode = messages.ModeFullAccess
	default:
		return errorf(codeInvalidParams, "there is no mode %.40q; choose ask, auto or full-access", id)
	}

	if inTurn {
		return nil
	}
	return c.applyPendingMode()
}

func (c *sessionConfig) applyPendingMode() error {
	mode := c.pendingMode
	if mode == "" {
		return nil
	}

	c.pendingMode = ""
	return c.controls.Configure(config.Choice{Mode: mode})
}

func (c *sessionConfig) setOption(m message, inTurn bool) (setOptionResult, error) {
	params, err := decodeParams[setOptionParams](m)
	if err != nil {
		return setOptionResult{}, err
	}

	value := wire.StringOrJSON(params.Value)
	if params.OptionID == optionMode {
		err = c.chooseMode(value, inTurn)
	} else {
		err = c.chooseForModel(params.OptionID, value)
	}
	if err != nil {
		return setOptionResult{}, err
	}
	return setOptionResult{Options: c.options()}, nil
}

// chooseForModel sets any option but the mode.
func (c *sessionConfig) chooseForModel(option, value string) error {
	current := c.controls.Setup().Model
	info := c.modelInfo(current.ID)

	var choice config.Choice
	var valid bool

	switch option {
	case optionProvider:
		choice.Provider = value
		valid = value != ""

	case optionModel:
		// Any id is valid, since no catalog has them all. The speed and the effort carry over only
		// if the new model is known to have them.
		next := c.modelInfo(value)
		choice.Model = value
		choice.Fast = new(current.Fast && next.Fast)
		if !slices.Contains(next.Efforts, current.Effort) {
			choice.Effort = autoEffort
		}
		valid = value != ""

	case optionEffort:
		choice.Effort = value
		valid = value == autoEffort || slices.Contains(info.Efforts, value)

	case optionFast:
		choice.Fast = new(value == "true")
		valid = value == "false" || (value == "true" && info.Fast)
	}

	if !valid {
		return errorf(codeInvalidParams, "this session has no option %.40q with the value %.80q", option, value)
	}
	return c.controls.Configure(choice)
}

// options lists the options with their choices. It may wait for the provider's catalog.
func (c *sessionConfig) options() []configOption {
	providerNames := c.loadChoices()

	var modelIDs []string
	for _, model := range c.models {
		modelIDs = append(modelIDs, model.ID)
	}

	mode := selectOption(optionMode, "Permissions", "mode", c.modes().Current, modeAsk, modeAuto, modeFullAccess)
	mode.Meta = &meta[modeMeta]{FX: modeMeta{Mode: c.mode()}}

	setup := c.controls.Setup()
	options := []configOption{
		selectOption(optionProvider, "Provider", categoryModelConfig, setup.Connection.Name, providerNames...),
		selectOption(optionModel, "Model", "model", setup.Model.ID, modelIDs...),
		mode,
	}

	info := c.modelInfo(setup.Model.ID)
	if len(info.Efforts) > 0 {
		effort := cmp.Or(setup.Model.Effort, autoEffort)
		efforts := append([]string{autoEffort}, info.Efforts...)
		options = append(options, selectOption(optionEffort, "Effort", "thought_level", effort, efforts...))
	}
	if info.Fast {
		fast := strconv.FormatBool(setup.Model.Fast)
		options = append(options, selectOption(optionFast, "Fast", categoryModelConfig, fast, "false", "true"))
	}
	return options
}

// selectOption returns an option that has one of some values. The current one is always offered.
func selectOption(id, name, category, current string, values ...string) configOption {
	if !slices.Contains(values, current) {
		values = append([]string{current}, values...)
	}

	option := configOption{ID: id, Name: name, Category: category, Type: "select", Current: current}
	for _, value := range values {
		option.Choices = append(option.Choices, configChoice{Value: value, Name: value})
	}
	return option
}

// contextWindow returns the size in tokens of the context window of the model in use, or 0 if it is
// not known. A size in the user's settings comes before the catalog's.
func (c *sessionConfig) contextWindow() int {
	setup := c.controls.Setup()
	return cmp.Or(setup.Connection.Info(setup.Model.ID).ContextWindow, c.modelInfo(setup.Model.ID).ContextWindow)
}

// modelInfo returns the zero value for a model that was not listed.
func (c *sessionConfig) modelInfo(id string) config.ModelInfo {
	for _, info := range c.models {
		if info.ID == id {
			return info
		}
	}
	return config.ModelInfo{}
}

// loadChoices refreshes the models of the provider in use, and returns the names of all providers.
func (c *sessionConfig) loadChoices() []string {
	setup := c.controls.Setup()

	user, err := accounts.At(setup.Paths.Workspace)
	if err != nil {
		c.models = providers.ModelChoices(setup.Connection, nil, "")
		return builtinProviders()
	}

	// The connection includes what the settings said about its models when the session chose it.
	// That is used even if the settings have changed since.
	catalog := loadCatalog(user, setup.Connection.Name)
	c.models = providers.ModelChoices(setup.Connection, catalog, setup.Model.ID)
	return listProviders(user)
}

// loadCatalog returns the provider's own list of models. It returns nil if that fails, since any
// model can be chosen without the list. A catalog on another server than the provider's is not
// fetched, because it may describe other models.
func loadCatalog(user accounts.Accounts, provider string) []config.ModelInfo {
	lister, err := user.Lister(provider)
	if err != nil || !lister.Connection.CatalogIsOnSameHost() {
		return nil
	}

	ctx, cancel := context.WithTimeout(context.Background(), catalogTimeout)
	defer cancel()

	// A cached catalog will do if it is younger than ListAge.
	catalog, _ := lister.Models(ctx, providers.ListAge)
	return catalog
}

func builtinProviders() []string { return []string{config.Gateway, config.Codex, config.Grok} }

// listProviders returns the built-in providers, and those for which the settings choose a model.
func listProviders(user accounts.Accounts) []string {
	names := builtinProviders()

	settings, err := user.Load()
	if err != nil {
		return names
	}

	for _, connection := range settings.Connections() {
		if settings.ModelOf(connection.Name) != "" && !slices.Contains(names, connection.Name) {
			names = append(names, connection.Name)
		}
	}
	return names
}
