#!/bin/bash
# Installs a wheel and the git URL into clean environments outside the checkout, with the oldest and the newest
# dependencies that pyproject.toml admits, and runs self-test in each. Needs uv and xvfb.
# Usage: check-installs.sh PYTHON...
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
uv build -q --wheel --out-dir . "$checkout"

for python in "$@"; do
  for resolution in lowest-direct highest; do
    uv pip compile -q --python "$python" --only-binary :all: --resolution "$resolution" "$checkout/pyproject.toml" >pins.txt
    for source in ./*.whl "git+file://$checkout"; do
      uv venv -q --clear --python "$python" env
      uv pip install -q --python env --constraint pins.txt "$source"
      SPLINEFIT_HOME=$work/home xvfb-run -a -s "-screen 0 1600x1000x24" env/bin/splinefit self-test >log.txt || { cat log.txt; exit 1; }
      echo "ok: $(env/bin/python -V), $resolution ($(grep -E '^(pyside6-ess|numpy|scipy|numba)' pins.txt | xargs)), ${source%%:*}"
    done
  done
done
