package acp

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fx/fx/messages"
)

func TestNoticesAndCompactionsGoOnlyToAClientThatTakesThem(t *testing.T) {
	f := newFixture(t)
	happen := func() {
		f.client.sendNotice(messages.Notice{Topic: "instructions", Text: "cut"})
		f.client.sendNotice(messages.Notice{Topic: "skills", Text: "loaded"})

		for _, failure := range []*messages.Error{nil, {Message: "why"}, {Code: messages.CodeCancelled}} {
			f.client.startCompaction()
			f.client.endCompaction(failure)
			f.client.endCompaction(nil)
		}
	}

	happen()
	f.expect(chunk(agentChunk, "A", `[fx] cut\n\n`))

	f.client.offers.Session = offerSet{Notices: jsontext.Value("{}"), Compaction: jsontext.Value("{}")}
	happen()

	const compaction = `"sessionUpdate":"compaction_update","compactionId":`
	f.expect(
		`"sessionUpdate":"notice","severity":"warning","title":"cut"`,
		`"sessionUpdate":"notice","severity":"info","title":"loaded"`,
		compaction+`"A","status":"in_progress"`, compaction+`"A","status":"completed"`,
		compaction+`"B","status":"in_progress"`, compaction+`"B","status":"failed","error":"why"`,
		compaction+`"C","status":"in_progress"`, compaction+`"C","status":"cancelled"`,
	)
}
