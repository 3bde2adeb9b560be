# A whole configuration for Prometheus. Copy its parts into your own.
# For the alerts' links, start it with --web.external-url and --web.user-assets=/usr/share/rdmatop/dashboards/runbook.
global:
  evaluation_interval: 30s

rule_files:
  - ../rules/recording.yml
  - ../rules/alerts.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["localhost:9093"]

scrape_configs:
  # The alert RdmaExporterDown finds its targets by "rdmatop" in this name.
  - job_name: rdmatop
    scrape_interval: 30s
    static_configs:
      - targets: ["localhost:9879"]
