package shellscan

// routineTable lists the commands that run without a review in auto mode, provided that their
// paths are inside the workspace and name no credentials. The first entry that accepts a command
// decides its class: Reads if it changes nothing, or Develops if it builds, tests, formats or records
// work. line.go describes the classes, and the uses that a command can make of a path.
// The commands that alter files which they name, such as rm, are in alter.go.
//
// A change to the table also adds its commands to the corpus in
// actors/reviewer/policy/testdata/commands.
var routineTable = [][]entry{
	basicTools,
	gitReaders,
	gitWriters,
	goTools,
	nodeTools,
	pythonTools,
	rustTools,
	jvmTools,
	otherTools,
}

// entry describes one routine form of a command.
type entry struct {
	// command is the program and its subcommand. Each word may have alternatives, so
	// "go mod tidy|verify" stands for two commands.
	command string
	class   Class
	// use says what the command does with the paths among its arguments. The default is Named.
	use Use

	// forbidden lists the options that start other programs, write elsewhere or destroy work. They
	// are recognised in any spelling, and a final * matches any ending.
	forbidden wordList
	// allowed, if set, lists the only options that the command may have, in their exact spelling. Those
	// of one letter may be joined.
	allowed wordList
	// textOptions lists the options whose value is not a path, such as the -m of git commit.
	textOptions wordList
	// listOptions are those of textOptions that take no value themselves, and so can be followed by
	// another option. The -l of git tag is one: it turns the next operand into a pattern.
	listOptions wordList
	// globOptions lists the options whose value selects the files to read, such as grep's --include.
	globOptions wordList

	// noPaths says that none of the arguments is a path.
	noPaths bool
	// renames says that the outputs count as read too, since their content gets another name.
	renames bool
	// overwrites says that the outputs lose their content, and makesFolders that they are folders.
	overwrites   bool
	makesFolders bool
	// takesFoundFiles lets find or xargs add file names that the analysis cannot see.
	takesFoundFiles bool

	// check, if set, must also accept the arguments.
	check check
	// rearranges, if set, says whether the command may put other files or links at paths that it does not name.
	rearranges check

	// searchSwitches are the letters of a search's common options that take no value.
	searchSwitches string
}

var basicTools = []entry{
	{
		command: "go|node|npm|pnpm|yarn|bun|deno|python|pip|pip3|uv|cargo|rustc|java|" +
			"javac|mvn|gradle|dotnet|ruby|bundle|zig|make|cmake|gcc|clang|git|rg|cc|g++|perl|rustup|poetry|" +
			"ruff|tox|coverage|golangci-lint|biome|vite|sed|awk --version|-version|--help",
		class:   Reads,
		noPaths: true,
		check:   noArguments,
	},
	{command: "node|npm|pnpm|yarn|bun|ruby -v", class: Reads, noPaths: true, check: noArguments},
	{command: "python|pip|pip3|cargo|rustc -V", class: Reads, noPaths: true, check: noArguments},
	{command: "go|zig|cargo|golangci-lint version", class: Reads, noPaths: true, check: noArguments},
	{command: "go help", class: Reads, noPaths: true},
	{command: "hostname|uptime|arch|locale|break|continue", class: Reads, noPaths: true, check: noArguments},
	{command: "exit", class: Reads, noPaths: true, check: onlyNumbers},
	{
		command: "echo|true|false|:|pwd|sleep|seq|tr|basename|dirname|which|type|uname|" +
			"whoami|id|nproc|whereis|getconf|expr",
		class:   Reads,
		noPaths: true,
		check:   noCodeInSubscripts,
	},
	{command: "command -v", class: Reads, noPaths: true},
	{
		command: "set -e|-eu|-euo|-eo|-o",
		class:   Reads,
		noPaths: true,
		allowed: "-e -u -o",
		check:   operandsAmong("pipefail"),
	},
	{
		command:   "printf",
		class:     Reads,
		noPaths:   true,
		forbidden: "-v",
		check:     printfEvaluatesNoName,
	},
	{
		command: "date",
		class:   Reads,
		noPaths: true,
		allowed: "-u -R -I",
		check:   dateOnlyPrints,
	},
	{command: "test|[", class: Reads, forbidden: "-v", check: testEvaluatesNoName},
	{command: "ls|stat|realpath|readlink|df", class: Reads, takesFoundFiles: true},
	{command: "du|wc", class: Reads, takesFoundFiles: true, forbidden: "--files0-from"},
	{
		command:         "file",
		class:           Reads,
		takesFoundFiles: true,
		forbidden:       "-C --compile -f --files-from -z -Z",
	},
	{command: "tree", class: Reads, forbidden: "-o -R -l --fromfile", textOptions: "-I -P"},
	{
		command: "find",
		class:   Reads,
		forbidden: "-delete -ok -okdir -execdir -fprint -fprint0 -fprintf -fls " +
			"-files0-from -follow -L*",
		globOptions: "-name -iname",
	},
	{command: "fd|fdfind", class: Reads, forbidden: "-x -X --exec --exec-batch -L --follow"},
	{
		command: "cat|head|tail|nl|tac|rev|cut|paste|column|fold|comm|cmp|od|hexdump|" +
			"strings|cksum|expand|unexpand|join",
		class: Reads,
		use:   Shown,
	},
	{command: "sha1sum|sha256sum|sha512sum|shasum|md5sum", class: Reads, use: Shown},
	// uniq and xxd write to a second operand.
	{
		command:     "uniq",
		class:       Reads,
		use:         Shown,
		textOptions: "-f -s -w",
		check:       hasNoOutputOperand("-c -d -D -i -u -z --count --repeated --unique --ignore-case", "-f -s -w"),
	},
	{
		command:     "xxd",
		class:       Reads,
		use:         Shown,
		forbidden:   "-r -revert",
		textOptions: "-l -s -c -g -o",
		check:       hasNoOutputOperand("-a -b -d -e -i -p -ps -u -E", "-l -s -c -g -o"),
	},
	{
		command:   "sort",
		class:     Reads,
		use:       Shown,
		forbidden: "-o --output -T --temporary-directory --compress-program --files0-from",
	},
	{
		command:   "diff",
		class:     Reads,
		use:       Searched,
		forbidden: "-N --new-file --unidirectional-new-file",
	},
	{
		command:         "grep|egrep|fgrep",
		class:           Reads,
		use:             Searched,
		takesFoundFiles: true,
		forbidden:       "-R --dereference-recursive",
		textOptions:     "-e --regexp --exclude --exclude-dir",
		globOptions:     "--include",
		searchSwitches:  "cEFHhIiLlnoPqrsvwx",
	},
	{
		command: "rg",
		class:   Reads,
		use:     Searched,
		forbidden: "--pre --hostname-bin -L --follow -z --search-zip -u --unrestricted " +
			"--no-ignore*",
		textOptions:    "-e --regexp",
		globOptions:    "-g --glob --iglob",
		searchSwitches: "cFHilNnoPqSsvwx",
	},
	{
		command: "sed",
		class:   Reads,
		use:     Shown,
		allowed: sedFlags + " -e",
		check:   sedOnlyPrints,
	},
	{command: "awk", class: Reads, use: Shown, check: awkOnlyPrints},
	{
		command:   "jq",
		class:     Reads,
		use:       Shown,
		forbidden: "-f --from-file -L",
		check:     jqOnlyFilters,
	},

	// These change files, and the policy treats them as edits of those files.
	{command: "mkdir", class: Develops, use: Output, makesFolders: true, allowed: "-p -v"},
	{command: "touch", class: Develops, use: Output, allowed: "-c"},
	{command: "tee -a", class: Develops, use: Output, allowed: "-a"},
	{command: "tee", class: Develops, use: Output, overwrites: true, allowed: "-a"},
}

// riskyGitOptions make a reading command write a file, run a program or leave the repository.
const riskyGitOptions = "--output --ext-diff --textconv --filters " +
	"-O --open-files-in-pager --no-index"

var gitReaders = []entry{
	{
		command:     "git grep",
		class:       Reads,
		use:         Searched,
		forbidden:   riskyGitOptions + " --untracked --no-exclude-standard",
		textOptions: "-e",
	},
	{
		command:     "git diff|log|show|diff-tree|diff-index|diff-files|range-diff|whatchanged|rev-list",
		class:       Reads,
		use:         Shown,
		forbidden:   riskyGitOptions,
		textOptions: "--grep -S -G --author --since",
	},
	{command: "git blame|cat-file|shortlog", class: Reads, use: Shown, forbidden: riskyGitOptions},
	{
		command: "git status|ls-files|ls-tree|rev-parse|describe|merge-base|name-rev|" +
			"show-ref|for-each-ref|check-ignore|check-attr|count-objects|cherry|show-branch",
		class: Reads,
	},
	{command: "git stash list|show", class: Reads, forbidden: riskyGitOptions},
	{command: "git worktree list", class: Reads},
	{command: "git submodule status", class: Reads},
	{command: "git symbolic-ref", class: Reads, allowed: "-q --short", check: oneOperandAmong("HEAD")},
	{command: "git clean -n|-nd|-ndx|--dry-run", class: Reads, allowed: "-d -x -X"},
	{command: "git apply --check|--stat", class: Reads, use: Shown, allowed: "-v -R --check --stat"},
	{
		command:     "git reflog",
		class:       Reads,
		forbidden:   riskyGitOptions,
		textOptions: "-n",
		check:       operandsAmong("show HEAD"),
	},
	{command: "git remote get-url", class: Reads},
	{command: "git remote", class: Reads, allowed: "-v --verbose", check: noOperands},
	{
		command: "git config",
		class:   Reads,
		allowed: "--get",
		check:   oneOperandAmong("user.name user.email core.autocrlf init.defaultBranch"),
	},
	{
		command: "git branch",
		class:   Reads,
		allowed: "-a -r -v --all --list --show-current --merged " +
			"--no-merged --contains --sort",
		textOptions: "--list --merged --no-merged --contains",
		listOptions: "--list",
		check:       noOperands,
	},
	{
		command:     "git tag",
		class:       Reads,
		allowed:     "-l --list -n --sort --contains --points-at",
		textOptions: "-l --list --contains --points-at",
		listOptions: "-l --list",
		check:       noOperands,
	},
}

// gitWriters change the local repository, but destroy no work.
var gitWriters = []entry{
	{
		command:   "git add",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: "-f --force -e --edit --pathspec-from-file",
	},
	{
		command:     "git commit",
		class:       Develops,
		use:         MaybeWritten,
		allowed:     "-m -a -q -s -v -F --file --all --message --quiet --signoff --allow-empty",
		textOptions: "-m --message",
	},
	{command: "git switch", class: Develops, use: MaybeWritten, allowed: "-c --create -q", rearranges: leavesCommit},
	{command: "git checkout -b|-qb", class: Develops, use: MaybeWritten, allowed: "-q", rearranges: hasStartPoint},
	{command: "git checkout -q -b", class: Develops, use: MaybeWritten, allowed: "-q", rearranges: hasStartPoint},
	{
		command:    "git checkout",
		class:      Develops,
		use:        MaybeWritten,
		allowed:    "-q",
		check:      namesABranch,
		rearranges: always,
	},
	// The forms that only list are in gitReaders, which comes first. This one creates.
	{command: "git branch|tag", class: Develops, use: MaybeWritten, allowed: "-q"},
	{command: "git restore --staged", class: Develops, use: MaybeWritten, allowed: "--"},
	{
		command:    "git mv",
		class:      Develops,
		use:        Output,
		renames:    true,
		allowed:    "-v",
		rearranges: movesMoreThanFiles,
	},
	// Without -f, git removes only a file whose content it has.
	{command: "git rm", class: Develops, use: Output, allowed: "-q --cached --", check: namesPlainFiles},
	{
		command:     "git stash push",
		class:       Develops,
		use:         MaybeWritten,
		allowed:     "-q -m --",
		textOptions: "-m",
		rearranges:  always,
	},
	{
		command:     "git stash",
		class:       Develops,
		use:         MaybeWritten,
		allowed:     "-q -m",
		textOptions: "-m",
		check:       operandsAmong("push pop apply"),
		rearranges:  always,
	},
	{
		command: "git fetch",
		class:   Develops,
		use:     MaybeWritten,
		allowed: "-q --quiet -v --all --tags --no-tags",
		check:   namesRemotes,
	},
}

// riskyGoOptions make the go command run another program, or use files in place of the project's.
const riskyGoOptions = "-exec -toolexec -vettool -overlay " +
	"-ldflags -gcflags -asmflags -gccgoflags -compiler -modfile -pkgdir"

var goTools = []entry{
	{
		command:     "go build|test|vet|fmt|list|doc",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   riskyGoOptions,
		textOptions: "-run -bench -skip -fuzz -list -f",
	},
	{
		command:   "go mod tidy|download|verify|why|graph|vendor",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: riskyGoOptions,
	},
	{command: "go mod edit -json|-print", class: Develops, use: MaybeWritten, check: noArguments},
	{command: "go clean -testcache", class: Develops, use: MaybeWritten, check: noArguments},
	{command: "go tool cover", class: Develops, use: MaybeWritten, allowed: "-func"},
	{
		command: "go env",
		class:   Reads,
		noPaths: true,
		allowed: "-json",
		check: operandsAmong("GOOS GOARCH GOROOT GOPATH GOVERSION GOMOD GOMODCACHE " +
			"GOCACHE CGO_ENABLED GOBIN GOFLAGS GOWORK GOTOOLCHAIN GO111MODULE"),
	},
	{command: "gofmt|goimports|gofumpt|staticcheck", class: Develops, use: MaybeWritten},
	{command: "golangci-lint run|fmt", class: Develops, use: MaybeWritten},
}

const (
	// riskyNpmOptions reach outside the project, or change what runs its scripts.
	riskyNpmOptions = "-g --global --location --prefix --script-shell " +
		"--node-options --userconfig --registry --shell-emulator --config.*"
	// riskyNodeOptions load code that is not the project's.
	riskyNodeOptions = "--require --import --loader --experimental-loader --eval --print"
)

var nodeTools = []entry{
	{
		command:     "npm|pnpm|yarn|bun test|t",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   riskyNpmOptions,
		textOptions: "-t --testNamePattern --grep",
	},
	{
		command:   "npm|pnpm|yarn|bun install|i|ci",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: riskyNpmOptions,
		check:     noOperands,
	},
	{
		command:   "npm|pnpm|yarn|bun run|run-script",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: riskyNpmOptions,
		check:     firstIsRoutineTask,
	},
	{
		command:   "npm|pnpm ls|list|outdated|why|explain|root",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: riskyNpmOptions,
	},
	// Without a task, these list the tasks.
	{command: "npm|pnpm run", class: Develops, use: MaybeWritten, check: noArguments},
	{command: "npm pkg get", class: Develops, use: MaybeWritten, allowed: "--json"},
	// Like an install, this runs the project's scripts that prepare the package.
	{
		command: "npm pack --dry-run",
		class:   Develops,
		use:     MaybeWritten,
		allowed: "--json --ignore-scripts",
		check:   noOperands,
	},
	{
		command:     "pnpm|yarn",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   riskyNpmOptions,
		textOptions: "--filter -F",
		check:       firstIsRoutineTask,
	},
	{
		command:   "node --test|--check|-c",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: riskyNodeOptions + " -r -e -p",
	},
	{
		command:   "tsc|vue-tsc|eslint|prettier|stylelint",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: riskyNodeOptions + " --init",
	},
	{
		command: "jest|vitest",
		class:   Develops,
		use:     MaybeWritten,
		forbidden: riskyNodeOptions + " --init --cacheDirectory --coverageDirectory " +
			"--coverage.reportsDirectory",
		textOptions: "-t --testNamePattern",
	},
	{
		command:     "mocha",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   riskyNodeOptions,
		textOptions: "-g --grep",
	},
	{command: "tape", class: Develops, use: MaybeWritten, forbidden: riskyNodeOptions + " -r"},
	{command: "ava|jasmine", class: Develops, use: MaybeWritten, allowed: "-v --verbose --fail-fast --match --filter"},
	{command: "oxlint|standard|xo", class: Develops, use: MaybeWritten, allowed: "--fix --quiet"},
	{command: "biome check|lint|format|ci", class: Develops, use: MaybeWritten},
	{
		command:     "playwright test",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   "--output",
		textOptions: "-g --grep",
	},
	{
		command:   "vite|next build|lint",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: "--outDir --emptyOutDir",
	},
	{command: "deno check|lint|fmt|test", class: Develops, use: MaybeWritten, forbidden: "--eval"},
}

// riskyPytestOptions delete a folder, send the results away, or run code that is not the project's.
const riskyPytestOptions = "--basetemp --pastebin --pdbcls --tx --pyargs"

var pythonTools = []entry{
	{
		command:     "pytest|unittest",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   riskyPytestOptions,
		textOptions: "-k -m",
	},
	{
		command:     "coverage run -m pytest|unittest",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   riskyPytestOptions,
		textOptions: "-k -m",
	},
	// Python looks for the module in the project first, so this may do more than read.
	{
		command: "json.tool",
		class:   Develops,
		use:     Shown,
		check:   hasNoOutputOperand("--sort-keys --compact --no-ensure-ascii --json-lines", ""),
	},
	{command: "pyflakes|pycodestyle|pydocstyle", class: Develops, use: MaybeWritten},
	{
		command: "mypy|pyright|flake8|pylint|black|isort|py_compile|compileall",
		class:   Develops,
		use:     MaybeWritten,
		forbidden: "--init-hook --load-plugins --python-executable --install-types " +
			"--pythonpath",
	},
	{command: "doctest", class: Develops, use: MaybeWritten, allowed: "-v -f"},
	{command: "ruff check|format", class: Develops, use: MaybeWritten},
	{
		command:     "tox",
		class:       Develops,
		use:         MaybeWritten,
		allowed:     "-e -q",
		textOptions: "-e",
		check:       toxEnvironmentsAreRoutine,
	},
	{command: "coverage report", class: Develops, use: MaybeWritten},
	{command: "python manage.py test|check", class: Develops, use: MaybeWritten},
	{command: "pip|pip3 list|show|check|freeze", class: Develops, use: MaybeWritten, allowed: "--format -f --files"},
	{command: "uv pip list|show|check|freeze", class: Develops, use: MaybeWritten, allowed: "--format --files"},
	{command: "poetry show|check", class: Develops, use: MaybeWritten, allowed: "--tree --lock"},
	{
		command: "uv sync|lock|tree",
		class:   Develops,
		use:     MaybeWritten,
		allowed: "--frozen --locked --dev --all-extras -q",
	},
}

var rustTools = []entry{
	{
		command: "cargo build|b|check|c|test|t|clippy|fmt|bench|doc|tree|metadata|" +
			"nextest|locate-project|pkgid",
		class:     Develops,
		use:       MaybeWritten,
		forbidden: "--config -Z* --open -C*",
	},
	{command: "rustc --explain", class: Reads, noPaths: true, check: isErrorCode},
	{command: "rustfmt", class: Develops, use: MaybeWritten},
}

var jvmTools = []entry{
	{
		command: "mvn|mvnw",
		class:   Develops,
		use:     MaybeWritten,
		forbidden: "-s* --settings -gs -Dmaven.ext* -Dmaven.clean* -Dexec* -Djvm* " +
			"-DargLine* -Dmaven.compiler.exec* --define -D=*",
		textOptions: "-pl",
		check:       mavenGoalsAreRoutine,
	},
	{
		command:     "gradle|gradlew",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   "-I* --init-script --scan -Dorg.gradle* --system-prop",
		textOptions: "--tests -x",
		check:       allAreRoutineTasks,
	},
	{
		command: "sbt",
		class:   Develops,
		use:     MaybeWritten,
		allowed: "-batch",
		check:   operandsAmong("compile test clean scalafmt scalafmtAll scalafmtCheck"),
	},
	{command: "javac", class: Develops, use: MaybeWritten, forbidden: "-J* -processor -Xplugin*"},
}

var otherTools = []entry{
	{
		command:     "dotnet build|test|format|restore",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   "-p* --property -t* --target -e* --environment --source -s*",
		textOptions: "--filter",
	},
	{
		command:     "rspec|rubocop|standardrb",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   "--require -r",
		textOptions: "--example",
	},
	{
		command: "rake|rails",
		class:   Develops,
		use:     MaybeWritten,
		allowed: "-t --trace -v",
		check:   rakeTasksAreRoutine,
	},
	{
		command: "bundle install|check",
		class:   Develops,
		use:     MaybeWritten,
		allowed: "--quiet",
		check:   noOperands,
	},
	{command: "zig test|fmt", class: Develops, use: MaybeWritten, forbidden: "--test-cmd"},
	{
		command:     "zig build",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   "--build-runner",
		textOptions: "--summary",
		check:       allAreRoutineTasks,
	},
	{
		command: "make|gmake|ninja",
		class:   Develops,
		use:     MaybeWritten,
		forbidden: "-f --file --makefile -E --eval -e --environment-overrides -t -p " +
			"--print-data-base",
		check: makeTargetsAreRoutine,
	},
	{
		command: "cmake --build",
		class:   Develops,
		use:     MaybeWritten,
		allowed: "-j --parallel --config -t --target -v --verbose --clean-first --preset",
		check:   cmakeTargetsAreRoutine,
	},
	{command: "cmake", class: Develops, use: MaybeWritten, check: cmakeOnlyConfigures},
	{
		command:     "ctest",
		class:       Develops,
		use:         MaybeWritten,
		forbidden:   "-S* -D* -T* -M* --script --dashboard --build-and-test --test-command",
		textOptions: "-R -E",
	},
	{command: "clang-format|shellcheck|shfmt", class: Develops, use: MaybeWritten},
}
