//go:build linux

package main

// A row is a line of the table of results. It has at most one target, which is a share or a limit.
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
	limit func(fx sample) float64
}

// atMost is a fixed limit.
func atMost(limit float64) func(sample) float64 {
	return func(sample) float64 { return limit }
}

// times is a limit that is a multiple of another figure.
func times(factor float64, figure string) func(sample) float64 {
	return func(fx sample) float64 { return factor * fx[figure] }
}

var rows = []row{
	// These compare fx with its peers.
	{label: "`--version`", figure: "version.wall", unit: "ms", share: 1},
	{label: "Start to first request", figure: "turn.first", unit: "ms", share: 0.4},
	{label: "One turn, CPU", figure: "turn.cpu", unit: "ms", share: 0.4},
	{label: "One turn, memory", figure: "turn.memory", unit: "MB", share: 0.55},
	{label: "A shell step", figure: "shell.step", unit: "ms", share: 0.4},
	{label: "200 shell steps, memory", figure: "shell.memory", unit: "MB", share: 0.95},
	{label: "A file-read step", figure: "read.step", unit: "ms", share: 0.25},
	{label: "50,000 deltas, CPU", figure: "stream.cpu", unit: "ms", share: 0.35},
	{label: "200 MB of output, CPU", figure: "flood.cpu", unit: "ms", share: 0.8},
	{label: "200 MB of output, memory", figure: "flood.memory", unit: "MB", share: 0.4},
	{label: "Start until typing shows", figure: "interactive.typing", unit: "ms", share: 0.6},
	{label: "Idle interface, memory", figure: "interactive.memory", unit: "MB", share: 0.5},
	{label: "Idle interface, CPU", figure: "interactive.cpu", unit: "%", limit: atMost(0.1)},
	{label: "Enter to first request", figure: "interactive.enter", unit: "ms"},
	{label: "First request", figure: "turn.request", unit: "KB", limit: atMost(10)},
	{label: "Connections for 200 steps", figure: "shell.connections", limit: atMost(1)},
	{label: "Binary", figure: "version.binary", unit: "MiB", limit: atMost(32)},

	// These are measured only for fx.
	{label: "2,000 reads of 4 KB: the last request", figure: "long.request", unit: "MB"},
	{label: "&emsp;sending that with a bare client", figure: "long.sending", unit: "ms"},
	{label: "&emsp;one of the first 100 steps", figure: "long.early", unit: "ms"},
	{
		label:  "&emsp;one of the last 100, against a first one plus two sendings",
		figure: "long.late",
		unit:   "ms",
		limit:  func(fx sample) float64 { return fx["long.early"] + 2*fx["long.sending"] },
	},
	{
		label:  "&emsp;memory, against one step's plus three requests",
		figure: "long.memory",
		unit:   "MB",
		limit:  times(1, "long.allowed"),
	},
	{
		label:  "`grep_files`, against twice ripgrep",
		figure: "search.literal",
		unit:   "ms",
		limit:  times(2, "search.literal-ripgrep"),
	},
	{
		label:  "&emsp;ignoring case, against five times",
		figure: "search.case",
		unit:   "ms",
		limit:  times(5, "search.case-ripgrep"),
	},
	{
		label:  "&emsp;a regular expression, against five times",
		figure: "search.regex",
		unit:   "ms",
		limit:  times(5, "search.regex-ripgrep"),
	},
	{
		label:  "`glob_files`, against twice ripgrep",
		figure: "search.glob",
		unit:   "ms",
		limit:  times(2, "search.glob-ripgrep"),
	},
	{label: "64 runs at once in one home", figure: "parallel.wall", unit: "ms"},

	// These come from Go benchmarks. See gobench.go.
	{label: "Listing 1,000 conversations", figure: "go.Listing/1000 ms", unit: "ms"},
	{label: "&emsp;10,000", figure: "go.Listing/10000 ms", unit: "ms", limit: atMost(200)},
	{label: "Resuming 10,000 records of 2 KB", figure: "go.Resuming/10000 ms", unit: "ms", limit: atMost(400)},
	{
		label:  "&emsp;100,000",
		figure: "go.Resuming/100000 ms",
		unit:   "ms",
		limit:  times(12, "go.Resuming/10000 ms"),
	},
	{label: "Analysing a command for permission", figure: "go.Analyse ms", unit: "ms", limit: atMost(1)},
	{
		label:  "A run that resumes and has an exchange with Python",
		figure: "go.TerminalExchange ms",
		unit:   "ms",
		limit:  atMost(300),
	},
	// The keeper is the process that runs fx's commands.
	{label: "An idle keeper, CPU in 10 s", figure: "go.TerminalIdle cpu-ms/10s", unit: "ms"},
	{label: "&emsp;anonymous memory", figure: "go.TerminalIdle anonymous-MB", unit: "MB", limit: atMost(10)},
	{
		label:  "64 terminals that print lines flat out",
		figure: "go.TerminalsBusy/lines MB",
		unit:   "MB",
		limit:  atMost(150),
	},
	{label: "&emsp;full screens", figure: "go.TerminalsBusy/full-screen MB", unit: "MB", limit: atMost(150)},
	{
		label:  "The slowest of 300 keys, during a fast stream",
		figure: "go.KeystrokeDuringAStream worst-ms",
		unit:   "ms",
		limit:  atMost(16),
	},
	{
		label:  "&emsp;after 5,000 messages",
		figure: "go.KeystrokeAfter5000Messages/composer worst-ms",
		unit:   "ms",
		limit:  atMost(16),
	},
	{
		label:  "&emsp;`@` among 100,000 files",
		figure: "go.MentionAmong100000Files worst-ms",
		unit:   "ms",
		limit:  atMost(50),
	},
	{label: "16 subagents whose model takes 1 s", figure: "go.16SlowChildren ms", unit: "ms", limit: atMost(1500)},
	{label: "200 subagents in one turn", figure: "go.200Children peak-MB", unit: "MB", limit: atMost(100)},
	{
		label:  "First request with 20 MCP servers and 200 skills",
		figure: "go.FirstRequest full-ms",
		unit:   "ms",
		limit:  func(fx sample) float64 { return fx["go.FirstRequest bare-ms"] + 20 },
	},
	// These show what it costs to record a command's changes for undo. The baseline is the record of the
	// files as they were before the first command that writes.
	{label: "In a repository of 1,000 files, the first request", figure: "go.Recording/1000 first-request-ms", unit: "ms"},
	{label: "&emsp;a command that only reads", figure: "go.Recording/1000 reading-ms", unit: "ms"},
	{label: "&emsp;the first that writes, with the baseline", figure: "go.Recording/1000 baseline-ms", unit: "ms"},
	{
		label:  "&emsp;a later one, against a reading one plus 5 ms",
		figure: "go.Recording/1000 writing-ms",
		unit:   "ms",
		limit:  func(fx sample) float64 { return fx["go.Recording/1000 reading-ms"] + 5 },
	},
	{label: "In one of 50,000 files, the first request", figure: "go.Recording/50000 first-request-ms", unit: "ms"},
	{label: "&emsp;a command that only reads", figure: "go.Recording/50000 reading-ms", unit: "ms"},
	{label: "&emsp;the first that writes, with the baseline", figure: "go.Recording/50000 baseline-ms", unit: "ms"},
	{
		label:  "&emsp;a later one, against a reading one plus 5 ms",
		figure: "go.Recording/50000 writing-ms",
		unit:   "ms",
		limit:  func(fx sample) float64 { return fx["go.Recording/50000 reading-ms"] + 5 },
	},
	{label: "Ten times the input, at worst of ten kinds", figure: "go.TenTimes worst", unit: "×"},
	{
		label:  "500 conversations of ten steps in one Go process",
		figure: "go.500Conversations peak-MB",
		unit:   "MB",
		limit:  atMost(300),
	},
	{label: "A task in a batch of 1,000", figure: "go.BatchOf1000 task-ms", unit: "ms", limit: atMost(150)},
	{label: "&emsp;memory up to the 200th", figure: "go.BatchOf1000 early-MB", unit: "MB"},
	{
		label:  "&emsp;up to the last, against a fifth more",
		figure: "go.BatchOf1000 late-MB",
		unit:   "MB",
		limit:  times(1.2, "go.BatchOf1000 early-MB"),
	},
	{label: "A task's time with 32 jobs, against one", figure: "go.BatchJobs share-%", unit: "%", limit: atMost(5)},
}
