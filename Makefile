# Every target sets up what it needs, inside this folder and without root.
PYTHON ?= python3
HOST ?= 127.0.0.1
PORT ?= 8000
PYTEST_ARGS ?=
BENCH ?=

BIN := .venv/bin
PYTHON_READY := .venv/ready
NODE_READY := frontend/node_modules/.ready
DASHBOARD := frontend/dist/index.html
DASHBOARD_SOURCES := $(shell find frontend -name node_modules -prune -o -name dist -prune -o -name e2e -prune -o -type f -print)

.PHONY: setup setup-python serve test test-full bench lint lock generated
.DELETE_ON_ERROR:

setup: setup-python $(DASHBOARD)

setup-python: $(PYTHON_READY)
	$(BIN)/python -P worker/maskbench_worker/native/build.py

serve: setup
	$(BIN)/maskbench serve --host $(HOST) --port $(PORT)

test: setup
	cd frontend && npm test
	$(BIN)/pytest -n auto --dist worksteal $(PYTEST_ARGS)

# The exhaustive sweeps, of which `make test` runs a sample.
test-full: setup
	$(BIN)/pytest -n auto --dist worksteal --full $(PYTEST_ARGS)

bench: setup
	$(BIN)/python -m benchmarks $(BENCH)

lint: $(PYTHON_READY) $(NODE_READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	find * -name node_modules -prune -o -name '*.[ch]' -exec $(BIN)/clang-format --dry-run --Werror {} +
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd frontend && npm run lint && npm run typecheck

# Rewrites the committed files that are derived from others.
generated: $(PYTHON_READY) $(NODE_READY)
	$(BIN)/python -m maskbench.views.catalogue_page > docs/catalogue.md
	cd frontend && PATH="$(CURDIR)/$(BIN):$$PATH" npm run api-types

lock:
	$(BIN)/uv pip compile --quiet --system-certs --universal --python-version 3.11 --extra dev --extra rtl \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock

$(PYTHON_READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("maskbench needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --no-compile --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@# On all processors, and our own code too: under PYTHONDONTWRITEBYTECODE, every start would compile that again.
	-$(BIN)/python -m compileall -qq -j0 .venv/lib */maskbench*
	touch $@

$(NODE_READY): frontend/package-lock.json
	@node -e 'process.exit(Number(parseInt(process.versions.node) < 20))' || { echo "the dashboard needs Node 20 or later"; exit 1; }
	cd frontend && npm ci --no-audit --no-fund
	touch $@

$(DASHBOARD): $(NODE_READY) $(DASHBOARD_SOURCES)
	cd frontend && npm run build
