# Generated from dashboards/src by npm run generate.
groups:
  - name: rdmatop-recording
    rules:
      - record: port:rdma_tx_bytes:rate5m
        expr: sum without (source) (rate(rdma_port_tx_bytes_total[5m]))
      - record: port:rdma_recovery_events:rate5m
        expr: rate(rdma_port_recovery_events_total[5m])
      - record: port:rdma_link_errors:rate5m
        expr: rate(rdma_port_link_errors_total[5m])
      - record: port:rdma_pause_seconds:rate5m
        expr: max without (priority) (rate(rdma_port_pause_seconds_total[5m]))
      - record: port:rdma_cnps_received:rate5m
        expr: rate(rdma_port_cnps_received_total[5m])
      - record: device:rdma_ceiling_used_ratio:max
        expr: max without (ceiling) (rdma_ceiling_used_ratio)
      - record: instance:rdma_job_qps:sum
        expr: sum without (device) (rdma_job_qps)
