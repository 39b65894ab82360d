#!/usr/bin/env bash
# Records what the present build stores, into the new folder $1.
set -euo pipefail

# Under a host name of its own, so that this machine's is not recorded.
if [[ $(hostname) != host ]]; then
  # shellcheck disable=SC2016 # The inner shell expands these.
  exec unshare --map-root-user --uts bash -c 'hostname host && exec "$0" "$@"' "$0" "$@"
fi

mkdir "$1"
out=$(realpath "$1")
work=$(mktemp -d)
cd "$work"
export RUNCTL_HOME=$work/home
trap 'runctl down; rm -rf "$work"' EXIT

data=$(python -c 'import importlib.util as u; print(u.find_spec("sklearn").origin)')
tail -n +2 "$(dirname "$data")/datasets/data/iris.csv" >iris.csv
# This path is absolute, as a stored one must be, and yet leads to wherever the daemons run.
cat >iris.yaml <<'SPEC'
data: {train: /proc/self/cwd/iris.csv, label: -1, test_fraction: 0.2}
model: {mlp: {hidden: [4]}}
train: {batch_size: 16, max_steps: 10}
evaluation: {every: 5 steps}
SPEC
runctl up --detach --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0
runctl submit iris.yaml --follow
python - >"$out/expected.json" <<'PYTHON'
import json, subprocess
read = lambda command: json.loads(subprocess.check_output(["runctl", command, "iris", "-o", "json"]))
expected = {command: read(command) for command in ("status", "metrics", "events")}
del expected["status"]["best"]["path"]
print(json.dumps(expected))
PYTHON
python - <<'PYTHON'
import runctl
with runctl.init("script", params={"sizes": [1, 2.0]}) as run:
    run.report(3, {"loss": 0.5})
    with run.checkpoint(3) as folder:
        (folder / "state").write_text("three")
PYTHON
runctl gc --older-than 1d # Folds the write-ahead log into the database.
runctl down
mkdir "$out/home"
cp -r home/runctl.db home/artifacts "$out/home"
