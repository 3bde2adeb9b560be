# A real API server accepts this manifest, but no kubelet has run it. It tests 8 nodes with `rdmatop probe mesh`:
#
#   kubectl create secret generic rdmatop-mesh --from-literal=token=$(openssl rand -hex 16)
#   kubectl apply -f mesh-job.yaml
#   kubectl logs --tail=-1 -l job-name=rdmatop-mesh
#
# Give the pods the RDMA resources, networks and NCCL variables of your training job, so that they take its paths.
apiVersion: v1
kind: Service
metadata:
  name: rdmatop-mesh
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: rdmatop-mesh
---
apiVersion: batch/v1
kind: Job
metadata:
  name: rdmatop-mesh
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # The pod that reports a fault exits with 1. It must not be run again, nor its log be deleted.
  backoffLimitPerIndex: 0
  template:
    spec:
      subdomain: rdmatop-mesh
      restartPolicy: Never
      automountServiceAccountToken: false
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  job-name: rdmatop-mesh
      containers:
        - name: rdmatop
          image: REGISTRY/rdmatop:VERSION
          args: [probe, mesh, --hosts, "rdmatop-mesh-[0-7].rdmatop-mesh", --wait, 3m]
          env:
            - name: RDMATOP_PROBE_TOKEN
              valueFrom:
                secretKeyRef: { name: rdmatop-mesh, key: token }
            # The report then names nodes, and not pods.
            - name: NODE_NAME
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
          securityContext:
            capabilities:
              add: [IPC_LOCK]
