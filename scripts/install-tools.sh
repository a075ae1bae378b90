#!/bin/sh
# Installs the programs that some tests and checks need: those that are named, or else all.
# Chromium comes from Debian. The others go to Kiln's cache folder, where the tests look for them.
set -eu

cache="${XDG_CACHE_HOME:-$HOME/.cache}/kiln"

fail() { echo "$*" >&2; exit 1; }

# Each takes the package's name and version, and installs it in $folder.
from_conda() {
  command -v micromamba >/dev/null || fail "micromamba is needed to install $1."
  micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$1"
}

from_pypi() {
  python3 -c 'import ensurepip, sys; assert sys.version_info >= (3, 10)' 2>/dev/null ||
    fail "Python 3.10 or later is needed for $1, with venv (on Debian, python3-venv)."
  python3 -m venv "$folder"
  "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$1"
}

# A mark that is written last tells a whole installation of this version from any other.
install() {
  folder=$cache/$tool
  [ "$(cat "$folder/installed" 2>/dev/null)" != "$2" ] || return 0
  rm -rf "$folder"
  "$1" "$2"
  echo "$2" >"$folder/installed"
}

install_chromium() {
  ! command -v "${KILN_CHROMIUM:-chromium}" >/dev/null || return 0
  command -v apt-get >/dev/null || fail "Put chromium on PATH, or name it in KILN_CHROMIUM (this script knows only apt)."
  sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq || echo "Some package lists could not be updated; going on." >&2
  $sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=120 install -y -qq --no-install-recommends chromium fonts-dejavu-core
}

[ $# -gt 0 ] || set -- chromium zig seaweedfs compose judge0-sdk cexpl schemathesis
for tool; do
  case $tool in
    chromium) install_chromium ;;
    zig) install from_conda zig=0.15 ;;
    seaweedfs) install from_conda seaweedfs=4 ;;
    compose) install from_conda docker-compose=5 ;;
    judge0-sdk) install from_pypi judge0==0.0.8 ;;
    cexpl) install from_pypi cexpl==0.1.0 ;;
    schemathesis) install from_pypi 'schemathesis==4.*' ;;
    *) fail "there is no tool called $tool" ;;
  esac
done
