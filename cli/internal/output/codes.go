package output

// These error codes belong to fx's commands. Package messages has the codes of a conversation.
// Scripts match on them, so a released code never changes. docs/ask.md gives the cause of each.
const (
	CodeCatalogUnavailable    = "CatalogUnavailable"
	CodeCreditsUnavailable    = "CreditsUnavailable"
	CodeFleetUnavailable      = "FleetUnavailable"
	CodeInterrupted           = "Interrupted"
	CodeInvalidToolCall       = "InvalidToolCall"
	CodeMergeConflict         = "MergeConflict"
	CodeNeedsAPerson          = "NeedsAPerson"
	CodeNotAttachable         = "NotAttachable"
	CodeNotRunning            = "NotRunning"
	CodeNothingToRedo         = "NothingToRedo"
	CodeNothingToUndo         = "NothingToUndo"
	CodeNothingToWatch        = "NothingToWatch"
	CodePromptInputReadFailed = "PromptInputReadFailed"
	CodeRefusedByWorker       = "RefusedByWorker"
	CodeRestoreFailed         = "RestoreFailed"
	CodeTerminalNotFound      = "TerminalNotFound"
	CodeUnknownRule           = "UnknownRule"
	CodeUnsavedWork           = "UnsavedWork"
	CodeUpgradeFailed         = "UpgradeFailed"
	CodeUpgradeUnavailable    = "UpgradeUnavailable"
	CodeWorktreeInUse         = "WorktreeInUse"
	CodeWorktreeNotFound      = "WorktreeNotFound"
	CodeWorkerLost            = "WorkerLost"
)
