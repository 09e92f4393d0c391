//go:build linux

package main

// A topic is one table of docs/performance.md, where its name is in the marker above it.
type topic struct {
	name string
	rows []row
}

// A row is a line of a table of results. It has at most one target, which is a share or a limit.
type row struct {
	// label is Markdown. One that starts with &emsp; is indented, and continues the row above.
	label string
	// figure is the name of a workload, a dot, and a name in that workload's sample.
	figure string
	unit   string

	// share is the largest allowed ratio of fx's figure to the best peer's. The peers are the other coding
	// agents that are measured.
	share float64
	// limit returns the largest allowed figure, which may depend on fx's other figures.
	limit func(results) float64
}

// atMost is a fixed limit.
func atMost(limit float64) func(results) float64 {
	return func(results) float64 { return limit }
}

// times is a limit that is a multiple of another figure.
func times(factor float64, figure string) func(results) float64 {
	return func(r results) float64 { return factor * r.own(figure) }
}

// plus is a limit that exceeds another figure by a margin.
func plus(margin float64, figure string) func(results) float64 {
	return func(r results) float64 { return r.own(figure) + margin }
}

// A figure whose workload starts with a capital or a digit comes from a Go benchmark. See gobench.go.
var topics = []topic{
	{name: "uncached input", rows: []row{
		{label: "Fix a failing test, uncached", figure: "fix.uncached", unit: "KB", share: 1},
		{label: "Rename a function, uncached", figure: "rename.uncached", unit: "KB", share: 1},
		{label: "Add a method and its test, uncached", figure: "feature.uncached", unit: "KB", share: 1},
		{label: "Review a module, with compaction, uncached", figure: "review.uncached", unit: "KB", share: 1},
	}},
	{name: "input and requests", rows: []row{
		{label: "Fix a failing test, input", figure: "fix.input", unit: "KB"},
		{label: "&emsp;requests", figure: "fix.requests"},
		{label: "Rename a function, input", figure: "rename.input", unit: "KB"},
		{label: "&emsp;requests", figure: "rename.requests"},
		{label: "Add a method and its test, input", figure: "feature.input", unit: "KB"},
		{label: "&emsp;requests", figure: "feature.requests"},
		{label: "Review a module, with compaction, input", figure: "review.input", unit: "KB"},
		{label: "&emsp;requests", figure: "review.requests"},
	}},
	{name: "starting", rows: []row{
		{label: "`--version`", figure: "version.wall", unit: "ms", share: 0.7},
		{label: "Start to first request", figure: "turn.first", unit: "ms", share: 0.15},
		{label: "One turn, CPU", figure: "turn.cpu", unit: "ms", share: 0.17},
		{label: "One turn, memory", figure: "turn.memory", unit: "MB", share: 0.42},
		{label: "Size of the first request", figure: "turn.request", unit: "KB", limit: atMost(10)},
		{label: "Size of the binary", figure: "version.binary", unit: "MiB", limit: atMost(32)},
	}},
	{name: "steps", rows: []row{
		{label: "A shell step", figure: "shell.step", unit: "ms", share: 0.35},
		{label: "200 shell steps, memory", figure: "shell.memory", unit: "MB", share: 0.7},
		{label: "200 shell steps, connections", figure: "shell.connections", limit: atMost(1)},
		{label: "A file-read step", figure: "read.step", unit: "ms", share: 0.15},
		{label: "50,000 deltas, CPU", figure: "stream.cpu", unit: "ms", share: 0.15},
		{label: "200 MB of output, CPU", figure: "flood.cpu", unit: "ms", share: 0.4},
		{label: "200 MB of output, memory", figure: "flood.memory", unit: "MB", share: 0.4},
	}},
	{name: "interface", rows: []row{
		{label: "Start until typing shows", figure: "interactive.typing", unit: "ms", share: 0.6},
		{label: "Enter to first request", figure: "interactive.enter", unit: "ms"},
		{label: "Idle interface, memory", figure: "interactive.memory", unit: "MB", share: 0.5},
		{label: "Idle interface, CPU", figure: "interactive.cpu", unit: "%", limit: atMost(0.1)},
	}},
	{name: "keys", rows: []row{
		{label: "During a fast stream", figure: "KeystrokeDuringAStream.worst-ms", unit: "ms", limit: atMost(16)},
		{
			label:  "After 5,000 messages",
			figure: "KeystrokeAfter5000Messages.composer worst-ms",
			unit:   "ms",
			limit:  atMost(16),
		},
		{
			label:  "After `@`, among 100,000 files",
			figure: "MentionAmong100000Files.worst-ms",
			unit:   "ms",
			limit:  atMost(50),
		},
	}},
	{name: "long turns", rows: []row{
		{label: "The last request of 2,000 reads", figure: "long.request", unit: "MB"},
		{label: "Sending that request with a bare client", figure: "long.sending", unit: "ms"},
		{label: "One of the first 100 steps", figure: "long.early", unit: "ms"},
		{
			label:  "One of the last 100 steps",
			figure: "long.late",
			unit:   "ms",
			limit:  func(r results) float64 { return r.own("long.early") + 2*r.own("long.sending") },
		},
		{label: "Memory", figure: "long.memory", unit: "MB", limit: times(1, "long.allowed")},
		{label: "5,000 calls in one reply, against 500", figure: "TenTimes.calls times", unit: "×", limit: atMost(12)},
		{label: "Ten times the input, for the worst kind", figure: "TenTimes.worst", unit: "×"},
	}},
	{name: "saved conversations", rows: []row{
		{label: "Listing a page of 1,000 conversations", figure: "Listing.1000 ms", unit: "ms"},
		{label: "&emsp;of 10,000", figure: "Listing.10000 ms", unit: "ms", limit: atMost(50)},
		{label: "&emsp;of 10,000, the first time", figure: "Listing.10000 first-ms", unit: "ms"},
		{label: "Resuming 10,000 records, compacted", figure: "ResumingCompacted.10000 ms", unit: "ms"},
		{
			label:  "&emsp;100,000",
			figure: "ResumingCompacted.100000 ms",
			unit:   "ms",
			limit:  times(1.5, "ResumingCompacted.10000 ms"),
		},
		{label: "&emsp;100,000, without a checkpoint", figure: "ResumingCompacted.100000 first-ms", unit: "ms"},
		{label: "Memory with 10,000 records, compacted", figure: "ResumingCompacted.10000 peak-MB", unit: "MB"},
		{
			label:  "&emsp;100,000",
			figure: "ResumingCompacted.100000 peak-MB",
			unit:   "MB",
			limit:  times(1.5, "ResumingCompacted.10000 peak-MB"),
		},
		{
			label:  "Resuming 10,000 records, never compacted",
			figure: "Resuming.10000 ms",
			unit:   "ms",
			limit:  atMost(400),
		},
		{label: "&emsp;100,000", figure: "Resuming.100000 ms", unit: "ms", limit: times(12, "Resuming.10000 ms")},
	}},
	{name: "searching", rows: []row{
		{label: "`grep_files`", figure: "search.literal", unit: "ms", limit: times(2, "search.literal-ripgrep")},
		{label: "&emsp;ignoring case", figure: "search.case", unit: "ms", limit: times(5, "search.case-ripgrep")},
		{
			label:  "&emsp;with a regular expression",
			figure: "search.regex",
			unit:   "ms",
			limit:  times(5, "search.regex-ripgrep"),
		},
		{label: "`glob_files`", figure: "search.glob", unit: "ms", limit: times(2, "search.glob-ripgrep")},
	}},
	{name: "commands", rows: []row{
		{label: "Analysing a command for permission", figure: "Analyse.ms", unit: "ms", limit: atMost(1)},
		{
			label:  "A run that resumes and has an exchange with Python",
			figure: "TerminalExchange.ms",
			unit:   "ms",
			limit:  atMost(300),
		},
		{label: "An idle keeper, CPU in 10 s", figure: "TerminalIdle.cpu-ms/10s", unit: "ms"},
		{label: "&emsp;anonymous memory", figure: "TerminalIdle.anonymous-MB", unit: "MB", limit: atMost(10)},
		{
			label:  "64 terminals that print lines without a pause",
			figure: "TerminalsBusy.lines MB",
			unit:   "MB",
			limit:  atMost(150),
		},
		{
			label:  "&emsp;that draw full screens",
			figure: "TerminalsBusy.full-screen MB",
			unit:   "MB",
			limit:  atMost(150),
		},
	}},
	{name: "recording", rows: []row{
		{label: "Start to first request, with 1,000 files", figure: "Recording.1000 first-request-ms", unit: "ms"},
		{label: "&emsp;a command that only reads", figure: "Recording.1000 reading-ms", unit: "ms"},
		{label: "&emsp;the first command that writes", figure: "Recording.1000 baseline-ms", unit: "ms"},
		{
			label:  "&emsp;a later command that changes one file",
			figure: "Recording.1000 writing-ms",
			unit:   "ms",
			limit:  plus(5, "Recording.1000 reading-ms"),
		},
		{label: "Start to first request, with 50,000 files", figure: "Recording.50000 first-request-ms", unit: "ms"},
		{label: "&emsp;a command that only reads", figure: "Recording.50000 reading-ms", unit: "ms"},
		{label: "&emsp;the first command that writes", figure: "Recording.50000 baseline-ms", unit: "ms"},
		{
			label:  "&emsp;a later command that changes one file",
			figure: "Recording.50000 writing-ms",
			unit:   "ms",
			limit:  plus(5, "Recording.50000 reading-ms"),
		},
	}},
	{name: "many at once", rows: []row{
		{
			label:  "First request with 20 MCP servers and 200 skills",
			figure: "FirstRequest.full-ms",
			unit:   "ms",
			limit:  plus(20, "FirstRequest.bare-ms"),
		},
		{label: "16 subagents whose model takes 1 s", figure: "16SlowChildren.ms", unit: "ms", limit: atMost(1500)},
		{label: "200 subagents in one turn", figure: "200Children.peak-MB", unit: "MB", limit: atMost(100)},
		{label: "64 runs at once in one home", figure: "parallel.wall", unit: "ms"},
		{
			label:  "500 conversations of ten steps in one Go process",
			figure: "500Conversations.peak-MB",
			unit:   "MB",
			limit:  atMost(300),
		},
	}},
	{name: "batches", rows: []row{
		{label: "A task in a batch of 1,000", figure: "BatchOf1000.task-ms", unit: "ms", limit: atMost(150)},
		{label: "Memory up to the 200th task", figure: "BatchOf1000.early-MB", unit: "MB"},
		{
			label:  "&emsp;up to the last",
			figure: "BatchOf1000.late-MB",
			unit:   "MB",
			limit:  times(1.2, "BatchOf1000.early-MB"),
		},
		{
			label:  "A task's time with 32 jobs, as a share of that with one",
			figure: "BatchJobs.share-%",
			unit:   "%",
			limit:  atMost(5),
		},
	}},
}
