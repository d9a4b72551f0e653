#!/usr/bin/env bash
# Runs the tests with each dependency at the lowest version that pyproject.toml allows.
# Usage: scripts/check_lower_bounds.sh [pytest's arguments]. EXTRAS="encoder pomegranate" adds those extras' bounds.
# The environment is kept in build/, so a failed test can be run again quickly.
set -euo pipefail
cd "$(dirname "$0")/.."
export VIRTUAL_ENV=$PWD/build/lower-bounds
PATH=$VIRTUAL_ENV/bin:$PATH

# The oldest releases have wheels for the oldest Python alone.
test -x "$VIRTUAL_ENV/bin/python" || python3.11 -m venv "$VIRTUAL_ENV"
pip install --quiet uv
extras=()
for extra in ${EXTRAS:-}; do extras+=(--extra "$extra"); done
uv pip compile --quiet --resolution lowest-direct pyproject.toml ${extras[@]+"${extras[@]}"} >"$VIRTUAL_ENV/lowest.txt"
uv pip install --quiet --requirement "$VIRTUAL_ENV/lowest.txt" --editable ".[test]"

# A version above its bound means that another dependency forbids the bound, which should then be raised.
uv pip tree --package seqkern --depth 1 --show-version-specifiers
python -m pytest -q --numprocesses 2 --dist loadfile "$@"
