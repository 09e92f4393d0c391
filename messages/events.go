package messages

// An Event is something that happened in a conversation. Events arrive in order,
// and each only when what came before it is on disk, or has failed to get there.
// When the reader falls behind, adjacent [Text], [Reasoning] and [ToolOutput]
// events may be merged, and only ToolOutput and [ToolArriving] are ever dropped.
type Event interface {
	// Type is the event's name in JSON streams.
	Type() string
}

// TurnStarted opens a turn. Exactly one [TurnEnded] follows.
type TurnStarted struct {
	Turn  TurnID `json:"turn"`
	Model string `json:"model"`
	// Prompts is how many waiting prompts it starts with. No [Steered] comes for them.
	Prompts int `json:"prompts"`
}

// PromptTaken reports that a [Prompt] has stopped waiting and belongs to a turn. It follows the
// [TurnStarted] or the [Steered] that counts the same prompt.
type PromptTaken struct {
	Turn TurnID `json:"turn"`
	// Prompt is the sender's id for it. If the sender gave none, fx has made one up.
	Prompt PromptID `json:"prompt_id"`
	Text   string   `json:"text"`
	// Shown is [Prompt.Shown].
	Shown string `json:"shown,omitempty"`
}

// Idle reports that no agent has work, and that none will until the next command. It follows
// every [Prompt], [Finish] and [Compact], but commands whose work overlaps share one Idle. A prompt
// may still be waiting then, as after a pause at the token cap, and starts no turn by itself.
type Idle struct {
	// LastPrompt is the newest [Prompt.ID] that the conversation had received, from any sender.
	// Prompts without an ID do not count. If the reader has sent a later prompt, the event is out
	// of date and another will follow.
	LastPrompt PromptID `json:"last_prompt_id,omitempty"`
}

// Titled reports that the conversation has a new title, from the user or from the model.
type Titled struct {
	Title string `json:"title"`
}

// Received reports a [Prompt] that another process has sent, as `fx send` does.
type Received struct {
	// Prompt is the id that fx has given it.
	Prompt PromptID `json:"prompt_id,omitempty"`
	Text   string   `json:"text"`
}

// SubagentProgress says how a subagent's task stands: when it starts, at each step, and at
// its end. What a subagent says and reads on the way is not published.
type SubagentProgress struct {
	// Call is the one that waits for it. There is none for a message from the user.
	Call CallID `json:"call,omitempty"`
	// ID, Name and Task are the subagent's.
	ID   string `json:"id"`
	Name string `json:"name,omitempty"` // empty for a subagent that has only one task
	Task string `json:"task"`
	// Tool, Action and Subject are those of its latest call.
	Tool    string `json:"tool,omitempty"`
	Action  string `json:"action,omitempty"`
	Subject string `json:"subject,omitempty"`
	Usage   Usage  `json:"usage"` // of this task so far
	// Edits counts its calls of file tools that have changed something in this task.
	Edits int `json:"edits,omitzero"`
	// Retrying is set if the event reports that one of its requests failed and will be sent again.
	Retrying *Retrying `json:"retrying,omitempty"`
	// Notice is set if the event passes on a [Notice] of the subagent's.
	Notice string `json:"notice,omitempty"`
	// Outcome is set at the end, and so is Answer or Error if there is no Call to carry it.
	Outcome Outcome `json:"outcome,omitempty"`
	Answer  string  `json:"answer,omitempty"`
	Error   *Error  `json:"error,omitempty"`
}

// Withdrawn reports that a waiting [Prompt] will not reach the model.
type Withdrawn struct {
	Prompt PromptID `json:"prompt_id,omitempty"`
	Text   string   `json:"text"`
}

// Steered reports that a [Prompt] which was sent during a turn has joined that turn.
type Steered struct {
	Turn TurnID `json:"turn"`
	Text string `json:"text"`
}

// Text is the next piece of the model's reply, in Markdown. It is a preview
// until [Replied] confirms it, or [Retrying] or [Retracted] withdraws it.
type Text struct {
	Turn TurnID `json:"turn"`
	Text string `json:"text"`
}

// Reasoning is the next piece of the model's readable reasoning.
type Reasoning struct {
	Turn TurnID `json:"turn"`
	Text string `json:"text"`
}

// Retrying reports that a model request failed and will be sent again. The text of the next attempt
// replaces all [Text] since the last [Replied]. Cause names the kind of failure for programs, such
// as "rate_limited", and Message describes it for a person.
type Retrying struct {
	Turn    TurnID `json:"turn"`
	Attempt int    `json:"attempt"` // the one about to start
	Limit   int    `json:"attempt_limit"`
	DelayMS int64  `json:"delay_ms"`
	Cause   string `json:"cause"`
	Message string `json:"message"`
}

// Retracted reports that the [Text] since the last [Replied] has turned out to be
// the model's reasoning. It comes again as [Reasoning], and the reply follows.
type Retracted struct {
	Turn TurnID `json:"turn"`
}

// Replied reports that a model request is complete.
type Replied struct {
	Turn  TurnID `json:"turn"`
	Usage Usage  `json:"usage"`
	// ServedBy names the provider that a gateway routed the request to, if it said.
	ServedBy string `json:"served_by,omitempty"`
	// Continued says that the output limit cut the text, and the next reply carries it on.
	Continued bool `json:"continued,omitzero"`
}

// ToolArriving says how much the model has written of a long tool call. Each replaces the one
// before it, and [Replied] or [Retrying] ends them. The call may never be completed.
type ToolArriving struct {
	Turn TurnID `json:"turn"`
	// Name and Subject are empty until they can be told from the start of the call.
	Name    string `json:"name,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Lines counts the line breaks in its arguments, and Bytes is their size.
	Lines int `json:"lines"`
	Bytes int `json:"bytes"`
}

// ToolStarted reports that fx has taken up a tool call. [ToolFinished] follows,
// also when the call is refused, unless the turn first pauses at its cap on tokens.
type ToolStarted struct {
	Turn      TurnID `json:"turn"`
	Call      CallID `json:"call"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // a JSON object
	// Action is the operation, for a tool that has several.
	Action string `json:"action,omitempty"`
	// Subject is what the call is about: a path, a pattern or a command.
	Subject string `json:"subject"`
}

// ToolOutput is live output of a running command. It is safe to print: whatever could act on a
// terminal has been removed or escaped. A command that prints faster than anyone could read is
// sampled.
type ToolOutput struct {
	Turn TurnID `json:"turn"`
	Call CallID `json:"call"`
	Text string `json:"text"`
	// Styled is Text with the command's colours and carriage returns. It is empty if there are none.
	Styled string `json:"-"`
}

// ToolFinished carries the result of a tool call.
type ToolFinished struct {
	Turn   TurnID `json:"turn"`
	Call   CallID `json:"call"`
	Name   string `json:"name"`
	Output string `json:"output"` // as the model gets it
	// Error is nil unless the call failed.
	Error *ToolError `json:"error,omitempty"`
	// Deferred marks a call that did not run, and did not fail either: the model
	// has to read a folder's instructions, such as its AGENTS.md, first.
	Deferred bool           `json:"deferred,omitzero"`
	Diff     string         `json:"diff,omitempty"` // unified, safe to print
	Command  *CommandResult `json:"command_result,omitempty"`
	Fetch    *FetchResult   `json:"web_fetch,omitempty"`
	Change   *FileChange    `json:"-"`
	// Summary is the result in a few words for a person, such as "3 matches". Most tools have none.
	Summary string `json:"-"`
	// Styled is a command's output with its colours and carriage returns. It is empty if there are none.
	Styled string `json:"-"`
}

// ApprovalNeeded asks a person about a tool call, which waits for [Approve].
type ApprovalNeeded struct {
	Turn      TurnID      `json:"turn"`
	Call      CallID      `json:"call"`
	Name      string      `json:"name"`
	Subject   string      `json:"subject"`
	Diff      string      `json:"diff,omitempty"`
	Arguments string      `json:"arguments"` // a JSON object
	Change    *FileChange `json:"-"`
	// Subagent is the ID of the one that made the call, if the main agent did not.
	Subagent string `json:"subagent,omitempty"`
	// Into is set for a call that types into a running command. It is that command, and Subject is
	// what would be typed.
	Into string `json:"into,omitempty"`
	// Dir is where a command would run, if that is not the workspace.
	Dir string `json:"cwd,omitempty"`
	// Reason is why a person is asked, and Always what [Approve.Always] would cover.
	Reason string `json:"reason,omitempty"`
	Always string `json:"always,omitempty"`
	// Rule, if set, is a pattern for commands of this kind, such as "go test *". See [Approve.Rule].
	Rule string `json:"rule,omitempty"`
}

// QuestionsAsked puts the model's questions to a person. The call waits for [Answer].
type QuestionsAsked struct {
	Turn      TurnID     `json:"turn"`
	Call      CallID     `json:"call"`
	Questions []Question `json:"questions"`
}

// Question offers some answers. Any other text is an answer too.
type Question struct {
	Question string   `json:"question"`
	Options  []Option `json:"options"`
}

// Option is an answer that a [Question] offers.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// InputNeeded is an MCP server asking a person to fill in a form, or to open an address.
// It waits for [Provide], or until [InputDone].
type InputNeeded struct {
	Call    CallID `json:"call"`
	Server  string `json:"server"`
	Message string `json:"message"`
	// Schema is that of the form, in JSON. With a URL there is none.
	Schema string `json:"schema,omitempty"`
	URL    string `json:"url,omitempty"`
	// Waiting says that the URL has been opened, and asks whether the person is done there.
	Waiting bool `json:"waiting,omitzero"`
}

// InputDone reports that an [InputNeeded] wants no answer any more. It also ends an [ApprovalNeeded]
// whose call a new rule has allowed meanwhile.
type InputDone struct {
	Call CallID `json:"call"`
}

// Compacting reports that the model is summarising the older part of its context.
type Compacting struct {
	// Cause is "requested", "threshold" or "too_long" (the provider refused a request).
	Cause string `json:"cause"`
}

// Compacted ends a compaction. With an Error, the context is as it was.
type Compacted struct {
	// The sizes of the context are estimates.
	TokensBefore int    `json:"tokens_before"`
	TokensAfter  int    `json:"tokens_after"`
	Error        *Error `json:"error,omitempty"`
}

// Notice is something that the user should know and that stops nothing.
type Notice struct {
	// Topic is "config" for a problem with the settings, "permissions" for a
	// warning about them, "skills" for those that a prompt has loaded, "repair" for a
	// request that fx changed after a refusal, "hook" for a warning from or about a hook,
	// "hook_status" for what hooks are doing, "instructions" for those that are cut or left out, or empty.
	Topic string `json:"topic,omitempty"`
	Text  string `json:"text"`
}

// FilesChanged comes just before the [TurnEnded] of a turn that has created, changed or removed
// files in the workspace, with its file tools, its commands or its subagents.
type FilesChanged struct {
	Turn TurnID `json:"turn"`
	// Files are relative to the workspace, and sorted. For a turn that was finished after a pause or
	// a kill, they include its earlier changes.
	Files []string `json:"files"`
}

// TurnEnded closes a turn. The turn is on disk by then, unless Error says that
// it could not be saved.
type TurnEnded struct {
	Turn    TurnID  `json:"turn"`
	Outcome Outcome `json:"outcome"`
	Answer  string  `json:"answer"` // the final reply of a completed turn
	Error   *Error  `json:"error,omitempty"`
	// Resumable says that the turn has work left, which [Finish] would take up.
	Resumable bool `json:"resumable,omitzero"`
	// StructuredOutput is the JSON in the answer of a completed turn that had [Terms.OutputSchema].
	StructuredOutput string `json:"structured_output,omitempty"`
}

// Outcome says how a turn ended.
type Outcome string

// The ways in which a turn ends. Whatever it had finished is kept in all of them.
const (
	Completed   Outcome = "completed"
	Cancelled   Outcome = "cancelled"
	Failed      Outcome = "failed"
	Paused      Outcome = "paused"      // the token cap, or something outside fx, is in the way
	Interrupted Outcome = "interrupted" // the process ended in the middle of it
)

func (TurnStarted) Type() string      { return "turn_started" }
func (PromptTaken) Type() string      { return "prompt_taken" }
func (Idle) Type() string             { return "idle" }
func (Titled) Type() string           { return "titled" }
func (Steered) Type() string          { return "steered" }
func (Withdrawn) Type() string        { return "withdrawn" }
func (QuestionsAsked) Type() string   { return "questions_asked" }
func (InputNeeded) Type() string      { return "input_needed" }
func (InputDone) Type() string        { return "input_done" }
func (Received) Type() string         { return "received" }
func (SubagentProgress) Type() string { return "subagent_progress" }
func (Text) Type() string             { return "text" }
func (Reasoning) Type() string        { return "reasoning" }
func (Retrying) Type() string         { return "retrying" }
func (Retracted) Type() string        { return "retracted" }
func (Replied) Type() string          { return "replied" }
func (ToolArriving) Type() string     { return "tool_arriving" }
func (ToolStarted) Type() string      { return "tool_started" }
func (ToolOutput) Type() string       { return "tool_output" }
func (ToolFinished) Type() string     { return "tool_finished" }
func (ApprovalNeeded) Type() string   { return "approval_needed" }
func (Compacting) Type() string       { return "compacting" }
func (Compacted) Type() string        { return "compacted" }
func (Notice) Type() string           { return "notice" }
func (FilesChanged) Type() string     { return "files_changed" }
func (TurnEnded) Type() string        { return "turn_ended" }
