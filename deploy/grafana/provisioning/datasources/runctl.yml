apiVersion: 1
datasources:
  - name: runctl
    uid: runctl
    type: prometheus
    access: proxy
    url: ${RUNCTL_PROMETHEUS_URL}
    jsonData: {timeInterval: 5s}
