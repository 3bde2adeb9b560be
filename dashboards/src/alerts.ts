import { findings, type FindingRow } from './findings.js';
import { always, series, testTarget as host, type Alert, type Series } from './rule.js';
import { jobSelector } from './settings.js';

const nic = { ...host, device: 'mlx5_3' };
const doctor = 'ssh {host} rdmatop doctor --since 30m{onDevice}';
const exporterLog = 'ssh {host} journalctl -u rdmatop -n 50';

/** Once critical it stays so for a while, or each change of severity would be a new alert and a new page. */
function withOwnSeverity(id: string): string {
  const finding = (severity: string): string => `rdma_finding{id="${id}", severity${severity}}`;
  return [
    `max without (pid) (max_over_time(${finding('="critical"')}[15m]) and ignoring (severity, pid) ${finding('!="info"')})`,
    `or ignoring (severity) max without (pid) (${finding('="warning"')})`,
  ].join('\n');
}

function findingAlert({ id, kind, ...row }: FindingRow): Alert {
  // The fault behind a traffic finding is mostly another host's. What can wait for minutes needs nobody now.
  const severity = row.alertsAsNote ? 'info' : kind === 'traffic' || row.minutes > 0 ? 'warning' : undefined;
  const expr = severity
    ? `max without (severity, pid) (rdma_finding{id="${id}"${row.alertsAsNote ? '' : ', severity!="info"'}})`
    : withOwnSeverity(id);
  return {
    alert: `Rdma${id.replace(/(?:^|_)(.)/g, (_, initial: string) => initial.toUpperCase())}`,
    expr,
    for: row.minutes > 0 ? `${row.minutes}m` : undefined,
    severity,
    kind,
    finding: id,
    summary: `{where}: ${row.title}`,
    description: row.action,
    command: doctor,
    meaning: row.meaning,
    fires: {
      given: { [series('rdma_finding', { ...nic, id, severity: 'critical', pid: '4242' })]: always(1) },
      labels: { ...nic, id, severity: 'critical' },
    },
    quiet: {
      [series('rdma_finding', { ...nic, id, severity: 'critical' })]: '1+0x15 stale',
      ...(row.alertsAsNote ? {} : { [series('rdma_finding', { ...nic, id, severity: 'info' })]: always(1) }),
    },
  };
}

/** The counter gives the verb and the cause. The finding leaves out a connection that succeeded on a later try. */
function refusalAlert({ id, title, kind, meaning }: FindingRow): Alert {
  const proven = 'rdma_verb_failures_total{cause!="unknown"}';
  const labels = { ...nic, verb: 'create_qp', cause: 'cgroup_limit' };
  const finding = (severity: string): string => series('rdma_finding', { ...nic, id, severity, pid: '4242' });
  const failures = (more: Record<string, string>): string => series('rdma_verb_failures_total', { ...labels, ...more });
  return {
    alert: 'RdmaVerbFailed',
    expr: [
      `(increase(${proven}[5m]) > 0 or ${proven} unless ${proven} offset 5m)`,
      `and on (job, instance, device) rdma_finding{id="${id}", severity!="info"}`,
    ].join('\n'),
    severity: 'warning',
    finding: id,
    summary: `{where}: ${title}: {verb}, because of {cause}`,
    description: 'The command names the process and the fix.',
    kind,
    command: doctor,
    meaning,
    fires: {
      given: {
        [finding('critical')]: always(1),
        [failures({})]: '_x19 1 1',
        [failures({ cause: 'memlock_limit' })]: always(3),
        [failures({ cause: 'unknown' })]: '1+1x20',
      },
      labels,
    },
    quiet: { [finding('info')]: always(1), [failures({ verb: 'modify_qp', cause: 'no_route' })]: '1+1x20' },
  };
}

/** The cases of an alert on one series: the values that fire it, and those that must not. */
function cases(
  name: string,
  labels: Record<string, string>,
  firing: string,
  quiet: string,
): Pick<Alert, 'fires' | 'quiet'> {
  return { fires: { given: { [series(name, labels)]: firing }, labels }, quiet: { [series(name, labels)]: quiet } };
}

const hung = 'rdma_device_stale == 1 and ignoring (source) rdma_source_success{source="ports"} == 0';
const stale = (portsWork: number): Series => ({
  [series('rdma_device_stale', nic)]: always(1),
  [series('rdma_source_success', { ...nic, source: 'ports' })]: always(portsWork),
});

const upgraded = { ...host, instance: '192.0.2.18:9879' };

const blindness: Alert[] = [
  {
    alert: 'RdmaExporterDown',
    expr: `up{${jobSelector}} == 0`,
    for: '2m',
    severity: 'warning',
    summary: '{where}: rdmatop does not answer',
    description: 'If it has never answered, check that --listen is not still on loopback.',
    kind: 'visibility',
    command: exporterLog,
    meaning: 'Scrapes have failed for 2 minutes, so no other RDMA alert can fire for this host.',
    ...cases('up', host, always(0), '1+0x18 0 0'),
  },
  {
    alert: 'RdmaSamplesStopped',
    expr: 'changes(rdma_sample_timestamp_seconds[5m]) == 0 and rdma_sample_timestamp_seconds',
    for: '3m',
    severity: 'warning',
    summary: '{where}: rdmatop serves an old sample',
    description: 'With serve --once, check the timer that runs it. Otherwise read its log, and restart the service.',
    kind: 'visibility',
    command: exporterLog,
    meaning: 'The page has not changed for five minutes, so what it shows may no longer be true.',
    ...cases('rdma_sample_timestamp_seconds', host, always(1000), '1000+60x20'),
  },
  {
    alert: 'RdmaDeviceHung',
    expr: hung,
    for: '1m',
    severity: 'critical',
    summary: '{where}: the device does not answer',
    description: 'Look for firmware or PCIe errors in the kernel log, and drain the host.',
    kind: 'failure',
    command: doctor,
    meaning: "A read of the device's ports has not returned for a minute. Most often its firmware is stuck.",
    fires: { given: stale(0), labels: nic },
    quiet: stale(1),
  },
  {
    alert: 'RdmaSourceFailing',
    expr: `rdma_source_success == 0 unless ignoring (source) (${hung})`,
    for: '10m',
    severity: 'warning',
    summary: "{where}: rdmatop's source {source} keeps failing",
    description: "The exporter's log gives the error.",
    kind: 'visibility',
    command: exporterLog,
    meaning: "One of the exporter's sources has failed for 10 minutes, and the metrics that it feeds are missing.",
    ...cases('rdma_source_success', { ...nic, source: 'resources' }, always(0), '1+0x15 0+0x4'),
  },
  {
    // A restarted exporter cannot know of a NIC that did not come back with the host. Versions count differently.
    alert: 'RdmaFewerDevices',
    expr: [
      '(',
      '  rdma_devices < max_over_time(rdma_devices[6h])',
      '    unless on (job, instance) count by (job, instance) (last_over_time(rdma_exporter_build_info[6h])) > 1',
      '  or rdma_devices == 0',
      ') unless on (job, instance) rdma_finding{id="device_missing", severity!="info"}',
    ].join('\n'),
    for: '5m',
    severity: 'critical',
    finding: 'device_missing',
    summary: '{where}: no RDMA device, or fewer than in the last six hours',
    description: 'Save the kernel log, and see whether the card is still on the PCI bus.',
    kind: 'failure',
    command: 'ssh {host} rdmatop snapshot',
    meaning: 'This catches a NIC that did not come back after a reboot, which a restarted exporter cannot know of.',
    fires: {
      given: {
        [series('rdma_devices', host)]: '8+0x10 7+0x9',
        [series('rdma_finding', { ...nic, id: 'device_missing', severity: 'info' })]: always(1),
      },
      labels: host,
    },
    quiet: {
      [series('rdma_devices', host)]: '7+0x10 8+0x9',
      [series('rdma_devices', upgraded)]: '16+0x10 8+0x9',
      [series('rdma_exporter_build_info', { ...upgraded, commit: 'old' })]: '1+0x10 stale',
      [series('rdma_exporter_build_info', { ...upgraded, commit: 'new' })]: '_x11 1+0x9',
    },
  },
];

const routed = 'rdma_adaptive_routing_info{state=~"on|off"}';
const routing = (instance: string, device: string, state: string): Record<string, string> => ({
  [series('rdma_adaptive_routing_info', { job: host.job, instance, device, state })]: always(1),
});
const usualRouting = {
  ...routing('a', 'mlx5_3', 'on'),
  ...routing('b', 'mlx5_3', 'on'),
  ...routing('a', 'mlx5_9', 'off'),
};
const path = { ...nic, port: '1', peer: 'node418', transport: 'RC' };

const manyHosts = 10;
/** In their first half hour, the page for these is also that for the loss. One that goes on must not hide a new fault. */
const paging = 'rdma_finding{id=~"link_flap|pfc_storm", severity="critical"}';
const losing = (hosts: number): Series =>
  Object.fromEntries(
    Array.from({ length: hosts }, (_, number) => [
      series('rdma_finding', { ...nic, instance: `node${number}`, id: 'packet_loss', severity: 'critical' }),
      always(1),
    ]),
  );

const fabric: Alert[] = [
  {
    // Longer than the timeouts of a job that dies, which needs no page of its own.
    alert: 'RdmaWidespreadLoss',
    expr: [
      `count by (job) (count by (job, instance) (max_over_time(rdma_finding{id=~"packet_loss|ack_timeout", severity!="info"}[1m]))) >= ${manyHosts}`,
      `unless on (job) (max_over_time(${paging}[5m]) unless max_over_time(${paging}[1h] offset 30m))`,
    ].join('\n'),
    for: '5m',
    severity: 'critical',
    kind: 'traffic',
    summary: '{count} hosts keep retransmitting',
    description: 'Do not drain them: most are only the peers of one fault. The command ranks the suspects.',
    command: 'rdmatop fleet --prometheus {prometheus}',
    meaning: `At least ${manyHosts} hosts have lost packets for 5 minutes. One bad cable or switch does that to every host that sends through it.`,
    fires: { given: losing(manyHosts), labels: { job: host.job } },
    quiet: {
      ...losing(manyHosts),
      [series('rdma_finding', { ...nic, id: 'link_flap', severity: 'critical' })]: always(1),
    },
  },
  {
    alert: 'RdmaProbeFailing',
    expr: 'rdma_probe_success == 0',
    for: '3m',
    severity: 'warning',
    summary: '{where}: {transport} probes to {peer} fail',
    description: 'If many hosts fail to one peer, suspect that peer. If one fails to every peer, suspect its own link.',
    kind: 'traffic',
    command: 'ssh {host} rdmatop probe{onDevice}{toPeer}',
    meaning: 'A scheduled probe has failed for 3 minutes. `rdma_probe_failure_info` has the cause.',
    ...cases('rdma_probe_success', path, always(0), '1+0x18 0 0'),
  },
  {
    // Rail by rail, since a storage NIC may rightly differ from the others.
    alert: 'RdmaAdaptiveRoutingDiffers',
    expr: [
      `${routed} and on (job, device, state) (`,
      `  count by (job, device, state) (${routed})`,
      `  <= on (job, device) group_left () count by (job, device) (${routed}) / 2`,
      ')',
    ].join('\n'),
    for: '15m',
    severity: 'warning',
    finding: 'ar_mismatch',
    summary: '{where}: adaptive routing is {state}, unlike on the rest of its rail',
    description: 'Set it alike on all NICs, and again at every boot.',
    kind: 'setting',
    command: 'ssh {host} rdmatop ar show{onDevice}',
    meaning:
      'For 15 minutes a NIC has been in the minority of its rail, among the hosts of one scrape job. On a tie both sides alert. It needs `serve --registers`.',
    fires: {
      given: { ...usualRouting, ...routing(nic.instance, nic.device, 'off') },
      labels: { ...nic, state: 'off' },
    },
    quiet: { ...usualRouting, ...routing(nic.instance, nic.device, 'unknown') },
  },
];

export const alertGroups: Record<string, Alert[]> = {
  'rdmatop-findings': findings.map((row) => (row.id === 'verb_failed' ? refusalAlert(row) : findingAlert(row))),
  'rdmatop-blindness': blindness,
  'rdmatop-fabric': fabric,
};
