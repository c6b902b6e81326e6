import type { VNode } from 'preact';
import { formatCompact, formatUsd } from '../../src/core';
import type { CompareView, Series } from '../../src/service/preview/views';
import { LineChart, MOST_LINES } from '../chart';
import { NumberField, Select } from '../controls';
import { useSaved } from '../host';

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
export function ByRequest({ view, spec }: { view: CompareView; spec: string }): VNode {
  const [measure, setMeasure] = useSaved<Measure>(
    'measure',
    view.baseline.costUsd === null ? 'cumulative tokens' : 'cumulative cost',
  );
  const [budget, setBudget] = useSaved<number | undefined>('contextBudget', view.contextWindowTokens ?? 200_000);
  const rank = ({ score }: CompareView['policies'][number]): number =>
    score.spec === 'as-recorded' ? -2 : score.spec === spec ? -1 : (score.costUsd ?? score.peakTokens);
  const others = view.policies.filter(
    ({ score }) =>
      [spec, 'as-recorded'].includes(score.spec) || score.costUsd !== view.baseline.costUsd || score.costUsd === null,
  );
  const lines = others
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, MOST_LINES)
    .map(({ score, series }) => ({ label: score.name, values: MEASURES[measure](series, budget ?? 0) ?? [] }));
  return (
    <section class="card" aria-label="By request">
      <div class="line">
        <h3 class="grow">Request by request</h3>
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
