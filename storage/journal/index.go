package journal

import "github.com/fx/fx/messages/record"

// index is what a journal knows of its committed records without reading them.
type index struct {
	count record.Seq
	// bySubagent has the numbers of each subagent's records.
	bySubagent map[string][]record.Seq
	// lastCut is the latest record that cuts the conversation, or 0.
	lastCut record.Seq
	// compacted says that the main agent's context has been compacted.
	compacted bool
}

// add takes the records that follow those so far.
func (x *index) add(records []record.Record) {
	x.count += record.Seq(len(records))

	for _, r := range records {
		_, isCompaction := r.Body.(*record.Compacted)

		switch {
		case r.Agent != record.MainAgent:
			if x.bySubagent == nil {
				x.bySubagent = map[string][]record.Seq{}
			}
			x.bySubagent[r.Agent] = append(x.bySubagent[r.Agent], r.Seq)
		case isCompaction:
			x.compacted = true
		case record.CutOf(r) != nil:
			x.lastCut = r.Seq
		}
	}
}

// isWorthCheckpoint is false before a compaction, since a checkpoint would then hold all that the records do.
func (x *index) isWorthCheckpoint() bool { return x.compacted && x.count >= minCheckpointRecords }
