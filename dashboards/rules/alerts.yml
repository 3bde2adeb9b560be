# Generated from dashboards/src by npm run generate.
groups:
  - name: rdmatop-findings
    rules:
      - alert: RdmaFirmwareFault
        expr: rdma_finding{id="firmware_fault", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Firmware fault"
          description: "Save the kernel log, then reboot. Replace the card if it happens again. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: firmware_fault
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#firmware_fault
      - alert: RdmaHighTemperature
        expr: rdma_finding{id="high_temperature", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: NIC or transceiver too hot"
          description: "Check the host's fans, airflow and inlet temperature. A NIC that gets hotter shuts down. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: high_temperature
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#high_temperature
      - alert: RdmaCableError
        expr: rdma_finding{id="cable_error", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Cable or transceiver error"
          description: "Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: cable_error
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#cable_error
      - alert: RdmaPcieErrors
        expr: rdma_finding{id="pcie_errors", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: PCIe errors"
          description: "Most often: Save the kernel log, then reboot. Replace the card if it happens again. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: pcie_errors
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#pcie_errors
      - alert: RdmaQpExhaustion
        expr: rdma_finding{id="qp_exhaustion", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Device running out of QPs"
          description: "Stop the largest owner if it leaks. Otherwise use fewer QPs for each connection. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: qp_exhaustion
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#qp_exhaustion
      - alert: RdmaQpGrowth
        expr: rdma_finding{id="qp_growth", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: QP count keeps growing"
          description: "If the count keeps growing, checkpoint and restart the job before it reaches the limit. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: qp_growth
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#qp_growth
      - alert: RdmaQpErrorState
        expr: rdma_finding{id="qp_error_state", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: QPs in the error state"
          description: "Find the first error in the logs of all ranks. Flushes and closed connections only follow from it. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: qp_error_state
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#qp_error_state
      - alert: RdmaCgroupLimit
        expr: rdma_finding{id="cgroup_limit", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Near the rdma cgroup's limit"
          description: "Raise hca_object or hca_handle in the cgroup's rdma.max, and in the tool that set it. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: cgroup_limit
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#cgroup_limit
      - alert: RdmaMemlockLimit
        expr: rdma_finding{id="memlock_limit", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Near the locked-memory limit"
          description: "Set LimitMEMLOCK=infinity for slurmd or the container runtime. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: memlock_limit
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#memlock_limit
      - alert: RdmaMapCountLimit
        expr: rdma_finding{id="map_count_limit", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Near vm.max_map_count"
          description: "Raise vm.max_map_count, or spread the QPs over more processes. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: map_count_limit
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#map_count_limit
      - alert: RdmaVerbFailed
        expr: |-
          (increase(rdma_verb_failures_total{cause!="unknown"}[5m]) > 0 or rdma_verb_failures_total{cause!="unknown"} unless rdma_verb_failures_total{cause!="unknown"} offset 5m)
          and on (job, instance, device) rdma_finding{id="verb_failed", severity!="info"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: A verb was refused: {{ $labels.verb }}, because of {{ $labels.cause }}"
          description: "For the process and the fix, run on {{ $labels.instance }}: rdmatop doctor --since 30m."
          finding: verb_failed
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#verb_failed
      - alert: RdmaPacketLoss
        expr: rdma_finding{id="packet_loss", severity!="info"}
        for: 2m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Packets lost or reordered"
          description: "Most often: Read the drop and error counters of the switches between the hosts. On RoCE, check PFC and ECN on each hop. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: packet_loss
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#packet_loss
      - alert: RdmaAckTimeout
        expr: rdma_finding{id="ack_timeout", severity!="info"}
        for: 2m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: ACK timeouts"
          description: "Most often: Find the peer and check it. The host that reports the error is usually healthy. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: ack_timeout
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#ack_timeout
      - alert: RdmaRetryExceeded
        expr: rdma_finding{id="retry_exceeded", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Retries exhausted"
          description: "Most often: Find the peer and check it. The host that reports the error is usually healthy. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: retry_exceeded
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#retry_exceeded
      - alert: RdmaCompletionErrors
        expr: rdma_finding{id="completion_errors", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Work requests failed"
          description: "Most often: Find the peer and check it. The host that reports the error is usually healthy. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: completion_errors
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#completion_errors
      - alert: RdmaReceiverNotReady
        expr: rdma_finding{id="receiver_not_ready", severity!="info"}
        for: 2m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Receiver not ready"
          description: "Look at the receiving process: it is stalled, short of CPU, or posts too few receives. The network works. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: receiver_not_ready
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#receiver_not_ready
      - alert: RdmaCongestion
        expr: rdma_finding{id="congestion", severity!="info"}
        for: 10m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Congestion"
          description: "Most often: Look for many senders to one receiver, or for an oversubscribed uplink. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: congestion
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#congestion
      - alert: RdmaPfcStorm
        expr: rdma_finding{id="pfc_storm", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Pause storm"
          description: "Most often: Check its PCIe link, ACS and memory bandwidth. Take it out of service if the pauses spread to other hosts. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: pfc_storm
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#pfc_storm
      - alert: RdmaLinkDown
        expr: rdma_finding{id="link_down", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Link down"
          description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: link_down
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#link_down
      - alert: RdmaLinkFlap
        expr: rdma_finding{id="link_flap", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Link flapping"
          description: "Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: link_flap
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#link_flap
      - alert: RdmaLinkErrors
        expr: rdma_finding{id="link_errors", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Physical errors"
          description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: link_errors
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#link_errors
      - alert: RdmaHighBer
        expr: rdma_finding{id="high_ber", severity!="info"}
        for: 10m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Bit errors near what FEC can correct"
          description: "Clean, reseat or replace the cable and its transceivers, then check the switch port. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: high_ber
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#high_ber
      - alert: RdmaWeakLight
        expr: rdma_finding{id="weak_light", severity!="info"}
        for: 10m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Weak light"
          description: "Most often: Clean and reseat the fibre at both ends. If the light stays weak, replace the fibre, then the far end's module. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: weak_light
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#weak_light
      - alert: RdmaLinkDegraded
        expr: rdma_finding{id="link_degraded", severity!="info"}
        for: 5m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Link slower than it should be"
          description: "Most often: Reseat the cable, and check the speed set on the switch port. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: link_degraded
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#link_degraded
      - alert: RdmaCounterSaturated
        expr: rdma_finding{id="counter_saturated"}
        for: 5m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Counter stuck at its maximum"
          description: "Note the value, then reset it with your fabric's tools. rdmatop never resets a counter. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: counter_saturated
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#counter_saturated
      - alert: RdmaMtuMismatch
        expr: rdma_finding{id="mtu_mismatch", severity!="info"}
        for: 5m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: MTU differs between ports"
          description: "Set one MTU on every host and switch port of the fabric. RDMA MTU 4096 needs an interface MTU of about 4200. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: mtu_mismatch
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#mtu_mismatch
      - alert: RdmaGidUnusable
        expr: rdma_finding{id="gid_unusable", severity!="info"}
        for: 2m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: No usable GID"
          description: "Most often: Give the interface its IP address. The kernel makes a GID for each address. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: gid_unusable
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#gid_unusable
      - alert: RdmaArMismatch
        expr: rdma_finding{id="ar_mismatch", severity!="info"}
        for: 10m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Adaptive routing differs between NICs"
          description: "Set it alike on all NICs, and again at every boot: the register does not survive a reboot. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: ar_mismatch
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#ar_mismatch
      - alert: RdmaConfigDrift
        expr: rdma_finding{id="config_drift", severity!="info"}
        for: 5m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Differs from the expected state"
          description: "Repair it or set it back. If the change was meant, change the expected state. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: config_drift
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#config_drift
      - alert: RdmaQosMismatch
        expr: rdma_finding{id="qos_mismatch", severity!="info"}
        for: 5m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Traffic on a priority without PFC or ECN"
          description: "Set NCCL_IB_TC to the class that the fabric protects, or fix the NIC's DSCP map. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: qos_mismatch
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#qos_mismatch
      - alert: RdmaAcsEnabled
        expr: rdma_finding{id="acs_enabled", severity!="info"}
        for: 5m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: PCIe ACS redirects GPU traffic"
          description: "On bare metal, turn ACS off in the BIOS. A virtual machine needs ACS, together with ATS. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: acs_enabled
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#acs_enabled
      - alert: RdmaGpudirectMissing
        expr: rdma_finding{id="gpudirect_missing", severity!="info"}
        for: 5m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: GPUDirect RDMA unavailable"
          description: "Load nvidia_peermem, or use the open GPU kernel modules on Linux 5.12 or later. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: gpudirect_missing
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#gpudirect_missing
      - alert: RdmaDeviceMissing
        expr: rdma_finding{id="device_missing", severity!="info"}
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: Device missing"
          description: "Save the kernel log, then reboot. Replace the card if it happens again. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: device_missing
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#device_missing
      - alert: RdmaLimitedVisibility
        expr: rdma_finding{id="limited_visibility", severity!="info"}
        for: 2m
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: rdmatop cannot see everything"
          description: "Most often: Run rdmatop as root, in the host's PID and network namespaces, with /sys mounted. For the evidence, run on {{ $labels.instance }}: rdmatop doctor. If it has passed, add --since 30m."
          finding: limited_visibility
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#limited_visibility
  - name: rdmatop-blindness
    rules:
      - alert: RdmaExporterDown
        expr: up{job=~".*rdmatop.*"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: rdmatop does not answer"
          description: No other RDMA alert can fire for this host.
          runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmaexporterdown
      - alert: RdmaSamplesStopped
        expr: changes(rdma_sample_timestamp_seconds[5m]) == 0 and rdma_sample_timestamp_seconds
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: rdmatop serves an old sample"
          description: The page has not changed for five minutes, so what it shows may no longer be true.
          runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmasamplesstopped
      - alert: RdmaDeviceHung
        expr: rdma_device_stale == 1 and ignoring (source) rdma_source_success{source="ports"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: the device does not answer"
          description: A read has not returned, which most often means that the firmware is stuck.
          runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmadevicehung
      - alert: RdmaSourceFailing
        expr: rdma_source_success == 0 unless ignoring (source) (rdma_device_stale == 1 and ignoring (source) rdma_source_success{source="ports"} == 0)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: rdmatop's source {{ $labels.source }} keeps failing"
          description: The exporter's log gives the error.
          runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmasourcefailing
      - alert: RdmaFewerDevices
        expr: |-
          (
            rdma_devices < max_over_time(rdma_devices[6h])
              unless on (job, instance) count by (job, instance) (last_over_time(rdma_exporter_build_info[6h])) > 1
            or rdma_devices == 0
          ) unless on (job, instance) rdma_finding{id="device_missing", severity!="info"}
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: no RDMA device, or fewer than in the last six hours"
          description: "Run on {{ $labels.instance }}: rdmatop doctor."
          finding: device_missing
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#device_missing
  - name: rdmatop-fabric
    rules:
      - alert: RdmaProbeFailing
        expr: rdma_probe_success == 0
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: {{ $labels.transport }} probes to {{ $labels.peer }} fail"
          description: "rdma_probe_failure_info has the cause. For the details, run on {{ $labels.instance }}: rdmatop probe."
          runbook_url: file:///usr/share/doc/rdmatop/dashboards.md#rdmaprobefailing
      - alert: RdmaAdaptiveRoutingDiffers
        expr: |-
          rdma_adaptive_routing_info{state=~"on|off"} and on (job, device, state) (
            count by (job, device, state) (rdma_adaptive_routing_info{state=~"on|off"})
            <= on (job, device) group_left () count by (job, device) (rdma_adaptive_routing_info{state=~"on|off"}) / 2
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}: adaptive routing is {{ $labels.state }}, unlike on the rest of its rail"
          description: "The setting is lost on reboot. Run on {{ $labels.instance }}: rdmatop ar."
          finding: ar_mismatch
          runbook_url: file:///usr/share/doc/rdmatop/findings.md#ar_mismatch
