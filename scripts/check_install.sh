#!/usr/bin/env bash
# Installs the last commit into a new environment, in a path with spaces, and runs the commands from there.
# Usage: scripts/check_install.sh PYTHON wheel|git
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/my project"
cd "$scratch/my project"

"$1" -m venv "my env"
PATH="$PWD/my env/bin:$PATH"
source="git+file://$checkout"
if [ "$2" = wheel ]; then
  pip wheel --quiet --no-deps "$source"
  source=$(echo seqkern-*.whl)
fi
# Any attempt to compile fails.
CC=false pip install --quiet --no-cache-dir "$source"

seqkern evaluate "${DATA:-demo-letters}" --out "my results"
seqkern train "${DATA:-demo-letters}" --out "my model"
seqkern predict "my model" "${DATA:-demo-letters}" >predictions.csv
head -3 predictions.csv
# Only on Python 3.14 does this add anything.
CC=true pip install --quiet --no-cache-dir "snakemake>=9.27,<10"
seqkern reproduce --config corpora=demo
test -s results/demo/report.html
echo "Installed from $2 on $(python --version): all commands ran."
