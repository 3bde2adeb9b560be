# Every value of the chart, each other than its default where the rest would then still be rendered.
image: { repository: example/rdmatop, tag: "7", pullPolicy: Always }
imagePullSecrets: [{ name: pull }]
port: 19879
settings: |
  expect-devices = 2  # "quoted", and {{ not a template }}
  exclude = 'irdma\*'
  threshold = ["loss_events=20"]

  [serve]
  top = 3
history: { hostPath: /var/lib/rdmatop, sizeLimit: 1Gi }
trace: { enabled: true }
links: { enabled: true, privileged: true }
kernelLog: { enabled: true }
resources:
  requests: { cpu: 100m, memory: 128Mi }
  limits: { cpu: 2, memory: 2Gi }
nodeSelector: { rdma: "true" }
tolerations: [{ key: gpu, operator: Exists, effect: NoSchedule }]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{ matchExpressions: [{ key: pool, operator: In, values: [training] }] }]
priorityClassName: system-node-critical
podLabels: { team: fabric, app.kubernetes.io/name: not-the-selector }
podAnnotations: { owner: fabric }
maxUnavailable: 3
extraVolumes: [{ name: topology, configMap: { name: topology } }]
extraVolumeMounts: [{ name: topology, mountPath: /etc/topology }]
podMonitor: { enabled: true, labels: { release: monitoring }, interval: 30s }
prometheusRule: { enabled: true, labels: { release: monitoring }, runbookUrl: "https://example.org/runbook/" }
dashboards: { enabled: true, namespace: default, labels: { team: fabric }, annotations: { grafana_folder: RDMA } }
