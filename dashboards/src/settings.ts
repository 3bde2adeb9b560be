/** The generator's command line: main.js [--job-selector MATCHERS] [--runbook-url URL] [FOLDER] */
import { parseArgs } from 'node:util';

const { values, positionals } = parseArgs({
  options: { 'job-selector': { type: 'string' }, 'runbook-url': { type: 'string' } },
  allowPositionals: true,
});

export const folder = positionals.at(-1) ?? '.';

/** Label matchers that pick the exporters among the series of `up`. */
export const jobSelector = values['job-selector'] ?? 'job=~".*rdmatop.*"';

/** Where runbook/index.html is served. By default Prometheus serves it, with --web.user-assets. */
export const runbookUrl = values['runbook-url'] ?? '{{ $externalURL }}/user/';

const matcher = /\w+\s*(=|!=|=~|!~)\s*"([^"\\]|\\.)*"/.source;
if (!new RegExp(`^${matcher}(\\s*,\\s*${matcher})*$`).test(jobSelector))
  throw new Error(`--job-selector takes label matchers, such as job="rdma", not ${jobSelector}`);
if (values['runbook-url'] !== undefined && !/^https?:\/\/[^\s#{}]+$/.test(runbookUrl))
  throw new Error(`--runbook-url takes an http or https URL without a fragment, not ${runbookUrl}`);
