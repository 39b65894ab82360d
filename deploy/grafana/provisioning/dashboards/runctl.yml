apiVersion: 1
providers:
  - name: runctl
    folder: runctl
    type: file
    options:
      path: ${RUNCTL_DASHBOARDS}
