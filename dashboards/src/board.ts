/** What the three dashboards share: their variables, their links to each other and their layout. */
import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import { datasource, type Panel, type Uid } from './panels.js';

/** Label matchers for the variables, where several hosts may be chosen. */
export const hosts = 'instance=~"$host"';
export const rails = `${hosts}, device=~"$rail"`;

/**
 * Narrows `expr` to the hosts that the chosen jobs ran on in the time shown, since the job in question has often died.
 * "All" is `.*`, which also matches rdma_devices, a series without a job_id.
 */
export function inJob(expr: string): string {
  const seen = (metric: string): string => `last_over_time(${metric}{${hosts}, job_id=~"$job"}[$__range] @ end())`;
  return `(${expr} and on (instance) (${seen('instance:rdma_job_qps:sum')} or ${seen('rdma_devices')}))`;
}

function labelVariable(
  name: string,
  label: string,
  description: string,
  values: string,
): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder(name)
    .label(label)
    .description(description)
    .datasource(datasource)
    .query(`label_values(${values})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.NaturalAsc);
}

function anyOf(variable: dashboard.QueryVariableBuilder): dashboard.QueryVariableBuilder {
  return variable.multi(true).includeAll(true).allValue('.*').current({ selected: true, text: 'All', value: '$__all' });
}

interface Board {
  uid: Uid;
  title: string;
  description: string;
  /** How many hosts may be chosen. Only a dashboard on recorded series is fast enough for all of them. */
  hosts: 'one' | 'several' | 'all';
  /** Panels by the title of their row. */
  rows: Record<string, Panel[]>;
}

export function board(spec: Board): dashboard.Dashboard {
  const host = labelVariable('host', 'Host', 'The scrape target.', 'rdma_host_info, instance');
  const rail = 'A device name: the same NIC position on every host.';
  const job = 'A Slurm job, pod or container that holds QPs.';
  const builder = new dashboard.DashboardBuilder(spec.title)
    .uid(spec.uid)
    .description(spec.description)
    .tags(['rdmatop'])
    .editable()
    .refresh('1m')
    .time({ from: 'now-1h', to: 'now' })
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder('RDMA')
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags(['rdmatop'])
        .includeVars(true)
        .keepTime(true),
    )
    .variables([
      new dashboard.DatasourceVariableBuilder('datasource').label('Data source').type('prometheus'),
      spec.hosts === 'all' ? anyOf(host) : host.multi(spec.hosts === 'several'),
      anyOf(labelVariable('rail', 'Rail', rail, `rdma_device_info{${hosts}}, device`)),
      anyOf(labelVariable('job', 'Job', job, `rdma_job_qps{${hosts}, job_id!="other"}, job_id`)),
    ]);
  for (const [title, panels] of Object.entries(spec.rows)) {
    builder.withRow(new dashboard.RowBuilder(title));
    for (const panel of panels) builder.withPanel(panel);
  }
  const built = builder.build();
  built.panels?.forEach((panel, position) => (panel.id = position + 1));
  // The builder's default would fold the links away into a menu.
  built.links?.forEach((link) => delete link.placement);
  return built;
}
