#!/usr/bin/env bash
# Writes the Python package's message classes, or with --check fails if they are out of date. They
# are committed so that pip can install the package from a checkout.
set -euo pipefail

cd "$(dirname "$0")/.."
# shellcheck source=scripts/environment.sh
source scripts/environment.sh
oldest=$(environment_for client/python/oldest.yml)
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
"$oldest/bin/protoc" -I proto --python_out="$out" --pyi_out="$out" proto/runctl/v1/*.proto
echo '"""The messages of proto/runctl/v1, written by scripts/python_protos.sh."""' >"$out/runctl/v1/__init__.py"

package=client/python/src/runctl
if [[ ${1:-} != --check ]]; then
  rm -rf $package/v1
  mv "$out/runctl/v1" $package/
elif ! diff --recursive --brief --exclude __pycache__ "$out/runctl/v1" $package/v1; then
  fail "the Python messages are out of date; run scripts/python_protos.sh"
fi
