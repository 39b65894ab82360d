# promtool test rules alerts_test.yml. Each input has a healthy series beside the one that alerts.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'runctl_run_stalled{run="stuck"}', values: 0 0 1}
      - {series: 'runctl_run_stalled{run="going"}', values: 0 0 0}
    alert_rule_test:
      - {alertname: RunctlRunStalled, eval_time: 1m}
      - alertname: RunctlRunStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, run: stuck}
            exp_annotations: {summary: "stuck has stopped making steps; `runctl status` says what it waits for"}
  - interval: 1m
    input_series:
      - {series: 'runctl_run_state{run="broken",state="failed"}', values: _ _ 1}
      - {series: 'runctl_run_state{run="done",state="succeeded"}', values: 1 1 1}
    alert_rule_test:
      - {alertname: RunctlRunFailed, eval_time: 1m}
      - alertname: RunctlRunFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, run: broken, state: failed}
            exp_annotations: {summary: "broken has failed; `runctl status` has the cause"}
  - interval: 1m
    input_series:
      - {series: 'runctl_run_diverged{run="wild"}', values: 0 0 1}
      - {series: 'runctl_run_diverged{run="calm"}', values: 0 0 0}
    alert_rule_test:
      - {alertname: RunctlRunDiverged, eval_time: 1m}
      - alertname: RunctlRunDiverged
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, run: wild}
            exp_annotations: {summary: The loss of wild is not finite}
  - interval: 1m
    input_series:
      - {series: 'runctl_evaluation_jobs{state="queued"}', values: 0x4 2x15}
      - {series: 'runctl_nodes{role="evaluator"}', values: 0x4 1x4 0x10}
    alert_rule_test:
      - {alertname: RunctlNoEvaluator, eval_time: 4m}
      - {alertname: RunctlNoEvaluator, eval_time: 9m}
      - alertname: RunctlNoEvaluator
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, state: queued}
            exp_annotations: {summary: "Checkpoints wait, and no evaluator is connected"}
  - interval: 1m
    input_series:
      - {series: 'runctl_runs{state="queued"}', values: 0x6 2x20}
      - {series: 'runctl_nodes{role="worker"}', values: 0x6 1x6 0x12}
    alert_rule_test:
      - {alertname: RunctlNoWorker, eval_time: 6m}
      - {alertname: RunctlNoWorker, eval_time: 13m}
      - alertname: RunctlNoWorker
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, state: queued}
            exp_annotations: {summary: "Runs wait, and no worker is connected"}
  - interval: 1m
    input_series:
      - {series: 'runctl_run_at_lag_bound{run="slow"}', values: 1x20}
      - {series: 'runctl_run_at_lag_bound{run="burst"}', values: 0x10 1 1 0x7}
    alert_rule_test:
      - {alertname: RunctlEvaluationLag, eval_time: 5m}
      - alertname: RunctlEvaluationLag
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, run: slow}
            exp_annotations: {summary: "The evaluators are behind slow; add some, or evaluate less often"}
  - interval: 1m
    input_series:
      - {series: 'runctl_run_restarts_total{run="looping"}', values: 0 1 2 3x20}
      - {series: 'runctl_run_restarts_total{run="old"}', values: 9 9 10x20}
    alert_rule_test:
      - {alertname: RunctlRestartLoop, eval_time: 2m}
      - {alertname: RunctlRestartLoop, eval_time: 20m}
      - alertname: RunctlRestartLoop
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, run: looping}
            exp_annotations: {summary: "looping keeps restarting; `runctl events` has the causes"}
  - interval: 1m
    input_series:
      - {series: 'runctl_expired_leases_total{role="worker"}', values: 0x4 1x25}
      - {series: 'runctl_expired_leases_total{role="evaluator"}', values: 0+1x30}
    alert_rule_test:
      - {alertname: RunctlWorkerLost, eval_time: 4m}
      - {alertname: RunctlWorkerLost, eval_time: 25m}
      - alertname: RunctlWorkerLost
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, role: worker}
            exp_annotations: {summary: "A worker fell silent, and its runs went back to the queue"}
  - interval: 1m
    input_series:
      - {series: 'runctl_disk_free_bytes{disk="database"}', values: 9000000000x4 4000000000x5}
      - {series: 'runctl_disk_size_bytes{disk="database"}', values: 100000000000x10}
      - {series: 'runctl_disk_free_bytes{disk="artifacts"}', values: 900000000000x10}
      - {series: 'runctl_disk_size_bytes{disk="artifacts"}', values: 90000000000000x10}
    alert_rule_test:
      - {alertname: RunctlLowDisk, eval_time: 4m}
      - alertname: RunctlLowDisk
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, disk: database}
            exp_annotations: {summary: "The disk of the database is nearly full; see `runctl du` and `runctl gc`"}
  - interval: 1m
    input_series:
      - {series: 'up{job="runctl-server"}', values: 1 0 1 0x5}
      - {series: 'up{job="runctl-daemons"}', values: 0x8}
    alert_rule_test:
      - {alertname: RunctlServerDown, eval_time: 2m}
      - alertname: RunctlServerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: runctl-server}
            exp_annotations: {summary: The server does not answer}
