{{- $v := .Values }}
{{- $repository := required "set image.repository: build packaging/Dockerfile, and push it to your registry" $v.image.repository }}
{{- $image := printf "%s:%s" $repository ($v.image.tag | default .Chart.AppVersion) }}
{{- if and $v.links.privileged (not $v.links.enabled) }}
{{- fail "links.privileged needs links.enabled" }}
{{- end }}
{{- $privileged := or $v.kernelLog.enabled $v.links.privileged }}
{{- $capabilities := list }}
{{- if $v.trace.enabled }}
{{- $capabilities = concat $capabilities (list "BPF" "PERFMON" "SYS_ADMIN") }}
{{- end }}
{{- if $v.links.enabled }}
{{- $capabilities = append $capabilities "NET_ADMIN" }}
{{- end }}
{{- $user := or $privileged $capabilities | empty | ternary 65532 0 }}
{{- $memory := dict "limits" (dict "memory" ($v.trace.enabled | ternary "1Gi" "512Mi")) -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "rdmatop.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rdmatop.labels" (list . dict) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "rdmatop.selector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: {{ $v.maxUnavailable }}
  template:
    metadata:
      labels: {{- include "rdmatop.labels" (list . $v.podLabels) | nindent 8 }}
      {{- /* rdmatop reads its settings only when it starts. */}}
      annotations: {{- merge (dict "checksum/settings" (sha256sum $v.settings)) ($v.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      # The counters and interfaces are in the host's network namespace, and the QPs' owners in its PID namespace.
      hostNetwork: true
      hostPID: true
      automountServiceAccountToken: false
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $v $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if $v.history.hostPath }}
      # The kubelet makes the folder for root, and an earlier pod may have run as another user.
      initContainers:
        - name: own-history
          image: {{ $image | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          command: [chown, -R, "{{ $user }}:65532", /var/lib/rdmatop]
          resources: {{- merge (deepCopy $v.resources) $memory | toYaml | nindent 12 }}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: history
              mountPath: /var/lib/rdmatop
      {{- end }}
      containers:
        - name: rdmatop
          image: {{ $image | quote }}
          imagePullPolicy: {{ $v.image.pullPolicy }}
          args: [serve, --listen, ":{{ $v.port }}", --history, /var/lib/rdmatop{{ if $v.trace.enabled }}, --trace{{ end }}]
          ports:
            - name: metrics
              containerPort: {{ $v.port }}
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 30
            timeoutSeconds: 10
          # Stops a rollout whose settings rdmatop refuses.
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 10
          resources: {{- merge (deepCopy $v.resources) $memory | toYaml | nindent 12 }}
          securityContext:
            runAsNonRoot: {{ ne $user 0 }}
            runAsUser: {{ $user }}
            runAsGroup: 65532
            readOnlyRootFilesystem: true
            {{- if $privileged }}
            privileged: true
            {{- else }}
            {{- /* Kubernetes does not let CAP_SYS_ADMIN go with false. */}}
            allowPrivilegeEscalation: {{ has "SYS_ADMIN" $capabilities }}
            capabilities:
              drop: [ALL]
              {{- with $capabilities }}
              add: [{{ join ", " . }}]
              {{- end }}
            seccompProfile:
              type: RuntimeDefault
            {{- end }}
          volumeMounts:
            - name: settings
              mountPath: /etc/rdmatop
              readOnly: true
            - name: history
              mountPath: /var/lib/rdmatop
            # Only links, whose targets give the pods' names. No log can be read through them.
            - name: pod-names
              mountPath: /var/log/containers
              readOnly: true
            {{- if $v.links.privileged }}
            # mstflint's tools take turns through these files, with those of the node too.
            - name: mstflint-locks
              mountPath: /tmp/mstflint_lockfiles
            {{- end }}
            {{- with $v.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ include "rdmatop.name" . }}
        - name: history
          {{- with $v.history.hostPath }}
          hostPath:
            path: {{ quote . }}
            type: DirectoryOrCreate
          {{- else }}
          emptyDir:
            sizeLimit: {{ $v.history.sizeLimit }}
          {{- end }}
        - name: pod-names
          hostPath:
            path: /var/log/containers
        {{- if $v.links.privileged }}
        - name: mstflint-locks
          hostPath:
            path: /tmp/mstflint_lockfiles
            type: DirectoryOrCreate
        {{- end }}
        {{- with $v.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
