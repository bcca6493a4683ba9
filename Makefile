export CGO_ENABLED := 0
# With the same flags, tests and builds share what is compiled.
export GOFLAGS += -trimpath
# Inlining takes 2 MB of the binary, so it is kept for the libraries in which the time goes.
INLINED := std github.com/go-json-experiment/... github.com/charmbracelet/x/ansi/... github.com/clipperhouse/...
NOT_INLINED := net/... encoding/gob encoding/xml encoding/asn1 text/... archive/... log/... mime/... flag crypto/tls crypto/x509
GOFLAGS += -gcflags=all=-l $(foreach packages,$(INLINED),-gcflags=$(packages)=)
GOFLAGS += $(foreach packages,$(NOT_INLINED),-gcflags=$(packages)=-l)
# These compile everything anew anyway.
APART := GOFLAGS=-trimpath
# Properties try the same cases each time. RAPID_SEED=0 tries new ones.
export RAPID_SEED ?= 1
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/node/bin:$(PATH)
WEB := npm --silent run
# lint does that once for all.
NO_VET := -vet=off
# Most of these tests wait for a process or a screen, so more of them run at once than there are cores.
E2E := go test $(NO_VET) -tags e2e -count=1 -timeout 30m -parallel $$((2 * $$(nproc)))

.PHONY: build pages binary install example vsix release run demo test kills race-binary race lint e2e e2e-full bench eval picture generate

build: pages
	$(MAKE) --no-print-directory binary

pages:
	scripts/install.sh web
	$(WEB) build

# This needs Go alone, and embeds the pages that were built last, if any. No padding between functions saves 0.7 MB.
OUT := bin/archimedes
binary:
	go build -ldflags '-s -w -funcalign=1' -o $(OUT) ./cmd/archimedes

# This puts the whole program where go install would.
install: pages
	$(MAKE) --no-print-directory binary OUT=$(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)/

# The program as examples/plugin builds it, with a plugin that we know nothing of.
example: pages
	go -C examples/plugin build -ldflags '-s -w' -o $(CURDIR)/bin/example-plugin .

vsix: build
	scripts/vsix.sh bin/archimedes $$(go env GOOS) $$(go env GOARCH) bin/archimedes.vsix

# This needs zip and dpkg-deb too.
release: pages
	rm -rf bin/release
	scripts/release.sh bin/release

# make run ARGS='-p "Explain this project"'
run: build
	@bin/archimedes $(ARGS)

demo:
	@$(MAKE) --no-print-directory run ARGS=demo

test:
	scripts/install.sh web
	go test $(NO_VET) ./...
	for example in examples/*; do go -C $$example test $(NO_VET) ./... || exit; done
	$(WEB) test

# The race detector needs a C compiler. It is ten times slower, so it gets the tests in which goroutines share most,
# and each property gets fewer cases.
CONCURRENT := . ./client ./internal/agent/engine ./internal/agent/broker ./internal/front/studio/chats \
	./internal/mcp/client ./internal/plugins/subagent ./internal/plugins/rewind ./internal/sys/shell/...
CONCURRENT_E2E := FleetAllTogether|SubagentsChangeAtOnce|AcrossAReload|SavingASettingEnds|QueuedMessagesShow|RetriesAndCompaction
CONCURRENT_E2E := $(CONCURRENT_E2E)|ARefusalEndsAnEditorsTurn|JobsAndSubagentsAreConfined|AWaitIsInterrupted|ExtensionsReadAndChange
race: binary race-binary
	scripts/install.sh pi
	$(APART) CGO_ENABLED=1 RAPID_CHECKS=20 go test $(NO_VET) -race $(CONCURRENT)
	ARCHIMEDES=../bin/archimedes-race $(E2E) -short -run '$(CONCURRENT_E2E)' ./e2e

race-binary:
	scripts/install.sh system
	$(APART) CGO_ENABLED=1 go build -race -o bin/archimedes-race ./cmd/archimedes

# A cache that two checkouts share reports the other's paths, which no exclusion matches.
GOLANGCI := GOLANGCI_LINT_CACHE=$(TOOLS)/lint-cache $(TOOLS)/lint/bin/golangci-lint
lint:
	scripts/install.sh lint web pi
	for module in . examples/*; do (cd $$module && $(GOLANGCI) run --build-tags e2e ./...) || exit; done
	go build -o bin/vet ./scripts/vet
	$(APART) GOOS=darwin bin/vet ./...
	$(APART) GOOS=windows bin/vet ./...
	$(WEB) lint

# This leaves out the Go tests that call slow, and all but smoke tests of VS Code and of Studio on Pi.
SHORT := -short
e2e: vsix example
	scripts/install.sh system pi mcp vscode
	$(E2E) $(SHORT) ./e2e/...
	$(WEB) e2e

e2e-full:
	scripts/install.sh llama toolchains extensions lsp kubernetes
	$(MAKE) --no-print-directory e2e SHORT=
	$(WEB) e2e-slow

kills: binary
	scripts/install.sh pi
	for seed in $$(seq 10); do $(E2E) -run AKillAtAnyMoment ./e2e -kills 1000 -kill-seed $$seed || exit; done

# Those that are run once take many samples themselves, or are large.
MEASURE := go test -tags e2e -run '^$$' -timeout 40m -exec $(CURDIR)/e2e/testdata/loopback-only.sh ./e2e
ONCE := Scale|Workers|InsidePi|WithThePackage|FirstRequest
bench: build
	scripts/install.sh system pi
	$(MEASURE) -bench . -benchtime 5x -skip '$(ONCE)'
	$(MEASURE) -bench '$(ONCE)' -benchtime 1x
	$(WEB) bench

# make eval URL=http://127.0.0.1:8080/v1 MODEL=id. It needs a real model, so it is no part of CI.
eval: binary
	scripts/install.sh pi
	go run ./e2e/eval -url '$(URL)' -model '$(MODEL)' $(ARGS) bin/archimedes $(TOOLS)/pi/node_modules/.bin/pi

picture: build
	scripts/install.sh system
	README_PICTURE=$(CURDIR)/docs/images/terminal.png go test -tags e2e -count=1 -run TestPictureOfTheTour ./e2e
	$(WEB) picture

generate:
	go generate ./...
	UPDATE=1 go test -count=1 -run TestGenerated ./internal/manual ./cli
	for example in examples/*; do go -C $$example mod tidy || exit; done
