# Every target sets up .venv by itself, with the machine's python3 and pip.
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --prefer-binary --constraint envs/constraints.txt
PYTEST := $(BIN)/python -m pytest -q --numprocesses 2 --dist loadfile
ALGORITHMS := $(addprefix tests/,classifiers clustering embeddings features hmm kernels mixtures)

.PHONY: demo test check coverage bench reference leaderboard extras

demo: .venv/.core
	$(BIN)/seqkern reproduce --config corpora=demo

test: .venv/.test
	$(PYTEST)

check: .venv/.check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint --config corpora=demo

# The algorithms run with Numba off, so that compiled lines are counted. Whole jobs would take hours that way.
coverage: .venv/.test extras
	NUMBA_DISABLE_JIT=1 $(PYTEST) $(ALGORITHMS) --cov --cov-report=
	$(PYTEST) $(addprefix --ignore=,$(ALGORITHMS)) --cov --cov-append --cov-report=term:skip-covered --cov-fail-under=90

bench: .venv/.bench
	$(BIN)/python -m benchmarks.hot_paths

.PHONY: docs
docs: .venv/.docs
	rm -rf site docs/sphinx/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/sphinx . site
	@echo "Open site/index.html"

leaderboard: .venv/.bench .venv/.encoder
	$(BIN)/snakemake leaderboard report

reference: .venv/.core
	$(BIN)/snakemake reproduce-all
	$(BIN)/python scripts/copy_reference.py

extras: .venv/.pomegranate .venv/.encoder

# Snakemake's immutables has no wheel for Python 3.14. With `true` for a compiler, it installs as plain Python.
.venv/.core: pyproject.toml envs/constraints.txt
	test -x $(BIN)/python || python3 -m venv .venv
	CC=true $(PIP) --no-cache-dir immutables
	$(PIP) --editable ".[workflow]"
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.%: .venv/.core
	$(PIP) --editable ".[$*]"
	touch $@
