# For /etc/grafana/provisioning/dashboards/. The path is where the package puts dashboards/grafana.
apiVersion: 1
providers:
  - name: rdmatop
    folder: RDMA
    type: file
    allowUiUpdates: false
    options:
      path: /usr/share/rdmatop/dashboards/grafana
