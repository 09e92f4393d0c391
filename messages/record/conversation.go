package record

import "github.com/fx/fx/messages"

// Titled names the conversation.
type Titled struct {
	Title string `json:"title"`
}

// Copied says that the records before it are a copy of another conversation's.
type Copied struct {
	From string `json:"from"`
}

// Imported says that the records before it were made from the original fx's files.
type Imported struct {
	Format   string `json:"format"`
	Language string `json:"language,omitempty"`
	// Warnings say what could not be carried over.
	Warnings []string `json:"warnings,omitempty"`
}

// Undone says that the user has taken back the file changes of a turn.
type Undone struct {
	Turn  messages.TurnID `json:"turn"`
	Files []UndoneFile    `json:"files"`
}

// UndoneFile is what became of one file.
type UndoneFile struct {
	Path   string `json:"path"`
	Action string `json:"action"`           // Restored, Removed or Skipped
	Reason string `json:"reason,omitempty"` // for skipping it
}

// The actions of an UndoneFile.
const (
	Restored = "restored"
	Removed  = "removed"
	Skipped  = "skipped"
)
