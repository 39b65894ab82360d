#!/usr/bin/env bash
# Lends an allocation to a runctl server: a worker on each node, and an evaluator on the first.
# Jobs of one name run in turn, so submit several to go on past the time limit.
#SBATCH --job-name=runctl
#SBATCH --dependency=singleton
#SBATCH --ntasks-per-node=1
#SBATCH --time=4:00:00
set -euo pipefail

# Seconds before the time limit at which the runs are handed back. Keep it above the workers' --grace.
margin=${RUNCTL_SLURM_MARGIN:-120}
idle=${RUNCTL_SLURM_IDLE:-5m}

end=$(SLURM_TIME_FORMAT=%s squeue --noheader --job "$SLURM_JOB_ID" --format "%A %e" |
  awk -v job="$SLURM_JOB_ID" '$1 == job { print $2; exit }')
[[ $end != NONE && $end != N/A ]] || end=$(($(date +%s) + 10 ** 8)) # There is no limit.
if [[ ! $end =~ ^[0-9]+$ ]]; then
  echo "squeue does not say when job $SLURM_JOB_ID ends" >&2
  exit 1
fi
left() { echo $((end - margin - $(date +%s))); }
if (($(left) <= 0)); then
  echo "the time limit must be more than RUNCTL_SLURM_MARGIN, $margin seconds" >&2
  exit 2
fi

# Without an evaluator the trainers would wait out the allocation.
keep_evaluating() {
  trap 'kill $! 2>/dev/null; wait; exit' TERM
  while true; do
    runctl-evaluator &
    wait $!
    sleep 1
  done
}
(set +e; keep_evaluating) &
evaluator=$!
trap 'kill "$evaluator" 2>/dev/null || true' EXIT
# Slurm's own warning signal would reach every process of a run, and end its data loaders.
# shellcheck disable=SC2016 # Each node expands them.
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --wait=0 bash -c '
  if ((SLURM_JOB_NUM_NODES > 1)); then
    export RUNCTL_WORKER_ADVERTISE=${RUNCTL_WORKER_ADVERTISE:-$(hostname -I | cut -d" " -f1)}
  fi
  exec runctl-worker "$@"' worker --exit-after "$(left)s" --exit-when-idle "$idle"

kill "$evaluator"
wait "$evaluator" || true
# The last checkpoints and the tests may still be waiting.
if (($(left) > 0)); then runctl-evaluator --exit-after "$(left)s" --exit-when-idle 5s; fi
