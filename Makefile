.DEFAULT_GOAL := help
.PHONY: help install reproduce baselines regression suite pictures test lint bench ui readme lock

VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$p -c '$(SUPPORTED)' 2>/dev/null && echo $$p && break; done)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-11s %s\n", $$1, $$2 }' Makefile
	@echo '  Pass overrides as ARGS, such as: make reproduce ARGS="split.repeats=1"'

install: $(READY) ## Set up .venv from the lock file

$(READY): requirements.lock pyproject.toml
	@test -n "$(PYTHON)" || { echo "error: Python 3.11 to 3.14 is needed; install one, or set PYTHON=/path/to/it" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

reproduce: $(READY) ## Repeat the article's study, beside the baselines
	$(BIN)/kernel-study experiment=article $(ARGS)

baselines: $(READY) ## Test what is said of the classic classifiers
	$(BIN)/kernel-study experiment=baselines $(ARGS)

regression: $(READY) ## Predict the quality score itself
	$(BIN)/kernel-study experiment=regression $(ARGS)

suite: $(READY) ## Compare the kernels over many data sets
	$(BIN)/kernel-study experiment=suite $(ARGS)

pictures: $(READY) ## Draw the pictures that explain the kernels
	$(BIN)/kernel-study pictures $(ARGS)

ui: $(READY) ## Open the MLflow UI on loopback
	$(BIN)/kernel-study ui $(ARGS)

test: $(READY) ## Run the tests
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: $(READY) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(READY) ## Time the search against its peers; ARGS=calibration checks the intervals
	$(BIN)/python -m benchmarks $(ARGS)

readme: $(READY) ## Rewrite the results in README.md and docs/ from real runs
	$(BIN)/python docs/refresh.py

lock: ## Pin the dependencies again; needs uv
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
