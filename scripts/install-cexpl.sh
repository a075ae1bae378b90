#!/bin/sh
# Installs cexpl, a command-line client of Compiler Explorer, where that protocol's tests look for it.
set -eu

folder="${XDG_CACHE_HOME:-$HOME/.cache}/kiln/cexpl"
[ -x "$folder/bin/cexpl" ] && exit 0
python3 -m venv "$folder"
"$folder/bin/pip" install --quiet --disable-pip-version-check cexpl==0.1.0
