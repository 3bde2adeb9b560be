# For /etc/grafana/provisioning/datasources/, where Grafana has no Prometheus data source yet.
apiVersion: 1
datasources:
  - name: Prometheus
    uid: rdmatop-prometheus
    type: prometheus
    access: proxy
    url: http://localhost:9090
    jsonData:
      # Must equal the scrape interval, or rates have gaps.
      timeInterval: 30s
