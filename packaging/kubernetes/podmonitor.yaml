# NOT RUN: this manifest has not been tested on a cluster. It needs the Prometheus Operator, and whatever label its
# podMonitorSelector asks for.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: rdmatop
  labels:
    app.kubernetes.io/name: rdmatop
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: rdmatop
  # The alert for an exporter that is down looks for job="rdmatop".
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        # Dashboards and triage know a host by its name, not by the pod's address.
        - sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
