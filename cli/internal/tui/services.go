package tui

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/actors/workspace"
	"github.com/fx/fx/cli/internal/tui/signin"
	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/config"
	"github.com/fx/fx/supervisor/control"
)

// errUnavailable is the answer to anything that needs a service which is missing.
var errUnavailable = errors.New("that is not available inside another program")

// Services is all that the interface can reach beyond its terminal. Only Open is required, and a
// feature whose service is nil says that it is not available. Any goroutine may call a service, and
// it may block unless it says otherwise.
type Services struct {
	// Open resumes a conversation, or starts one if the id is empty. It may fail with a [*MoveError].
	Open func(id string, choice config.Choice) (Conversation, error)

	// Workspace is the files that a prompt can mention.
	Workspace *workspace.Workspace

	Catalog    Catalog
	History    History
	Settings   Settings
	Providers  signin.Service
	Billing    Billing
	Extensions Extensions
	Terminals  Terminals
	Desktop    Desktop

	// Changes returns the changes since a base as a patch, or the uncommitted ones if that is empty, and the
	// files that git does not track.
	Changes func(ctx context.Context, base string) (patch string, untracked []string, err error)
	// Review has a model review the changes since a base, or the uncommitted ones if that is empty. It
	// returns a sentence on the outcome, and a line for each finding.
	Review func(ctx context.Context, base string, choice config.Choice) (summary string, findings []string, err error)
	// SaveTrace adds the log to a report, masks the secrets in both, and says where it has put them.
	SaveTrace func(report string) (where string, err error)
	// ReportState tells a terminal multiplexer of each new state. It must not block.
	ReportState func(State)
}

// MoveError says that a conversation works in another folder than the one that the services are for. The interface
// then ends, and [Run] returns this error, so that its caller can start it again there.
type MoveError struct {
	// Workspace is that folder, or empty for the current one.
	Workspace string
	// ID and Choice are the arguments of Open.
	ID     string
	Choice config.Choice
	// Prompt is that of the launch, if no conversation has had it yet.
	Prompt string
}

func (e *MoveError) Error() string { return "conversation " + e.ID + " works in another folder" }

// Conversation is an open conversation, such as supervisor.Open returns.
type Conversation interface {
	ID() string
	Send(messages.Command) error
	Events() iter.Seq[messages.Event]
	Controls() control.Controls
	Close() error
	// Unfinished reports whether a background process was in the middle of a turn when this one
	// took the conversation over. The interface then resumes that turn at once.
	Unfinished() bool
}

// Catalog is the saved conversations.
type Catalog interface {
	// List returns them, newest first. An error may come with those that could be read.
	List(context.Context) ([]SavedConversation, error)
	// Expand returns the id that starts with an abbreviation, or the abbreviation if there is none.
	Expand(abbreviation string) (id string, err error)
	// Passage returns the words around a text in one, or "" if it does not have the text.
	Passage(id, text string) string
	// LastReply returns the start of the model's latest words in one.
	LastReply(id string) string
	// Export writes one as Markdown to a new file. The path is that of the file or of its folder, and may
	// be relative to the workspace.
	Export(id, path string) (written string, err error)
	// Fork copies one up to the end of a turn.
	Fork(id string, turn int) (copyID string, err error)
	// Detach starts a background process that finishes a conversation's turn. The conversation must
	// have been closed with HandOver, which leaves its turn open.
	Detach(id string, choice config.Choice) error
}

// SavedConversation is one entry of a [Catalog].
type SavedConversation struct {
	ID         string
	Title      string
	Preview    string
	Workspace  string
	Updated    time.Time
	Turns      int
	Unfinished bool
	// OnlyAsked says that it is a run of `fx ask`.
	OnlyAsked bool
	// Worktree is the name of the worktree of this workspace in which it works, or empty.
	Worktree string
}

// History keeps what the user has submitted in this workspace.
type History interface {
	// Load returns the entries, oldest first.
	Load() []string
	Add(entry string) error
}

// Settings changes the user's settings file.
type Settings interface {
	// Prefer saves a value. The keys lead to it from the top of the file.
	Prefer(value jsontext.Value, keys ...string) error
	// SaveLocal saves a value for this workspace alone.
	SaveLocal(value jsontext.Value, keys ...string) error
	// ChangeRules edits this workspace's permission rules if local is set, and otherwise the
	// user's.
	ChangeRules(local bool, change func([]config.Rule) ([]config.Rule, error)) error
	// ChangeDirectories edits the additional folders. The action is add, remove or clear.
	ChangeDirectories(action, path string) error
}

// Billing reports what has been spent, and what is left.
type Billing interface {
	Usage(ctx context.Context, period string) (lines []string, err error)
	Credits(ctx context.Context, provider string) (string, error)
}

// Extensions manages the MCP servers and the skills that the user has installed.
type Extensions interface {
	// ManageServers runs the words of an `fx mcp` command. It returns at least one line.
	ManageServers(ctx context.Context, words []string, invite signin.Invite) (lines []string, err error)
	InstallSkills(ctx context.Context, source string) (names []string, err error)
	CreateSkill(name string) (path string, err error)
	RemoveSkill(folder string) error
}

// Terminals is the shell commands, of any conversation, that are still running after the tool calls
// that started them have ended.
type Terminals interface {
	List() ([]RunningCommand, error)
	AwaitEnd(context.Context, RunningCommand) error
	Stop(RunningCommand) error
	// Attach lets the user type into one. The [Terminal] is released meanwhile.
	Attach(RunningCommand) error
}

// RunningCommand is one entry of [Terminals].
type RunningCommand struct {
	ID           string
	Conversation string
	Command      string
	// TTY says that the command has a pseudo-terminal. It can be attached to, and it outlives fx.
	TTY     bool
	Started time.Time
}

func (r RunningCommand) is(other RunningCommand) bool { return r.ID == other.ID }

// Desktop is the other programs on the user's machine.
type Desktop interface {
	// Edit opens the user's editor, and Suspend stops the process until it is continued. The
	// [Terminal] is released meanwhile.
	Edit(text string) (string, error)
	Suspend()

	// Copy, Play and Browse return false if there is no program for the job. Browse must not block.
	Copy(text string) bool
	Play(Sound) bool
	Browse(address string) bool

	ClipboardImage() ([]byte, error)
	// Feedback opens the feedback form, and says so or says what to do instead.
	Feedback() string
}

// Sound is an occasion for a sound.
type Sound int

// These are the occasions.
const (
	// SoundTurnEnded is for the end of a turn that was not cancelled.
	SoundTurnEnded Sound = iota
	// SoundAttention is for when fx waits for the user.
	SoundAttention
	// SoundAction confirms something that the user has done, such as sending a prompt.
	SoundAction
)

// State is what the interface is doing, as far as someone outside it cares.
type State struct {
	Conversation string
	Working      bool
	// Blocked says what the interface waits for: "permission", "question", or "recovery" for a turn
	// that is unfinished. It is empty if nothing waits for the user.
	Blocked string
}

// The methods below stand in for a service where its absence is not worth a message.

func (s *Services) models(ctx context.Context, provider string) ([]config.ModelInfo, error) {
	if s.Providers == nil {
		return nil, nil
	}
	return s.Providers.Models(ctx, provider)
}

func (s *Services) expand(abbreviation string) (string, error) {
	if s.Catalog == nil {
		return abbreviation, nil
	}
	return s.Catalog.Expand(abbreviation)
}

func (s *Services) runningCommands() ([]RunningCommand, error) {
	if s.Terminals == nil {
		return nil, nil
	}
	return s.Terminals.List()
}

func (s *Services) browse(address string) bool {
	return s.Desktop != nil && s.Desktop.Browse(address)
}
