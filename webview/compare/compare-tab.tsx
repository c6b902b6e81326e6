import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  type Caching,
  changeText,
  countOf,
  EXPORT_FORMATS,
  formatCompact,
  formatCount,
  formatShare,
  formatUsd,
  hitRate,
  keptShare,
  recallText,
  REPLAY_CAVEAT,
  summariesText,
} from '../../src/core';
import type { PreviewScenario } from '../../src/service/preview/questions';
import type { CompareView, Score, Series } from '../../src/service/preview/views';
import { LineChart, MOST_LINES } from '../chart';
import { LinkButton, NumberField, Select } from '../controls';
import { boundedCostText } from '../cost-text';
import { act, useQuery, useSaved } from '../host';
import { Answered, type Column, Notice, Span, Spec, Table, trendOf } from '../parts';
import { Planner } from './planner';
import { Recommend } from './recommend';

interface CompareTabProps {
  readonly scenario: PreviewScenario;
  readonly modelId: string | undefined;
  readonly onPreview: (spec: string, caching?: Caching) => void;
}

/** Half a laptop screen has no room for every column. */
const COLUMN_SETS = {
  outcome: /^(Policy|Cost|Change|Recall|Hits|Breaks|Peak)$/,
  'cost split': /^(Policy|Cost|Reads|Writes|Uncached|Summarising)$/,
  timing: /^(Policy|Cost|Pays from|Summaries)$/,
  all: /./,
};
type ColumnSet = keyof typeof COLUMN_SETS;
const WIDE_PIXELS = 1000;
const FORMAT_NAMES = { csv: 'CSV', json: 'JSON', markdown: 'Markdown' };

export function CompareTab({ scenario, modelId, onPreview }: CompareTabProps): VNode {
  const [projectedTurns, setProjectedTurns] = useSaved<number | undefined>('projectedTurns', undefined);
  const [extraSpecs, setExtraSpecs] = useSaved<string[]>('extraSpecs', []);
  const comparing = { scenario, extraSpecs, projectedTurns };
  const query = useQuery('compare', comparing);
  const [columnSet, setColumnSet] = useState<ColumnSet>(window.innerWidth > WIDE_PIXELS ? 'all' : 'outcome');
  const isKept = extraSpecs.includes(scenario.spec);
  return (
    <>
      <div class="line">
        <Select
          label="Columns"
          value={columnSet}
          options={(Object.keys(COLUMN_SETS) as ColumnSet[]).map((name) => [name, name])}
          onChange={setColumnSet}
        />
        <NumberField
          label="Project to"
          placeholder="turns"
          hint="Lengthens the conversation at its own rate of growth"
          value={projectedTurns}
          onChange={setProjectedTurns}
        />
        <span class="actions">
          <span class="muted">Export</span>
          {EXPORT_FORMATS.map((format) => (
            <LinkButton key={format} onClick={() => act('exportComparison', { ...comparing, format })}>
              {FORMAT_NAMES[format]}
            </LinkButton>
          ))}
        </span>
        {scenario.spec !== 'as-recorded' && (
          <LinkButton
            onClick={() =>
              setExtraSpecs(
                isKept ? extraSpecs.filter((spec) => spec !== scenario.spec) : [...extraSpecs, scenario.spec],
              )
            }
          >
            {isKept ? 'Unpin the chosen policy' : 'Pin the chosen policy'}
          </LinkButton>
        )}
      </div>
      <Answered query={query} label="Replaying each policy">
        {(view) => (
          <>
            {view.projectedFrom !== undefined && (
              <Notice kind="warning">
                A projection: {formatCount(view.projectedFrom)} of these {countOf(view.requests, 'request')} happened,
                and the rest repeat their pattern.
              </Notice>
            )}
            <p class="muted">
              {view.baseline.costUsd === null
                ? view.unpricedText
                : `Changes are against ${formatUsd(view.baseline.costUsd)}, the file ${view.baseName}.`}
            </p>
            <Table
              label="Policies"
              columns={columnsOf(view.baseline, onPreview).filter(({ title }) => COLUMN_SETS[columnSet].test(title))}
              items={view.policies.map(({ score }) => score)}
              isCurrent={({ spec }) => spec === scenario.spec}
            />
            <p class="muted">
              {REPLAY_CAVEAT} {view.fidelity}
            </p>
            {view.ttls.costUsd['5m'] !== null && (
              <p>
                {view.ttls.hasTimestamps
                  ? `On this log's own timestamps, the chosen policy costs ${formatUsd(view.ttls.costUsd['5m'])} with a 5m TTL and ${formatUsd(view.ttls.costUsd['1h'])} with 1h.`
                  : `The file has no timestamps, so nothing expires: ${formatUsd(view.ttls.costUsd['5m'])} with a 5m TTL, ${formatUsd(view.ttls.costUsd['1h'])} with 1h.`}
              </p>
            )}
            <ByRequest view={view} spec={scenario.spec} />
            <Recommend scenario={scenario} onPreview={onPreview} />
            <Planner traffic={view.traffic} model={modelId} action={{ title: 'Preview it', run: onPreview }} />
          </>
        )}
      </Answered>
    </>
  );
}

function columnsOf(baseline: Score, onPreview: (spec: string) => void): Column<Score>[] {
  const usd = (title: string, value: (score: Score) => number | null | undefined): Column<Score> => ({
    title,
    value,
    cell: (score) => (value(score) === 0 ? '' : formatUsd(value(score) ?? null)),
  });
  return [
    {
      title: 'Policy',
      cell: ({ spec }) => (
        <LinkButton onClick={() => onPreview(spec)}>
          <Spec spec={spec} />
        </LinkButton>
      ),
    },
    {
      title: 'Cost',
      value: (score) => score.costUsd ?? score.leastCostUsd,
      cell: (score) => (
        <strong>
          <Span text={boundedCostText(score)} />
        </strong>
      ),
    },
    {
      title: 'Change',
      value: (score) => score.costUsd,
      cell: (score) => (
        <span class={trendOf(score.costUsd, baseline.costUsd)}>
          <Span text={changeText(score, baseline)} />
        </span>
      ),
    },
    {
      title: 'Recall',
      hint: 'Evidence still in the prompt; a range where a summary may hold it',
      value: (score) => score.recall && keptShare(score.recall),
      cell: (score) => <Span text={recallText(score)} />,
    },
    { title: 'Hits', value: (score) => hitRate(score.usage), cell: (score) => formatShare(hitRate(score.usage)) },
    {
      title: 'Breaks',
      hint: 'Cache misses that the policy causes',
      value: (score) => score.cacheBreaks,
      cell: (score) => formatCount(score.cacheBreaks),
    },
    {
      title: 'Peak',
      value: (score) => score.peakTokens,
      cell: (score) => formatCompact(score.peakTokens) + (score.requestsOverContextWindow > 0 ? ' (too large)' : ''),
    },
    {
      title: 'Pays from',
      hint: 'The request from which it stays cheaper than the file as recorded',
      value: (score) => score.breakEvenRequest,
      cell: (score) => score.breakEvenRequest,
    },
    usd('Reads', (score) => score.cost?.read),
    usd('Writes', (score) => score.cost?.write),
    usd('Uncached', (score) => score.cost?.uncached),
    usd('Summarising', (score) => score.sideCostUsd),
    {
      title: 'Summaries',
      hint: 'A blocking one makes the user wait',
      value: (score) => score.summaries,
      cell: summariesText,
    },
  ];
}

const MEASURES = {
  'cumulative cost': (series) => series.cumulativeCostUsd,
  'cumulative tokens': (series) => series.cumulativeTokens,
  'history size': (series) => series.historyTokens,
  'fixed overhead': (series) => series.overheadTokens,
  'room left for retrieval and output': (series, budget) =>
    series.historyTokens.map((tokens, index) => budget - tokens - (series.overheadTokens[index] ?? 0)),
} satisfies Record<string, (series: Series, budgetTokens: number) => readonly number[] | null>;

type Measure = keyof typeof MEASURES;

/** Charts the file as recorded, the chosen policy, and the cheapest others. */
function ByRequest({ view, spec }: { view: CompareView; spec: string }): VNode {
  const [measure, setMeasure] = useState<Measure>(
    view.baseline.costUsd === null ? 'cumulative tokens' : 'cumulative cost',
  );
  const [budget, setBudget] = useState<number | undefined>(view.contextWindowTokens ?? 200_000);
  const rank = ({ score }: CompareView['policies'][number]): number =>
    score.spec === 'as-recorded' ? -2 : score.spec === spec ? -1 : (score.costUsd ?? score.peakTokens);
  const others = view.policies.filter(
    ({ score }) =>
      [spec, 'as-recorded'].includes(score.spec) || score.costUsd !== view.baseline.costUsd || score.costUsd === null,
  );
  const lines = others
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, MOST_LINES)
    .map(({ score, series }) => ({ label: score.spec, values: MEASURES[measure](series, budget ?? 0) ?? [] }));
  return (
    <section aria-label="By request">
      <div class="line">
        <h2>By request</h2>
        <Select
          label="Show"
          value={measure}
          options={(Object.keys(MEASURES) as Measure[]).map((name) => [name, name])}
          onChange={setMeasure}
        />
        {measure.startsWith('room') && <NumberField label="Context budget" value={budget} onChange={setBudget} />}
      </div>
      <LineChart
        label={measure}
        xs={view.indexes}
        lines={lines}
        format={measure === 'cumulative cost' ? formatUsd : formatCompact}
        mark={view.projectedFrom === undefined ? undefined : { x: view.projectedFrom, text: 'projected from here' }}
      />
    </section>
  );
}
