/** A rule carries its own test cases, so that none can be added without them. */
import type { FindingRow } from './findings.js';
import { runbookUrl } from './settings.js';

export type Labels = Record<string, string>;
/** Input for promtool: values, one a minute, by series. */
export type Series = Record<string, string>;

export interface Recording {
  record: string;
  expr: string;
  given: Series;
  /** Values by the labels of the recorded series. */
  gives: Record<string, number>;
}

export interface Alert {
  alert: string;
  expr: string;
  for?: string;
  /** Left out where the series brings its own. An alert that waits needs one: a label that changes restarts the wait. */
  severity?: 'info' | 'warning' | 'critical';
  /** What Alertmanager groups and inhibits by. */
  kind: FindingRow['kind'];
  finding?: string;
  summary: string;
  description: string;
  /** Shows the same fault, with its evidence. */
  command: string;
  /** For the runbook. */
  meaning: string;
  /** Input that fires it just once, and the labels that the alert then has from its series. */
  fires: { given: Series; labels: Labels };
  quiet: Series;
}

const evalTime = '20m';

/** The host of the test cases. It is scraped by its address, and its name is no shell word. */
export const testTarget = { job: 'rdmatop', instance: '192.0.2.17:9879' };
const testHost = 'node_417';
const testHostInfo = { [`rdma_host_info{instance="${testTarget.instance}", hostname="node;417"}`]: '1+0x20' };

/** A value for longer than any test runs. */
export const always = (value: number): string => `${value}+0x20`;

export function series(name: string, labels: Labels): string {
  const matchers = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  return `${name}{${matchers.join(', ')}}`;
}

const ownLabels = ({ severity, kind }: Alert): Labels => ({ ...(severity ? { severity } : {}), kind });

/** `label` gives what stands for each {name} in the text. */
const fill = (text: string, label: (name: string) => string): string =>
  text.replace(/\{(\w+)\}/g, (_, name: string) => label(name));

function annotations(alert: Alert, label: (name: string) => string): Labels {
  return {
    summary: fill(alert.summary, label),
    description: fill(alert.description, label),
    command: fill(alert.command, label),
    ...(alert.finding ? { finding: alert.finding } : {}),
    runbook_url: `${runbookUrl.replace('{{ $externalURL }}', label('prometheus'))}#${alert.alert}`,
  };
}

/** A name goes into a command, so it must stay one word that is no option. */
const oneWord = 'reReplaceAll "^-|[^A-Za-z0-9_.:-]" "_"';

const hostTemplate = [
  '{{ $host := $labels.instance | reReplaceAll ":[0-9]+$" "" }}',
  '{{ with printf "last_over_time(rdma_host_info{instance=%q}[1h])" $labels.instance | query }}',
  '{{ $host = . | first | label "hostname" }}{{ end }}',
  `{{ $host | ${oneWord} }}`,
].join('');

/** The names that stand for more than a label: in a template, in a test, and in the runbook. */
const placeholders: Record<string, [template: string, expanded: (labels: Labels) => string, words: string]> = {
  host: [hostTemplate, () => testHost, 'HOST'],
  where: [
    `${hostTemplate}{{ with $labels.device }} {{ . }}{{ end }}`,
    ({ device }) => (device ? `${testHost} ${device}` : testHost),
    'HOST',
  ],
  onDevice: [
    `{{ with $labels.device }} --device {{ . | ${oneWord} }}{{ end }}`,
    ({ device }) => (device ? ` --device ${device}` : ''),
    ' --device DEVICE',
  ],
  toPeer: [
    `{{ if ne $labels.peer $labels.device }} --peer {{ $labels.peer | ${oneWord} }}{{ end }}`,
    ({ peer }) => ` --peer ${peer}`,
    ' --peer PEER',
  ],
  prometheus: ['{{ $externalURL }}', () => '', 'URL'],
  count: ['{{ $value }}', () => '10', 'many'],
};

const template = (name: string): string => placeholders[name]?.[0] ?? `{{ $labels.${name} }}`;
const expanded = (labels: Labels, name: string): string => placeholders[name]?.[1](labels) ?? labels[name] ?? '';
export const withWords = (text: string): string => fill(text, (name) => placeholders[name]?.[2] ?? name.toUpperCase());

export function alertingRule(alert: Alert): object {
  return {
    alert: alert.alert,
    expr: alert.expr,
    for: alert.for,
    labels: ownLabels(alert),
    annotations: annotations(alert, template),
  };
}

function testCase(name: string, given: Series): object {
  return { name, interval: '1m', input_series: Object.entries(given).map(([series, values]) => ({ series, values })) };
}

/** Each steady finding becomes one whose severity and process change every minute. */
function withChangingSeverity(given: Series): Series {
  const changing = Object.entries(given).flatMap(([name, values]): [string, string][] =>
    name.startsWith('rdma_finding') && name.includes('severity="critical"')
      ? [
          [name, `${'stale 1 '.repeat(10)}stale`],
          [
            name.replace('severity="critical"', 'severity="warning"').replace('4242', '4243'),
            `${'1 stale '.repeat(10)}1`,
          ],
        ]
      : [[name, values]],
  );
  return Object.fromEntries(changing);
}

export function alertTests(alert: Alert): object[] {
  const { labels } = alert.fires;
  const given = { ...alert.fires.given, ...testHostInfo };
  const expect = (alerts: object[]): object => ({
    alert_rule_test: [{ eval_time: evalTime, alertname: alert.alert, exp_alerts: alerts }],
  });
  const fired = {
    exp_labels: { ...labels, ...ownLabels(alert) },
    exp_annotations: annotations(alert, (name) => expanded(labels, name)),
  };
  return [
    { ...testCase(`${alert.alert} fires`, given), ...expect([fired]) },
    ...(Object.keys(given).some((name) => name.startsWith('rdma_finding'))
      ? [
          {
            ...testCase(`${alert.alert} fires while the severity changes`, withChangingSeverity(given)),
            ...expect([fired]),
          },
        ]
      : []),
    { ...testCase(`${alert.alert} stays quiet`, alert.quiet), ...expect([]) },
  ];
}

export function recordingTests({ record, given, gives }: Recording): object[] {
  const expect = (samples: object[]): object => ({
    promql_expr_test: [{ expr: record, eval_time: evalTime, exp_samples: samples }],
  });
  const samples = Object.entries(gives).map(([labels, value]) => ({ labels: record + labels, value }));
  return [
    { ...testCase(`${record} has a value`, given), ...expect(samples) },
    {
      ...testCase(`${record} is absent, not zero, without its counters`, { 'rdma_devices{instance="a"}': always(1) }),
      ...expect([]),
    },
  ];
}
