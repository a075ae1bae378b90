#!/bin/sh
# Runs Schemathesis against a local server: no 5xx, and no answer that breaks the OpenAPI document.
# Usage: check-api.sh [EXAMPLES for each operation] [SEED]
set -eu
cd "$(dirname "$0")/.."

tool="${XDG_CACHE_HOME:-$HOME/.cache}/kiln/schemathesis"
if [ -z "${KILN_CHECK_FOLDER:-}" ]; then
  sh scripts/install-tools.sh schemathesis
  sh scripts/setup.sh
  KILN_CHECK_FOLDER=$(mktemp -d)
  export KILN_CHECK_FOLDER
  trap 'rm -rf "$KILN_CHECK_FOLDER"' EXIT
  # With loopback as its only network, no made-up callbackUrl can reach anyone.
  bwrap --dev-bind / / --unshare-net --die-with-parent sh scripts/check-api.sh "$@"
  exit
fi

kiln=$PWD/dist/kiln.js
cd "$KILN_CHECK_FOLDER"
env -i PATH="$PATH" HOME="$HOME" KILN_DATA_DIR=data KILN_LOG_LEVEL=error node "$kiln" serve 2>said &
server=$!
trap 'kill $server; wait $server' EXIT
until grep -q listening said; do
  kill -0 $server || { cat said >&2; exit 3; }
  sleep 0.2
done
"$tool/bin/schemathesis" run http://127.0.0.1:8080/docs/json --max-examples "${1:-25}" --seed "${2:-1}" \
  --checks not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance \
  --suppress-health-check all --request-timeout 60 --warnings off --no-color
