PYTHON ?= python3
VENV ?= .venv
HOST ?= 127.0.0.1
PORT ?= 8000

BIN := $(VENV)/bin
CORE_SOURCES := $(wildcard $(addprefix grader/devices/virtual/core/,*.cpp *.h */*.cpp */*.h))
NATIVE_SOURCES := $(CORE_SOURCES) grader/sandbox/no_hmm.c

# Installing also compiles the native libraries.
INSTALLED_FROM := pyproject.toml constraints.txt hatch_build.py $(NATIVE_SOURCES)

.PHONY: serve test sweep lint vendor gpu-check

serve: $(VENV)/.installed
	@exec $(BIN)/kernelgrade serve --host $(HOST) --port $(PORT)

# The tests of accessibility and of OpenID Connect use packages from npm, and skip on a machine that has none.
TEST_TOOLS := $(VENV)/.installed-dev $(if $(shell command -v npm),node_modules/.installed)

# The tests start hundreds of Pythons, and each would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

test: $(TEST_TOOLS)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m "not sweep"

sweep: $(TEST_TOOLS)
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m sweep

gpu-check: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.gpu_check $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(NATIVE_SOURCES) grader/toolchains/cuda_cpp/*.[ch]
	$(BIN)/mypy
	$(BIN)/lint-imports

vendor: node_modules/.installed
	npm run bundle

node_modules/.installed: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("kernelgrade needs Python 3.11 to 3.14: set PYTHON." if not (3, 11) <= sys.version_info < (3, 15) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(INSTALLED_FROM) | $(BIN)/pip
	$(BIN)/python -m pip install --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.installed-dev: $(INSTALLED_FROM) | $(BIN)/pip
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	@touch $@ $(VENV)/.installed
