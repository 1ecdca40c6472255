# demo, test, race, soak, fuzz and build need only Go and Node.
# lint, peers, bench and load install what they need into .tools/ (see scripts/tools).

WITH_TOOLS := PATH="$(CURDIR)/.tools/bin:$$PATH"
SEEDS      ?= 10000
FUZZTIME   ?= 10s
BENCH      ?= .
BENCHTIME  ?= 500ms
HOSTS      ?= local|lambda|azure

LAMBDA_ARCH := arm64

export AWS_EC2_METADATA_DISABLED := true

.PHONY: help demo test race lint peers bench load costs soak fuzz build build-Function

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-6s %s\n", $$1, $$2 }' Makefile

demo: ## Show the Action and the function at work on a simulated service
	@go run ./internal/cmd/demo

test: ## Run the tests
	go test -shuffle=on ./...

RACE := go test -race -shuffle=on -timeout=30m

# A replay runs on one goroutine and so cannot race, and the detector makes each seed of the soak much slower.
race: ## Run the tests under the race detector
	$(RACE) $$(go list ./... | grep -v -e /testkit/replay$$ -e /testkit/soak$$)
	$(RACE) ./internal/testkit/soak -seeds=20

# golangci-lint's cache holds findings with their paths, so one that is shared can report another checkout's files.
lint: ## Lint the Go code with its tests, the workflows and the scripts
	@scripts/tools linters
	$(WITH_TOOLS) GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" golangci-lint run
	go vet -tags=peers ./...
	$(WITH_TOOLS) actionlint .github/workflows/*.yml examples/*.yml
	$(WITH_TOOLS) shellcheck .ci/run $$(grep -l '^#!/usr/bin/env bash' scripts/*)

peers: ## Test against real peers: act, dynalite, the Lambda emulator and others
	@scripts/tools peers
	$(WITH_TOOLS) go test -tags=peers -count=1 -timeout=30m $$(scripts/peer-packages)

bench: ## Run the benchmarks that match BENCH, and fail if a target is missed
	@scripts/tools
	$(WITH_TOOLS) go test -tags=peers -p=1 -timeout=30m -run='^$$' -bench='$(BENCH)' -skip='^Benchmark(Load|ADay)$$' -benchtime=$(BENCHTIME) ./...

load: ## Send 50,000 triggers, with kills, to the function on each of HOSTS
	@scripts/tools peers
	$(WITH_TOOLS) go test -tags=peers -timeout=90m -run='^$$' -bench='^BenchmarkLoad$$/^($(HOSTS))$$' -benchtime=1x ./internal/testkit/load

costs: ## Count the requests of a simulated day, from which the monthly costs are worked out
	go test -run='^$$' -bench='^BenchmarkADay$$' -benchtime=1x ./functions/lambda

soak: ## Simulate the whole system under faults, for SEEDS seeds
	go test ./internal/testkit/soak -timeout=0 -run TestSeeds -seeds=$(SEEDS)

fuzz: ## Fuzz each parser for FUZZTIME
	scripts/fuzz $(FUZZTIME)

build: ## Build the command line and the local function into bin/
	go build -o bin/indexgate ./action
	go build -o bin/indexgate-local ./functions/local

# `sam build` calls this for the resource Function of template.yaml, and sets ARTIFACTS_DIR.
build-Function:
	CGO_ENABLED=0 GOOS=linux GOARCH=$(LAMBDA_ARCH) go build -trimpath -buildvcs=false -tags=lambda.norpc -ldflags='-s -w' \
		-o "$(ARTIFACTS_DIR)/bootstrap" ./functions/lambda
