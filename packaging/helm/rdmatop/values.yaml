# A real API server accepts this chart, but no kubelet has run its pods.
# The namespace must allow host networking, host PIDs and host paths.

image:
  # There is no published image. Build packaging/Dockerfile, push it, and name it here.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# On every address of the node.
port: 9879

# The text of /etc/rdmatop/rdmatop.toml, as with --set-file settings=rdmatop.toml. A change restarts the pods. Check it
# first with 'rdmatop config show --config rdmatop.toml'. The chart sets listen and history itself, and scrapes without
# TLS or credentials.
settings: ""

history:
  # A folder of the node, such as /var/lib/rdmatop, in which the history outlives the pod. Its name must have "rdmatop"
  # in it, since an init container hands all that it holds to the pod's user.
  hostPath: ""
  # Without hostPath. Keep it above history-size, which is 256M.
  sizeLimit: 512Mi

# Each of the next three runs the pod as root, since Kubernetes gives no capability to any other user.

# Each QP's peer and each refused verb. Adds CAP_BPF, CAP_PERFMON and CAP_SYS_ADMIN, which can read all kernel memory.
trace:
  enabled: false

links:
  # On RoCE, each module's light and temperature. Adds CAP_NET_ADMIN.
  enabled: false
  # With enabled: also the link registers, and InfiniBand's modules and switch ports. Makes the pod privileged, and
  # needs mstflint and libibmad5 added to the image.
  privileged: false

# Link, firmware, heat, cable and PCIe events. Makes the pod privileged, since no other may open /dev/kmsg.
kernelLog:
  enabled: false

# No RDMA resource is requested: that would take a device away from the jobs.
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  # The memory limit is 512Mi, or 1Gi with tracing, unless you set it here.
  limits:
    cpu: "1"

nodeSelector:
  kubernetes.io/os: linux
# GPU nodes are tainted, and a node that is cordoned or not ready is the one to watch.
tolerations:
  - operator: Exists
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}
maxUnavailable: 10%
# For files that the settings name, such as topology.
extraVolumes: []
extraVolumeMounts: []

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects, such as release: NAME.
podMonitor:
  enabled: true
  labels: {}
  # The rules need a minute or less.
  interval: 15s
prometheusRule:
  # The rules cover every release, so enable them, and the dashboards, in only one.
  enabled: true
  labels: {}
  # Where you serve dashboards/runbook/index.html. If empty, alerts link to /user/ of their Prometheus.
  runbookUrl: ""

# ConfigMaps for Grafana's dashboard sidecar.
dashboards:
  enabled: true
  # One that the sidecar watches; the release's if empty.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}
