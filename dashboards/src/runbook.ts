/** One page that the alerts link to, with a section for each. */
import { withWords, type Alert } from './rule.js';

const escaped = (text: string): string => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const html = (text: string): string => escaped(withWords(text)).replace(/`([^`]*)`/g, '<code>$1</code>');

function section(alert: Alert): string {
  return [
    `<h2 id="${alert.alert}">${alert.alert}</h2>`,
    `<p>${html(alert.meaning)}</p>`,
    `<p>${html(alert.description)}</p>`,
    `<pre>${html(alert.command)}</pre>`,
  ].join('\n');
}

export function runbook(alerts: Alert[]): string {
  return [
    '<!doctype html>',
    '<!-- Generated from dashboards/src by npm run generate. -->',
    '<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
    '<title>RDMA alerts</title>',
    '<style>body { font-family: sans-serif; max-width: 45em; margin: 1em auto; padding: 0 1em } pre { white-space: pre-wrap }</style>',
    '<h1>RDMA alerts</h1>',
    '<p>Each alert has its command, filled in, as the annotation <code>command</code>. That prints the evidence and the next steps.</p>',
    ...alerts.map(section),
    '',
  ].join('\n');
}
