PYTHON ?= python3
PREFIX ?= $(HOME)/.local
BIN := .venv/bin
BENCH := .cache/bench
NEWEST := .cache/newest-python
SERVERS := .cache/mcp-servers/node_modules
OXLINT := .cache/js/node_modules/.bin/oxlint
TSC := .cache/typescript/node_modules/.bin/tsc

.PHONY: run test test-packages test-newest test-clients lint bench build install clean

run: .venv/.installed  ## the guide's commands, in a scratch project
	@$(BIN)/python scripts/tour.py

test: .venv/.dev  ## every test; Pi's are skipped, with the reason, if it cannot be installed
	scripts/install-pi || test -z "$$CI"
	$(MAKE) --silent $(TSC) || test -z "$$CI"
	$(MAKE) $(SERVERS) || test -z "$$CI"
	$(BIN)/pytest -n auto

test-packages: .venv/.dev  ## each package's tests, in an environment that holds only it and what it declares
	$(BIN)/python scripts/test_packages.py

test-newest:  ## the same, on the newest Python that conda-forge has
	micromamba create --yes --quiet --root-prefix $(CURDIR)/.cache/mamba --prefix $(CURDIR)/$(NEWEST) \
		--override-channels --channel conda-forge python
	$(NEWEST)/bin/python scripts/test_packages.py

test-clients: .venv/.dev  ## real MCP clients, with only loopback; ONLY="codex pydantic-ai" picks some
	scripts/install-clients $(ONLY)
	CLIENTS="$(ONLY)" unshare --user --map-root-user --net sh -c 'ip link set lo up && $(BIN)/pytest tests/clients'

lint: .venv/.dev $(OXLINT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(OXLINT) --deny-warnings packages

bench: $(SERVERS)  ## in an ordinary install, since an editable one starts differently
	test -x $(BENCH)/bin/python || $(PYTHON) -m venv $(BENCH)
	$(BENCH)/bin/python -m pip install --quiet ".[mcp]" pexpect tui-test
	$(BENCH)/bin/python -m bench $(ONLY)

build: .venv/.dev  ## every wheel and sdist, in dist/
	$(BIN)/hatch build --all

install:  ## the executables in PREFIX/bin, and tools.lua in the config directory
	$(PYTHON) scripts/install.py "$(PREFIX)"

clean:
	rm -rf .venv .cache dist

.venv/.installed: pyproject.toml
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(BIN)/python scripts/install.py --editable
	@touch $@

.venv/.dev: .venv/.installed
	@$(BIN)/python scripts/install.py --editable '[dev]'
	@touch $@

$(SERVERS):
	npm install --prefix $(@D) --no-audit --no-fund --no-update-notifier --loglevel error --ignore-scripts \
		@modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/server-memory@2026.8.31

$(TSC):
	npm install --prefix .cache/typescript --no-audit --no-fund --no-update-notifier --loglevel error typescript@7.1.2

$(OXLINT):
	npm install --prefix .cache/js --no-audit --no-fund --no-update-notifier --loglevel error oxlint@1.99.0
