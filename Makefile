PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
UV := $(BIN)/python -m uv

.PHONY: all test test-fast setup check lock manual results

all: $(INSTALLED)
	$(BIN)/python -m snakemake --cores 8 all

test: $(INSTALLED)
	$(BIN)/python -m pytest -n auto --maxprocesses 8 --dist worksteal

test-fast: $(INSTALLED)
	$(BIN)/python -m pytest -m fast

setup: $(INSTALLED)

check: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/verible-verilog-format --flagfile=rtl/format.flags --verify --inplace rtl/*/*.sv
	$(BIN)/python -m gatewright.eda.lint

# The tables of settings and registers in the docs.
manual: $(INSTALLED)
	$(BIN)/python -m gatewright.report.manual

# After a run at the scale `paper`: its figures go into the docs, and its jobs' needs into the SLURM profile.
results: $(INSTALLED)
	$(BIN)/python -m gatewright.report.publish

# Keeps the versions that the lock file has, wherever pyproject.toml still allows them.
lock: $(BIN)/uv
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev --output-file requirements.lock pyproject.toml

# Without bytecode, each job would compile PyTorch anew wherever PYTHONDONTWRITEBYTECODE is set.
$(INSTALLED): requirements.lock pyproject.toml | $(BIN)/uv
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock --editable .
	touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Gatewright needs Python 3.11 or later. Name one: make PYTHON=python3.11"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.14.0
