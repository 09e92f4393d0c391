version: "2"

run:
  build-tags: [faults, outside, realmodel]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fx/fx]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, exhaustive, forbidigo, gochecksumtype, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # Closing what was only read cannot lose anything. Written files join the error.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (*net.UnixListener).Close
        - (*os.File).Close
        - (*github.com/fx/fx/supervisor.Conversation).Close # in examples; the product reports it
        - (*github.com/fx/fx/pty/keeper.Attachment).Close
        - (*github.com/fx/fx/storage/internal/disk.FolderLock).Close
        - (*github.com/fx/fx/pty/internal/spool.Reader).Close
        - os.RemoveAll
    exhaustive:
      default-signifies-exhaustive: true
      ignore-types: jsontext\.Kind
    gochecksumtype:
      default-signifies-exhaustive: false
      include-shared-interfaces: true
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|print|println|os\.Stdout|os\.Stderr)$
          msg: the engine prints nothing; publish an event
        - pattern: ^filepath\.(Abs|EvalSymlinks|Glob|Walk|WalkDir)$
          msg: reach files through the Workspace
    # Imports run one way. docs/architecture.md draws the picture.
    depguard:
      rules:
        messages:
          files: ["${base-path}/messages/**"]
          list-mode: lax
          allow: [github.com/fx/fx/messages]
          deny:
            - {pkg: github.com/fx/fx, desc: messages import nothing else of fx}
        plain-data:
          files:
            - "${base-path}/messages/**"
            - "!${base-path}/messages/wire/**"
            - "!${base-path}/messages/process/scrollback/**"
          list-mode: strict
          allow: [$gostd, github.com/fx/fx/messages, golang.org/x/text]
        actors:
          files: ["${base-path}/actors/**"]
          list-mode: lax
          allow: [github.com/fx/fx/actors, github.com/fx/fx/messages]
          deny:
            - {pkg: github.com/fx/fx, desc: actors import only messages}
        workspace:
          files:
            - "${base-path}/actors/**"
            - "!${base-path}/actors/workspace/local/**"
            - "!${base-path}/actors/faults_on.go"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: os, desc: reach files and commands through the Workspace}
            - {pkg: io/ioutil, desc: reach files through the Workspace}
            - {pkg: github.com/fx/fx/actors/workspace/local, desc: use the Workspace of the agent or the call}
        storage:
          files: ["${base-path}/storage/**"]
          list-mode: lax
          allow: [github.com/fx/fx/storage, github.com/fx/fx/messages]
          deny:
            - {pkg: github.com/fx/fx, desc: storage imports only messages}
        pty:
          files: ["${base-path}/pty/**"]
          list-mode: lax
          allow: [github.com/fx/fx/pty, github.com/fx/fx/messages]
          deny:
            - {pkg: github.com/fx/fx, desc: pty imports only messages}
        supervisor:
          files: ["${base-path}/supervisor/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/fx/fx/cli, desc: the engine knows no front end}
        cli:
          files: ["${base-path}/cli/**", "!$test"]
          list-mode: lax
          allow: # These are pure: they start no actor and touch no file themselves.
            - github.com/fx/fx/actors/reviewer/policy$
            - github.com/fx/fx/actors/tool/images$
            - github.com/fx/fx/actors/workspace$
          deny:
            - {pkg: github.com/fx/fx/actors, desc: front ends reach the engine through supervisor}
        tui:
          files: ["${base-path}/cli/internal/tui/**", "!${base-path}/cli/internal/tui/native/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: os, desc: the interface reaches the machine through its Services}
            - {pkg: github.com/fx/fx/storage, desc: the interface reaches the machine through its Services}
            - {pkg: github.com/fx/fx/pty, desc: the interface reaches the machine through its Services}
        fleet:
          files: ["!$test", "!${base-path}/cli/fx-fleet/**"]
          list-mode: lax
          deny:
            - {pkg: go.temporal.io, desc: only fx-fleet links Temporal}
            - {pkg: google.golang.org/grpc, desc: only fx-fleet links gRPC}
        product:
          files: ["!$test", "!${base-path}/test/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/fx/fx/test, desc: test code stays out of the binary}
            - {pkg: github.com/fx/fx/actors/internal/shellscan/scantest, desc: test code stays out of the binary}
            - {pkg: unsafe, desc: use public APIs}
  exclusions:
    rules:
      - linters: [revive]
        text: exported method \w+\.(Type|Kind) should have comment # the interface has it
      - linters: [forbidigo]
        path-except: ^(actors|messages|storage|pty)/
      - linters: [forbidigo]
        text: through the Workspace
        path: ^(messages|storage|pty|actors/workspace/local)/|_test\.go$
