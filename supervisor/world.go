package supervisor

import (
	"context"
	"net/http"

	"go.uber.org/zap"

	"github.com/fx/fx/actors"
	"github.com/fx/fx/actors/agent"
	"github.com/fx/fx/actors/model"
	"github.com/fx/fx/actors/model/chat"
	"github.com/fx/fx/actors/model/gateway"
	"github.com/fx/fx/actors/terminal"
	"github.com/fx/fx/actors/text"
	"github.com/fx/fx/actors/tool"
	"github.com/fx/fx/actors/tool/files"
	"github.com/fx/fx/actors/tool/toolbox"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/messages/record"
)

// world is everything outside the actors that a conversation runs on. It is made
// before them and released after them, so it outlives their restarts.
type world struct {
	id      string
	options Options
	// notices are published after opening, and after releasing.
	notices []messages.Notice

	settings   config.Settings
	place      config.Place
	credential config.Credential
	secrets    text.Secrets
	remembered []record.Remembered

	journal agent.Journal
	blobs   tool.Blobs
	// since is the number of records from before this process.
	since record.Seq
	// opened is saved ahead of the first command, unless the journal says it already.
	opened *record.Opened

	commands  terminal.Host
	files     *files.Files
	transport http.RoundTripper
	gitStatus func(context.Context) (dirty, known bool)
	log       *zap.Logger

	system  func() *actors.System
	release func(context.Context) error
}

func (w *world) notify(topic, text string) {
	w.notices = append(w.notices, messages.Notice{Topic: topic, Text: text})
}

func (w *world) client() *model.Client {
	connection := w.settings.Connection
	var protocol model.Protocol = chat.Protocol{Connection: connection}
	if connection.Protocol == config.GatewayProtocol {
		protocol = gateway.Protocol{URL: connection.URL, Session: w.id}
	}
	return &model.Client{
		Connection: connection, Credential: w.credential, Protocol: protocol,
		Transport: w.transport, UserAgent: "fx-go/" + Version, Log: w.log.Named("model"),
	}
}

func (w *world) tools(terminals terminal.Terminals) []tool.Tool {
	return toolbox.Parts{
		Place: w.place, Settings: w.settings, Files: w.files, Blobs: w.blobs, Terminals: terminals, Secrets: w.secrets,
		Deadline: w.options.CommandTimeout, Durable: !w.options.NoSave,
	}.Tools()
}
