#!/usr/bin/env bash
# Shows that the simulation catches bugs: breaks one rule at a time in a copy of the tree, and
# requires the simulation to fail.
set -euo pipefail

root=$(git rev-parse --show-toplevel)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C "$copy" -x
cd "$copy"
./run build 2>build.log

# mutant NAME FILE OLD NEW
mutant() {
  local original
  original=$(<"$2")
  [[ $original == *"$3"* ]] || { echo "$1: $2 no longer holds the text to replace"; exit 1; }
  echo "${original/"$3"/"$4"}" >"$2"
  ./run exec cmake --build build --target server_test >build.log || { cat build.log; exit 1; }
  if build/tests/server_test --gtest_filter='Simulation*' >test.log; then
    echo "$1: NOT CAUGHT"
    exit 1
  fi
  echo "$1: caught with $(grep -om1 'RUNCTL_FIRST_SEED=[0-9]*' test.log)"
  cp "$root/$2" "$2"
}

mutant "fencing (any attempt may write)" server/coordinator/training.cc \
  'run.attempt == attempt.number()' 'attempt.number() > 0'
mutant "ordering (verdicts skip a pending result)" server/policy/verdicts.cc \
  $'result.step;\n      break;' $'standing.waiting_for.value_or(result.step);\n      continue;'
mutant "pinning (pending checkpoints may go)" server/coordinator/settle.cc \
  '{.first_pending = standing.waiting_for}' '{}'
