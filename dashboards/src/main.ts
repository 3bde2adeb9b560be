/** Writes grafana/, rules/ and runbook/. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { alertGroups } from './alerts.js';
import { fleet } from './fleet.js';
import { hostBoard } from './host.js';
import { qpBoard } from './qps.js';
import { recordings } from './recordings.js';
import { alertingRule, alertTests, recordingTests } from './rule.js';
import { runbook } from './runbook.js';
import { folder } from './settings.js';

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
const yaml = (value: object): string =>
  `# Generated from dashboards/src by npm run generate.\n${stringify(value, { lineWidth: 0, aliasDuplicateObjects: false })}`;
const ruleTests = (file: string, tests: object[]): string =>
  yaml({ rule_files: [`../${file}`], evaluation_interval: '1m', tests });

const files: Record<string, string> = {
  'grafana/fleet.json': json(fleet),
  'grafana/host.json': json(hostBoard),
  'grafana/qps.json': json(qpBoard),
  'rules/recording.yml': yaml({
    groups: [{ name: 'rdmatop-recording', rules: recordings.map(({ record, expr }) => ({ record, expr })) }],
  }),
  'rules/alerts.yml': yaml({
    groups: Object.entries(alertGroups).map(([name, alerts]) => ({ name, rules: alerts.map(alertingRule) })),
  }),
  'runbook/index.html': runbook(Object.values(alertGroups).flat()),
  'rules/tests/recording.yml': ruleTests('recording.yml', recordings.flatMap(recordingTests)),
  'rules/tests/alerts.yml': ruleTests('alerts.yml', Object.values(alertGroups).flat().flatMap(alertTests)),
};

for (const [name, content] of Object.entries(files)) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
