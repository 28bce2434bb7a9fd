PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(shell find analyzers -name '*.py')

.PHONY: install demo test lint docs models

install: .venv/installed .venv/kernels

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# numba's cache notices an edit to a kernel's own file, but not to the steps that it takes from others.
.venv/kernels: $(KERNELS) | .venv/installed
	find analyzers -name '*.nb[ic]' -delete
	touch $@

demo: install
	$(BIN)/moodwatch demo

test: install
	$(BIN)/pytest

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
