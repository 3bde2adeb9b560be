# A whole configuration for Prometheus. Copy rule_files and the scrape job into your own.
global:
  evaluation_interval: 30s

rule_files:
  - ../rules/recording.yml
  - ../rules/alerts.yml

scrape_configs:
  # The alert RdmaExporterDown finds its targets by "rdmatop" in this name.
  - job_name: rdmatop
    scrape_interval: 30s
    static_configs:
      - targets: ["localhost:9879"]
