export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
CORES ?= 2
# Each benchmark's input is this many times its standard size.
SCALE ?= 1

.PHONY: demo test lint bench compiler

demo: .venv/installed compiler
	$(BIN)/snakemake --cores $(CORES)

test: .venv/installed-dev compiler
	@# The tests start Python some thousand times, and it may be set not to keep what it compiles.
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports

bench: .venv/installed-bench compiler
	$(BIN)/python -m benchmarks --scale $(SCALE) $(ONLY)

compiler: .venv/pyvenv.cfg
	@envs/get-compiler

.venv/pyvenv.cfg:
	@envs/make-venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ .venv/installed
