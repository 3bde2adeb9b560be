# Generated from dashboards/src by npm run generate.
groups:
  - name: rdmatop-findings
    rules:
      - alert: RdmaFirmwareFault
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="firmware_fault", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="firmware_fault", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="firmware_fault", severity="warning"})
        labels:
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Firmware fault'
          description: Save the kernel log, then reboot. Replace the card if it happens again.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: firmware_fault
          runbook_url: "{{ $externalURL }}/user/#RdmaFirmwareFault"
      - alert: RdmaHighTemperature
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="high_temperature", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="high_temperature", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="high_temperature", severity="warning"})
        labels:
          kind: degradation
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: NIC or transceiver too hot'
          description: Check the host's fans, airflow and inlet temperature. A NIC that gets hotter shuts down.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: high_temperature
          runbook_url: "{{ $externalURL }}/user/#RdmaHighTemperature"
      - alert: RdmaCableError
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="cable_error", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="cable_error", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="cable_error", severity="warning"})
        labels:
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Cable or transceiver error'
          description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: cable_error
          runbook_url: "{{ $externalURL }}/user/#RdmaCableError"
      - alert: RdmaPcieErrors
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="pcie_errors", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="pcie_errors", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="pcie_errors", severity="warning"})
        labels:
          kind: degradation
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: PCIe errors'
          description: "Most often: Save the kernel log, then reboot. Replace the card if it happens again."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: pcie_errors
          runbook_url: "{{ $externalURL }}/user/#RdmaPcieErrors"
      - alert: RdmaQpExhaustion
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="qp_exhaustion", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="qp_exhaustion", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="qp_exhaustion", severity="warning"})
        labels:
          kind: job
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Device running out of QPs'
          description: Stop the largest owner if it leaks. Otherwise use fewer QPs for each connection.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: qp_exhaustion
          runbook_url: "{{ $externalURL }}/user/#RdmaQpExhaustion"
      - alert: RdmaQpGrowth
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="qp_growth", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="qp_growth", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="qp_growth", severity="warning"})
        labels:
          kind: job
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: QP count keeps growing'
          description: If the count keeps growing, checkpoint and restart the job before it reaches the limit.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: qp_growth
          runbook_url: "{{ $externalURL }}/user/#RdmaQpGrowth"
      - alert: RdmaQpErrorState
        expr: max without (severity, pid) (rdma_finding{id="qp_error_state", severity!="info"})
        labels:
          severity: warning
          kind: traffic
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: QPs in the error state'
          description: Find the first error in the logs of all ranks. Flushes and closed connections only follow from it.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: qp_error_state
          runbook_url: "{{ $externalURL }}/user/#RdmaQpErrorState"
      - alert: RdmaCgroupLimit
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="cgroup_limit", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="cgroup_limit", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="cgroup_limit", severity="warning"})
        labels:
          kind: job
        annotations:
          summary: "{{ $host := $labels.instance | reReplaceAll \":[0-9]+$\" \"\" }}{{ with printf \"last_over_time(rdma_host_info{instance=%q}[1h])\" $labels.instance | query }}{{ $host = . | first | label \"hostname\" }}{{ end }}{{ $host | reReplaceAll \"^-|[^A-Za-z0-9_.:-]\" \"_\" }}{{ with $labels.device }} {{ . }}{{ end }}: Near the rdma cgroup's limit"
          description: Raise hca_object or hca_handle in the cgroup's rdma.max, and in the tool that set it.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: cgroup_limit
          runbook_url: "{{ $externalURL }}/user/#RdmaCgroupLimit"
      - alert: RdmaMemlockLimit
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="memlock_limit", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="memlock_limit", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="memlock_limit", severity="warning"})
        labels:
          kind: job
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Near the locked-memory limit'
          description: Set LimitMEMLOCK=infinity for slurmd or the container runtime.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: memlock_limit
          runbook_url: "{{ $externalURL }}/user/#RdmaMemlockLimit"
      - alert: RdmaMapCountLimit
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="map_count_limit", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="map_count_limit", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="map_count_limit", severity="warning"})
        labels:
          kind: job
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Near vm.max_map_count'
          description: Raise vm.max_map_count, or spread the QPs over more processes.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: map_count_limit
          runbook_url: "{{ $externalURL }}/user/#RdmaMapCountLimit"
      - alert: RdmaVerbFailed
        expr: |-
          (increase(rdma_verb_failures_total{cause!="unknown"}[5m]) > 0 or rdma_verb_failures_total{cause!="unknown"} unless rdma_verb_failures_total{cause!="unknown"} offset 5m)
          and on (job, instance, device) rdma_finding{id="verb_failed", severity!="info"}
        labels:
          severity: warning
          kind: job
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: A verb was refused: {{ $labels.verb }}, because of {{ $labels.cause }}'
          description: The command names the process and the fix.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: verb_failed
          runbook_url: "{{ $externalURL }}/user/#RdmaVerbFailed"
      - alert: RdmaPacketLoss
        expr: max without (severity, pid) (rdma_finding{id="packet_loss", severity!="info"})
        for: 2m
        labels:
          severity: warning
          kind: traffic
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Packets lost or reordered'
          description: "Most often: Read the drop and error counters of the switches between the hosts. On RoCE, check PFC and ECN on each hop."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: packet_loss
          runbook_url: "{{ $externalURL }}/user/#RdmaPacketLoss"
      - alert: RdmaAckTimeout
        expr: max without (severity, pid) (rdma_finding{id="ack_timeout", severity!="info"})
        for: 2m
        labels:
          severity: warning
          kind: traffic
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: ACK timeouts'
          description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: ack_timeout
          runbook_url: "{{ $externalURL }}/user/#RdmaAckTimeout"
      - alert: RdmaRetryExceeded
        expr: max without (severity, pid) (rdma_finding{id="retry_exceeded", severity!="info"})
        labels:
          severity: warning
          kind: traffic
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Retries exhausted'
          description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: retry_exceeded
          runbook_url: "{{ $externalURL }}/user/#RdmaRetryExceeded"
      - alert: RdmaCompletionErrors
        expr: max without (severity, pid) (rdma_finding{id="completion_errors", severity!="info"})
        labels:
          severity: warning
          kind: traffic
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Work requests failed'
          description: "Most often: Find the peer and check it. The host that reports the error is usually healthy."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: completion_errors
          runbook_url: "{{ $externalURL }}/user/#RdmaCompletionErrors"
      - alert: RdmaReceiverNotReady
        expr: max without (severity, pid) (rdma_finding{id="receiver_not_ready", severity!="info"})
        for: 2m
        labels:
          severity: warning
          kind: job
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Receiver not ready'
          description: "Look at the receiving process: it is stalled, short of CPU, or posts too few receives. The network works."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: receiver_not_ready
          runbook_url: "{{ $externalURL }}/user/#RdmaReceiverNotReady"
      - alert: RdmaCongestion
        expr: max without (severity, pid) (rdma_finding{id="congestion", severity!="info"})
        for: 10m
        labels:
          severity: warning
          kind: traffic
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Congestion'
          description: "Most often: Look for many senders to one receiver, or for an oversubscribed uplink."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: congestion
          runbook_url: "{{ $externalURL }}/user/#RdmaCongestion"
      - alert: RdmaPfcStorm
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="pfc_storm", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="pfc_storm", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="pfc_storm", severity="warning"})
        labels:
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Pause storm'
          description: "Most often: Check its PCIe link, ACS and memory bandwidth. Take it out of service if the pauses spread to other hosts."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: pfc_storm
          runbook_url: "{{ $externalURL }}/user/#RdmaPfcStorm"
      - alert: RdmaLinkDown
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="link_down", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="link_down", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="link_down", severity="warning"})
        labels:
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Link down'
          description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: link_down
          runbook_url: "{{ $externalURL }}/user/#RdmaLinkDown"
      - alert: RdmaLinkFlap
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="link_flap", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="link_flap", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="link_flap", severity="warning"})
        labels:
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Link flapping'
          description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: link_flap
          runbook_url: "{{ $externalURL }}/user/#RdmaLinkFlap"
      - alert: RdmaLinkErrors
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="link_errors", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="link_errors", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="link_errors", severity="warning"})
        labels:
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Physical errors'
          description: "Most often: Clean, reseat or replace the cable and its transceivers, then check the switch port."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: link_errors
          runbook_url: "{{ $externalURL }}/user/#RdmaLinkErrors"
      - alert: RdmaHighBer
        expr: max without (severity, pid) (rdma_finding{id="high_ber", severity!="info"})
        for: 10m
        labels:
          severity: warning
          kind: degradation
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Bit errors near what FEC can correct'
          description: Clean, reseat or replace the cable and its transceivers, then check the switch port.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: high_ber
          runbook_url: "{{ $externalURL }}/user/#RdmaHighBer"
      - alert: RdmaWeakLight
        expr: max without (severity, pid) (rdma_finding{id="weak_light", severity!="info"})
        for: 10m
        labels:
          severity: warning
          kind: degradation
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Weak light'
          description: "Most often: Clean and reseat the fibre at both ends. If the light stays weak, replace the fibre, then the far end's module."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: weak_light
          runbook_url: "{{ $externalURL }}/user/#RdmaWeakLight"
      - alert: RdmaLinkDegraded
        expr: max without (severity, pid) (rdma_finding{id="link_degraded", severity!="info"})
        for: 5m
        labels:
          severity: warning
          kind: degradation
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Link slower than it should be'
          description: "Most often: Reseat the cable, and check the speed set on the switch port."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: link_degraded
          runbook_url: "{{ $externalURL }}/user/#RdmaLinkDegraded"
      - alert: RdmaCounterSaturated
        expr: max without (severity, pid) (rdma_finding{id="counter_saturated"})
        for: 5m
        labels:
          severity: info
          kind: visibility
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Counter stuck at its maximum'
          description: Note the value, then reset it with your fabric's tools. rdmatop never resets a counter.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: counter_saturated
          runbook_url: "{{ $externalURL }}/user/#RdmaCounterSaturated"
      - alert: RdmaMtuMismatch
        expr: max without (severity, pid) (rdma_finding{id="mtu_mismatch", severity!="info"})
        for: 5m
        labels:
          severity: warning
          kind: setting
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: MTU differs between ports'
          description: Set one MTU on every host and switch port of the fabric. RDMA MTU 4096 needs an interface MTU of about 4200.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: mtu_mismatch
          runbook_url: "{{ $externalURL }}/user/#RdmaMtuMismatch"
      - alert: RdmaGidUnusable
        expr: max without (severity, pid) (rdma_finding{id="gid_unusable", severity!="info"})
        for: 2m
        labels:
          severity: warning
          kind: setting
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: No usable GID'
          description: "Most often: Give the interface its IP address. The kernel makes a GID for each address."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: gid_unusable
          runbook_url: "{{ $externalURL }}/user/#RdmaGidUnusable"
      - alert: RdmaArMismatch
        expr: max without (severity, pid) (rdma_finding{id="ar_mismatch", severity!="info"})
        for: 10m
        labels:
          severity: warning
          kind: setting
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Adaptive routing differs between NICs'
          description: "Set it alike on all NICs, and again at every boot: the register does not survive a reboot."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: ar_mismatch
          runbook_url: "{{ $externalURL }}/user/#RdmaArMismatch"
      - alert: RdmaConfigDrift
        expr: max without (severity, pid) (rdma_finding{id="config_drift", severity!="info"})
        for: 5m
        labels:
          severity: warning
          kind: setting
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Differs from the expected state'
          description: Repair it or set it back. If the change was meant, change the expected state.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: config_drift
          runbook_url: "{{ $externalURL }}/user/#RdmaConfigDrift"
      - alert: RdmaQosMismatch
        expr: max without (severity, pid) (rdma_finding{id="qos_mismatch", severity!="info"})
        for: 5m
        labels:
          severity: warning
          kind: setting
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Traffic on a priority without PFC or ECN'
          description: Set NCCL_IB_TC to the class that the fabric protects, or fix the NIC's DSCP map.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: qos_mismatch
          runbook_url: "{{ $externalURL }}/user/#RdmaQosMismatch"
      - alert: RdmaAcsEnabled
        expr: max without (severity, pid) (rdma_finding{id="acs_enabled", severity!="info"})
        for: 5m
        labels:
          severity: warning
          kind: setting
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: PCIe ACS redirects GPU traffic'
          description: On bare metal, turn ACS off in the BIOS. A virtual machine needs ACS, together with ATS.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: acs_enabled
          runbook_url: "{{ $externalURL }}/user/#RdmaAcsEnabled"
      - alert: RdmaGpudirectMissing
        expr: max without (severity, pid) (rdma_finding{id="gpudirect_missing", severity!="info"})
        for: 5m
        labels:
          severity: warning
          kind: setting
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: GPUDirect RDMA unavailable'
          description: Load nvidia_peermem, or use the open GPU kernel modules on Linux 5.12 or later.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: gpudirect_missing
          runbook_url: "{{ $externalURL }}/user/#RdmaGpudirectMissing"
      - alert: RdmaDeviceMissing
        expr: |-
          max without (pid) (max_over_time(rdma_finding{id="device_missing", severity="critical"}[15m]) and ignoring (severity, pid) rdma_finding{id="device_missing", severity!="info"})
          or ignoring (severity) max without (pid) (rdma_finding{id="device_missing", severity="warning"})
        labels:
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: Device missing'
          description: Save the kernel log, then reboot. Replace the card if it happens again.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: device_missing
          runbook_url: "{{ $externalURL }}/user/#RdmaDeviceMissing"
      - alert: RdmaLimitedVisibility
        expr: max without (severity, pid) (rdma_finding{id="limited_visibility", severity!="info"})
        for: 2m
        labels:
          severity: warning
          kind: visibility
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: rdmatop cannot see everything'
          description: "Most often: Run rdmatop as root, in the host's PID and network namespaces, with /sys mounted."
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: limited_visibility
          runbook_url: "{{ $externalURL }}/user/#RdmaLimitedVisibility"
  - name: rdmatop-blindness
    rules:
      - alert: RdmaExporterDown
        expr: up{job=~".*rdmatop.*"} == 0
        for: 2m
        labels:
          severity: warning
          kind: visibility
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: rdmatop does not answer'
          description: If it has never answered, check that --listen is not still on loopback.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} journalctl -u rdmatop -n 50
          runbook_url: "{{ $externalURL }}/user/#RdmaExporterDown"
      - alert: RdmaSamplesStopped
        expr: changes(rdma_sample_timestamp_seconds[5m]) == 0 and rdma_sample_timestamp_seconds
        for: 3m
        labels:
          severity: warning
          kind: visibility
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: rdmatop serves an old sample'
          description: With serve --once, check the timer that runs it. Otherwise read its log, and restart the service.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} journalctl -u rdmatop -n 50
          runbook_url: "{{ $externalURL }}/user/#RdmaSamplesStopped"
      - alert: RdmaDeviceHung
        expr: rdma_device_stale == 1 and ignoring (source) rdma_source_success{source="ports"} == 0
        for: 1m
        labels:
          severity: critical
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: the device does not answer'
          description: Look for firmware or PCIe errors in the kernel log, and drain the host.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop doctor --since 30m{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/#RdmaDeviceHung"
      - alert: RdmaSourceFailing
        expr: rdma_source_success == 0 unless ignoring (source) (rdma_device_stale == 1 and ignoring (source) rdma_source_success{source="ports"} == 0)
        for: 10m
        labels:
          severity: warning
          kind: visibility
        annotations:
          summary: "{{ $host := $labels.instance | reReplaceAll \":[0-9]+$\" \"\" }}{{ with printf \"last_over_time(rdma_host_info{instance=%q}[1h])\" $labels.instance | query }}{{ $host = . | first | label \"hostname\" }}{{ end }}{{ $host | reReplaceAll \"^-|[^A-Za-z0-9_.:-]\" \"_\" }}{{ with $labels.device }} {{ . }}{{ end }}: rdmatop's source {{ $labels.source }} keeps failing"
          description: The exporter's log gives the error.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} journalctl -u rdmatop -n 50
          runbook_url: "{{ $externalURL }}/user/#RdmaSourceFailing"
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
          kind: failure
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: no RDMA device, or fewer than in the last six hours'
          description: Save the kernel log, and see whether the card is still on the PCI bus.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop snapshot
          finding: device_missing
          runbook_url: "{{ $externalURL }}/user/#RdmaFewerDevices"
  - name: rdmatop-fabric
    rules:
      - alert: RdmaWidespreadLoss
        expr: |-
          count by (job) (count by (job, instance) (max_over_time(rdma_finding{id=~"packet_loss|ack_timeout", severity!="info"}[1m]))) >= 10
          unless on (job) (max_over_time(rdma_finding{id=~"link_flap|pfc_storm", severity="critical"}[5m]) unless max_over_time(rdma_finding{id=~"link_flap|pfc_storm", severity="critical"}[1h] offset 30m))
        for: 5m
        labels:
          severity: critical
          kind: traffic
        annotations:
          summary: "{{ $value }} hosts keep retransmitting"
          description: "Do not drain them: most are only the peers of one fault. The command ranks the suspects."
          command: rdmatop fleet --prometheus {{ $externalURL }}
          runbook_url: "{{ $externalURL }}/user/#RdmaWidespreadLoss"
      - alert: RdmaProbeFailing
        expr: rdma_probe_success == 0
        for: 3m
        labels:
          severity: warning
          kind: traffic
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: {{ $labels.transport }} probes to {{ $labels.peer }} fail'
          description: If many hosts fail to one peer, suspect that peer. If one fails to every peer, suspect its own link.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop probe{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}{{ if ne $labels.peer $labels.device }} --peer {{ $labels.peer | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          runbook_url: "{{ $externalURL }}/user/#RdmaProbeFailing"
      - alert: RdmaAdaptiveRoutingDiffers
        expr: |-
          rdma_adaptive_routing_info{state=~"on|off"} and on (job, device, state) (
            count by (job, device, state) (rdma_adaptive_routing_info{state=~"on|off"})
            <= on (job, device) group_left () count by (job, device) (rdma_adaptive_routing_info{state=~"on|off"}) / 2
          )
        for: 15m
        labels:
          severity: warning
          kind: setting
        annotations:
          summary: '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ with $labels.device }} {{ . }}{{ end }}: adaptive routing is {{ $labels.state }}, unlike on the rest of its rail'
          description: Set it alike on all NICs, and again at every boot.
          command: ssh {{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}{{ $host = . | first | label "hostname" }}{{ end }}{{ $host | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }} rdmatop ar show{{ with $labels.device }} --device {{ . | reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_" }}{{ end }}
          finding: ar_mismatch
          runbook_url: "{{ $externalURL }}/user/#RdmaAdaptiveRoutingDiffers"
