#!/usr/bin/env bash
# Checks that what pip would choose needs no compiler, on each supported Python and platform. It installs nothing.
# Needs uv: pip install uv
set -euo pipefail
cd "$(dirname "$0")/.."
export MACOSX_DEPLOYMENT_TARGET=14.0
failed=0

# In two steps, since pip takes a new release's source before an old one's wheel.
check() {
  local title="$platform, Python $python, $1" plain_python=$2
  local resolve=(uv pip compile --quiet --python "$(command -v python3)" --python-platform "$platform" --python-version "$python")
  if "${resolve[@]}" pyproject.toml "${@:3}" |
    "${resolve[@]}" - --only-binary :all: --no-binary "$plain_python" >/dev/null; then
    echo "no compiler: $title"
  else
    echo "NEEDS A COMPILER: $title"
    failed=1
  fi
}

for platform in {x86_64,aarch64}-manylinux_2_28 {x86_64,aarch64}-apple-darwin x86_64-pc-windows-msvc; do
  for python in 3.11 3.12 3.13 3.14; do
    # Numba has no wheel there at all.
    [ "$platform $python" != "x86_64-apple-darwin 3.14" ] || continue
    # connection-pool has no wheel but is plain Python, and the Makefile installs immutables as that.
    check "pip install" connection-pool
    check "make test check" connection-pool,immutables --extra test --extra check --constraint envs/constraints.txt
  done
done
exit $failed
