BUILD_PACKAGES := gcc libc6-dev pkg-config libgl-dev libx11-dev libxcursor-dev libxrandr-dev \
	libxinerama-dev libxi-dev libxxf86vm-dev
TEST_PACKAGES := $(shell scripts/desktop.sh --packages) curl iproute2 util-linux git rsync rclone gnome-keyring libsecret-tools strace \
	python3 nodejs chromium libglib2.0-bin
LINT_VERSION := v2.15.0
LINT := bin/lint-$(LINT_VERSION)/golangci-lint

.PHONY: run demo build test soak fleet bench bench-briefly lint cross screenshots build-packages test-packages

run: build
	bin/outbox

demo: build
	bin/outbox demo

build: build-packages
	go build -o bin/outbox .

# The end-to-end tests build the binary themselves, which the test cache cannot see.
test: test-packages
	go test -race -count=1 -timeout 40m ./...

SEEDS := 10000
KILLS := 1000
FUZZ_RUNS := 200000

# The long runs behind docs/reliability.md. The simulation needs no real disk, and is quicker without one.
soak: test-packages
	TMPDIR=/dev/shm go test -count=1 -timeout 0 -run TestSimulatedWeeks ./sync/internal/control -seeds $(SEEDS)
	go test -count=1 -timeout 0 -v -run 'TestKills' ./e2e -kills $(KILLS)
	grep -r --include='*_test.go' -o '^func Fuzz\w*' . | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_RUNS)x -fuzzminimizetime 100x "$${file%/*}" || exit; \
	done

# The figures and the chart of docs/performance.md. The resident is measured with its icon, on a private desktop.
bench: test-packages build
	cd bench && go build -o ../bin/bench . && ../scripts/desktop.sh ../bin/bench -chart ../docs/images/speed.svg

bench-briefly: test-packages build
	cd bench && go mod tidy -diff && go build -o ../bin/bench . && ../scripts/desktop.sh ../bin/bench -brief

fleet:
	go test -count=1 -v -run TestAFleet ./sync/internal/retry -redraw

lint: build-packages $(LINT)
	go vet ./...
	cd bench && go vet . && ../$(LINT) run
	$(LINT) run
	$(LINT) run --build-tags nogui ./app/...

# The headless build needs no C compiler, for any system.
cross:
	for target in linux/amd64 linux/arm64 darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build -tags nogui -o /dev/null . || exit; \
	done

screenshots: test-packages build
	scripts/screenshots.sh

build-packages:
	@scripts/need.sh $(BUILD_PACKAGES)

test-packages:
	@scripts/need.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)

$(LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
