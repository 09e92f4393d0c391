package remote

// This file opens a conversation together with its socket, and closes the two in the right order. A
// detached process is one that runs a conversation in the background, without a front end.

import (
	"errors"
	"os"
	"time"

	"github.com/fx/fx/storage"
	"github.com/fx/fx/storage/catalog"
	"github.com/fx/fx/supervisor"
	"github.com/fx/fx/supervisor/control"
)

// Conversation is an open conversation that other processes can reach.
type Conversation struct {
	*supervisor.Conversation

	server     *server
	unfinished bool
}

// Open is supervisor.Open, except that it first takes the conversation back from a detached
// process, and afterwards listens. If it cannot listen, the conversation works without a socket.
func Open(options supervisor.Options) (*Conversation, error) {
	const detached = false
	return open(Job{Options: options}, detached)
}

// open opens the conversation of a job. Detached says that this process was started by Detach, and
// so gives the conversation up when another asks for it.
func open(job Job, detached bool) (*Conversation, error) {
	started := time.Now()
	options := job.Options

	paths, err := storage.Environment(os.Environ()).Paths(options.Workspace)
	if err != nil {
		return nil, err
	}
	saved := catalog.Catalog{Profile: paths.Profile}

	// The id is needed already, to find the process that may have the conversation.
	if options.ResumeLatest && options.Resume == "" && !options.NoSave {
		latest, err := saved.Latest(paths.Workspace)
		if err != nil {
			return nil, err
		}
		options.Resume = latest.ID
	}

	// continuesWork says that an unfinished turn goes on without the user asking for that. It does
	// for a prompt from `fx send` (the only user of OnlyIfFree), which steers even a turn that a
	// kill has left open. It also does when a detached process hands the turn over.
	continuesWork := job.OnlyIfFree && job.Agent == ""
	handedOverIn := ""

	if options.Resume != "" && !options.NoSave && !job.OnlyIfFree {
		before, err := Client{Profile: paths.Profile}.handOver(options.Resume)
		if err != nil && !errors.Is(err, ErrNotRunning) {
			return nil, err
		}
		if err == nil {
			handedOverIn = before.Workspace
		}
	}

	opened, err := supervisor.Open(options)
	if err != nil {
		return nil, err
	}
	c := &Conversation{
		Conversation: opened,
		server:       &server{conversation: opened, detached: detached, started: started},
	}

	// A turn can go on only in the workspace where it began.
	if continuesWork || handedOverIn == opened.Controls().Setup().Paths.Workspace {
		// The summary can be read, since the conversation has just been opened.
		summary, _ := saved.Summary(options.Resume)
		c.unfinished = summary.Unfinished
		// This restores the limits of the open turn, and wakes the subagents that owe the user a
		// reply.
		opened.Controls().ResumePending()
	}

	if c.ID() != "" {
		_ = c.server.listen(endpointOf(paths.Profile, c.ID()))
	}
	return c, nil
}

// Unfinished reports whether the conversation was taken back in the middle of a turn. The caller
// should then send [messages.Finish].
func (c *Conversation) Unfinished() bool { return c.unfinished }

// Rest stops taking prompts from other processes, and returns true, unless an agent has work. A
// process calls it at [messages.Idle], to learn whether it may exit. If not, another Idle follows.
func (c *Conversation) Rest() bool { return c.server.stopIfIdle() }

// Close closes the socket and the conversation.
func (c *Conversation) Close() error { return c.closeWith(c.Conversation.Close) }

// closeWith stops the server, and then closes the conversation in one of its ways.
func (c *Conversation) closeWith(closeConversation func() error) error {
	c.server.stop()
	err := closeConversation()
	c.server.drain()
	return err
}

// Controls returns controls whose Leave and HandOver also close the socket.
func (c *Conversation) Controls() control.Controls {
	return controls{Controls: c.Conversation.Controls(), owner: c}
}

type controls struct {
	control.Controls

	owner *Conversation
}

func (c controls) Leave() error    { return c.owner.closeWith(c.Controls.Leave) }
func (c controls) HandOver() error { return c.owner.closeWith(c.Controls.HandOver) }
