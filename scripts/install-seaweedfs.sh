#!/bin/sh
# Installs SeaweedFS from conda-forge, where the tests of the S3 store and the soak look for it.
set -eu

folder="${XDG_CACHE_HOME:-$HOME/.cache}/kiln/seaweedfs"
if [ -x "$folder/bin/weed" ] || command -v weed >/dev/null; then exit 0; fi
if ! command -v micromamba >/dev/null; then
  echo "micromamba is needed to install SeaweedFS. Or put its \`weed\` on PATH yourself." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$folder" --channel conda-forge seaweedfs
