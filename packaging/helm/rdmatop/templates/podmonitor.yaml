{{- if .Values.podMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "rdmatop.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rdmatop.labels" (list . .Values.podMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "rdmatop.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval }}
      relabelings:
        # The rules find the exporters by this name, and compare the hosts of one job.
        - action: replace
          targetLabel: job
          replacement: rdmatop
        # Dashboards and triage know a host by its name, not by the pod's address.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
        # Or each new pod would begin new series, and its host would lose its past.
        - action: labeldrop
          regex: pod
{{- end }}
