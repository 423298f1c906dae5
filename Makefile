PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PEERS ?= .venv-peers
LOWEST ?= .venv-lowest
FIREFOX_DRIVER = $(VENV)/playwright-for-firefox
INSTALL ?= $(BIN)/python -m pip install -q
# Each worker has one core, and the tests' tables are too small for threads to pay.
# The tests start Python many times, and each start would compile what it imports if bytecode were not kept.
PYTEST = PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-long test-firefox test-lowest lint docs agreement simulation benchmark

demo: $(VENV)/installed
	$(BIN)/evalgraph run --study examples/evalgraph.toml -o report.html

test: $(VENV)/installed-dev
	$(PYTEST) $(ARGS)

# All tests, with more seeds and examples and against a real Annif, then in Firefox, and then at the lowest versions.
test-long: $(VENV)/installed-dev $(PEERS)/installed
	EVALGRAPH_LONG=1 EVALGRAPH_PEERS=$(abspath $(PEERS)) $(PYTEST) $(ARGS)
	$(MAKE) test-firefox
	$(MAKE) test-lowest

# Playwright makes a PDF only in Chromium.
test-firefox: $(VENV)/installed-dev $(FIREFOX_DRIVER)
	EVALGRAPH_LONG=1 EVALGRAPH_BROWSER=firefox PYTHONPATH=$(FIREFOX_DRIVER) $(PYTEST) -m browser -k 'not prints_on_one_sheet' tests/report tests/server $(ARGS)

test-lowest: BIN = $(LOWEST)/bin
test-lowest: $(LOWEST)/installed-lowest
	$(PYTEST) $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

docs: $(VENV)/installed
	$(BIN)/python -m tools.generate

agreement: $(VENV)/installed $(PEERS)/installed
	$(BIN)/python -m benchmarks.agreement $(PEERS)/bin/python

simulation: $(VENV)/installed
	$(BIN)/python -m benchmarks.simulation $(ARGS)

benchmark: $(VENV)/installed-dev $(PEERS)/installed
	$(BIN)/python -m benchmarks.speed $(PEERS)/bin/python $(ARGS)
	$(BIN)/python -m benchmarks.annotating
	$(BIN)/python -m benchmarks.prose

$(PEERS)/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install -q -r $<
	touch $@

# Only what users install is held to the lowest version that pyproject.toml allows and that has a wheel.
$(LOWEST)/installed-lowest: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install -q uv
	$(LOWEST)/bin/uv pip compile -q --python $(LOWEST)/bin/python --resolution lowest-direct --only-binary :all: \
		--no-deps --extra dask pyproject.toml -o $(LOWEST)/lowest.txt
	$(LOWEST)/bin/uv pip install -q --python $(LOWEST)/bin/python -c $(LOWEST)/lowest.txt -e '.[test]'
	touch $@

# Playwright 1.66 sends a command that Firefox ESR 153 does not know, so Firefox gets an earlier one.
$(FIREFOX_DRIVER): | $(BIN)/python
	$(INSTALL) --target $@ 'playwright==1.62.*'

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(INSTALL) -e '.[test,lint]'
	touch $@ $(VENV)/installed
