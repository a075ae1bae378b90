#!/bin/sh
# Installs whatever Kiln needs and this machine lacks, then builds Kiln if its sources have changed.
# With everything in place it only looks at a few files.
#
#   --system    only the system's packages
#   --package   only the build, with the libraries' declarations
set -eu
cd "$(dirname "$0")/.."

OLDEST_LLVM=16
PREFERRED_LLVM=19
# Small, and they let C that includes <stdio.h> compile for the other targets.
CROSS_HEADERS="libc6-dev-amd64-cross libc6-dev-arm64-cross libc6-dev-riscv64-cross wasi-libc"

say() { echo "kiln setup: $*" >&2; }
fail() { say "$*"; exit 3; }
has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "this needs root, and there is no sudo; as root, run: sh $PWD/scripts/setup.sh --system"
  fi
}

# Sets $newest to the version of the newest complete LLVM, or to 0.
find_llvm() {
  newest=0
  for folder in /usr/lib/llvm-*; do
    if [ -x "$folder/bin/clang" ] && [ -x "$folder/bin/llvm-link" ] && [ "${folder##*-}" -gt $newest ]; then
      newest=${folder##*-}
    fi
  done
}

has_sanitizers() {
  set -- /usr/lib/llvm-$newest/lib/clang/*/lib/*/libclang_rt.asan*.a
  [ -e "$1" ]
}

# Prints those of the packages that apt has.
available() {
  for package; do
    if LC_ALL=C apt-cache policy "$package" | grep -q 'Candidate: [0-9]'; then echo "$package"; fi
  done
}

llvm_packages() {
  version=$PREFERRED_LLVM
  if [ -z "$(available clang-$version)" ]; then
    version=$(apt-cache pkgnames clang- | sed -n 's/^clang-\([0-9][0-9]*\)$/\1/p' | sort -n | tail -n 1)
  fi
  [ "${version:-0}" -ge $OLDEST_LLVM ] ||
    fail "apt has no LLVM $OLDEST_LLVM or later; Kiln needs Debian 12, Ubuntu 24.04 or newer"
  native="libc6-dev-$(dpkg --print-architecture)-cross"
  echo "clang-$version llvm-$version" $(available libclang-rt-$version-dev binutils-gold $CROSS_HEADERS | grep -vx "$native")
}

install_system_packages() {
  packages=
  has bwrap || packages="$packages bubblewrap"
  has redis-server || [ -n "${KILN_REDIS_URL:-}" ] || packages="$packages redis-server"
  [ -x /usr/bin/time ] || packages="$packages time"
  llvm= optional=
  find_llvm
  if [ -n "${KILN_LLVM_DIR:-}" ]; then
    :
  elif [ $newest -lt $OLDEST_LLVM ]; then
    llvm=" LLVM"
  elif ! has_sanitizers && has apt-get && { [ "$(id -u)" = 0 ] || has sudo; }; then
    # Kiln starts without them, so they are no reason to fail.
    optional=libclang-rt-$newest-dev
  fi
  [ -n "$packages$llvm$optional" ] || return 0

  has apt-get || fail "please install:$packages$llvm (this script knows only apt)"
  say "missing:$packages$llvm${optional:+ $optional}"
  as_root apt-get update -qq >&2 || say "some package lists could not be updated; going on with the rest"
  if [ -n "$llvm" ]; then packages="$packages $(llvm_packages)"; fi
  for package in $(available $optional); do packages="$packages $package"; done
  [ -n "$packages" ] || return 0
  say "installing with apt-get:$packages"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=120 install -y -qq --no-install-recommends $packages >&2

  case "$packages" in *redis-server*)
    if [ -d /run/systemd/system ]; then
      say "turning off the Redis service that the package started; Kiln runs a private one"
      as_root systemctl disable --now redis-server >&2 || true
    fi
  esac
}

install_npm_packages() {
  # npm writes this file last.
  [ -z "$(find package-lock.json -newer node_modules/.package-lock.json 2>&1)" ] && return 0
  say "installing the npm packages"
  npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error >&2
}

build() {
  [ -f dist/kiln.js ] && [ -z "$(find src workers runtime scripts examples package.json -newer dist/build.json 2>&1)" ] && return 0
  say "building"
  node scripts/build.js
}

case ${1:-} in
  --system)
    install_system_packages
    ;;
  # npm asks for this before each `npx kiln` too, perhaps beside a server that runs from dist/.
  --package)
    build
    [ -d dist/lib/types ] || node_modules/.bin/tsc -p tsconfig.package.json >&2 || {
      rm -rf dist/lib/types
      exit 1
    }
    ;;
  *)
    install_system_packages
    install_npm_packages
    build
    ;;
esac
