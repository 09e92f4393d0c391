package inspect

import (
	"context"
	"fmt"
	"time"

	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/cli/internal/accounts"
	"github.com/fx/fx/cli/internal/output"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/storage/settings"
)

const catalogTime = 30 * time.Second

// Models is `fx models`.
type Models struct {
	Flags flags `embed:""`
}

type modelsReport struct {
	Kind          string       `json:"kind"`
	Count         int          `json:"count"`
	Shown         int          `json:"shown_count"`
	More          int          `json:"more_count"`
	PrivateHidden bool         `json:"private_models_hidden"`
	IDs           []string     `json:"ids"`
	Models        []modelEntry `json:"models"`
}

type modelEntry struct {
	ID        string   `json:"id"`
	Source    string   `json:"source,omitzero"`
	Name      string   `json:"name,omitzero"`
	Efforts   []string `json:"efforts"`
	Fast      bool     `json:"fast"`
	Ultrafast bool     `json:"ultrafast"`
}

// Run lists the models. The Gateway's catalog needs no credential.
func (c *Models) Run(global settings.Flags) error {
	s, err := c.Flags.load(global)
	if err != nil {
		return err
	}
	s.printDiagnostics("models")
	ctx, cancel := context.WithTimeout(context.Background(), catalogTime)
	defer cancel()
	a, err := accounts.At("")
	if err != nil {
		return err
	}
	client, err := a.Lister(s.Connection.Name)
	if err != nil {
		return err
	}
	models, public, err := client.Catalog(ctx)
	if err != nil {
		return &messages.Error{Code: "CatalogUnavailable", Message: err.Error()}
	}
	report := modelsReport{
		Kind: "models", Count: len(models), Shown: len(models),
		PrivateHidden: s.Connection.Name == config.Gateway && (public || s.noCredential != nil || client.Session != nil && s.credential.Team == ""),
	}
	for _, info := range models {
		report.IDs = append(report.IDs, info.ID)
		report.Models = append(report.Models, modelEntry{ID: info.ID, Source: s.source(), Name: info.Name, Efforts: info.Efforts, Fast: info.Fast})
	}
	if c.Flags.JSON {
		return output.JSON(report)
	}
	for _, id := range report.IDs {
		fmt.Println(text.Line(id, 1024))
	}
	if len(models) == 0 && client.Connection.CatalogURL == "" {
		output.Complain("models", fmt.Sprintf(`the settings list no model for %s under "model_metadata"; any id that the server knows works with --model`, s.Connection.Name))
	} else if len(models) == 0 {
		output.Complain("models", s.Connection.Name+" has no model to offer; download or load one there")
	}
	return nil
}
