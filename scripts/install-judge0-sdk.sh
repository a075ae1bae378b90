#!/bin/sh
# Installs Judge0's Python SDK from PyPI, where the tests of that protocol look for it.
set -eu

version=0.0.8
folder="${XDG_CACHE_HOME:-$HOME/.cache}/kiln/judge0-sdk"
"$folder/bin/python" -I -c "import judge0, importlib.metadata as m; assert m.version('judge0') == '$version'" 2>/dev/null && exit 0
if ! python3 -c 'import ensurepip, sys; assert sys.version_info >= (3, 10)' 2>/dev/null; then
  echo "Python 3.10 or later is needed for Judge0's SDK, with venv (on Debian, python3-venv)." >&2
  exit 1
fi
python3 -m venv --clear "$folder"
"$folder/bin/python" -m pip install --quiet --disable-pip-version-check "judge0==$version"
