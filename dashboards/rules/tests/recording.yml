# Generated from dashboards/src by npm run generate.
rule_files:
  - ../recording.yml
evaluation_interval: 1m
tests:
  - name: port:rdma_tx_bytes:rate5m has a value
    interval: 1m
    input_series:
      - series: rdma_port_tx_bytes_total{instance="a", device="mlx5_0", port="1", source="rdma"}
        values: 0+61440x20
    promql_expr_test:
      - expr: port:rdma_tx_bytes:rate5m
        eval_time: 20m
        exp_samples:
          - labels: port:rdma_tx_bytes:rate5m{instance="a", device="mlx5_0", port="1"}
            value: 1024
  - name: port:rdma_tx_bytes:rate5m is absent, not zero, without its counters
    interval: 1m
    input_series:
      - series: rdma_devices{instance="a"}
        values: 1+0x20
    promql_expr_test:
      - expr: port:rdma_tx_bytes:rate5m
        eval_time: 20m
        exp_samples: []
  - name: port:rdma_recovery_events:rate5m has a value
    interval: 1m
    input_series:
      - series: rdma_port_recovery_events_total{instance="a", device="mlx5_0", port="1"}
        values: 0+480x20
    promql_expr_test:
      - expr: port:rdma_recovery_events:rate5m
        eval_time: 20m
        exp_samples:
          - labels: port:rdma_recovery_events:rate5m{instance="a", device="mlx5_0", port="1"}
            value: 8
  - name: port:rdma_recovery_events:rate5m is absent, not zero, without its counters
    interval: 1m
    input_series:
      - series: rdma_devices{instance="a"}
        values: 1+0x20
    promql_expr_test:
      - expr: port:rdma_recovery_events:rate5m
        eval_time: 20m
        exp_samples: []
  - name: port:rdma_link_errors:rate5m has a value
    interval: 1m
    input_series:
      - series: rdma_port_link_errors_total{instance="a", device="mlx5_0", port="1"}
        values: 0+120x20
    promql_expr_test:
      - expr: port:rdma_link_errors:rate5m
        eval_time: 20m
        exp_samples:
          - labels: port:rdma_link_errors:rate5m{instance="a", device="mlx5_0", port="1"}
            value: 2
  - name: port:rdma_link_errors:rate5m is absent, not zero, without its counters
    interval: 1m
    input_series:
      - series: rdma_devices{instance="a"}
        values: 1+0x20
    promql_expr_test:
      - expr: port:rdma_link_errors:rate5m
        eval_time: 20m
        exp_samples: []
  - name: port:rdma_pause_seconds:rate5m has a value
    interval: 1m
    input_series:
      - series: rdma_port_pause_seconds_total{instance="a", device="mlx5_0", port="1", direction="rx", priority="3"}
        values: 0+30x20
      - series: rdma_port_pause_seconds_total{instance="a", device="mlx5_0", port="1", direction="rx", priority="4"}
        values: 0+15x20
    promql_expr_test:
      - expr: port:rdma_pause_seconds:rate5m
        eval_time: 20m
        exp_samples:
          - labels: port:rdma_pause_seconds:rate5m{instance="a", device="mlx5_0", port="1", direction="rx"}
            value: 0.5
  - name: port:rdma_pause_seconds:rate5m is absent, not zero, without its counters
    interval: 1m
    input_series:
      - series: rdma_devices{instance="a"}
        values: 1+0x20
    promql_expr_test:
      - expr: port:rdma_pause_seconds:rate5m
        eval_time: 20m
        exp_samples: []
  - name: port:rdma_cnps_received:rate5m has a value
    interval: 1m
    input_series:
      - series: rdma_port_cnps_received_total{instance="a", device="mlx5_0", port="1"}
        values: 0+960x20
    promql_expr_test:
      - expr: port:rdma_cnps_received:rate5m
        eval_time: 20m
        exp_samples:
          - labels: port:rdma_cnps_received:rate5m{instance="a", device="mlx5_0", port="1"}
            value: 16
  - name: port:rdma_cnps_received:rate5m is absent, not zero, without its counters
    interval: 1m
    input_series:
      - series: rdma_devices{instance="a"}
        values: 1+0x20
    promql_expr_test:
      - expr: port:rdma_cnps_received:rate5m
        eval_time: 20m
        exp_samples: []
  - name: device:rdma_ceiling_used_ratio:max has a value
    interval: 1m
    input_series:
      - series: rdma_ceiling_used_ratio{instance="a", device="mlx5_0", ceiling="device"}
        values: 0.25+0x20
      - series: rdma_ceiling_used_ratio{instance="a", device="mlx5_0", ceiling="memlock"}
        values: 0.75+0x20
    promql_expr_test:
      - expr: device:rdma_ceiling_used_ratio:max
        eval_time: 20m
        exp_samples:
          - labels: device:rdma_ceiling_used_ratio:max{instance="a", device="mlx5_0"}
            value: 0.75
  - name: device:rdma_ceiling_used_ratio:max is absent, not zero, without its counters
    interval: 1m
    input_series:
      - series: rdma_devices{instance="a"}
        values: 1+0x20
    promql_expr_test:
      - expr: device:rdma_ceiling_used_ratio:max
        eval_time: 20m
        exp_samples: []
  - name: instance:rdma_job_qps:sum has a value
    interval: 1m
    input_series:
      - series: rdma_job_qps{instance="a", device="mlx5_0", job_id="slurm:7"}
        values: 100+0x20
      - series: rdma_job_qps{instance="a", device="mlx5_1", job_id="slurm:7"}
        values: 20+0x20
    promql_expr_test:
      - expr: instance:rdma_job_qps:sum
        eval_time: 20m
        exp_samples:
          - labels: instance:rdma_job_qps:sum{instance="a", job_id="slurm:7"}
            value: 120
  - name: instance:rdma_job_qps:sum is absent, not zero, without its counters
    interval: 1m
    input_series:
      - series: rdma_devices{instance="a"}
        values: 1+0x20
    promql_expr_test:
      - expr: instance:rdma_job_qps:sum
        eval_time: 20m
        exp_samples: []
