/** One series a port for each graph of the fleet dashboard. Labels that a site adds to its targets are kept. */
import { always, type Recording } from './rule.js';

const rate = (signal: string): string => `rate(rdma_port_${signal}_total[5m])`;

const port = 'instance="a", device="mlx5_0", port="1"';
const perSecond = (value: number): string => `0+${60 * value}x20`;

export const recordings: Recording[] = [
  {
    record: 'port:rdma_tx_bytes:rate5m',
    expr: `sum without (source) (${rate('tx_bytes')})`,
    given: { [`rdma_port_tx_bytes_total{${port}, source="rdma"}`]: perSecond(1024) },
    gives: { [`{${port}}`]: 1024 },
  },
  {
    record: 'port:rdma_recovery_events:rate5m',
    expr: rate('recovery_events'),
    given: { [`rdma_port_recovery_events_total{${port}}`]: perSecond(8) },
    gives: { [`{${port}}`]: 8 },
  },
  {
    record: 'port:rdma_link_errors:rate5m',
    expr: rate('link_errors'),
    given: { [`rdma_port_link_errors_total{${port}}`]: perSecond(2) },
    gives: { [`{${port}}`]: 2 },
  },
  {
    record: 'port:rdma_pause_seconds:rate5m',
    expr: `max without (priority) (${rate('pause_seconds')})`,
    given: {
      [`rdma_port_pause_seconds_total{${port}, direction="rx", priority="3"}`]: perSecond(0.5),
      [`rdma_port_pause_seconds_total{${port}, direction="rx", priority="4"}`]: perSecond(0.25),
    },
    gives: { [`{${port}, direction="rx"}`]: 0.5 },
  },
  {
    record: 'port:rdma_cnps_received:rate5m',
    expr: rate('cnps_received'),
    given: { [`rdma_port_cnps_received_total{${port}}`]: perSecond(16) },
    gives: { [`{${port}}`]: 16 },
  },
  {
    record: 'device:rdma_ceiling_used_ratio:max',
    expr: 'max without (ceiling) (rdma_ceiling_used_ratio)',
    given: {
      'rdma_ceiling_used_ratio{instance="a", device="mlx5_0", ceiling="device"}': always(0.25),
      'rdma_ceiling_used_ratio{instance="a", device="mlx5_0", ceiling="memlock"}': always(0.75),
    },
    gives: { '{instance="a", device="mlx5_0"}': 0.75 },
  },
  {
    record: 'instance:rdma_job_qps:sum',
    expr: 'sum without (device) (rdma_job_qps)',
    given: {
      'rdma_job_qps{instance="a", device="mlx5_0", job_id="slurm:7"}': always(100),
      'rdma_job_qps{instance="a", device="mlx5_1", job_id="slurm:7"}': always(20),
    },
    gives: { '{instance="a", job_id="slurm:7"}': 120 },
  },
];
