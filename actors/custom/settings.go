package custom

// This file reads the keys that commands and agents share: tools, model and effort.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fx/fx/actors/internal/frontmatter"
	"github.com/fx/fx/actors/internal/toolnames"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/text"
)

var (
	sharedKeys = []string{"name", "description", "model", "effort", "allowed-tools", "disallowed-tools"}

	// harmlessKeys only describe a file, so nobody needs to hear that fx ignores them.
	harmlessKeys = []string{
		"color", "version", "author", "license", "tags", "category", "title", "metadata", "compatibility",
		"when-to-use", "examples", "created", "updated",
	}

	modelAliases = []string{"sonnet", "opus", "haiku", "fable"}
	effortLevels = []string{"auto", "none", "minimal", "low", "medium", "high", "xhigh", "max"}
)

// choice is the model and the effort that a file asks for. Either is empty if it is to stay as it is.
type choice struct {
	model  string
	effort string
}

// remarks are what the user is told of a file when it is used. Each completes a sentence about it.
type remarks []string

func (r *remarks) add(format string, args ...any) { *r = append(*r, fmt.Sprintf(format, args...)) }

func (r remarks) about(subject string) []string {
	var notices []string
	for _, remark := range r {
		notices = append(notices, subject+": "+text.Line(remark, 400))
	}
	return notices
}

func (r *remarks) readChoice(document frontmatter.Document) choice {
	chosen := choice{model: document.Text("model"), effort: strings.ToLower(document.Text("effort"))}

	if strings.EqualFold(chosen.model, "inherit") || strings.EqualFold(chosen.model, "default") {
		chosen.model = ""
	}
	if strings.Contains(chosen.model, " ") {
		r.add("its model %q is no model's id, and is ignored", chosen.model)
		chosen.model = ""
	}
	if chosen.effort != "" && !slices.Contains(effortLevels, chosen.effort) {
		r.add("its effort %q is no level such as low or high, and is ignored", chosen.effort)
		chosen.effort = ""
	}
	return chosen
}

// readTools returns the entries under a key that name tools of fx.
func (r *remarks) readTools(document frontmatter.Document, key string) []string {
	var known, unknown []string
	for _, entry := range document.Words(key) {
		if toolnames.IsEntry(entry) {
			known = append(known, entry)
		} else {
			unknown = append(unknown, entry)
		}
	}

	if unknown != nil {
		r.add("fx has no tool for %s, under %s", strings.Join(unknown, ", "), key)
	}
	return known
}

func (r *remarks) noteUnknownKeys(document frontmatter.Document) {
	if unknown := document.Unknown(harmlessKeys...); unknown != nil {
		r.add("fx ignores its %s", strings.Join(unknown, ", "))
	}
}

// modelUnder returns the id of the chosen model, or "" if the current one stays. Most files name one of
// Anthropic's models, which the provider may not have. The remark then says so.
func (c choice) modelUnder(settings config.Settings) (id string, remark remarks) {
	// Claude Code's files ask for a window of a million tokens with this suffix.
	wanted := strings.TrimSuffix(strings.ToLower(c.model), "[1m]")
	current := settings.Model.ID

	isAlias := slices.Contains(modelAliases, wanted)
	switch {
	case !isAlias && !strings.HasPrefix(wanted, "claude-"):
		return c.model, nil
	case strings.Contains(current, wanted):
		return "", nil
	case !isAlias && settings.Connection.Protocol == config.AnthropicProtocol && strings.HasPrefix(current, "claude-"):
		return wanted, nil
	case strings.Contains(current, "claude-"):
		id = model.FindClaude(settings.Connection.Name, wanted)
	}

	if id == "" {
		remark.add("it asks for the model %s, and runs on %s; to change that, give it an id of this provider", c.model, current)
	}
	return id, remark
}
