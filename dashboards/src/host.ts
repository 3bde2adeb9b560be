/** One host, port by port. It reads the exporter's own series, so it works without the recording rules. */
import { board } from './board.js';
import { graph, table, timeline, type Line } from './panels.js';

const host = 'instance="$host"';
const ports = `${host}, device=~"$rail"`;
const port = '{{device}}:{{port}}';
const uncounted = 'Not counted by these NICs';
const unprobed = 'Needs serve --probe';

const rate = (metric: string, more = ''): string => `rate(${metric}{${ports}${more}}[$__rate_interval])`;

/** A line for each signal, by its words in the legend. */
function signals(byLegend: Record<string, string>): Line[] {
  return Object.entries(byLegend).map(([legend, signal]) => [`${port} ${legend}`, rate(`rdma_port_${signal}_total`)]);
}

function latency(quantile: number): Line {
  const buckets = `sum by (device, port, peer, transport, le) (rate(rdma_probe_latency_seconds_bucket{${ports}}[15m]))`;
  return [`${port} to {{peer}} {{transport}} p${quantile * 100}`, `histogram_quantile(${quantile}, ${buckets})`];
}

const findings = (severity: string, level: number): string =>
  `${level} * max by (id, device) (rdma_finding{${host}, device=~"$rail|", severity="${severity}"})`;

const state = [
  timeline({
    title: 'Findings',
    description:
      'What rdmatop found, and when. With serve --history, rdmatop doctor --since 1h on the host gives the evidence.',
    width: 12,
    empty: 'No finding',
    states: { 1: ['info', 'blue'], 2: ['warning', 'orange'], 3: ['critical', 'red'] },
    lines: [['{{id}} {{device}}', [findings('critical', 3), findings('warning', 2), findings('info', 1)].join(' or ')]],
  }),
  timeline({
    title: 'Port state',
    description:
      'A gap is a device that hung or vanished. INIT on InfiniBand means that no subnet manager has set the port up.',
    width: 12,
    states: {
      1: ['DOWN', 'red'],
      2: ['INIT', 'orange'],
      3: ['ARMED', 'yellow'],
      4: ['ACTIVE', 'green'],
      5: ['ACTIVE_DEFER', 'green'],
    },
    lines: [[port, `rdma_port_state{${ports}}`]],
  }),
];

const throughput = [
  graph({
    title: 'Throughput',
    description: "RDMA traffic. Lines marked netdev are the interface's own count, where the driver has none.",
    width: 8,
    unit: 'bps',
    lines: [
      [`${port} sent ({{source}})`, `8 * ${rate('rdma_port_tx_bytes_total')}`],
      [`${port} received ({{source}})`, `8 * ${rate('rdma_port_rx_bytes_total')}`],
    ],
  }),
  graph({
    title: 'Link use',
    description: 'Bytes sent as a share of what the link can carry one way.',
    width: 8,
    unit: 'percentunit',
    lines: [
      [port, `${rate('rdma_port_tx_bytes_total')} / ignoring (source) (rdma_port_rate_bytes_per_second{${ports}} > 0)`],
    ],
  }),
  graph({
    title: 'Packets',
    description: 'RDMA packets. Compare the events below with these: a healthy link also retransmits a little.',
    width: 8,
    unit: 'pps',
    lines: signals({ sent: 'tx_packets', received: 'rx_packets' }),
  }),
];

const retransmits = [
  graph({
    title: 'As the sender, by cause',
    description:
      'Events, not lost packets. Sequence NAKs: loss or reordering on the way. ACK timeouts: the peer or the path did not answer. RNR NAKs: the peer had no receive posted.',
    width: 8,
    unit: 'cps',
    empty: uncounted,
    lines: signals({
      'all causes': 'recovery_events',
      retransmits: 'retransmits',
      'sequence NAKs': 'sequence_naks',
      'implied NAKs': 'implied_naks',
      'ACK timeouts': 'ack_timeouts',
      'RNR NAKs': 'rnr_naks',
    }),
  }),
  graph({
    title: 'As the receiver, by cause',
    description:
      'Out of sequence: packets to this host were lost or reordered. Duplicates: its ACKs were lost or late. No receive buffer: its application posts receives too slowly.',
    width: 8,
    unit: 'cps',
    empty: uncounted,
    lines: signals({
      'out of sequence': 'out_of_sequence',
      duplicates: 'duplicates',
      'no receive buffer': 'no_receive_buffer',
    }),
  }),
  graph({
    title: 'Fatal to a QP',
    description:
      'Each of these puts a QP in the error state. Retries exceeded is status 12 in a NCCL log, and RNR retries exceeded is 13.',
    width: 8,
    unit: 'cps',
    empty: uncounted,
    lines: signals({
      'retries exceeded': 'retries_exceeded',
      'RNR retries exceeded': 'rnr_retries_exceeded',
      'completion errors': 'completion_errors',
      'remote errors': 'remote_errors',
    }),
  }),
];

const congestion = [
  graph({
    title: 'Time paused (PFC)',
    description: 'rx: the network paused this port. tx: this port paused the network, so this host is the bottleneck.',
    width: 8,
    unit: 'percentunit',
    empty: 'No priority has PFC on, or not counted',
    lines: [[`${port} {{direction}} priority {{priority}}`, rate('rdma_port_pause_seconds_total')]],
  }),
  graph({
    title: 'ECN and CNPs',
    description:
      'A receiver answers ECN marks with CNPs, and a sender slows down on them. Slow restart makes CNPs of its own after loss, with no congestion.',
    width: 8,
    unit: 'pps',
    empty: uncounted,
    lines: signals({
      'ECN marks': 'ecn_marks',
      'CNPs sent': 'cnps_sent',
      'CNPs received': 'cnps_received',
      'slow-restart CNPs': 'slow_restart_cnps',
    }),
  }),
  graph({
    title: 'Discards',
    description: 'Packets that the port itself dropped. A lossless priority should have none.',
    width: 8,
    unit: 'pps',
    empty: uncounted,
    lines: signals({ receiving: 'rx_discards', sending: 'tx_discards' }),
  }),
];

const link = [
  graph({
    title: 'Link errors',
    description:
      'These point at a cable, a transceiver or the switch port. A saturated counter shows as zero here: see the table beside it.',
    width: 12,
    unit: 'cps',
    empty: uncounted,
    lines: signals({
      'all errors': 'link_errors',
      'link downs': 'link_downs',
      recoveries: 'link_recoveries',
      'symbol errors': 'symbol_errors',
      'receive errors': 'rx_errors',
      'integrity errors': 'integrity_errors',
      'bad ICRC': 'bad_icrc',
    }),
  }),
  table({
    title: 'Saturated counters',
    description: 'Counters that are stuck at their maximum, and so hide new errors. Empty is good.',
    width: 12,
    columns: ['device', 'port', 'counter'],
    expr: `rdma_port_saturated{${ports}}`,
  }),
  table({
    title: 'Ports',
    description: "Each port's link layer, interface and link rate.",
    width: 12,
    columns: ['device', 'port', 'link_layer', 'netdev', 'lid', 'speed', 'pfc_priorities'],
    value: { heading: 'link rate', unit: 'bps', smallestFirst: true },
    expr: `8 * rdma_port_info{${ports}} * on (device, port) group_left () rdma_port_rate_bytes_per_second{${ports}}`,
  }),
  table({
    title: 'Addresses',
    description: "The GIDs of this host, as other hosts' logs print them.",
    width: 12,
    columns: ['device', 'port', 'address', 'gid'],
    expr: `rdma_port_address_info{${ports}}`,
  }),
];

const probes = [
  timeline({
    title: 'Probes',
    description:
      'Real traffic on each transport. Where loopback passes and a peer fails, the fault is beyond this NIC.',
    width: 12,
    empty: unprobed,
    states: { 0: ['fail', 'red'], 1: ['pass', 'green'] },
    lines: [[`${port} to {{peer}} {{transport}}`, `rdma_probe_success{${ports}}`]],
  }),
  table({
    title: 'Why probes failed',
    description: 'Every cause seen in the time shown. rdmatop probe on the host gives the details.',
    width: 12,
    columns: ['device', 'peer', 'transport', 'check', 'cause'],
    expr: `max_over_time(rdma_probe_failure_info{${ports}}[$__range])`,
  }),
  graph({
    title: 'Probe latency',
    description: 'The median and the 99th percentile of the probe messages of the last 15 minutes.',
    width: 24,
    unit: 's',
    empty: unprobed,
    lines: [latency(0.5), latency(0.99)],
  }),
];

const cable = `${port} {{member}}`;
const unread = 'Not read: rdmatop links on the host says why';

const cables = [
  table({
    title: 'Switch ports',
    description: 'The other end of each cable, from LLDP or an InfiniBand query.',
    width: 12,
    columns: ['device', 'port', 'switch', 'switch_port'],
    expr: `rdma_port_far_end_info{${ports}}`,
  }),
  table({
    title: 'Modules',
    description: 'Every module seen in the time shown, so a port with two rows has had one replaced.',
    width: 12,
    columns: ['device', 'port', 'vendor', 'part', 'serial'],
    expr: `max_over_time(rdma_module_info{${ports}}[$__range])`,
  }),
  graph({
    title: 'Light above the alarm',
    description: "The weakest lane, against the module's own low alarm. A slow fall is dirt, or a laser that ages.",
    width: 8,
    unit: 'dB',
    empty: unread,
    lines: [[`${cable} {{direction}}`, `rdma_module_light_margin_db{${ports}}`]],
  }),
  graph({
    title: 'Bit error ratio',
    description: 'Before FEC (raw) and after it (effective). Raw errors are normal; watch for growth.',
    width: 8,
    unit: 'sci',
    logarithmic: true,
    empty: 'No bit errors, or not read',
    lines: [[`${cable} {{stage}}`, `rdma_port_bit_error_ratio{${ports}} > 0`]],
  }),
  graph({
    title: 'Module temperature',
    description: 'One that is hotter than its neighbours lacks airflow, or is failing.',
    width: 8,
    unit: 'celsius',
    empty: unread,
    lines: [[cable, `rdma_module_temperature_celsius{${ports}}`]],
  }),
  graph({
    title: 'Errors at the switch port',
    description: 'In what this host sends, over 15 minutes. InfiniBand only.',
    width: 8,
    unit: 'short',
    empty: unread,
    lines: [[cable, `increase(rdma_port_far_end_errors_total{${ports}}[15m])`]],
  }),
  graph({
    title: 'PCIe bandwidth',
    description: 'The weakest link between each NIC and its root port, as a share of what both its ends support.',
    width: 8,
    unit: 'percentunit',
    empty: unread,
    lines: [['{{device}}', `rdma_pcie_bandwidth_ratio{${ports}}`]],
  }),
  graph({
    title: 'PCIe errors',
    description: 'AER counts of each NIC and the bridges above it. A few corrected ones are normal.',
    width: 8,
    unit: 'cps',
    empty: unread,
    lines: [['{{device}} {{kind}}', rate('rdma_pcie_errors_total')]],
  }),
];

const routing = [
  timeline({
    title: 'Adaptive routing',
    description: "The state in each NIC's ROCE_ACCL register. It is lost on reboot unless something sets it again.",
    width: 12,
    empty: 'Needs serve --registers',
    states: { 0: ['off', 'blue'], 1: ['on', 'green'] },
    lines: [
      [
        '{{device}}',
        `max by (device) (rdma_adaptive_routing_info{${ports}, state="on"} or 0 * rdma_adaptive_routing_info{${ports}, state="off"})`,
      ],
    ],
  }),
  table({
    title: 'ROCE_ACCL fields',
    description: 'The fields that the firmware supports, as last read. Needs serve --registers.',
    width: 12,
    columns: ['device', 'field'],
    value: { heading: 'value', unit: 'none' },
    expr: `rdma_roce_accl_value{${ports}}`,
  }),
];

const sources = [
  table({
    title: 'Jobs on this host',
    description: 'QPs by job and device. The QP capacity dashboard follows them over time.',
    width: 12,
    columns: ['job_id', 'device'],
    value: { heading: 'QPs', unit: 'none' },
    expr: `rdma_job_qps{${ports}, job_id=~"$job"}`,
  }),
  timeline({
    title: 'Exporter sources',
    description: 'While a source fails, its panels have no data. That does not mean that the host is healthy.',
    width: 12,
    states: { 0: ['failing', 'red'], 1: ['read', 'green'] },
    lines: [['{{source}}', `min by (source) (rdma_source_success{${host}, device=~"$rail|"})`]],
  }),
];

export const hostBoard = board({
  uid: 'rdmatop-host',
  title: 'RDMA / Host',
  description: 'What happened on the ports of one host, and why.',
  hosts: 'one',
  rows: {
    State: state,
    Throughput: throughput,
    Retransmits: retransmits,
    'PFC and ECN': congestion,
    Link: link,
    'Cables and PCIe': cables,
    Probes: probes,
    'Adaptive routing': routing,
    'Jobs and sources': sources,
  },
});
