GAVEL := bin/gavel
GOLANGCI_LINT_VERSION := v2.12.2
GOLANGCI_LINT := $(or $(shell golangci-lint version --short 2>/dev/null | grep -qx $(GOLANGCI_LINT_VERSION:v%=%) && echo golangci-lint),bin/golangci-lint)

PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# The linter caches findings with the paths of the checkout that made them, so checkouts must not share that cache.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

# Building, vetting and linting alike lets them share compiled packages.
STATIC := CGO_ENABLED=0 GOFLAGS="$$(go env GOFLAGS) -trimpath"

.PHONY: help build dist run run-debate run-orders test race check-subscribers check-console check-sign-in check-tutorial check-kafka lint generate chaos bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the static binary bin/gavel
	$(STATIC) go build -o $(GAVEL) ./cmd/gavel

dist: ## Write release archives and their checksums to dist/. PLATFORMS=linux/amd64 builds only that
	$(STATIC) scripts/dist.sh $(PLATFORMS)

run: build ## Decide five example cases by rules and the built-in reader. With GAVEL_MODEL_URL set, a doubt is debated
	$(GAVEL) decide examples/refunds/demo.jsonl --playbook examples/refunds/playbook.yaml
	@echo 'Read how a case was decided with: $(GAVEL) show r-1001'

run-debate: build ## Decide the same cases by a full debate, on the model in the environment or else a local one
	scripts/with-model.sh $(GAVEL) decide examples/refunds/demo.jsonl --playbook examples/refunds/debate.yaml --data .gavel/debate
	@echo 'Read the debate with: $(GAVEL) show r-1001 --data .gavel/debate'

run-orders: build ## Decide two cases in which the facts role reads an orders database
	rm -f bin/orders.db && go run ./examples/database examples/refunds/orders/orders.sql bin/orders.db
	ORDERS_DB=bin/orders.db scripts/with-model.sh $(GAVEL) decide examples/refunds/orders/cases.jsonl --playbook examples/refunds/orders/playbook.yaml
	@echo 'Read the debate with: $(GAVEL) show p-2001'

test: build ## Run the tests; they need no model and no outside server
	$(STATIC) GAVEL_TEST_BINARY=$(CURDIR)/$(GAVEL) go test $(TEST_FLAGS) ./...

# The detector makes a test ten times as slow, so it gets the code that shares memory between goroutines.
# SQLite's translated C is slow to compile for it, and keeps its memory where the detector cannot see.
# Leave out no package that uses generics: the linker may pick its copy of a lock, and races are then reported that are none.
# Inlining buys little beside the detector's checks, and costs much compiling.
RACE := go test -race '-gcflags=all=-l -dwarf=false' '-gcflags=modernc.org/sqlite/lib=-race=false -d=checkptr=0 -l -dwarf=false'

race: ## Run the tests of concurrent code under the race detector, which needs gcc
	$(RACE) $(TEST_FLAGS) -skip 'Cluster|Replicas|Backup|Restore|Manual|/PostgreSQL' . ./pkg/bus/... ./pkg/client ./pkg/model ./pkg/tools \
		./internal/cases/batch ./internal/store/... ./internal/engine/inorder ./internal/serve/webhook
	$(RACE) $(TEST_FLAGS) -run 'Parallel|Drain|Outage|Cancel|Once' ./internal/engine/worker

check-subscribers: build ## Lint the Go, Python and TypeScript examples, run them against bin/gavel, and validate the AsyncAPI document
	$(STATIC) scripts/check-subscribers.sh

check-console: build ## Lint the console's scripts, and test it in Chromium
	scripts/check-console.sh

check-sign-in: build ## Sign in to the console in Chromium, through a real OpenID provider from Debian
	scripts/check-console.sh sign-in.check.js

check-tutorial: build ## Run the commands of the tutorial, and check what it and the README show
	scripts/check-tutorial.sh

check-kafka: build ## Run the Kafka recipe against a real broker. It needs Java 17 and Maven
	scripts/check-kafka.sh

lint: $(filter bin/%,$(GOLANGCI_LINT)) ## Run go vet and golangci-lint, and ruff and mypy on the benchmarks' and the reader's scripts
	$(STATIC) go vet ./...
	$(STATIC) $(GOLANGCI_LINT) run
	$(STATIC) bench/peers/run.sh lint $(if $(findstring /,$(GOLANGCI_LINT)),$(abspath $(GOLANGCI_LINT)),$(GOLANGCI_LINT))

bin/golangci-lint:
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

generate: ## Write schemas/ and the page of commands from the Go types and flags
	go generate ./...

chaos: ## Put 20,000 cases through a three-node cluster under faults, and check the result
	go run ./chaos $(CHAOS_FLAGS)

bench: build ## Measure speed and cost. BENCH='cpu peers' runs only those measures
	$(STATIC) go run ./bench/speed $(BENCH)
