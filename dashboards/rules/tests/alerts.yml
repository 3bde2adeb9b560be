# Generated from dashboards/src by npm run generate.
rule_files:
  - ../alerts.yml
evaluation_interval: 1m
tests:
  - name: RdmaFirmwareFault fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="firmware_fault", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFirmwareFault
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: firmware_fault
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Firmware fault"
              description: "Save the kernel log, then reboot. Replace the card if it happens again. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: firmware_fault
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#firmware_fault
  - name: RdmaFirmwareFault stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="firmware_fault", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="firmware_fault", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFirmwareFault
        exp_alerts: []
  - name: RdmaHighTemperature fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="high_temperature", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighTemperature
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: high_temperature
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: NIC or transceiver too hot"
              description: "Check the host's fans, airflow and inlet temperature. A NIC that gets hotter shuts down. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: high_temperature
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#high_temperature
  - name: RdmaHighTemperature stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="high_temperature", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="high_temperature", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighTemperature
        exp_alerts: []
  - name: RdmaCableError fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="cable_error", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCableError
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: cable_error
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Cable or transceiver error"
              description: "Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: cable_error
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#cable_error
  - name: RdmaCableError stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="cable_error", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="cable_error", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCableError
        exp_alerts: []
  - name: RdmaPcieErrors fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="pcie_errors", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPcieErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: pcie_errors
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: PCIe errors"
              description: "Most often: Save the kernel log, then reboot. Replace the card if it happens again. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: pcie_errors
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#pcie_errors
  - name: RdmaPcieErrors stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="pcie_errors", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="pcie_errors", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPcieErrors
        exp_alerts: []
  - name: RdmaQpExhaustion fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_exhaustion", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpExhaustion
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: qp_exhaustion
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Device running out of QPs"
              description: "Stop the largest owner if it leaks. Otherwise use fewer QPs for each connection. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: qp_exhaustion
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#qp_exhaustion
  - name: RdmaQpExhaustion stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_exhaustion", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_exhaustion", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpExhaustion
        exp_alerts: []
  - name: RdmaQpGrowth fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_growth", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpGrowth
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: qp_growth
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: QP count keeps growing"
              description: "If the count keeps growing, checkpoint and restart the job before it reaches the limit. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: qp_growth
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#qp_growth
  - name: RdmaQpGrowth stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_growth", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_growth", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpGrowth
        exp_alerts: []
  - name: RdmaQpErrorState fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_error_state", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpErrorState
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: qp_error_state
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: QPs in the error state"
              description: "Find the first error in the logs of all ranks. Flushes and closed connections only follow from it. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: qp_error_state
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#qp_error_state
  - name: RdmaQpErrorState stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_error_state", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qp_error_state", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpErrorState
        exp_alerts: []
  - name: RdmaCgroupLimit fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="cgroup_limit", severity="critical", pid="4242"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCgroupLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: cgroup_limit
              severity: critical
              pid: "4242"
            exp_annotations:
              summary: "node417:9879 mlx5_3 (pid 4242): Near the rdma cgroup's limit"
              description: "Raise hca_object or hca_handle in the cgroup's rdma.max, and in the tool that set it. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: cgroup_limit
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#cgroup_limit
  - name: RdmaCgroupLimit stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="cgroup_limit", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="cgroup_limit", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCgroupLimit
        exp_alerts: []
  - name: RdmaMemlockLimit fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="memlock_limit", severity="critical", pid="4242"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMemlockLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: memlock_limit
              severity: critical
              pid: "4242"
            exp_annotations:
              summary: "node417:9879 mlx5_3 (pid 4242): Near the locked-memory limit"
              description: "Set LimitMEMLOCK=infinity for slurmd or the container runtime. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: memlock_limit
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#memlock_limit
  - name: RdmaMemlockLimit stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="memlock_limit", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="memlock_limit", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMemlockLimit
        exp_alerts: []
  - name: RdmaMapCountLimit fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="map_count_limit", severity="critical", pid="4242"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMapCountLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: map_count_limit
              severity: critical
              pid: "4242"
            exp_annotations:
              summary: "node417:9879 mlx5_3 (pid 4242): Near vm.max_map_count"
              description: "Raise vm.max_map_count, or spread the QPs over more processes. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: map_count_limit
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#map_count_limit
  - name: RdmaMapCountLimit stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="map_count_limit", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="map_count_limit", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMapCountLimit
        exp_alerts: []
  - name: RdmaVerbFailed fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="verb_failed", severity="warning", pid="4242"}
        values: _x19 1 1
      - series: rdma_verb_failures_total{job="rdmatop", instance="node417:9879", device="mlx5_3", verb="create_qp", cause="cgroup_limit"}
        values: _x19 1 1
      - series: rdma_verb_failures_total{job="rdmatop", instance="node417:9879", device="mlx5_3", verb="create_qp", cause="memlock_limit"}
        values: 3+0x20
      - series: rdma_verb_failures_total{job="rdmatop", instance="node417:9879", device="mlx5_3", verb="create_qp", cause="unknown"}
        values: 1+1x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaVerbFailed
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              verb: create_qp
              cause: cgroup_limit
              severity: warning
            exp_annotations:
              summary: "node417:9879 mlx5_3: A verb was refused: create_qp, because of cgroup_limit"
              description: "For the process and the fix, run on node417:9879: rdmatop doctor --since 30m."
              finding: verb_failed
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#verb_failed
  - name: RdmaVerbFailed stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="verb_failed", severity="info", pid="4242"}
        values: 1+0x20
      - series: rdma_verb_failures_total{job="rdmatop", instance="node417:9879", device="mlx5_3", verb="modify_qp", cause="no_route"}
        values: 1+1x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaVerbFailed
        exp_alerts: []
  - name: RdmaPacketLoss fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPacketLoss
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: packet_loss
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Packets lost or reordered"
              description: "Most often: Read the drop and error counters of the switches between the hosts. On RoCE, check PFC and ECN on each hop. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: packet_loss
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#packet_loss
  - name: RdmaPacketLoss stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="packet_loss", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPacketLoss
        exp_alerts: []
  - name: RdmaAckTimeout fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="ack_timeout", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAckTimeout
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: ack_timeout
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: ACK timeouts"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: ack_timeout
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#ack_timeout
  - name: RdmaAckTimeout stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="ack_timeout", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="ack_timeout", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAckTimeout
        exp_alerts: []
  - name: RdmaRetryExceeded fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="retry_exceeded", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaRetryExceeded
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: retry_exceeded
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Retries exhausted"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: retry_exceeded
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#retry_exceeded
  - name: RdmaRetryExceeded stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="retry_exceeded", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="retry_exceeded", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaRetryExceeded
        exp_alerts: []
  - name: RdmaCompletionErrors fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="completion_errors", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCompletionErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: completion_errors
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Work requests failed"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: completion_errors
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#completion_errors
  - name: RdmaCompletionErrors stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="completion_errors", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="completion_errors", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCompletionErrors
        exp_alerts: []
  - name: RdmaReceiverNotReady fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="receiver_not_ready", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaReceiverNotReady
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: receiver_not_ready
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Receiver not ready"
              description: "Look at the receiving process: it is stalled, short of CPU, or posts too few receives. The network works. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: receiver_not_ready
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#receiver_not_ready
  - name: RdmaReceiverNotReady stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="receiver_not_ready", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="receiver_not_ready", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaReceiverNotReady
        exp_alerts: []
  - name: RdmaCongestion fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="congestion", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCongestion
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: congestion
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Congestion"
              description: "Most often: Look for many senders to one receiver, or for an oversubscribed uplink. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: congestion
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#congestion
  - name: RdmaCongestion stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="congestion", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="congestion", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCongestion
        exp_alerts: []
  - name: RdmaPfcStorm fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="pfc_storm", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPfcStorm
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: pfc_storm
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Pause storm"
              description: "Most often: Check its PCIe link, ACS and memory bandwidth. Take it out of service if the pauses spread to other hosts. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: pfc_storm
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#pfc_storm
  - name: RdmaPfcStorm stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="pfc_storm", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="pfc_storm", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPfcStorm
        exp_alerts: []
  - name: RdmaLinkDown fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_down", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDown
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: link_down
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Link down"
              description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: link_down
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#link_down
  - name: RdmaLinkDown stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_down", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_down", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDown
        exp_alerts: []
  - name: RdmaLinkFlap fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_flap", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkFlap
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: link_flap
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Link flapping"
              description: "Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: link_flap
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#link_flap
  - name: RdmaLinkFlap stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_flap", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_flap", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkFlap
        exp_alerts: []
  - name: RdmaLinkErrors fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_errors", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: link_errors
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Physical errors"
              description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: link_errors
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#link_errors
  - name: RdmaLinkErrors stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_errors", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_errors", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkErrors
        exp_alerts: []
  - name: RdmaHighBer fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="high_ber", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighBer
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: high_ber
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Bit errors near what FEC can correct"
              description: "Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: high_ber
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#high_ber
  - name: RdmaHighBer stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="high_ber", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="high_ber", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighBer
        exp_alerts: []
  - name: RdmaWeakLight fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="weak_light", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaWeakLight
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: weak_light
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Weak light"
              description: "Most often: Clean and reseat the fibre at both ends. If the light stays weak, replace the fibre, then the far end's module. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: weak_light
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#weak_light
  - name: RdmaWeakLight stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="weak_light", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="weak_light", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaWeakLight
        exp_alerts: []
  - name: RdmaLinkDegraded fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_degraded", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDegraded
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: link_degraded
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Link slower than it should be"
              description: "Most often: Reseat the cable, and check the speed set on the switch port. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: link_degraded
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#link_degraded
  - name: RdmaLinkDegraded stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_degraded", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="link_degraded", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDegraded
        exp_alerts: []
  - name: RdmaCounterSaturated fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="counter_saturated", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCounterSaturated
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: counter_saturated
              severity: info
            exp_annotations:
              summary: "node417:9879 mlx5_3: Counter stuck at its maximum"
              description: "Note the value, then reset it with your fabric's tools. rdmatop never resets a counter. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: counter_saturated
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#counter_saturated
  - name: RdmaCounterSaturated stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="counter_saturated", severity="warning"}
        values: 1+0x15 stale
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCounterSaturated
        exp_alerts: []
  - name: RdmaMtuMismatch fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="mtu_mismatch", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMtuMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: mtu_mismatch
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: MTU differs between ports"
              description: "Set one MTU on every host and switch port of the fabric. RDMA MTU 4096 needs an interface MTU of about 4200. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: mtu_mismatch
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#mtu_mismatch
  - name: RdmaMtuMismatch stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="mtu_mismatch", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="mtu_mismatch", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMtuMismatch
        exp_alerts: []
  - name: RdmaGidUnusable fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="gid_unusable", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGidUnusable
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: gid_unusable
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: No usable GID"
              description: "Most often: Give the interface its IP address. The kernel makes a GID for each address. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: gid_unusable
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#gid_unusable
  - name: RdmaGidUnusable stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="gid_unusable", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="gid_unusable", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGidUnusable
        exp_alerts: []
  - name: RdmaArMismatch fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="ar_mismatch", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaArMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: ar_mismatch
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Adaptive routing differs between NICs"
              description: "Set it alike on all NICs, and again at every boot: the register does not survive a reboot. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: ar_mismatch
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#ar_mismatch
  - name: RdmaArMismatch stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="ar_mismatch", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="ar_mismatch", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaArMismatch
        exp_alerts: []
  - name: RdmaConfigDrift fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="config_drift", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaConfigDrift
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: config_drift
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Differs from the expected state"
              description: "Repair it or set it back. If the change was meant, change the expected state. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: config_drift
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#config_drift
  - name: RdmaConfigDrift stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="config_drift", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="config_drift", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaConfigDrift
        exp_alerts: []
  - name: RdmaQosMismatch fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qos_mismatch", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQosMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: qos_mismatch
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Traffic on a priority without PFC or ECN"
              description: "Set NCCL_IB_TC to the class that the fabric protects, or fix the NIC's DSCP map. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: qos_mismatch
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#qos_mismatch
  - name: RdmaQosMismatch stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qos_mismatch", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="qos_mismatch", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQosMismatch
        exp_alerts: []
  - name: RdmaAcsEnabled fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="acs_enabled", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAcsEnabled
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: acs_enabled
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: PCIe ACS redirects GPU traffic"
              description: "On bare metal, turn ACS off in the BIOS. A virtual machine needs ACS, together with ATS. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: acs_enabled
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#acs_enabled
  - name: RdmaAcsEnabled stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="acs_enabled", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="acs_enabled", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAcsEnabled
        exp_alerts: []
  - name: RdmaGpudirectMissing fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="gpudirect_missing", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGpudirectMissing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: gpudirect_missing
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: GPUDirect RDMA unavailable"
              description: "Load nvidia_peermem, or use the open GPU kernel modules on Linux 5.12 or later. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: gpudirect_missing
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#gpudirect_missing
  - name: RdmaGpudirectMissing stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="gpudirect_missing", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="gpudirect_missing", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGpudirectMissing
        exp_alerts: []
  - name: RdmaDeviceMissing fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="device_missing", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceMissing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: device_missing
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: Device missing"
              description: "Save the kernel log, then reboot. Replace the card if it happens again. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: device_missing
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#device_missing
  - name: RdmaDeviceMissing stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="device_missing", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="device_missing", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceMissing
        exp_alerts: []
  - name: RdmaLimitedVisibility fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="limited_visibility", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLimitedVisibility
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              id: limited_visibility
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: rdmatop cannot see everything"
              description: "Most often: Run rdmatop as root, in the host's PID and network namespaces, with /sys mounted. For the evidence, run on node417:9879: rdmatop doctor. If it has passed, add --since 30m."
              finding: limited_visibility
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#limited_visibility
  - name: RdmaLimitedVisibility stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="limited_visibility", severity="warning"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="limited_visibility", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLimitedVisibility
        exp_alerts: []
  - name: RdmaExporterDown fires
    interval: 1m
    input_series:
      - series: up{job="rdmatop", instance="node417:9879"}
        values: 0+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaExporterDown
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              severity: warning
            exp_annotations:
              summary: "node417:9879: rdmatop does not answer"
              description: No other RDMA alert can fire for this host.
              runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmaexporterdown
  - name: RdmaExporterDown stays quiet
    interval: 1m
    input_series:
      - series: up{job="rdmatop", instance="node417:9879"}
        values: 1+0x18 0 0
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaExporterDown
        exp_alerts: []
  - name: RdmaSamplesStopped fires
    interval: 1m
    input_series:
      - series: rdma_sample_timestamp_seconds{job="rdmatop", instance="node417:9879"}
        values: 1000+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaSamplesStopped
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              severity: warning
            exp_annotations:
              summary: "node417:9879: rdmatop serves an old sample"
              description: The page has not changed for five minutes, so what it shows may no longer be true.
              runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmasamplesstopped
  - name: RdmaSamplesStopped stays quiet
    interval: 1m
    input_series:
      - series: rdma_sample_timestamp_seconds{job="rdmatop", instance="node417:9879"}
        values: 1000+60x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaSamplesStopped
        exp_alerts: []
  - name: RdmaDeviceHung fires
    interval: 1m
    input_series:
      - series: rdma_device_stale{job="rdmatop", instance="node417:9879", device="mlx5_3"}
        values: 1+0x20
      - series: rdma_source_success{job="rdmatop", instance="node417:9879", device="mlx5_3", source="ports"}
        values: 0+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceHung
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              severity: critical
            exp_annotations:
              summary: "node417:9879 mlx5_3: the device does not answer"
              description: A read has not returned, which most often means that the firmware is stuck.
              runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmadevicehung
  - name: RdmaDeviceHung stays quiet
    interval: 1m
    input_series:
      - series: rdma_device_stale{job="rdmatop", instance="node417:9879", device="mlx5_3"}
        values: 1+0x20
      - series: rdma_source_success{job="rdmatop", instance="node417:9879", device="mlx5_3", source="ports"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceHung
        exp_alerts: []
  - name: RdmaSourceFailing fires
    interval: 1m
    input_series:
      - series: rdma_source_success{job="rdmatop", instance="node417:9879", device="mlx5_3", source="resources"}
        values: 0+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaSourceFailing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              source: resources
              severity: warning
            exp_annotations:
              summary: "node417:9879 mlx5_3: rdmatop's source resources keeps failing"
              description: The exporter's log gives the error.
              runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmasourcefailing
  - name: RdmaSourceFailing stays quiet
    interval: 1m
    input_series:
      - series: rdma_source_success{job="rdmatop", instance="node417:9879", device="mlx5_3", source="resources"}
        values: 1+0x15 0+0x4
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaSourceFailing
        exp_alerts: []
  - name: RdmaFewerDevices fires
    interval: 1m
    input_series:
      - series: rdma_devices{job="rdmatop", instance="node417:9879"}
        values: 8+0x10 7+0x9
      - series: rdma_finding{job="rdmatop", instance="node417:9879", device="mlx5_3", id="device_missing", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFewerDevices
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              severity: critical
            exp_annotations:
              summary: "node417:9879: no RDMA device, or fewer than in the last six hours"
              description: "Run on node417:9879: rdmatop doctor."
              finding: device_missing
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#device_missing
  - name: RdmaFewerDevices stays quiet
    interval: 1m
    input_series:
      - series: rdma_devices{job="rdmatop", instance="node417:9879"}
        values: 7+0x10 8+0x9
      - series: rdma_devices{job="rdmatop", instance="node418:9879"}
        values: 16+0x10 8+0x9
      - series: rdma_exporter_build_info{job="rdmatop", instance="node418:9879", commit="old"}
        values: 1+0x10 stale
      - series: rdma_exporter_build_info{job="rdmatop", instance="node418:9879", commit="new"}
        values: _x11 1+0x9
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFewerDevices
        exp_alerts: []
  - name: RdmaProbeFailing fires
    interval: 1m
    input_series:
      - series: rdma_probe_success{job="rdmatop", instance="node417:9879", device="mlx5_3", port="1", peer="node418", transport="RC"}
        values: 0+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaProbeFailing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              port: "1"
              peer: node418
              transport: RC
              severity: warning
            exp_annotations:
              summary: "node417:9879 mlx5_3: RC probes to node418 fail"
              description: "rdma_probe_failure_info has the cause. For the details, run on node417:9879: rdmatop probe."
              runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmaprobefailing
  - name: RdmaProbeFailing stays quiet
    interval: 1m
    input_series:
      - series: rdma_probe_success{job="rdmatop", instance="node417:9879", device="mlx5_3", port="1", peer="node418", transport="RC"}
        values: 1+0x18 0 0
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaProbeFailing
        exp_alerts: []
  - name: RdmaAdaptiveRoutingDiffers fires
    interval: 1m
    input_series:
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="a", device="mlx5_3", state="on"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="b", device="mlx5_3", state="on"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="a", device="mlx5_9", state="off"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="node417:9879", device="mlx5_3", state="off"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAdaptiveRoutingDiffers
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: node417:9879
              device: mlx5_3
              state: off
              severity: warning
            exp_annotations:
              summary: "node417:9879 mlx5_3: adaptive routing is off, unlike on the rest of its rail"
              description: "The setting is lost on reboot. Run on node417:9879: rdmatop ar."
              finding: ar_mismatch
              runbook_url: file:///usr/share/doc/rdmatop/findings.md#ar_mismatch
  - name: RdmaAdaptiveRoutingDiffers stays quiet
    interval: 1m
    input_series:
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="a", device="mlx5_3", state="on"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="b", device="mlx5_3", state="on"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="a", device="mlx5_9", state="off"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="node417:9879", device="mlx5_3", state="unknown"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAdaptiveRoutingDiffers
        exp_alerts: []
