package acp

// This file tells a client of the Agent Client Protocol (ACP), such as an editor, of what is no part of
// the conversation: fx's notices, and the compaction of the model's context.

import (
	"crypto/rand"

	"github.com/fx/fx/messages"
	"github.com/fx/fx/messages/text"
)

type noticeUpdate struct {
	Kind     updateKind `json:"sessionUpdate"`
	Severity string     `json:"severity"`
	Title    string     `json:"title"`
}

type compactionUpdate struct {
	Kind   updateKind `json:"sessionUpdate"`
	ID     string     `json:"compactionId"`
	Status string     `json:"status"`
	Error  string     `json:"error,omitzero"`
}

// sendNotice sends a notice to a client that takes them. Any other client can only be told in a message
// of the agent, which an evaluation harness takes for a part of the answer. So it hears only that
// instructions have not reached the model, as it would from the original fx.
func (c *sessionClient) sendNotice(notice messages.Notice) {
	line := text.Printable(notice.Text)

	switch {
	case c.offers.takesNotices():
		severity := "warning"
		if notice.Topic == "skills" || notice.Topic == "hook_status" {
			severity = "info"
		}
		sendUpdate(c, noticeUpdate{Kind: noticed, Severity: severity, Title: line})

	case notice.Topic == "instructions":
		c.sendChunk(agentChunk, rand.Text(), "[fx] "+line+"\n\n")
	}
}

func (c *sessionClient) startCompaction() {
	// An agent that has crashed and restarted announces its compaction again.
	if !c.offers.takesCompactions() || c.compactionID != "" {
		return
	}

	c.compactionID = rand.Text()
	sendUpdate(c, compactionUpdate{Kind: compactionUpdated, ID: c.compactionID, Status: "in_progress"})
}

// endCompaction ends the compaction that the client has been told of, if any. A nil failure means success.
func (c *sessionClient) endCompaction(failure *messages.Error) {
	if c.compactionID == "" {
		return
	}

	update := compactionUpdate{Kind: compactionUpdated, ID: c.compactionID}
	switch {
	case failure == nil:
		update.Status = "completed"
	case failure.Code == messages.CodeCancelled:
		update.Status = "cancelled"
	default:
		update.Status = "failed"
		update.Error = failure.Message
	}

	c.compactionID = ""
	sendUpdate(c, update)
}
