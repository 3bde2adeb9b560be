apiVersion: v2
name: rdmatop
description: RDMA metrics and findings from every node, with Prometheus rules and Grafana dashboards
type: application
version: 0.2.0
appVersion: "0.2.0"
keywords: [rdma, infiniband, roce, nccl, prometheus]
