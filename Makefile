PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
SOURCES := $(sort $(shell find emu -name __pycache__ -prune -o -type f -print)) setup.py pyproject.toml
# The stamp is named for the list of sources, so that deleting one also causes a rebuild.
INSTALLED := $(VENV)/.installed-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: run install test lint bench clean

run: install
	$(BIN)/emu run tour

install: $(INSTALLED)

test: $(VENV)/.dev
	EMU_STRICT=1 $(MAKE) --no-print-directory -j2 lint install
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

$(INSTALLED): $(SOURCES) | $(BIN)/python
	@echo "Building emu. Compiling the core takes a few minutes."
	@rm -f $(VENV)/.installed-*
	$(PIP) install .
	@touch $@

# An extra's requirements alone: installing `.[dev]` would build the package a second time.
$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
	print(*p['dependencies'], *p['optional-dependencies']['$*'], sep='\n')" > $@.txt
	$(PIP) install -r $@.txt
	@touch $@
