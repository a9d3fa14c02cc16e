PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
# Folders are listed too, so that deleting a file also causes a rebuild.
SOURCES := $(shell find emu -name __pycache__ -prune -o -print) setup.py pyproject.toml

.PHONY: run install test lint bench clean

run: install
	$(BIN)/emu run tour

install: $(VENV)/.installed

test: lint install
	$(BIN)/pytest -q -n auto --build=compiled
	PYTHONPATH=$(CURDIR) $(BIN)/pytest -q -n auto --build=uncompiled -m "not once"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install $(VENV)/.bench
	$(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf $(VENV) build emu.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(SOURCES) | $(BIN)/python
	@echo "Building emu. Compiling the core takes a few minutes."
	$(PIP) install .
	@touch $@

# An extra's requirements alone: installing `.[dev]` would build the package a second time.
$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
	print(*p['dependencies'], *p['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(PIP) install -r $@.txt
	@touch $@
