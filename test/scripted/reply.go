package scripted

import (
	"net/http"
	"strings"
)

// decisionTool is the tool through which a model answers the reviewer, the part of fx that asks whether a
// tool call may run.
const decisionTool = "permission_decision"

// Reply is the answer to one request. It streams as the reasoning, then the text, then the calls.
type Reply struct {
	Reasoning string
	Text      string
	Calls     []Call
	// Finish is "length" or "content_filter" for a reply that does not end of its own accord.
	Finish string
	// Untagged leaves out the tags that an appended request for a summary asks to have around the text.
	Untagged bool

	// Hold, if set, keeps the stream open after the text, until it is closed or the client leaves.
	Hold <-chan struct{}
	// HoldCall is like Hold, but keeps the stream open after the first half of the last call.
	HoldCall <-chan struct{}
	// Sent, if set, is called after each word of the text has been sent. The next word waits for it.
	Sent func(word string)
	// Cut ends the stream in the middle of the last call, or after the text if there is no call.
	Cut bool
	// Bytewise flushes the stream after every byte.
	Bytewise bool

	// Raw, if set, is the whole body. With a Status it is an error document.
	Raw    string
	Status int
	Header http.Header

	// Decide, if set, is called when the request arrives and gives the real reply.
	Decide func(*Request) Reply

	// thinks makes the reply open with a block of thinking even if Reasoning is empty.
	thinks bool
}

// Say is a final answer.
func Say(text string) Reply { return Reply{Text: text} }

// Do is a reply of tool calls.
func Do(calls ...Call) Reply { return Reply{Calls: calls} }

// When is a reply that is worked out once its request has arrived.
func When(decide func(*Request) Reply) Reply { return Reply{Decide: decide} }

// Fail is an HTTP error. If its status invites a retry, the client may retry at once.
func Fail(status int, message string) Reply {
	return errorReply(status, `{"error":{"message":`+quote(message)+`}}`)
}

// errorReply adds a Retry-After header, so that a client that retries does not slow a test.
func errorReply(status int, document string) Reply {
	return Reply{Status: status, Raw: document, Header: http.Header{"Retry-After": {"0.001"}}}
}

// TooLong refuses a request for its size.
var TooLong = Fail(http.StatusBadRequest, "This model's maximum context length was exceeded")

// Decide is an answer to the reviewer, such as "clear". It has nothing to do with Reply.Decide.
func Decide(decision, rationale string) Reply {
	return Do(Tool(decisionTool, "decision", decision, "rationale", rationale))
}

// Call is a tool call.
type Call struct {
	// ID is filled in by the model if it is empty.
	ID   string
	Name string
	// Arguments is JSON, unless a test wants it broken.
	Arguments string
}

// Tool is a call whose arguments are strings, given as names and values in turn:
//
//	Tool("grep_files", "pattern", "TODO", "path", "src")
func Tool(name string, pairs ...string) Call {
	var members []string
	for i := 0; i < len(pairs); i += 2 {
		members = append(members, quote(pairs[i])+":"+quote(pairs[i+1]))
	}
	return Call{Name: name, Arguments: "{" + strings.Join(members, ",") + "}"}
}

// With adds an argument whose value is written as JSON, to a call that has at least one:
//
//	Shell("top").With("tty", "true")
func (c Call) With(name, value string) Call {
	c.Arguments = strings.TrimSuffix(c.Arguments, "}") + "," + quote(name) + ":" + value + "}"
	return c
}

// Read calls read_file.
func Read(path string) Call {
	return Tool("read_file", "path", path)
}

// Write calls write_file.
func Write(path, content string) Call {
	return Tool("write_file", "path", path, "content", content)
}

// Edit calls edit_file.
func Edit(path, old, replacement string) Call {
	return Tool("edit_file", "path", path, "old_string", old, "new_string", replacement)
}

// Patch calls apply_patch with the lines between a patch's first and last. The reply has it as a custom
// tool's call if the request offers it so.
func Patch(lines ...string) Call {
	return Tool("apply_patch", "input", PatchText(lines...))
}

// PatchText puts the first and the last line of a patch around the others.
func PatchText(lines ...string) string {
	return "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch"
}

// Shell calls shell to run a command.
func Shell(command string) Call {
	return Tool("shell", "action", "run", "command", command)
}
