/** Where an incident starts. Graphs read recorded series, since a range query over the raw ones is too slow. */
import { board, hosts, inJob, rails } from './board.js';
import { findings as findingRows, type FindingRow } from './findings.js';
import { graph, stat, table, type Panel } from './panels.js';
import { jobSelector } from './settings.js';

/** Each point of a fleet graph costs a pass over every port. */
const points = 60;
const linkTo = 'rdmatop-host';

const onHosts = (metric: string, more = ''): string => inJob(`${metric}{${hosts}${more}}`);
const onRails = (metric: string, more = ''): string => inJob(`${metric}{${rails}${more}}`);
/** A finding about the whole host has no device, and stays in view whichever rail is chosen. */
const findings = (more = ''): string => inJob(`rdma_finding{${hosts}, device=~"$rail|"${more}}`);

/** The ten ports with the highest peak in the time shown, over the whole of it. */
function worstPorts(
  title: string,
  description: string,
  metric: string,
  unit: 'cps' | 'pps' | 'percentunit',
  legend = '',
): Panel {
  const series = `${metric}{${rails}}`;
  const peaks = inJob(`max_over_time(${series}[$__range] @ end()) > 0`);
  return graph({
    title,
    description: `${description} The ten ports with the highest peak in the time shown; click a line to open its host.`,
    width: 12,
    unit,
    points,
    linkTo,
    empty: 'None, or not counted by these NICs',
    lines: [[`{{instance}} {{device}}:{{port}}${legend}`, `${series} and topk(10, ${peaks})`]],
  });
}

const ofKinds = (...kinds: FindingRow['kind'][]): string =>
  findings(
    `, severity!="info", id=~"${findingRows
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ id }) => id)
      .join('|')}"`,
  );

/** Adds a label of an info series where there is one, and keeps the row where there is none. */
const withLabel = (expr: string, on: string, label: string, info: string): string =>
  `(${expr} * on (${on}) group_left (${label}) topk by (${on}) (1, max by (${on}, ${label}) (${info})) or on (${on}) ${expr})`;

const ranked = (rank: number, expr: string): string => `${rank} * max by (instance, device, port, id) ${expr}`;
const ownFaults = `(${ranked(1, ofKinds('failure'))} or ${ranked(2, ofKinds('degradation'))} or ${ranked(3, ofKinds('setting'))})`;
const retransmitting = `max by (instance, device, port) ${ofKinds('traffic')}`;
const farEnds = `max by (instance, device, port, switch) ${onRails('rdma_port_far_end_info')}`;

const suspects = [
  table({
    title: 'Suspects',
    description:
      'Ports with a fault of their own. 1: it loses traffic. 2: it is slow or may fail. 3: a setting. Hosts that only retransmit are left out. rdmatop fleet also weighs switches, rails and twins.',
    width: 24,
    linkTo,
    columns: ['hostname', 'device', 'port', 'switch', 'id', 'instance'],
    value: { heading: 'rank', unit: 'none', smallestFirst: true },
    expr: withLabel(
      withLabel(ownFaults, 'instance, device, port', 'switch', 'rdma_port_far_end_info'),
      'instance',
      'hostname',
      'rdma_host_info',
    ),
  }),
  table({
    title: 'Ports with findings, by switch',
    description: 'Many under one switch point to the switch, and not to the hosts.',
    width: 8,
    columns: ['switch'],
    value: { heading: 'ports', unit: 'none' },
    expr: `count by (switch) (${farEnds} and on (instance, device, port) rdma_finding{severity!="info"})`,
  }),
  table({
    title: 'Ports that retransmit, by rail',
    description: 'All on one rail point to a link or a switch of that rail.',
    width: 8,
    columns: ['device'],
    value: { heading: 'ports', unit: 'none' },
    expr: `count by (device) (${retransmitting})`,
  }),
  table({
    title: 'Hosts with findings, by job',
    description: 'The jobs that a fault touches. For one of them, run rdmatop fleet --job.',
    width: 8,
    columns: ['job_id'],
    value: { heading: 'hosts', unit: 'none' },
    expr: `count by (job_id) (max by (instance, job_id) (rdma_job_qps{${rails}, job_id=~"$job", job_id!="other"}) and on (instance) ${findings(', severity!="info"')})`,
  }),
];

const overview = [
  stat({
    title: 'Hosts reporting',
    description: 'Hosts whose exporter answered its last scrape.',
    width: 4,
    unit: 'none',
    expr: `count(${onHosts('rdma_devices')})`,
  }),
  stat({
    title: 'Exporters down',
    description: 'Exporters that fail their scrape. They are missing from every other panel.',
    width: 4,
    unit: 'none',
    alarm: 1,
    expr: `sum(up{${jobSelector}, ${hosts}} == bool 0)`,
  }),
  stat({
    title: 'Devices hung',
    description: 'Devices with a read that has not returned. Their readings are missing from the other panels.',
    width: 4,
    unit: 'none',
    alarm: 1,
    expr: `sum(${onRails('rdma_device_stale')})`,
  }),
  stat({
    title: 'Ports not active',
    description: 'Data ports only. Unused ports, idle VFs and management functions are left out.',
    width: 4,
    unit: 'none',
    expr: `sum((${onRails('rdma_port_state')} < bool 4) unless on (instance, device, port) rdma_port_info{role=~"unused|management|plane"})`,
  }),
  stat({
    title: 'Critical findings',
    description: 'Findings of critical severity that are active now.',
    width: 4,
    unit: 'none',
    alarm: 1,
    expr: `count(${findings(', severity="critical"')}) or 0 * count(${onHosts('rdma_devices')})`,
  }),
  stat({
    title: 'Nearest QP limit',
    description: 'The fullest of all the limits that stop QP creation, on any device.',
    width: 4,
    unit: 'percentunit',
    alarm: 0.9,
    expr: `max(${onRails('device:rdma_ceiling_used_ratio:max')})`,
  }),
  table({
    title: 'Findings now',
    description: 'Warnings and critical findings. For the evidence and the next step, run rdmatop doctor on the host.',
    width: 12,
    linkTo,
    columns: ['instance', 'device', 'port', 'id', 'severity', 'pid'],
    expr: findings(', severity!="info"'),
  }),
  table({
    title: 'Findings in the time shown',
    description: 'Also those that have cleared, the earliest first: the first to appear is most often the cause.',
    width: 12,
    linkTo,
    columns: ['instance', 'device', 'id', 'severity'],
    value: { heading: 'first seen, ago', unit: 's' },
    expr: inJob(
      `max by (instance, device, id, severity) (time() - min_over_time(timestamp(rdma_finding{${hosts}, device=~"$rail|", severity!="info"})[$__range:$__interval]))`,
    ),
  }),
];

const txRate = onRails('port:rdma_tx_bytes:rate5m');
const linkRate = onRails('rdma_port_rate_bytes_per_second');

const outliers = [
  worstPorts(
    'Most retransmits',
    'Retransmit events a second, of every cause, as in the live view. Many senders with ACK timeouts point at the one host that they all talk to.',
    'port:rdma_recovery_events:rate5m',
    'cps',
  ),
  worstPorts(
    'Most link errors',
    'Damaged packets, link recoveries and integrity errors a second. Suspect a cable or a transceiver.',
    'port:rdma_link_errors:rate5m',
    'cps',
  ),
  worstPorts(
    'Most paused',
    'The share of time paused, on the worst priority. rx: the network paused the port. tx: the port paused the network, so its host is the bottleneck.',
    'port:rdma_pause_seconds:rate5m',
    'percentunit',
    ' {{direction}}',
  ),
  worstPorts(
    'Most slowed by ECN',
    'Congestion notifications received, which make a port send more slowly.',
    'port:rdma_cnps_received:rate5m',
    'pps',
  ),
  table({
    title: 'Stragglers',
    description:
      "Ports that send the least, compared with the mean of their rail. Choose a job first: a job's ports should all be near 100%.",
    width: 12,
    linkTo,
    columns: ['instance', 'device', 'port'],
    value: { heading: "of the rail's mean", unit: 'percentunit', smallestFirst: true },
    expr: `bottomk(20, ${txRate} / on (device) group_left () (avg by (device) ${txRate} > 0))`,
  }),
  table({
    title: 'Links slower than their rail',
    description: 'Ports whose link rate is below the highest on the same rail. Empty is good.',
    width: 12,
    linkTo,
    columns: ['instance', 'device', 'port'],
    value: { heading: 'link rate', unit: 'bps', smallestFirst: true },
    expr: `8 * bottomk(100, ${linkRate} < on (device) group_left () max by (device) ${linkRate})`,
  }),
  table({
    title: 'Failing probes',
    description: 'Paths whose latest scheduled probe failed. Needs serve --probe.',
    width: 12,
    linkTo,
    columns: ['instance', 'device', 'peer', 'transport', 'check', 'cause'],
    expr: onRails('rdma_probe_failure_info'),
  }),
  table({
    title: 'Nearest to a QP limit',
    description: 'The devices that have used the most of any limit on QP creation.',
    width: 12,
    linkTo: 'rdmatop-qps',
    columns: ['instance', 'device'],
    value: { heading: 'used', unit: 'percentunit' },
    expr: `topk(20, ${onRails('device:rdma_ceiling_used_ratio:max')})`,
  }),
];

const byRail = [
  graph({
    title: 'Sent by rail',
    description: 'All the chosen hosts together. Rails of one job carry about the same.',
    width: 24,
    unit: 'bps',
    points,
    lines: [['{{device}}', `8 * sum by (device) ${txRate}`]],
  }),
  table({
    title: 'Adaptive routing by rail',
    description: 'A rail should have one row. Needs serve --registers.',
    width: 12,
    columns: ['device', 'state'],
    value: { heading: 'NICs', unit: 'none' },
    expr: `count by (device, state) ${onRails('rdma_adaptive_routing_info')}`,
  }),
  table({
    title: 'Firmware',
    description: 'How many NICs run each firmware, the rarest first.',
    width: 12,
    columns: ['driver', 'board_id', 'firmware'],
    value: { heading: 'NICs', unit: 'none', smallestFirst: true },
    expr: `count by (driver, board_id, firmware) ${onRails('rdma_device_info')}`,
  }),
];

const byCable = [
  table({
    title: 'Weakest light',
    description: "The twenty lanes nearest to their module's low alarm: the cables to clean first.",
    width: 12,
    columns: ['instance', 'device', 'port', 'direction'],
    value: { heading: 'above the alarm', unit: 'dB', smallestFirst: true },
    linkTo: 'rdmatop-host',
    expr: `bottomk(20, ${onRails('rdma_module_light_margin_db')})`,
  }),
  table({
    title: 'Most bit errors',
    description: 'The twenty highest ratios before FEC.',
    width: 12,
    columns: ['instance', 'device', 'port'],
    value: { heading: 'raw BER', unit: 'sci' },
    linkTo: 'rdmatop-host',
    expr: `topk(20, ${onRails('rdma_port_bit_error_ratio', ', stage="raw"')} > 0)`,
  }),
];

export const fleet = board({
  uid: 'rdmatop-fleet',
  title: 'RDMA / Fleet',
  description: "Which host and NIC differs from the others. Needs rdmatop's recording rules.",
  hosts: 'all',
  rows: { Suspects: suspects, 'What is wrong': overview, Outliers: outliers, Cables: byCable, Rails: byRail },
});
