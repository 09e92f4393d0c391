package acp

// This file is the goroutine of a session, which is one conversation that a client of the Agent Client
// Protocol (ACP), such as an editor, has open. It opens and closes the conversation, and passes each
// message from the client and each event from the conversation to the part that handles it.

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/record"
	"github.com/fx/fx/messages/text"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/remote"
)

const maxTitleBytes = 80

// session is one open conversation.
type session struct {
	server  *server
	mailbox *mailbox
	// done is closed when the session has let go of its conversation.
	done chan struct{}
	// unsaved says that the session is new and has had no prompt, so nothing of it is on disk. Only
	// the server's goroutine that reads the input uses it.
	unsaved bool

	// The remaining fields belong to the session's own goroutine.
	id           string
	conversation *remote.Conversation
	events       <-chan messages.Event
	// closing says that the conversation has been closed, or could not be opened.
	closing bool
	// needsTitle says that the conversation is new and no turn has completed yet. Until one has,
	// the start of the first prompt is sent as the title.
	needsTitle bool

	client    *sessionClient
	prompts   *promptTracker
	reply     *replyStream
	calls     *callReporter
	questions *questioner
	config    *sessionConfig
}

// commandSender is the part of a conversation that takes commands.
type commandSender interface {
	Send(messages.Command) error
}

// openResult answers session/new, session/load and session/resume. Only the first has an id.
type openResult struct {
	SessionID string         `json:"sessionId,omitzero"`
	Modes     modeState      `json:"modes"`
	Options   []configOption `json:"configOptions"`
}

// newSession returns a session for the saved conversation with that id, or for a new conversation
// if the id is empty.
func newSession(server *server, id string) *session {
	return &session{
		server:  server,
		mailbox: newMailbox(),
		done:    make(chan struct{}),
		unsaved: id == "",
		id:      id,
	}
}

// run opens the conversation that a request asks for, and serves it until it is closed.
func (s *session) run(options supervisor.Options, opening message) {
	defer close(s.done)

	if err := s.open(options, opening); err != nil {
		s.closing = true
		s.server.conn.refuse(opening.ID, err)
	}

	for !s.closing {
		s.serveNext()
	}

	// The requests that are still in the mailbox are refused.
	s.server.sessions.remove(s)
	s.mailbox.close()
	s.handlePosted()
}

func (s *session) serveNext() {
	select {
	case <-s.mailbox.ready:
		s.handlePosted()

	case err := <-s.prompts.sending.done:
		s.prompts.onSent(err)

	case event, ok := <-s.events:
		if !ok {
			s.close()
			return
		}
		s.show(event)

	case <-s.server.stopping:
		s.handlePosted()
		if s.server.keepTurns {
			// fx has got SIGHUP. HandOver closes the conversation but leaves its turn open, for
			// another process to finish. There is nobody left to tell of a failure.
			_ = s.conversation.Controls().HandOver()
		}
		s.close()
	}
}

func (s *session) open(options supervisor.Options, opening message) error {
	conversation, err := remote.Open(options)
	if err != nil {
		return err
	}

	// Only session/load replays the records. After session/resume the client is expected to have them already.
	var past []record.Record
	if opening.Method == methodLoad {
		past, err = conversation.Controls().Past()
		if err != nil {
			return errors.Join(err, conversation.Close())
		}
	}

	if opening.Method == methodNew {
		s.id = conversation.ID()
		s.server.sessions.put(s.id, s)
	}

	controls := conversation.Controls()
	controls.ConnectServers()

	s.conversation = conversation
	s.events = eventsOf(conversation)
	s.client = &sessionClient{conn: s.server.conn, sessionID: s.id, offers: s.server.offers}
	s.prompts = &promptTracker{client: s.client, conversation: conversation, sendSlowly: controls.SendPrompt}
	s.reply = &replyStream{client: s.client}
	s.questions = newQuestioner(s.client, conversation, slices.Contains(options.Inputs, elicitForm))
	s.calls = newCallReporter(s.client, controls, s.questions)
	s.config = &sessionConfig{controls: controls}

	s.needsTitle = len(controls.Recent().Records) == 0
	if opening.Method == methodLoad {
		replay(past, s.client, s.reply, s.calls)
	}
	s.answerOpening(opening)

	// The conversation may have been taken over from a background process in the middle of a turn.
	// Finish continues that turn.
	if conversation.Unfinished() {
		// Send cannot fail, since the conversation has just been opened.
		_ = conversation.Send(messages.Finish{})
	}
	return nil
}

// eventsOf returns a conversation's events as a channel, which is closed after the last one.
func eventsOf(conversation *remote.Conversation) <-chan messages.Event {
	events := make(chan messages.Event)
	go func() {
		defer close(events)
		for event := range conversation.Events() {
			events <- event
		}
	}()
	return events
}

func (s *session) answerOpening(m message) {
	result := openResult{Modes: s.config.modes(), Options: s.config.options()}
	if m.Method == methodNew {
		result.SessionID = s.id
	}

	respond(s.server.conn, m.ID, result, nil)
	s.client.sendCommands(s.conversation.Controls().Commands())
}

// close stops the conversation, and answers the prompts that are still open as cancelled.
func (s *session) close() {
	if s.closing {
		return
	}
	s.closing = true

	if err := s.conversation.Close(); err != nil {
		warn(err.Error())
	}
	for event := range s.events {
		s.show(event)
	}
	// This answers any prompts that are still open, whether or not a turn was running.
	s.show(messages.TurnEnded{Outcome: messages.Cancelled})
}

func (s *session) handlePosted() {
	for _, m := range s.mailbox.take() {
		s.handle(m)
	}
}

func (s *session) handle(m message) {
	conn := s.server.conn

	if s.closing {
		// Every session gets each $/cancel_request, so none of them answers it.
		if m.Method != methodCancelRequest {
			conn.refuse(m.ID, errNotOpen(s.id))
		}
		return
	}

	switch m.Method {
	case methodLoad, methodResume:
		// The server passes these on only to an unsaved session, which has nothing to replay.
		s.answerOpening(m)

	case methodPrompt:
		s.prompts.submit(m)

	case methodCancelRequest:
		s.prompts.cancelRequest(m)

	case methodCancel:
		s.prompts.cancel()
		respond(conn, m.ID, empty{}, nil)

	case methodClose:
		s.close()
		respond(conn, m.ID, empty{}, nil)

	case methodSetMode:
		err := s.config.setMode(m, s.prompts.busy())
		respond(conn, m.ID, empty{}, err)

	case methodSetOption:
		result, err := s.config.setOption(m, s.prompts.busy())
		respond(conn, m.ID, result, err)
	}
}

// show tells the client of one event.
func (s *session) show(event messages.Event) {
	switch event := event.(type) {
	// Prompts and turns.
	case messages.TurnStarted:
		s.prompts.onTurnStarted(event.Turn)
	case messages.PromptTaken:
		s.prompts.onTaken(event.Prompt)
	case messages.Withdrawn:
		s.prompts.onWithdrawn(event.Prompt)
	case messages.Received:
		// The prompt came from `fx send`, so the client has not seen it.
		s.client.sendChunk(userChunk, rand.Text(), event.Text)
	case messages.TurnEnded:
		s.onTurnEnded(event)
	case messages.Idle:
		s.onIdle(event)

	// The model's reply.
	case messages.Text:
		s.reply.write(event.Text)
	case messages.Reasoning:
		s.reply.think(event.Text)
	case messages.Retrying:
		s.reply.rewind()
		s.client.sendRetry(event)
	case messages.Retracted:
		// The text so far was the model's reasoning. ACP cannot take it back, so the real reply
		// starts a new message.
		s.reply.end()
	case messages.Replied:
		s.onReplied(event)

	// Tool calls.
	case messages.ToolStarted:
		s.calls.start(event)
	case messages.ToolOutput:
		s.calls.output(event)
	case messages.ToolFinished:
		s.calls.finish(event)
	case messages.ApprovalNeeded:
		s.questions.askPermission(event, s.calls.describeApproval(event))
	case messages.InputNeeded:
		s.questions.askInput(event)
	case messages.InputDone:
		s.questions.withdraw(event.Call)

	case messages.Titled:
		s.client.sendInfo(event.Title)
	case messages.Notice:
		s.notify(event)
	case messages.Compacting:
		s.client.startCompaction()
	case messages.Compacted:
		s.client.endCompaction(event.Error)
	}
}

func (s *session) onReplied(event messages.Replied) {
	// A reply is continued if the model's output limit has cut it.
	if event.Continued {
		s.reply.carryOn()
	} else {
		s.reply.end()
	}

	s.prompts.addUsage(event.Usage)
	s.client.endRetry()
	s.client.sendUsage(event.Usage, s.config.contextWindow())
}

// onTurnEnded sends the turn's last updates, and only then lets its prompts be answered.
func (s *session) onTurnEnded(event messages.TurnEnded) {
	s.reply.end()
	s.calls.failOpen()
	s.questions.withdrawAll()
	s.client.endCompaction(&messages.Error{Code: messages.CodeCancelled})

	if s.closing {
		s.client.sendInfo("")
		s.prompts.onClosed(event)
		return
	}

	s.applyPendingMode()

	title := ""
	if s.needsTitle {
		// The model's own title follows a completed turn, as a Titled event.
		title = text.Line(s.prompts.firstText, maxTitleBytes)
		s.needsTitle = event.Outcome != messages.Completed
	}
	s.client.sendInfo(title)

	s.prompts.onTurnEnded(event)
}

// onIdle answers the prompts that are still open when the conversation has no work left.
func (s *session) onIdle(event messages.Idle) {
	// A change of mode is put off while any prompt is open, so a new one may be pending even though
	// the turn has ended.
	if !s.closing && s.prompts.isCurrent(event) {
		s.applyPendingMode()
		s.prompts.onIdle()
	}
}

func (s *session) applyPendingMode() {
	if err := s.config.applyPendingMode(); err != nil {
		s.notify(messages.Notice{Text: err.Error()})
	}
}

func (s *session) notify(notice messages.Notice) {
	warn(notice.Text)
	s.client.sendNotice(notice)
}

// warn writes to standard error, which editors keep as the agent's log.
func warn(warning string) { fmt.Fprintln(os.Stderr, "fx acp: "+text.Printable(warning)) }
