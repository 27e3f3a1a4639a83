PYTHON ?= python3
BIN := .venv/bin

READERS := 0.13.3 0.19.1 1.0.0

.PHONY: sweep test lint install readers reference lock

sweep: install  ## The main job. Pass options as ARGS="--corpus my.txt".
	@$(BIN)/toksweep run $(ARGS)

test: install
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: .venv/.installed

.venv/.installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	@$(BIN)/python -m compileall -q workflow/toksweep
	@touch $@

readers: $(READERS:%=.venv/readers/%)  ## Other versions of tokenizers, for the tests to load files in.

.venv/readers/%: | install
	$(BIN)/pip install --quiet --no-deps --only-binary :all: --target $@ tokenizers==$*

reference: install  ## Record the default sweep as the one that CI reproduces.
	$(BIN)/toksweep run
	mkdir -p results/reference
	cp results/instructions/manifest.json results/instructions/leaderboard.csv results/reference/

lock:  ## Pin the newest versions. Needs uv.
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet --output-file requirements.lock
