/** A rule carries its own test cases, so that none can be added without them. */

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
  /** Left out where the series brings its own. */
  severity?: 'warning' | 'critical';
  finding?: string;
  summary: string;
  description: string;
  /** A page of the manual and an anchor in it. */
  runbook: string;
  /** Input that fires it just once, and the labels that the alert then has from its series. */
  fires: { given: Series; labels: Labels };
  quiet: Series;
}

const manual = 'file:///usr/share/doc/rdmatop/';
const evalTime = '20m';

/** A value for longer than any test runs. */
export const always = (value: number): string => `${value}+0x20`;

export function series(name: string, labels: Labels): string {
  const matchers = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  return `${name}{${matchers.join(', ')}}`;
}

const ownLabels = (alert: Alert): Labels => (alert.severity ? { severity: alert.severity } : {});

/** `label` gives what stands for each {name} in the text. */
function annotations(alert: Alert, label: (name: string) => string): Labels {
  const fill = (text: string): string => text.replace(/\{(\w+)\}/g, (_, name: string) => label(name));
  return {
    summary: fill(alert.summary),
    description: fill(alert.description),
    ...(alert.finding ? { finding: alert.finding } : {}),
    runbook_url: manual + alert.runbook,
  };
}

/** {where} is the host, then the device and the process if the series names them. */
function template(name: string): string {
  if (name !== 'where') return `{{ $labels.${name} }}`;
  return '{{ $labels.instance }}{{ with $labels.device }} {{ . }}{{ end }}{{ with $labels.pid }} (pid {{ . }}){{ end }}';
}

function expanded(labels: Labels, name: string): string {
  if (name !== 'where') return labels[name] ?? '';
  return [labels.instance, labels.device, labels.pid && `(pid ${labels.pid})`].filter(Boolean).join(' ');
}

export function alertingRule(alert: Alert): object {
  return {
    alert: alert.alert,
    expr: alert.expr,
    for: alert.for,
    labels: alert.severity && ownLabels(alert),
    annotations: annotations(alert, template),
  };
}

function testCase(name: string, given: Series): object {
  return { name, interval: '1m', input_series: Object.entries(given).map(([series, values]) => ({ series, values })) };
}

export function alertTests(alert: Alert): object[] {
  const { given, labels } = alert.fires;
  const expect = (alerts: object[]): object => ({
    alert_rule_test: [{ eval_time: evalTime, alertname: alert.alert, exp_alerts: alerts }],
  });
  const fired = {
    exp_labels: { ...labels, ...ownLabels(alert) },
    exp_annotations: annotations(alert, (name) => expanded(labels, name)),
  };
  return [
    { ...testCase(`${alert.alert} fires`, given), ...expect([fired]) },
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
