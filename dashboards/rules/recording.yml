# Generated from dashboards/src by npm run generate.
groups:
  - name: rdmatop-recording
    rules:
      - record: port:rdma_tx_bytes:rate5m
        expr: sum without (source) (rate(rdma_port_tx_bytes_total[5m]))
      - record: port:rdma_recovery_events:rate5m
        expr: |-
          max without (signal) (
            label_replace(rate(rdma_port_retransmits_total[5m]), "signal", "retransmits", "", "")
            or label_replace(rate(rdma_port_sequence_naks_total[5m]), "signal", "sequence_naks", "", "")
            or label_replace(rate(rdma_port_implied_naks_total[5m]), "signal", "implied_naks", "", "")
            or label_replace(rate(rdma_port_ack_timeouts_total[5m]), "signal", "ack_timeouts", "", "")
          )
      - record: port:rdma_link_errors:rate5m
        expr: |-
          sum without (signal) (
            label_replace(rate(rdma_port_symbol_errors_total[5m]), "signal", "symbol_errors", "", "")
            or label_replace(rate(rdma_port_integrity_errors_total[5m]), "signal", "integrity_errors", "", "")
            or label_replace(rate(rdma_port_bad_icrc_total[5m]), "signal", "bad_icrc", "", "")
            or label_replace(rate(rdma_port_fec_uncorrected_total[5m]), "signal", "fec_uncorrected", "", "")
            or label_replace(rate(rdma_port_link_recoveries_total[5m]), "signal", "link_recoveries", "", "")
            or label_replace(rate(rdma_port_link_downs_total[5m]), "signal", "link_downs", "", "")
          )
      - record: port:rdma_pause_seconds:rate5m
        expr: max without (priority) (rate(rdma_port_pause_seconds_total[5m]))
      - record: port:rdma_cnps_received:rate5m
        expr: rate(rdma_port_cnps_received_total[5m])
      - record: device:rdma_ceiling_used_ratio:max
        expr: max without (ceiling) (rdma_ceiling_used_ratio)
      - record: instance:rdma_job_qps:sum
        expr: sum without (device) (rdma_job_qps)
