# Generated from dashboards/src by npm run generate.
rule_files:
  - ../alerts.yml
evaluation_interval: 1m
tests:
  - name: RdmaFirmwareFault fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="firmware_fault", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFirmwareFault
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: firmware_fault
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Firmware fault"
              description: Save the kernel log, then reboot. Replace the card if it happens again.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: firmware_fault
              runbook_url: /user/#RdmaFirmwareFault
  - name: RdmaFirmwareFault fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="firmware_fault", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="firmware_fault", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFirmwareFault
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: firmware_fault
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Firmware fault"
              description: Save the kernel log, then reboot. Replace the card if it happens again.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: firmware_fault
              runbook_url: /user/#RdmaFirmwareFault
  - name: RdmaFirmwareFault stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="firmware_fault", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="firmware_fault", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFirmwareFault
        exp_alerts: []
  - name: RdmaHighTemperature fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_temperature", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighTemperature
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: high_temperature
              severity: critical
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: NIC or transceiver too hot"
              description: Check the host's fans, airflow and inlet temperature. A NIC that gets hotter shuts down.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: high_temperature
              runbook_url: /user/#RdmaHighTemperature
  - name: RdmaHighTemperature fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_temperature", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_temperature", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighTemperature
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: high_temperature
              severity: critical
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: NIC or transceiver too hot"
              description: Check the host's fans, airflow and inlet temperature. A NIC that gets hotter shuts down.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: high_temperature
              runbook_url: /user/#RdmaHighTemperature
  - name: RdmaHighTemperature stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_temperature", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_temperature", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighTemperature
        exp_alerts: []
  - name: RdmaCableError fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cable_error", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCableError
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: cable_error
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Cable or transceiver error"
              description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: cable_error
              runbook_url: /user/#RdmaCableError
  - name: RdmaCableError fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cable_error", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cable_error", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCableError
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: cable_error
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Cable or transceiver error"
              description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: cable_error
              runbook_url: /user/#RdmaCableError
  - name: RdmaCableError stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cable_error", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cable_error", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCableError
        exp_alerts: []
  - name: RdmaPcieErrors fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pcie_errors", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPcieErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: pcie_errors
              severity: critical
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: PCIe errors"
              description: "Most often: Save the kernel log, then reboot. Replace the card if it happens again."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: pcie_errors
              runbook_url: /user/#RdmaPcieErrors
  - name: RdmaPcieErrors fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pcie_errors", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pcie_errors", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPcieErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: pcie_errors
              severity: critical
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: PCIe errors"
              description: "Most often: Save the kernel log, then reboot. Replace the card if it happens again."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: pcie_errors
              runbook_url: /user/#RdmaPcieErrors
  - name: RdmaPcieErrors stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pcie_errors", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pcie_errors", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPcieErrors
        exp_alerts: []
  - name: RdmaQpExhaustion fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_exhaustion", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpExhaustion
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: qp_exhaustion
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Device running out of QPs"
              description: Stop the largest owner if it leaks. Otherwise use fewer QPs for each connection.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: qp_exhaustion
              runbook_url: /user/#RdmaQpExhaustion
  - name: RdmaQpExhaustion fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_exhaustion", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_exhaustion", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpExhaustion
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: qp_exhaustion
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Device running out of QPs"
              description: Stop the largest owner if it leaks. Otherwise use fewer QPs for each connection.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: qp_exhaustion
              runbook_url: /user/#RdmaQpExhaustion
  - name: RdmaQpExhaustion stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_exhaustion", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_exhaustion", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpExhaustion
        exp_alerts: []
  - name: RdmaQpGrowth fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_growth", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpGrowth
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: qp_growth
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: QP count keeps growing"
              description: If the count keeps growing, checkpoint and restart the job before it reaches the limit.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: qp_growth
              runbook_url: /user/#RdmaQpGrowth
  - name: RdmaQpGrowth fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_growth", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_growth", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpGrowth
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: qp_growth
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: QP count keeps growing"
              description: If the count keeps growing, checkpoint and restart the job before it reaches the limit.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: qp_growth
              runbook_url: /user/#RdmaQpGrowth
  - name: RdmaQpGrowth stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_growth", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_growth", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpGrowth
        exp_alerts: []
  - name: RdmaQpErrorState fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_error_state", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpErrorState
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: qp_error_state
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: QPs in the error state"
              description: Find the first error in the logs of all ranks. Flushes and closed connections only follow from it.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: qp_error_state
              runbook_url: /user/#RdmaQpErrorState
  - name: RdmaQpErrorState fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_error_state", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_error_state", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpErrorState
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: qp_error_state
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: QPs in the error state"
              description: Find the first error in the logs of all ranks. Flushes and closed connections only follow from it.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: qp_error_state
              runbook_url: /user/#RdmaQpErrorState
  - name: RdmaQpErrorState stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_error_state", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qp_error_state", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQpErrorState
        exp_alerts: []
  - name: RdmaCgroupLimit fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cgroup_limit", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCgroupLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: cgroup_limit
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Near the rdma cgroup's limit"
              description: Raise hca_object or hca_handle in the cgroup's rdma.max, and in the tool that set it.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: cgroup_limit
              runbook_url: /user/#RdmaCgroupLimit
  - name: RdmaCgroupLimit fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cgroup_limit", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cgroup_limit", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCgroupLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: cgroup_limit
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Near the rdma cgroup's limit"
              description: Raise hca_object or hca_handle in the cgroup's rdma.max, and in the tool that set it.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: cgroup_limit
              runbook_url: /user/#RdmaCgroupLimit
  - name: RdmaCgroupLimit stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cgroup_limit", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="cgroup_limit", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCgroupLimit
        exp_alerts: []
  - name: RdmaMemlockLimit fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="memlock_limit", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMemlockLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: memlock_limit
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Near the locked-memory limit"
              description: Set LimitMEMLOCK=infinity for slurmd or the container runtime.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: memlock_limit
              runbook_url: /user/#RdmaMemlockLimit
  - name: RdmaMemlockLimit fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="memlock_limit", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="memlock_limit", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMemlockLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: memlock_limit
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Near the locked-memory limit"
              description: Set LimitMEMLOCK=infinity for slurmd or the container runtime.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: memlock_limit
              runbook_url: /user/#RdmaMemlockLimit
  - name: RdmaMemlockLimit stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="memlock_limit", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="memlock_limit", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMemlockLimit
        exp_alerts: []
  - name: RdmaMapCountLimit fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="map_count_limit", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMapCountLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: map_count_limit
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Near vm.max_map_count"
              description: Raise vm.max_map_count, or spread the QPs over more processes.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: map_count_limit
              runbook_url: /user/#RdmaMapCountLimit
  - name: RdmaMapCountLimit fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="map_count_limit", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="map_count_limit", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMapCountLimit
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: map_count_limit
              severity: critical
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Near vm.max_map_count"
              description: Raise vm.max_map_count, or spread the QPs over more processes.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: map_count_limit
              runbook_url: /user/#RdmaMapCountLimit
  - name: RdmaMapCountLimit stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="map_count_limit", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="map_count_limit", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMapCountLimit
        exp_alerts: []
  - name: RdmaVerbFailed fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="verb_failed", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_verb_failures_total{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", verb="create_qp", cause="cgroup_limit"}
        values: _x19 1 1
      - series: rdma_verb_failures_total{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", verb="create_qp", cause="memlock_limit"}
        values: 3+0x20
      - series: rdma_verb_failures_total{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", verb="create_qp", cause="unknown"}
        values: 1+1x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaVerbFailed
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              verb: create_qp
              cause: cgroup_limit
              severity: warning
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: A verb was refused: create_qp, because of cgroup_limit"
              description: The command names the process and the fix.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: verb_failed
              runbook_url: /user/#RdmaVerbFailed
  - name: RdmaVerbFailed fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="verb_failed", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="verb_failed", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_verb_failures_total{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", verb="create_qp", cause="cgroup_limit"}
        values: _x19 1 1
      - series: rdma_verb_failures_total{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", verb="create_qp", cause="memlock_limit"}
        values: 3+0x20
      - series: rdma_verb_failures_total{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", verb="create_qp", cause="unknown"}
        values: 1+1x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaVerbFailed
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              verb: create_qp
              cause: cgroup_limit
              severity: warning
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: A verb was refused: create_qp, because of cgroup_limit"
              description: The command names the process and the fix.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: verb_failed
              runbook_url: /user/#RdmaVerbFailed
  - name: RdmaVerbFailed stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="verb_failed", severity="info", pid="4242"}
        values: 1+0x20
      - series: rdma_verb_failures_total{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", verb="modify_qp", cause="no_route"}
        values: 1+1x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaVerbFailed
        exp_alerts: []
  - name: RdmaPacketLoss fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="packet_loss", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPacketLoss
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: packet_loss
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: Packets lost or reordered"
              description: "Most often: Read the drop and error counters of the switches between the hosts. On RoCE, check PFC and ECN on each hop."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: packet_loss
              runbook_url: /user/#RdmaPacketLoss
  - name: RdmaPacketLoss fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="packet_loss", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="packet_loss", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPacketLoss
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: packet_loss
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: Packets lost or reordered"
              description: "Most often: Read the drop and error counters of the switches between the hosts. On RoCE, check PFC and ECN on each hop."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: packet_loss
              runbook_url: /user/#RdmaPacketLoss
  - name: RdmaPacketLoss stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="packet_loss", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPacketLoss
        exp_alerts: []
  - name: RdmaAckTimeout fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ack_timeout", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAckTimeout
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: ack_timeout
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: ACK timeouts"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: ack_timeout
              runbook_url: /user/#RdmaAckTimeout
  - name: RdmaAckTimeout fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ack_timeout", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ack_timeout", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAckTimeout
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: ack_timeout
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: ACK timeouts"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: ack_timeout
              runbook_url: /user/#RdmaAckTimeout
  - name: RdmaAckTimeout stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ack_timeout", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ack_timeout", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAckTimeout
        exp_alerts: []
  - name: RdmaRetryExceeded fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="retry_exceeded", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaRetryExceeded
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: retry_exceeded
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: Retries exhausted"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: retry_exceeded
              runbook_url: /user/#RdmaRetryExceeded
  - name: RdmaRetryExceeded fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="retry_exceeded", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="retry_exceeded", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaRetryExceeded
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: retry_exceeded
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: Retries exhausted"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: retry_exceeded
              runbook_url: /user/#RdmaRetryExceeded
  - name: RdmaRetryExceeded stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="retry_exceeded", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="retry_exceeded", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaRetryExceeded
        exp_alerts: []
  - name: RdmaCompletionErrors fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="completion_errors", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCompletionErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: completion_errors
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: Work requests failed"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: completion_errors
              runbook_url: /user/#RdmaCompletionErrors
  - name: RdmaCompletionErrors fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="completion_errors", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="completion_errors", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCompletionErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: completion_errors
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: Work requests failed"
              description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: completion_errors
              runbook_url: /user/#RdmaCompletionErrors
  - name: RdmaCompletionErrors stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="completion_errors", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="completion_errors", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCompletionErrors
        exp_alerts: []
  - name: RdmaReceiverNotReady fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="receiver_not_ready", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaReceiverNotReady
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: receiver_not_ready
              severity: warning
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Receiver not ready"
              description: "Look at the receiving process: it is stalled, short of CPU, or posts too few receives. The network works."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: receiver_not_ready
              runbook_url: /user/#RdmaReceiverNotReady
  - name: RdmaReceiverNotReady fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="receiver_not_ready", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="receiver_not_ready", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaReceiverNotReady
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: receiver_not_ready
              severity: warning
              kind: job
            exp_annotations:
              summary: "node_417 mlx5_3: Receiver not ready"
              description: "Look at the receiving process: it is stalled, short of CPU, or posts too few receives. The network works."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: receiver_not_ready
              runbook_url: /user/#RdmaReceiverNotReady
  - name: RdmaReceiverNotReady stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="receiver_not_ready", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="receiver_not_ready", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaReceiverNotReady
        exp_alerts: []
  - name: RdmaCongestion fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="congestion", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCongestion
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: congestion
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: Congestion"
              description: "Most often: Look for many senders to one receiver, or for an oversubscribed uplink."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: congestion
              runbook_url: /user/#RdmaCongestion
  - name: RdmaCongestion fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="congestion", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="congestion", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCongestion
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: congestion
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: Congestion"
              description: "Most often: Look for many senders to one receiver, or for an oversubscribed uplink."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: congestion
              runbook_url: /user/#RdmaCongestion
  - name: RdmaCongestion stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="congestion", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="congestion", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCongestion
        exp_alerts: []
  - name: RdmaPfcStorm fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pfc_storm", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPfcStorm
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: pfc_storm
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Pause storm"
              description: "Most often: Check its PCIe link, ACS and memory bandwidth. Take it out of service if the pauses spread to other hosts."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: pfc_storm
              runbook_url: /user/#RdmaPfcStorm
  - name: RdmaPfcStorm fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pfc_storm", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pfc_storm", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPfcStorm
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: pfc_storm
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Pause storm"
              description: "Most often: Check its PCIe link, ACS and memory bandwidth. Take it out of service if the pauses spread to other hosts."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: pfc_storm
              runbook_url: /user/#RdmaPfcStorm
  - name: RdmaPfcStorm stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pfc_storm", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="pfc_storm", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaPfcStorm
        exp_alerts: []
  - name: RdmaLinkDown fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_down", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDown
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: link_down
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Link down"
              description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: link_down
              runbook_url: /user/#RdmaLinkDown
  - name: RdmaLinkDown fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_down", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_down", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDown
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: link_down
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Link down"
              description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: link_down
              runbook_url: /user/#RdmaLinkDown
  - name: RdmaLinkDown stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_down", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_down", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDown
        exp_alerts: []
  - name: RdmaLinkFlap fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_flap", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkFlap
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: link_flap
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Link flapping"
              description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: link_flap
              runbook_url: /user/#RdmaLinkFlap
  - name: RdmaLinkFlap fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_flap", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_flap", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkFlap
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: link_flap
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Link flapping"
              description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: link_flap
              runbook_url: /user/#RdmaLinkFlap
  - name: RdmaLinkFlap stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_flap", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_flap", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkFlap
        exp_alerts: []
  - name: RdmaLinkErrors fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_errors", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: link_errors
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Physical errors"
              description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: link_errors
              runbook_url: /user/#RdmaLinkErrors
  - name: RdmaLinkErrors fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_errors", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_errors", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkErrors
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: link_errors
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Physical errors"
              description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: link_errors
              runbook_url: /user/#RdmaLinkErrors
  - name: RdmaLinkErrors stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_errors", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_errors", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkErrors
        exp_alerts: []
  - name: RdmaHighBer fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_ber", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighBer
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: high_ber
              severity: warning
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: Bit errors near what FEC can correct"
              description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: high_ber
              runbook_url: /user/#RdmaHighBer
  - name: RdmaHighBer fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_ber", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_ber", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighBer
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: high_ber
              severity: warning
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: Bit errors near what FEC can correct"
              description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: high_ber
              runbook_url: /user/#RdmaHighBer
  - name: RdmaHighBer stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_ber", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="high_ber", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaHighBer
        exp_alerts: []
  - name: RdmaWeakLight fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="weak_light", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaWeakLight
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: weak_light
              severity: warning
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: Weak light"
              description: "Most often: Clean and reseat the fibre at both ends. If the light stays weak, replace the fibre, then the far end's module."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: weak_light
              runbook_url: /user/#RdmaWeakLight
  - name: RdmaWeakLight fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="weak_light", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="weak_light", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaWeakLight
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: weak_light
              severity: warning
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: Weak light"
              description: "Most often: Clean and reseat the fibre at both ends. If the light stays weak, replace the fibre, then the far end's module."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: weak_light
              runbook_url: /user/#RdmaWeakLight
  - name: RdmaWeakLight stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="weak_light", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="weak_light", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaWeakLight
        exp_alerts: []
  - name: RdmaLinkDegraded fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_degraded", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDegraded
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: link_degraded
              severity: warning
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: Link slower than it should be"
              description: "Most often: Reseat the cable, and check the speed set on the switch port."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: link_degraded
              runbook_url: /user/#RdmaLinkDegraded
  - name: RdmaLinkDegraded fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_degraded", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_degraded", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDegraded
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: link_degraded
              severity: warning
              kind: degradation
            exp_annotations:
              summary: "node_417 mlx5_3: Link slower than it should be"
              description: "Most often: Reseat the cable, and check the speed set on the switch port."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: link_degraded
              runbook_url: /user/#RdmaLinkDegraded
  - name: RdmaLinkDegraded stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_degraded", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_degraded", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLinkDegraded
        exp_alerts: []
  - name: RdmaCounterSaturated fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="counter_saturated", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCounterSaturated
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: counter_saturated
              severity: info
              kind: visibility
            exp_annotations:
              summary: "node_417 mlx5_3: Counter stuck at its maximum"
              description: Note the value, then reset it with your fabric's tools. rdmatop never resets a counter.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: counter_saturated
              runbook_url: /user/#RdmaCounterSaturated
  - name: RdmaCounterSaturated fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="counter_saturated", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="counter_saturated", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCounterSaturated
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: counter_saturated
              severity: info
              kind: visibility
            exp_annotations:
              summary: "node_417 mlx5_3: Counter stuck at its maximum"
              description: Note the value, then reset it with your fabric's tools. rdmatop never resets a counter.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: counter_saturated
              runbook_url: /user/#RdmaCounterSaturated
  - name: RdmaCounterSaturated stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="counter_saturated", severity="critical"}
        values: 1+0x15 stale
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaCounterSaturated
        exp_alerts: []
  - name: RdmaMtuMismatch fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="mtu_mismatch", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMtuMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: mtu_mismatch
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: MTU differs between ports"
              description: Set one MTU on every host and switch port of the fabric. RDMA MTU 4096 needs an interface MTU of about 4200.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: mtu_mismatch
              runbook_url: /user/#RdmaMtuMismatch
  - name: RdmaMtuMismatch fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="mtu_mismatch", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="mtu_mismatch", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMtuMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: mtu_mismatch
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: MTU differs between ports"
              description: Set one MTU on every host and switch port of the fabric. RDMA MTU 4096 needs an interface MTU of about 4200.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: mtu_mismatch
              runbook_url: /user/#RdmaMtuMismatch
  - name: RdmaMtuMismatch stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="mtu_mismatch", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="mtu_mismatch", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaMtuMismatch
        exp_alerts: []
  - name: RdmaGidUnusable fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gid_unusable", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGidUnusable
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: gid_unusable
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: No usable GID"
              description: "Most often: Give the interface its IP address. The kernel makes a GID for each address."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: gid_unusable
              runbook_url: /user/#RdmaGidUnusable
  - name: RdmaGidUnusable fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gid_unusable", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gid_unusable", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGidUnusable
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: gid_unusable
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: No usable GID"
              description: "Most often: Give the interface its IP address. The kernel makes a GID for each address."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: gid_unusable
              runbook_url: /user/#RdmaGidUnusable
  - name: RdmaGidUnusable stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gid_unusable", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gid_unusable", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGidUnusable
        exp_alerts: []
  - name: RdmaArMismatch fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ar_mismatch", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaArMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: ar_mismatch
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: Adaptive routing differs between NICs"
              description: "Set it alike on all NICs, and again at every boot: the register does not survive a reboot."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: ar_mismatch
              runbook_url: /user/#RdmaArMismatch
  - name: RdmaArMismatch fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ar_mismatch", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ar_mismatch", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaArMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: ar_mismatch
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: Adaptive routing differs between NICs"
              description: "Set it alike on all NICs, and again at every boot: the register does not survive a reboot."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: ar_mismatch
              runbook_url: /user/#RdmaArMismatch
  - name: RdmaArMismatch stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ar_mismatch", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="ar_mismatch", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaArMismatch
        exp_alerts: []
  - name: RdmaConfigDrift fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="config_drift", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaConfigDrift
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: config_drift
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: Differs from the expected state"
              description: Repair it or set it back. If the change was meant, change the expected state.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: config_drift
              runbook_url: /user/#RdmaConfigDrift
  - name: RdmaConfigDrift fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="config_drift", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="config_drift", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaConfigDrift
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: config_drift
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: Differs from the expected state"
              description: Repair it or set it back. If the change was meant, change the expected state.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: config_drift
              runbook_url: /user/#RdmaConfigDrift
  - name: RdmaConfigDrift stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="config_drift", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="config_drift", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaConfigDrift
        exp_alerts: []
  - name: RdmaQosMismatch fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qos_mismatch", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQosMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: qos_mismatch
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: Traffic on a priority without PFC or ECN"
              description: Set NCCL_IB_TC to the class that the fabric protects, or fix the NIC's DSCP map.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: qos_mismatch
              runbook_url: /user/#RdmaQosMismatch
  - name: RdmaQosMismatch fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qos_mismatch", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qos_mismatch", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQosMismatch
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: qos_mismatch
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: Traffic on a priority without PFC or ECN"
              description: Set NCCL_IB_TC to the class that the fabric protects, or fix the NIC's DSCP map.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: qos_mismatch
              runbook_url: /user/#RdmaQosMismatch
  - name: RdmaQosMismatch stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qos_mismatch", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="qos_mismatch", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaQosMismatch
        exp_alerts: []
  - name: RdmaAcsEnabled fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="acs_enabled", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAcsEnabled
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: acs_enabled
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: PCIe ACS redirects GPU traffic"
              description: On bare metal, turn ACS off in the BIOS. A virtual machine needs ACS, together with ATS.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: acs_enabled
              runbook_url: /user/#RdmaAcsEnabled
  - name: RdmaAcsEnabled fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="acs_enabled", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="acs_enabled", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAcsEnabled
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: acs_enabled
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: PCIe ACS redirects GPU traffic"
              description: On bare metal, turn ACS off in the BIOS. A virtual machine needs ACS, together with ATS.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: acs_enabled
              runbook_url: /user/#RdmaAcsEnabled
  - name: RdmaAcsEnabled stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="acs_enabled", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="acs_enabled", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAcsEnabled
        exp_alerts: []
  - name: RdmaGpudirectMissing fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gpudirect_missing", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGpudirectMissing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: gpudirect_missing
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: GPUDirect RDMA unavailable"
              description: Load nvidia_peermem, or use the open GPU kernel modules on Linux 5.12 or later.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: gpudirect_missing
              runbook_url: /user/#RdmaGpudirectMissing
  - name: RdmaGpudirectMissing fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gpudirect_missing", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gpudirect_missing", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGpudirectMissing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: gpudirect_missing
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: GPUDirect RDMA unavailable"
              description: Load nvidia_peermem, or use the open GPU kernel modules on Linux 5.12 or later.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: gpudirect_missing
              runbook_url: /user/#RdmaGpudirectMissing
  - name: RdmaGpudirectMissing stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gpudirect_missing", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="gpudirect_missing", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaGpudirectMissing
        exp_alerts: []
  - name: RdmaDeviceMissing fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="device_missing", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceMissing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: device_missing
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Device missing"
              description: Save the kernel log, then reboot. Replace the card if it happens again.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: device_missing
              runbook_url: /user/#RdmaDeviceMissing
  - name: RdmaDeviceMissing fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="device_missing", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="device_missing", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceMissing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: device_missing
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: Device missing"
              description: Save the kernel log, then reboot. Replace the card if it happens again.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: device_missing
              runbook_url: /user/#RdmaDeviceMissing
  - name: RdmaDeviceMissing stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="device_missing", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="device_missing", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceMissing
        exp_alerts: []
  - name: RdmaLimitedVisibility fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="limited_visibility", severity="critical", pid="4242"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLimitedVisibility
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: limited_visibility
              severity: warning
              kind: visibility
            exp_annotations:
              summary: "node_417 mlx5_3: rdmatop cannot see everything"
              description: "Most often: Run rdmatop as root, in the host's PID and network namespaces, with /sys mounted."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: limited_visibility
              runbook_url: /user/#RdmaLimitedVisibility
  - name: RdmaLimitedVisibility fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="limited_visibility", severity="critical", pid="4242"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="limited_visibility", severity="warning", pid="4243"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLimitedVisibility
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              id: limited_visibility
              severity: warning
              kind: visibility
            exp_annotations:
              summary: "node_417 mlx5_3: rdmatop cannot see everything"
              description: "Most often: Run rdmatop as root, in the host's PID and network namespaces, with /sys mounted."
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              finding: limited_visibility
              runbook_url: /user/#RdmaLimitedVisibility
  - name: RdmaLimitedVisibility stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="limited_visibility", severity="critical"}
        values: 1+0x15 stale
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="limited_visibility", severity="info"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaLimitedVisibility
        exp_alerts: []
  - name: RdmaExporterDown fires
    interval: 1m
    input_series:
      - series: up{job="rdmatop", instance="192.0.2.17:9879"}
        values: 0+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaExporterDown
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              severity: warning
              kind: visibility
            exp_annotations:
              summary: "node_417: rdmatop does not answer"
              description: If it has never answered, check that --listen is not still on loopback.
              command: ssh node_417 journalctl -u rdmatop -n 50
              runbook_url: /user/#RdmaExporterDown
  - name: RdmaExporterDown stays quiet
    interval: 1m
    input_series:
      - series: up{job="rdmatop", instance="192.0.2.17:9879"}
        values: 1+0x18 0 0
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaExporterDown
        exp_alerts: []
  - name: RdmaSamplesStopped fires
    interval: 1m
    input_series:
      - series: rdma_sample_timestamp_seconds{job="rdmatop", instance="192.0.2.17:9879"}
        values: 1000+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaSamplesStopped
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              severity: warning
              kind: visibility
            exp_annotations:
              summary: "node_417: rdmatop serves an old sample"
              description: With serve --once, check the timer that runs it. Otherwise read its log, and restart the service.
              command: ssh node_417 journalctl -u rdmatop -n 50
              runbook_url: /user/#RdmaSamplesStopped
  - name: RdmaSamplesStopped stays quiet
    interval: 1m
    input_series:
      - series: rdma_sample_timestamp_seconds{job="rdmatop", instance="192.0.2.17:9879"}
        values: 1000+60x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaSamplesStopped
        exp_alerts: []
  - name: RdmaDeviceHung fires
    interval: 1m
    input_series:
      - series: rdma_device_stale{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3"}
        values: 1+0x20
      - series: rdma_source_success{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", source="ports"}
        values: 0+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceHung
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417 mlx5_3: the device does not answer"
              description: Look for firmware or PCIe errors in the kernel log, and drain the host.
              command: ssh node_417 rdmatop doctor --since 30m --device mlx5_3
              runbook_url: /user/#RdmaDeviceHung
  - name: RdmaDeviceHung stays quiet
    interval: 1m
    input_series:
      - series: rdma_device_stale{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3"}
        values: 1+0x20
      - series: rdma_source_success{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", source="ports"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaDeviceHung
        exp_alerts: []
  - name: RdmaSourceFailing fires
    interval: 1m
    input_series:
      - series: rdma_source_success{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", source="resources"}
        values: 0+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaSourceFailing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              source: resources
              severity: warning
              kind: visibility
            exp_annotations:
              summary: "node_417 mlx5_3: rdmatop's source resources keeps failing"
              description: The exporter's log gives the error.
              command: ssh node_417 journalctl -u rdmatop -n 50
              runbook_url: /user/#RdmaSourceFailing
  - name: RdmaSourceFailing stays quiet
    interval: 1m
    input_series:
      - series: rdma_source_success{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", source="resources"}
        values: 1+0x15 0+0x4
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaSourceFailing
        exp_alerts: []
  - name: RdmaFewerDevices fires
    interval: 1m
    input_series:
      - series: rdma_devices{job="rdmatop", instance="192.0.2.17:9879"}
        values: 8+0x10 7+0x9
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="device_missing", severity="info"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFewerDevices
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417: no RDMA device, or fewer than in the last six hours"
              description: Save the kernel log, and see whether the card is still on the PCI bus.
              command: ssh node_417 rdmatop snapshot
              finding: device_missing
              runbook_url: /user/#RdmaFewerDevices
  - name: RdmaFewerDevices fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_devices{job="rdmatop", instance="192.0.2.17:9879"}
        values: 8+0x10 7+0x9
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="device_missing", severity="info"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFewerDevices
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              severity: critical
              kind: failure
            exp_annotations:
              summary: "node_417: no RDMA device, or fewer than in the last six hours"
              description: Save the kernel log, and see whether the card is still on the PCI bus.
              command: ssh node_417 rdmatop snapshot
              finding: device_missing
              runbook_url: /user/#RdmaFewerDevices
  - name: RdmaFewerDevices stays quiet
    interval: 1m
    input_series:
      - series: rdma_devices{job="rdmatop", instance="192.0.2.17:9879"}
        values: 7+0x10 8+0x9
      - series: rdma_devices{job="rdmatop", instance="192.0.2.18:9879"}
        values: 16+0x10 8+0x9
      - series: rdma_exporter_build_info{job="rdmatop", instance="192.0.2.18:9879", commit="old"}
        values: 1+0x10 stale
      - series: rdma_exporter_build_info{job="rdmatop", instance="192.0.2.18:9879", commit="new"}
        values: _x11 1+0x9
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaFewerDevices
        exp_alerts: []
  - name: RdmaWidespreadLoss fires
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node0", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node1", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node2", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node3", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node4", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node5", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node6", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node7", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node8", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node9", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaWidespreadLoss
        exp_alerts:
          - exp_labels:
              job: rdmatop
              severity: critical
              kind: traffic
            exp_annotations:
              summary: 10 hosts keep retransmitting
              description: "Do not drain them: most are only the peers of one fault. The command ranks the suspects."
              command: "rdmatop fleet --prometheus "
              runbook_url: /user/#RdmaWidespreadLoss
  - name: RdmaWidespreadLoss fires while the severity changes
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node0", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node0", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node1", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node1", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node2", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node2", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node3", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node3", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node4", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node4", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node5", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node5", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node6", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node6", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node7", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node7", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node8", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node8", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_finding{job="rdmatop", instance="node9", device="mlx5_3", id="packet_loss", severity="critical"}
        values: stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale
      - series: rdma_finding{job="rdmatop", instance="node9", device="mlx5_3", id="packet_loss", severity="warning"}
        values: 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1 stale 1
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaWidespreadLoss
        exp_alerts:
          - exp_labels:
              job: rdmatop
              severity: critical
              kind: traffic
            exp_annotations:
              summary: 10 hosts keep retransmitting
              description: "Do not drain them: most are only the peers of one fault. The command ranks the suspects."
              command: "rdmatop fleet --prometheus "
              runbook_url: /user/#RdmaWidespreadLoss
  - name: RdmaWidespreadLoss stays quiet
    interval: 1m
    input_series:
      - series: rdma_finding{job="rdmatop", instance="node0", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node1", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node2", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node3", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node4", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node5", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node6", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node7", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node8", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="node9", device="mlx5_3", id="packet_loss", severity="critical"}
        values: 1+0x20
      - series: rdma_finding{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", id="link_flap", severity="critical"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaWidespreadLoss
        exp_alerts: []
  - name: RdmaProbeFailing fires
    interval: 1m
    input_series:
      - series: rdma_probe_success{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", port="1", peer="node418", transport="RC"}
        values: 0+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaProbeFailing
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              port: "1"
              peer: node418
              transport: RC
              severity: warning
              kind: traffic
            exp_annotations:
              summary: "node_417 mlx5_3: RC probes to node418 fail"
              description: If many hosts fail to one peer, suspect that peer. If one fails to every peer, suspect its own link.
              command: ssh node_417 rdmatop probe --device mlx5_3 --peer node418
              runbook_url: /user/#RdmaProbeFailing
  - name: RdmaProbeFailing stays quiet
    interval: 1m
    input_series:
      - series: rdma_probe_success{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", port="1", peer="node418", transport="RC"}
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
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", state="off"}
        values: 1+0x20
      - series: rdma_host_info{instance="192.0.2.17:9879", hostname="node;417"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAdaptiveRoutingDiffers
        exp_alerts:
          - exp_labels:
              job: rdmatop
              instance: 192.0.2.17:9879
              device: mlx5_3
              state: off
              severity: warning
              kind: setting
            exp_annotations:
              summary: "node_417 mlx5_3: adaptive routing is off, unlike on the rest of its rail"
              description: Set it alike on all NICs, and again at every boot.
              command: ssh node_417 rdmatop ar show --device mlx5_3
              finding: ar_mismatch
              runbook_url: /user/#RdmaAdaptiveRoutingDiffers
  - name: RdmaAdaptiveRoutingDiffers stays quiet
    interval: 1m
    input_series:
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="a", device="mlx5_3", state="on"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="b", device="mlx5_3", state="on"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="a", device="mlx5_9", state="off"}
        values: 1+0x20
      - series: rdma_adaptive_routing_info{job="rdmatop", instance="192.0.2.17:9879", device="mlx5_3", state="unknown"}
        values: 1+0x20
    alert_rule_test:
      - eval_time: 20m
        alertname: RdmaAdaptiveRoutingDiffers
        exp_alerts: []
