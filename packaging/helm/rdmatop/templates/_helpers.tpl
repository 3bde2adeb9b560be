{{- define "rdmatop.name" -}}
{{ contains "rdmatop" .Release.Name | ternary .Release.Name (print .Release.Name "-rdmatop") }}
{{- end }}

{{/* A selector cannot be changed, and 0.1.0's had only this label. So it is this label that tells releases apart. */}}
{{- define "rdmatop.selector" -}}
app.kubernetes.io/name: {{ include "rdmatop.name" . | quote }}
{{- end }}

{{/* Takes the context and further labels. The chart's own win, or the selector could miss its pods. */}}
{{- define "rdmatop.labels" -}}
{{- $root := first . }}
{{- $own := dict
  "app.kubernetes.io/instance" $root.Release.Name
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- merge (include "rdmatop.selector" $root | fromYaml) $own (last . | default dict) | toYaml }}
{{- end }}
