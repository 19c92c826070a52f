.PHONY: build demo lab lab-down test test-quick lint bench docs

# The CLI and the provider, in bin/.
build:
	go build -o bin/lakeform ./controlplane/cmd/lakeform
	go build -o bin/terraform-provider-lakeform .

bin/lab: $(shell find internal -name '*.go' -o -path 'internal/lab/hadoop/*') go.mod
	go build -o $@ ./internal/cmd/lab

# Real PostgreSQL, HDFS and YARN on loopback, managed by lakeform.
lab: build bin/lab
	$(if $(WITH),$(error The lab has no servers for WITH="$(WITH)"))
	bin/lab up

lab-down: bin/lab
	bin/lab down

# The lab, with examples/ applied.
demo: lab
	sh examples/demo.sh

# Every test, against real servers.
test:
	go test -count=1 -timeout 25m ./...

# The tests that need no Java.
test-quick:
	go test -count=1 $$(go list ./... | grep -v /e2e/hadoop)

lint: bin/lab
	go vet ./...
	"$$(bin/lab tool golangci-lint)" run ./...

# The figures of docs/performance.md. ONLY=api, terraform, check, lineage or drift runs one part.
bench:
	go run ./internal/cmd/bench $(ONLY)

# Rewrites docs/reference.md and policies/input.schema.json.
docs:
	go run ./internal/cmd/reference
