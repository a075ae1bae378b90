#!/bin/sh
# Installs Kiln in empty folders, from `npm pack` and from a git URL, and uses it as its users would.
set -eu
cd "$(dirname "$0")/.."
sh scripts/setup.sh
root=$PWD
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill $server; wait $server; } || true; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

unset KILN_URL KILN_KEY KILN_HOST KILN_REDIS_URL KILN_S3_URL KILN_WORKERS
export npm_config_prefer_offline=true npm_config_audit=false npm_config_fund=false
export npm_config_loglevel=error

fail() { echo "check-package: $*" >&2; exit 1; }

# Packing builds anew, so it works on a copy, which has the changes that are not yet committed too.
copy_sources() {
  mkdir "$work/kiln"
  git ls-files -z --cached --others --exclude-standard |
    tar -c --null --ignore-failed-read -T - | tar -x -C "$work/kiln"
  cd "$work/kiln"
  git init -q
  git add -A
  git -c user.name=check -c user.email=check@localhost commit -q --no-gpg-sign --no-verify -m Copy
  ln -s "$root/node_modules" node_modules
}

serve() {
  KILN_PORT=0 $kiln serve >/dev/null 2>said &
  server=$!
  for _ in $(seq 600); do
    url=$(sed -n 's/.*listening on \([^ ,]*\),.*/\1/p' said)
    [ -z "$url" ] && kill -0 $server 2>/dev/null || break
    sleep 0.1
  done
  [ -n "$url" ] || fail "the server did not start: $(cat said)"
}

check() {
  mkdir "$work/$1"
  cd "$work/$1"
  echo '{}' >package.json
  npm install "$2" >/dev/null
  export KILN_DATA_DIR="$PWD/data"
  kiln=node_modules/.bin/kiln
  examples=node_modules/kiln/examples

  # The benchmark's peer is under the GPL.
  ! find node_modules -ipath '*kaitai*' | grep . || fail "Kaitai is installed"
  ! grep -ril kaitai node_modules/kiln/dist || fail "Kaitai is bundled"
  $kiln setup 2>said || fail "kiln setup: $(cat said)"
  $kiln compile $examples/fib.mc --emit executable -o fib
  ./fib | grep -qx 34 || fail "fib is wrong"
  $kiln compile $examples/formats/png.bgn --emit python | grep -q '^class Png' || fail "no Python"
  $kiln compile $examples/formats/png.bgn --backend $examples/backends/markdown.mjs |
    grep -q '# Png' || fail "no Markdown"
  $kiln grade $examples/problems/sum $examples/class/student-1.cpp >said 2>&1 || fail "$(cat said)"

  cp "$root/test/package/user.mts" .
  "$root/node_modules/.bin/tsc" --strict --module nodenext --target es2023 --types "" user.mts
  serve
  node user.mjs "$url"
  kill $server
  wait $server
  server=
  echo "ok    installed from $1"
}

copy_sources
tarball=$work/$(npm pack --pack-destination "$work" | tail -n 1)
check npm-pack "$tarball"
check git "git+file://$work/kiln"
