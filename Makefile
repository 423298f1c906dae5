PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PEERS ?= .venv-peers
INSTALL ?= $(BIN)/python -m pip install -q
# Each worker has one core, and the tests' tables are too small for threads to pay.
# The tests start Python many times, and each start would compile what it imports if bytecode were not kept.
PYTEST = PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-long lint docs agreement simulation benchmark

demo: $(VENV)/installed
	$(BIN)/evalgraph run --study examples/evalgraph.toml -o report.html

test: $(VENV)/installed-dev
	$(PYTEST) $(ARGS)

# The same tests, with more seeds and examples.
test-long: $(VENV)/installed-dev
	EVALGRAPH_LONG=1 $(PYTEST) $(ARGS)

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

$(PEERS)/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install -q -r $<
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(INSTALL) -e '.[test,lint]'
	touch $@ $(VENV)/installed
