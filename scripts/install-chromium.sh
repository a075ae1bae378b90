#!/bin/sh
# Installs Debian's Chromium, which the tests and the benchmark of the playground drive.
set -eu

command -v "${KILN_CHROMIUM:-chromium}" >/dev/null && exit 0
if ! command -v apt-get >/dev/null; then
  echo "Put chromium on PATH, or name it in KILN_CHROMIUM (this script knows only apt)." >&2
  exit 1
fi
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq || echo "Some package lists could not be updated; going on." >&2
$sudo env DEBIAN_FRONTEND=noninteractive \
  apt-get -o DPkg::Lock::Timeout=120 install -y -qq --no-install-recommends chromium fonts-dejavu-core
