#!/bin/sh
# Installs Docker Compose from conda-forge, where the tests of docker-compose.yml look for it.
set -eu

folder="${XDG_CACHE_HOME:-$HOME/.cache}/kiln/compose"
[ -x "$folder/bin/docker-compose" ] && exit 0
if ! command -v micromamba >/dev/null; then
  echo "micromamba is needed to install Docker Compose. Or install it as Docker's plugin yourself." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$folder" --channel conda-forge 'docker-compose=5'
