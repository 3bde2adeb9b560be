/** The few kinds of panel that the dashboards are made of. Each must say what it shows, and in which unit. */
import type * as cog from '@grafana/grafana-foundation-sdk/cog';
import * as common from '@grafana/grafana-foundation-sdk/common';
import * as dashboard from '@grafana/grafana-foundation-sdk/dashboard';
import * as prometheus from '@grafana/grafana-foundation-sdk/prometheus';
import * as statPanel from '@grafana/grafana-foundation-sdk/stat';
import * as timelinePanel from '@grafana/grafana-foundation-sdk/statetimeline';
import * as tablePanel from '@grafana/grafana-foundation-sdk/table';
import * as graphPanel from '@grafana/grafana-foundation-sdk/timeseries';

export const datasource: common.DataSourceRef = { type: 'prometheus', uid: '${datasource}' };

export type Panel = cog.Builder<dashboard.Panel>;
export type Uid = 'rdmatop-fleet' | 'rdmatop-host' | 'rdmatop-qps';
type Unit = 'none' | 'short' | 'bps' | 'pps' | 'cps' | 'percentunit' | 's' | 'bytes' | 'dB' | 'celsius' | 'sci';

interface Basics {
  title: string;
  description: string;
  /** Of the 24 columns of the grid. */
  width: number;
  /** Shown where the query gives nothing, which is not the same as zero. */
  empty?: string;
}

/** A legend and its query. */
export type Line = [legend: string, expr: string];

type AnyBuilder =
  statPanel.PanelBuilder | tablePanel.PanelBuilder | graphPanel.PanelBuilder | timelinePanel.PanelBuilder;

function described<Builder extends AnyBuilder>(builder: Builder, basics: Basics, height = 8): Builder {
  builder.title(basics.title).description(basics.description).datasource(datasource).span(basics.width).height(height);
  if (basics.empty !== undefined) builder.noValue(basics.empty);
  return builder;
}

function query(expr: string, position = 0): prometheus.DataqueryBuilder {
  return new prometheus.DataqueryBuilder()
    .datasource(datasource)
    .refId(String.fromCharCode('A'.charCodeAt(0) + position))
    .editorMode(prometheus.QueryEditorMode.Code)
    .expr(expr);
}

function rangeQueries(lines: Line[]): prometheus.DataqueryBuilder[] {
  return lines.map(([legend, expr], position) => query(expr, position).range().legendFormat(legend));
}

function thresholds(base: string, steps: Record<string, number> = {}): dashboard.ThresholdsConfigBuilder {
  const above = Object.entries(steps).map(([color, value]) => ({ color, value }));
  return new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ color: base, value: null }, ...above]);
}

/** Opens another dashboard on the host that was clicked, at the same time. */
function hostLink(uid: Uid, host: string): dashboard.DashboardLinkBuilder {
  return new dashboard.DashboardLinkBuilder(uid === 'rdmatop-qps' ? "This host's QPs" : 'This host').url(
    `/d/${uid}?var-host=\${${host}:percentencode}&\${datasource:queryparam}&\${__url_time_range}`,
  );
}

/** One figure. With `alarm` it is green below that value and red from it on. */
export function stat(spec: Basics & { expr: string; unit: Unit; alarm?: number }): Panel {
  return described(new statPanel.PanelBuilder(), { empty: 'unknown', ...spec }, 4)
    .withTarget(query(spec.expr).instant())
    .unit(spec.unit)
    .graphMode(common.BigValueGraphMode.None)
    .colorMode(common.BigValueColorMode.Value)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']))
    .mappings([
      {
        type: dashboard.MappingType.SpecialValue,
        options: { match: dashboard.SpecialValueMatch.Null, result: { text: spec.empty ?? 'unknown', color: 'text' } },
      },
    ])
    .thresholds(spec.alarm === undefined ? thresholds('text') : thresholds('green', { red: spec.alarm }));
}

export function graph(
  spec: Basics & { lines: Line[]; unit: Unit; linkTo?: Uid; points?: number; logarithmic?: boolean },
): Panel {
  const legend = new common.VizLegendOptionsBuilder()
    .showLegend(true)
    .displayMode(common.LegendDisplayMode.Table)
    .placement(common.LegendPlacement.Bottom)
    .calcs(['lastNotNull', 'max'])
    .sortBy('Max')
    .sortDesc(true);
  const builder = described(new graphPanel.PanelBuilder(), spec, 10)
    .targets(rangeQueries(spec.lines))
    .unit(spec.unit)
    .legend(legend)
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending),
    );
  if (spec.logarithmic)
    builder.scaleDistribution(new common.ScaleDistributionConfigBuilder().type(common.ScaleDistribution.Log).log(10));
  else if (spec.unit !== 'dB') builder.min(0);
  if (spec.linkTo) builder.dataLinks([hostLink(spec.linkTo, '__field.labels.instance')]);
  if (spec.points) builder.maxDataPoints(spec.points);
  return builder;
}

/** Bands over time; `states` gives each value its word and colour. */
export function timeline(
  spec: Basics & { lines: Line[]; states: Record<number, [text: string, color: string]> },
): Panel {
  const options = Object.fromEntries(
    Object.entries(spec.states).map(([value, [text, color]]) => [value, { text, color }]),
  );
  return described(new timelinePanel.PanelBuilder(), spec)
    .targets(rangeQueries(spec.lines))
    .unit('none')
    .mergeValues(true)
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.Fixed).fixedColor('text'))
    .mappings([{ type: dashboard.MappingType.ValueToText, options }])
    .legend(new common.VizLegendOptionsBuilder().showLegend(false));
}

interface TableValue {
  heading: string;
  unit: Unit;
  smallestFirst?: boolean;
}

/** The labels named in `columns` as they are now, then the value if it means anything. */
export function table(
  spec: Omit<Basics, 'empty'> & { expr: string; columns: string[]; value?: TableValue; linkTo?: Uid },
): Panel {
  const columns = spec.value ? [...spec.columns, 'Value'] : spec.columns;
  const builder = described(new tablePanel.PanelBuilder(), spec)
    .withTarget(query(spec.expr).instant().format(prometheus.PromQueryFormat.Table))
    .unit('string')
    .withTransformation({ id: 'filterFieldsByName', options: { include: { names: columns } } })
    .withTransformation({
      id: 'organize',
      options: { indexByName: Object.fromEntries(columns.map((name, position) => [name, position])) },
    });
  if (spec.value) {
    const { heading, unit, smallestFirst } = spec.value;
    builder
      .overrideByName('Value', [
        { id: 'displayName', value: heading },
        { id: 'unit', value: unit },
      ])
      .sortBy([new common.TableSortByFieldStateBuilder().displayName(heading).desc(!smallestFirst)]);
  }
  if (spec.linkTo) {
    builder.overrideByName('instance', [
      { id: 'links', value: [hostLink(spec.linkTo, '__data.fields.instance').build()] },
    ]);
  }
  return builder;
}
