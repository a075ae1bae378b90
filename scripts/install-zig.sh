#!/bin/sh
# Installs Zig 0.15 from conda-forge, where the tests of the Zig back end look for it.
set -eu

folder="${XDG_CACHE_HOME:-$HOME/.cache}/kiln/zig"
[ -x "$folder/bin/zig" ] && exit 0
if ! command -v micromamba >/dev/null; then
  echo "micromamba is needed to install Zig. Or put Zig 0.15 on PATH yourself." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$folder" --channel conda-forge 'zig=0.15'
