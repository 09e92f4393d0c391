PREFIX ?= $(HOME)/.local
GO ?= go
GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# Every target builds as a release does, so they all share one build cache.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath

.PHONY: build size wasm install dist test race race-e2e fuzz test-outside test-compat test-real-model eval bench bench-peers lint cross demo run clean

# Packing the functions more closely saves 0.3 MB of the file and of each process. cli/dist does the same.
LINK = -s -w -funcalign=16

build:
	$(GO) build -ldflags='$(LINK)' -o bin/fx ./cli/fx
	$(GO) build -ldflags='$(LINK)' -o bin/fx-fleet ./cli/fx-fleet

# Go would repeat the linker's long listing at the next `make build`. -gcflags=-e keeps the two apart in its cache.
size: build
	@bytes=$$(wc -c <bin/fx); echo "bin/fx has $$bytes bytes, and may have 32 MiB"; test $$bytes -le 33554432
	@! $(GO) build -gcflags=-e -ldflags='-s -w -dumpdep' -o /dev/null ./cli/fx 2>&1 | grep -m 1 '<ReflectMethod>$$' || \
		{ echo "This call makes the linker keep unused methods; see cli/internal/cmdline."; false; }

# A folder for npm pack.
wasm:
	rm -rf bin/wasm
	mkdir -p bin/wasm
	GOOS=js GOARCH=wasm $(GO) build -ldflags='-s -w' -o bin/wasm/fx.wasm ./cli/wasm
	cp cli/wasm/sdk/index.* cli/wasm/sdk/runtime.js cli/wasm/sdk/package.json LICENSE bin/wasm/
	cp "$$($(GO) env GOROOT)/lib/wasm/wasm_exec.js" bin/wasm/
	cp "$$($(GO) env GOROOT)/LICENSE" bin/wasm/LICENSE-Go

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/fx-fleet '$(DESTDIR)$(PREFIX)/bin/.fx-new'
	mv -f '$(DESTDIR)$(PREFIX)/bin/.fx-new' '$(DESTDIR)$(PREFIX)/bin/fx-fleet'
	install -m 755 bin/fx '$(DESTDIR)$(PREFIX)/bin/.fx-new'
	mv -f '$(DESTDIR)$(PREFIX)/bin/.fx-new' '$(DESTDIR)$(PREFIX)/bin/fx'

# docs/install.md has the variables.
CHANNEL ?= stable
dist:
	rm -rf bin/dist
	$(GO) run ./cli/dist -channel='$(CHANNEL)' -address='$(RELEASE_URL)' -feedback='$(FEEDBACK_URL)' -client-id='$(OAUTH_CLIENT_ID)'

# Only fx-fleet needs Temporal, which is slow to compile. Its tests are in test/outside.
TESTED = $(GO) list ./... | grep -v /cli/fx-fleet

# Many tests wait for the disk or a process, so more packages run at once than there are cores. GOGC speeds
# up the linker, and does not reach an fx that a test starts. `make lint` runs all of go vet.
GO_TEST = GOGC=400 $(GO) test -p $$(($$(getconf _NPROCESSORS_ONLN) + 2)) -vet=off -timeout 15m

# The tests of these packages build programs themselves, which Go's test cache cannot see, so they
# always run. The others run when something that they use has changed, or with GO_TEST_FLAGS=-count=1.
BUILDERS = ./supervisor ./test/e2e ./test/eval
test:
	$(GO_TEST) $(GO_TEST_FLAGS) $$($(TESTED) | grep -vxF "$$($(GO) list $(BUILDERS))")
	$(GO_TEST) -count=1 $(GO_TEST_FLAGS) $(BUILDERS)

# The engine's scenarios run in process, so this covers the actors too.
race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(GO_TEST) -count=1 -race $$($(TESTED) | grep -v /test/e2e)

race-e2e:
	CGO_ENABLED=1 $(GO) test -count=1 -race -timeout 30m ./test/e2e

FUZZ_TIME ?= 2m
fuzz:
	test/fuzz $(FUZZ_TIME)

test-outside: wasm
	test/outside/run outside -timeout 40m $(GO_TEST_FLAGS)

# It builds the first release from this repository's history.
test-compat:
	$(GO) test -count=1 -tags outside -timeout 15m $(GO_TEST_FLAGS) ./test/compat

test-real-model:
	test/outside/run realmodel -v -timeout 2h

# ARGS=-h lists the options. docs/eval.md describes them.
eval: build
	$(GO) build -o bin/eval ./test/eval
	bin/eval $(ARGS)

# ARGS=-h lists the options.
bench: build
	$(GO) mod download
	test/offline $(GO) run ./test/bench $(ARGS)

bench-peers:
	test/bench/install-peers

lint:
	$(GO) vet ./...
	$(GO) vet -tags faults,outside,realmodel ./...
	$(GO) run $(GOLANGCI_LINT) run
	$(GO) run -exec 'env GOOS=js GOARCH=wasm' $(GOLANGCI_LINT) run ./cli/wasm ./supervisor --tests=false

# macOS, and the engine and the shell without its native parts.
cross:
	GOOS=darwin GOARCH=arm64 $(GO) build ./...
	GOOS=js GOARCH=wasm $(GO) vet ./cli/wasm

demo: build
	@$(GO) run ./test/demo bin/fx

run: build
	bin/fx $(ARGS)

clean:
	rm -rf bin
