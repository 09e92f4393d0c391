package acp

// This file has the session/update notifications of the Agent Client Protocol (ACP), with which fx
// tells its client, such as an editor, what happens in a conversation. Those about tool calls are in
// calls.go.

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/view"
)

// updateKind says what a session/update is about.
type updateKind string

const (
	userChunk      updateKind = "user_message_chunk"
	agentChunk     updateKind = "agent_message_chunk"
	thoughtChunk   updateKind = "agent_thought_chunk"
	callStarted    updateKind = "tool_call"
	callUpdated    updateKind = "tool_call_update"
	infoUpdated    updateKind = "session_info_update"
	usageUpdated   updateKind = "usage_update"
	commandsListed updateKind = "available_commands_update"

	noticed           updateKind = "notice"
	compactionUpdated updateKind = "compaction_update"
)

type updateParams[U any] struct {
	SessionID string `json:"sessionId"`
	Update    U      `json:"update"`
}

// chunkUpdate is a piece of a message. The client joins the pieces that have the same id.
type chunkUpdate struct {
	Kind      updateKind          `json:"sessionUpdate"`
	MessageID string              `json:"messageId"`
	Content   contentBlock        `json:"content"`
	Meta      *meta[steeringEcho] `json:"_meta,omitzero"`
}

// steeringEcho names the request of a steering prompt, which is one that has joined a running turn.
type steeringEcho struct {
	Steering struct {
		RequestID jsontext.Value `json:"requestId"`
	} `json:"steering"`
}

type infoUpdate struct {
	Kind      updateKind        `json:"sessionUpdate"`
	Title     string            `json:"title,omitzero"`
	UpdatedAt string            `json:"updatedAt"`
	Meta      *meta[retryState] `json:"_meta,omitzero"`
}

// retryState reports a model request that is being retried, or with null that the retry is over.
type retryState struct {
	Retry *messages.Retrying `json:"modelResponseRecovery"`
}

// usageUpdate says how full the model's context window is, in tokens.
type usageUpdate struct {
	Kind updateKind `json:"sessionUpdate"`
	Used int64      `json:"used"`
	Size int        `json:"size"`
}

type commandsUpdate struct {
	Kind     updateKind         `json:"sessionUpdate"`
	Commands []availableCommand `json:"availableCommands"`
}

type availableCommand struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Input       commandInput `json:"input"`
}

type commandInput struct {
	Hint string `json:"hint"`
}

// sessionClient sends the updates of one session to the client.
type sessionClient struct {
	conn      *connection
	sessionID string
	offers    clientCapabilities
	// compactionID names the compaction that the client has been told of, until it has ended.
	compactionID string
	// retrying says that the client has been told of a retry, and not yet of its end.
	retrying bool
}

func sendUpdate[U any](c *sessionClient, update U) {
	notify(c.conn, methodUpdate, updateParams[U]{SessionID: c.sessionID, Update: update})
}

// sendChunk sends a piece of a message, unless it is empty.
func (c *sessionClient) sendChunk(kind updateKind, messageID, text string) {
	if text != "" {
		sendUpdate(c, chunkUpdate{Kind: kind, MessageID: messageID, Content: textBlock(text)})
	}
}

// sendSteering echoes a steering prompt, which shows the client where in the turn it has joined.
func (c *sessionClient) sendSteering(messageID, text string, requestID jsontext.Value) {
	var echo meta[steeringEcho]
	echo.FX.Steering.RequestID = requestID

	sendUpdate(c, chunkUpdate{Kind: userChunk, MessageID: messageID, Content: textBlock(text), Meta: &echo})
}

// sendInfo sends the time of the last change, and the title unless that is empty. It also ends a
// retry that the client has been told of.
func (c *sessionClient) sendInfo(title string) {
	update := infoUpdate{Kind: infoUpdated, Title: title, UpdatedAt: timestamp(time.Now())}
	if c.retrying {
		// The nil Retry is sent as null, which says that the retry is over.
		update.Meta = &meta[retryState]{}
		c.retrying = false
	}
	sendUpdate(c, update)
}

func (c *sessionClient) sendRetry(retry messages.Retrying) {
	c.retrying = true
	sendUpdate(c, infoUpdate{
		Kind:      infoUpdated,
		UpdatedAt: timestamp(time.Now()),
		Meta:      &meta[retryState]{FX: retryState{Retry: &retry}},
	})
}

func (c *sessionClient) endRetry() {
	if c.retrying {
		c.sendInfo("")
	}
}

// sendUsage reports how much of the model's context window one request and its reply have filled.
// It sends nothing if the usage is unknown, or if the window is, which is given as 0.
func (c *sessionClient) sendUsage(step messages.Usage, window int) {
	used := usageOf(step)
	if used != nil && window > 0 {
		sendUpdate(c, usageUpdate{Kind: usageUpdated, Used: used.Total, Size: window})
	}
}

// sendCommands lists the slash commands that files define. Each takes input, since a client may otherwise
// send it without a chance to add any.
func (c *sessionClient) sendCommands(commands []view.Command) {
	update := commandsUpdate{Kind: commandsListed}
	for _, command := range commands {
		update.Commands = append(update.Commands, availableCommand{
			Name:        command.Name,
			Description: command.Description,
			Input:       commandInput{Hint: cmp.Or(command.Hint, "[arguments]")},
		})
	}
	sendUpdate(c, update)
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
