PYTHON ?= python3
BIN := .venv/bin
PACKAGES := core models spiders tasks flows app

# `cuda` installs the build of torch that uv.lock records. `cpu` installs the same version without CUDA.
TORCH ?= $(if $(shell [ "$$(uname)" = Linux ] && ! nvidia-smi --list-gpus >/dev/null 2>&1 && echo yes),cpu,cuda)
# The uv options that select the index of the CPU build.
TORCH_CPU_INDEX ?= --torch-backend cpu

IS_SUPPORTED := -c 'import sys; sys.exit(sys.version_info < (3, 15))'
get_locked_version = $(shell sed -n '/^name = "$(1)"$$/{n;s/version = "\(.*\)"/\1/p;}' uv.lock)
SKIP_CUDA = $(shell sed -nE 's/^name = "(torch|triton|(cuda|nvidia)-.*)"$$/--no-install-package \1/p' uv.lock)
# sentencex has no macOS wheel for Python 3.15. On Linux nothing may be compiled.
WHEELS_ONLY = $(if $(filter Linux,$(shell uname)),--no-build)
SYNC = $(BIN)/uv sync --quiet --locked --inexact --compile-bytecode --extra dev --python $(BIN)/python $(WHEELS_ONLY)

.PHONY: install demo test lint lock

install: .venv/installed

# An environment that an older Python made is replaced.
.venv/bootstrapped: .python-version
	$(if $(shell $(PYTHON) $(IS_SUPPORTED) 2>/dev/null && echo yes),,$(error mediastance needs Python 3.15 or later, \
	    and `$(PYTHON)` is $(or $(shell $(PYTHON) --version 2>/dev/null),missing); install it, or set PYTHON=/path/to/python3.15))
	@$(BIN)/python $(IS_SUPPORTED) 2>/dev/null || $(PYTHON) -m venv --clear .venv
	@$(BIN)/python -c "import pip" 2>/dev/null || $(BIN)/python -m ensurepip >/dev/null
	@$(BIN)/python -m pip install --quiet --only-binary :all: uv==$(call get_locked_version,uv)
	@touch $@

.venv/installed: .venv/bootstrapped pyproject.toml uv.lock
	@echo "Installing into .venv, with TORCH=$(TORCH)."
ifeq ($(TORCH),cpu)
	@$(SYNC) $(SKIP_CUDA)
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build --compile-bytecode $(TORCH_CPU_INDEX) \
	    torch==$(call get_locked_version,torch) && $(BIN)/python -c 'import torch' || { \
	    echo "The CPU build of torch is unavailable; installing the CUDA build, which also runs on the CPU."; \
	    $(SYNC) --no-install-package triton; }
else
	@$(SYNC)
endif
	@touch $@

demo: install
	$(BIN)/mediastance demo

# Many tests start Python, which takes several times as long without cached bytecode.
test: export PYTHONDONTWRITEBYTECODE =
test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# mypy cannot follow setuptools' package-dir mapping, so it reads the source through a symbolic link.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	links=$$(mktemp -d) && trap 'rm -r "$$links"' EXIT && ln -s "$(CURDIR)" "$$links/mediastance" && cd "$$links" && \
	"$(abspath $(BIN))/mypy" --config-file mediastance/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" \
	    $(addprefix -p mediastance.,$(PACKAGES))
	$(if $(wildcard .importlinter),$(BIN)/lint-imports)

lock: .venv/bootstrapped
	$(BIN)/uv lock --upgrade --python $(BIN)/python
