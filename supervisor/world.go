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
	"github.com/fx/fx/actors/tool/results"
	"github.com/fx/fx/actors/tool/search"
	"github.com/fx/fx/actors/tool/shell"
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

// tools returns the tools in the order in which they are advertised.
func (w *world) tools(terminals terminal.Terminals) []tool.Tool {
	most := w.settings.MaxToolResultBytes
	finder := search.Search{Place: w.place}
	commands := &shell.Shell{Place: w.place, Terminals: terminals, Secrets: w.secrets, MaxBytes: most, Deadline: w.options.CommandTimeout, Durable: !w.options.NoSave}
	if w.settings.Sandbox {
		commands.Refusal = `Not run: the settings ask for a sandbox, and this build of fx cannot enforce one. Tell the user to set "sandbox" to "none" to run commands without it.`
	}
	return []tool.Tool{
		w.files.Read(), finder.Glob(), finder.Grep(), w.files.Edit(), w.files.Write(), commands.Tool(),
		results.Results{Blobs: w.blobs, Output: terminals.Output, MaxBytes: most}.Tool(),
	}
}
