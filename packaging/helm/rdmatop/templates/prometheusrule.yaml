{{- if .Values.prometheusRule.enabled }}
{{- /* The files hold Prometheus's own templates, so they must not pass through tpl. */}}
{{- $groups := list }}
{{- range $file := list "recording" "alerts" }}
{{- $text := $.Files.Get (printf "files/rules/%s.yml" $file) }}
{{- with $.Values.prometheusRule.runbookUrl }}
{{- $text = replace "{{ $externalURL }}/user/" . $text }}
{{- end }}
{{- $groups = concat $groups ((fromYaml $text).groups | required "the chart was copied without what its links in files/ point to") }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "rdmatop.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rdmatop.labels" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
