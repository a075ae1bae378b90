#!/bin/sh
# Grades the class, whose files are named after their verdicts, in the caller's cgroup.
#   check.sh cgroup | check.sh serve | check.sh polling REASON
set -eu
cd /opt/kiln/cgroup-v2
export KILN_DATA_DIR=/var/tmp/kiln-$(id -u) KILN_COMPILE_SECONDS=300
KILN="node ../dist/kiln.js"

fail() { echo "$*"; exit 1; }

# Keeps what Kiln said in the log too.
expect() {
  echo "$said"
  case $said in *"$1"*) ;; *) fail "expected: $1" ;; esac
}

grade() {
  said=$($KILN grade problem --class class --report csv "$@")
  for file in $(ls class); do
    name=${file%.c} verdict=${file%%[-.]*}
    [ "$mode $name" != "polling memory_limit-files" ] || verdict=accepted
    echo "$said" | grep -q "^$name,$verdict," || fail "$said
$name is not $verdict"
  done
  echo "$said"
}

mode=$1
cat /proc/self/cgroup
case $mode in
cgroup)
  said=$($KILN doctor) || true
  expect "measured by cgroup v2"
  grade
  ;;
polling)
  said=$($KILN doctor) || true
  expect "no cgroup can be had ($2"
  grade
  ;;
serve)
  url=http://127.0.0.1:8080
  KILN_WORKERS=2 KILN_SLOTS=2 $KILN serve &
  ready="fetch('$url/readyz').then((reply) => reply.text()).then(console.log)"
  until said=$(node -e "$ready" 2>/dev/null); do
    kill -0 $! || fail "the server ended"
    sleep 10
  done
  expect '"workers":2,"accounting":"cgroup v2"'
  $KILN problems add problem --url $url
  grade --url $url
  kill $!
  wait $!
  ;;
esac

# Here, because systemd clears a unit's groups away when it stops.
left=$(find /sys/fs/cgroup -type d -name 'kiln-*-*')
[ -z "$left" ] || fail "left behind: $left"
