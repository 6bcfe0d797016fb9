# shellcheck shell=bash
# Sourced: puts pytest, ruff and mypy into build/python-tools, unless they are there already.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

python_tools=$PWD/build/python-tools
if ! cmp -s python/requirements-dev.txt "$python_tools/installed"; then
  say "Installing Python's test and lint tools into build/python-tools"
  python3 -m venv --clear "$python_tools"
  "$python_tools/bin/python" -m pip install --quiet --disable-pip-version-check \
    -r python/requirements-dev.txt >&2
  cp python/requirements-dev.txt "$python_tools/installed"
fi
