apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "rdmatop.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rdmatop.labels" (list . dict) | nindent 4 }}
data:
  rdmatop.toml: {{ quote .Values.settings }}
