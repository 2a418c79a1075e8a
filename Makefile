PYTHON ?= python3
BIN := .venv/bin
INSTALLER := $(BIN)/pip
PIP := $(INSTALLER) install --quiet --constraint constraints.txt
# `make test SUBJECT=attribution` runs one subject's tests; so does test-quick.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --dist loadfile --no-loadscope-reorder $(SUBJECT:%=--subject=%)

.PHONY: run test test-quick lint ui docs

# `make run STUDY=study.yaml` runs your own study; without one, the starter.
run: .venv/installed
	$(BIN)/ideatrace run $(STUDY)

# Many tests wait for a process or a server, so three workers keep two cores busy.
test: .venv/installed-for-tests
	$(PYTEST) -n 3

# No model, no whole study and no browser; tests/choosing.py has the rule.
test-quick: .venv/installed-for-tests
	$(PYTEST) -n 2 --quick -rfE

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/pyright

ui: .venv/installed
	$(BIN)/ideatrace ui

# Writes the reference of the commands, the study file and the tables, from the code.
docs: .venv/installed
	$(BIN)/python docs/generator/reference_pages.py

$(BIN)/pip:
	$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("ideatrace needs Python 3.11 to 3.14: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[test]'
	touch .venv/installed $@
