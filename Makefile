PYTHON ?= python3
BIN := .venv/bin
TOO_OLD := import sys; sys.exit(sys.version_info >= (3, 11))

.PHONY: run test lint gpu

run: .venv/installed
	$(BIN)/sgg-lens $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

gpu: .venv/installed-dev
	$(BIN)/python -m benchmarks.gpu $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

.venv/installed: requirements.txt pyproject.toml
	@if $(BIN)/python -c '$(TOO_OLD)' 2>/dev/null; then rm -r .venv; fi
	@if [ ! -e $(BIN)/pip ] && $(PYTHON) -c '$(TOO_OLD)'; then \
		echo "SGG Lens needs Python 3.11 or later, but $(PYTHON) is $$($(PYTHON) --version 2>&1)."; \
		echo "Name a later one, as in: make run PYTHON=python3.12"; exit 1; fi
	@[ -e $(BIN)/pip ] || $(PYTHON) -m venv .venv
	$(BIN)/pip install -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -e ".[dev]"
	$(BIN)/pip install --no-deps sgbench==1.0.0
	touch $@
