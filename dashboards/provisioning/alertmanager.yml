# A whole configuration for Alertmanager. Copy the route for rdmatop and the inhibit_rules into your own, and give the
# receivers their addresses.
receivers:
  - name: pager
  - name: tickets
  - name: nobody

route:
  receiver: tickets
  routes:
    - matchers: ['alertname =~ "Rdma.+"']
      group_by: [job, alertname]
      # Longer than RdmaWidespreadLoss waits, and than the findings of a job that has died last.
      group_wait: 10m
      group_interval: 30m
      repeat_interval: 24h
      routes:
        - matchers: ['severity = "info"']
          receiver: nobody
        # A dead switch, or a host that loses all its links, is one page.
        - matchers: ['severity = "critical"']
          receiver: pager
          group_by: [job, kind]
          group_wait: 1m
          group_interval: 5m
          repeat_interval: 4h
        # A bad link and the few hosts that retransmit because of it are one ticket.
        - matchers: ['kind =~ "failure|traffic"']
          group_by: [job]

inhibit_rules:
  # Its command ranks the links and the hosts behind these.
  - source_matchers: ['alertname = "RdmaWidespreadLoss"']
    target_matchers: ['alertname =~ "Rdma.+"', 'severity = "warning"', 'kind =~ "failure|traffic"']
    equal: [job]
  # These have paged, and explain the retransmits. RdmaLinkDown is not among them: some link is always down.
  - source_matchers: ['alertname =~ "RdmaLinkFlap|RdmaPfcStorm"', 'severity = "critical"']
    target_matchers: ['alertname =~ "Rdma.+"', 'severity = "warning"', 'kind = "traffic"']
    equal: [job]
  # Of the alerts of one NIC, only the first cause is sent.
  - source_matchers: ['alertname =~ "RdmaFirmwareFault|RdmaDeviceHung|RdmaDeviceMissing"', 'severity = "critical"']
    target_matchers: ['alertname =~ "Rdma.+"', 'alertname !~ "RdmaFirmwareFault|RdmaDeviceHung|RdmaDeviceMissing"']
    equal: [job, instance, device]
  - source_matchers: ['alertname = "RdmaLinkDown"', 'severity = "critical"']
    target_matchers: ['alertname =~ "Rdma.+"', 'severity = "warning"']
    equal: [job, instance, device]
