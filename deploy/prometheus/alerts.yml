groups:
  - name: runctl
    rules:
      - alert: RunctlRunStalled
        expr: runctl_run_stalled == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.run }} has stopped making steps; `runctl status` says what it waits for"
      - alert: RunctlRunFailed
        expr: runctl_run_state{state="failed"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.run }} has failed; `runctl status` has the cause"
      - alert: RunctlRunDiverged
        expr: runctl_run_diverged == 1
        labels: {severity: warning}
        annotations:
          summary: "The loss of {{ $labels.run }} is not finite"
      - alert: RunctlNoEvaluator
        expr: runctl_evaluation_jobs{state="queued"} > 0 and on (instance) runctl_nodes{role="evaluator"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Checkpoints wait, and no evaluator is connected
      - alert: RunctlNoWorker
        expr: runctl_runs{state="queued"} > 0 and on (instance) runctl_nodes{role="worker"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Runs wait, and no worker is connected
      - alert: RunctlEvaluationLag
        expr: avg_over_time(runctl_run_at_lag_bound[10m]) > 0.5 and runctl_run_at_lag_bound
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The evaluators are behind {{ $labels.run }}; add some, or evaluate less often"
      - alert: RunctlRestartLoop
        expr: runctl_run_restarts_total - min_over_time(runctl_run_restarts_total[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.run }} keeps restarting; `runctl events` has the causes"
      - alert: RunctlWorkerLost
        expr: increase(runctl_expired_leases_total{role="worker"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker fell silent, and its runs went back to the queue
      - alert: RunctlLowDisk
        expr: runctl_disk_free_bytes < 1e9 or (runctl_disk_free_bytes < 0.05 * runctl_disk_size_bytes < 50e9)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The disk of the {{ $labels.disk }} is nearly full; see `runctl du` and `runctl gc`"
      - alert: RunctlServerDown
        expr: up{job="runctl-server"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The server does not answer
