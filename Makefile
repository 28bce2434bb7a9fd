PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint docs models

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/moodwatch demo

# The tests of the kernels run a second time with numba's bounds checks, from a cache of their own.
test: install
	$(BIN)/pytest --numprocesses 2
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.bounds_cache $(BIN)/pytest tests/analyzers

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python -m tests.docs.reference > docs/commands.md

# make models DATA=path/to/data; docs/model-card.md says what the folder holds.
models: install
	$(BIN)/pip install --quiet --editable '.[models]'
	$(BIN)/python -m analyzers.building $(DATA)
