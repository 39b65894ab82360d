# For a Prometheus on the server's machine. From elsewhere, put its --metrics-listen in both places.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: runctl-server
    static_configs:
      - targets: ["127.0.0.1:7448"]
  - job_name: runctl-daemons
    http_sd_configs:
      - url: http://127.0.0.1:7448/targets
        refresh_interval: 10s
