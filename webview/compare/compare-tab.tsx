import type { VNode } from 'preact';
import {
  countOf,
  EXPORT_FORMATS,
  formatCount,
  formatUsd,
  keptShare,
  probeCountOf,
  REPLAY_CAVEAT,
} from '../../src/core';
import { AS_RECORDED } from '../../src/service/preview/as-recorded';
import type { ReplayedPlanView } from '../../src/service/preview/plan';
import type { PreviewScenario } from '../../src/service/preview/questions';
import type { CompareView } from '../../src/service/preview/views';
import { Button, LinkButton, NumberField, Select } from '../controls';
import { act, useSaved, useSlowQuery } from '../host';
import { Answered, Notice, Stale } from '../parts';
import type { Tab } from '../preview';
import { ByRequest } from './by-request';
import { ReplayedPlanner } from './planner';
import { COLUMN_SETS, type ColumnSet, PolicyTable } from './policy-table';
import { Recommend } from './recommend';
import { RowsSoFar } from './rows-so-far';
import { type Point, TradeOff } from './trade-off';

interface CompareTabProps {
  readonly scenario: PreviewScenario;
  readonly onPreview: (scenario: PreviewScenario, tab?: Tab) => void;
}

const FORMAT_NAMES = { csv: 'CSV', json: 'JSON', markdown: 'Markdown' };
const MOST_PROJECTED_TURNS = 10_000;

export function CompareTab({ scenario, onPreview }: CompareTabProps): VNode {
  const [projectedTurns, setProjectedTurns] = useSaved<number | undefined>('projectedTurns', undefined);
  const [extraSpecs, setExtraSpecs] = useSaved<string[]>('extraSpecs', []);
  const [columnSet, setColumnSet] = useSaved<ColumnSet>('columnSet', 'outcome');
  const comparing = { scenario, extraSpecs, projectedTurns };
  const query = useSlowQuery('compare', comparing);
  const isPinned = extraSpecs.includes(scenario.spec);
  const unpin = (spec: string): void => setExtraSpecs(extraSpecs.filter((other) => other !== spec));
  // A recipe has its own breakpoints and lifetimes.
  const previewSpec = (spec: string): void =>
    onPreview(
      query.value?.recipe.steps.length && spec === query.value.recipe.spec
        ? { ...AS_RECORDED, model: scenario.model, spec }
        : { ...scenario, spec },
    );
  const previewPlan = (plan: ReplayedPlanView): void => {
    setProjectedTurns(plan.projectedTurns);
    // Only Compare can show turns that the file does not have.
    if (plan.scenario) onPreview(plan.scenario, plan.projectedTurns === undefined ? 'Request' : 'Compare');
  };
  return (
    <>
      {query.isStale && <Stale reason="the file has changed since this comparison." onRefresh={query.refresh} />}
      <Answered query={query} label="Replaying each policy">
        {(view) => (
          <>
            <Headline view={view} onPreview={previewSpec} />
            {view.client && (
              <Notice kind="info">
                {view.client} cannot be given these policies, so their figures only show what is possible. The recipe
                holds only settings and habits that you can change.
              </Notice>
            )}
            {view.refusedSpecs.map(({ spec, reason }) => (
              <Notice key={spec} kind="warning" action={<LinkButton onClick={() => unpin(spec)}>Unpin it</LinkButton>}>
                A pinned policy is left out. {reason}
              </Notice>
            ))}
            {view.projectedFrom !== undefined && (
              <Notice kind="warning">
                A projection: {formatCount(view.projectedFrom)} of these {countOf(view.requests, 'request')} happened,
                and the rest repeat their pattern. It lengthens one conversation, the longest. The saving above is that
                of the whole log as it was.
              </Notice>
            )}
            <div class={columnSet === 'outcome' ? 'beside' : undefined}>
              <Plot view={view} onPreview={previewSpec} />
              <PolicyTable view={view} columnSet={columnSet} chosenSpec={scenario.spec} onPreview={previewSpec} />
            </div>
          </>
        )}
      </Answered>
      {query.isBusy && !query.value && <RowsSoFar comparing={comparing} progress={query.progress ?? 0} />}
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
          most={MOST_PROJECTED_TURNS}
          value={projectedTurns}
          onChange={setProjectedTurns}
        />
        {scenario.spec !== 'as-recorded' && (
          <LinkButton onClick={() => (isPinned ? unpin(scenario.spec) : setExtraSpecs([...extraSpecs, scenario.spec]))}>
            {isPinned ? 'Unpin the chosen policy' : 'Pin the chosen policy'}
          </LinkButton>
        )}
        <span class="grow" />
        <span class="actions">
          <span class="muted">Export</span>
          {EXPORT_FORMATS.map((format) => (
            <LinkButton key={format} onClick={() => act('exportComparison', { ...comparing, format })}>
              {FORMAT_NAMES[format]}
            </LinkButton>
          ))}
        </span>
      </div>
      {query.value && <Footnotes view={query.value} />}
      {query.value && <ByRequest view={query.value} spec={scenario.spec} />}
      <Recommend scenario={scenario} onPreview={onPreview} />
      <ReplayedPlanner model={scenario.model} onPreview={previewPlan} />
    </>
  );
}

interface ViewProps {
  readonly view: CompareView;
  readonly onPreview: (spec: string) => void;
}

function Headline({ view: { recipe, unpricedText, replacesTrimming }, onPreview }: ViewProps): VNode {
  const { headline, steps, spec } = recipe;
  return (
    <div class="verdict with-actions">
      <h2>{headline.replace(/\.$/, '')}</h2>
      {steps.length > 0 && <Button onClick={() => onPreview(spec)}>Preview the recipe</Button>}
      <p class="muted">
        {steps.length > 0 && `The recipe: ${steps.map(({ title }) => title).join('. ')}. `}
        {unpricedText ??
          `Each other row shows one policy by itself${replacesTrimming ? ", in place of your application's own trimming" : ''}.`}
      </p>
    </div>
  );
}

function Plot({ view: { policies, baseline, recipe }, onPreview }: ViewProps): VNode | null {
  const kind = baseline.recall && probeCountOf(baseline.recall.own) > 0 ? 'own' : 'derived';
  const points = policies.flatMap(({ score: { name, spec, costUsd, recall } }, index): Point[] => {
    const kept = recall && keptShare(recall[kind]);
    if (costUsd === null || kept === null || !recall) return [];
    const mostKeptShare = keptShare(recall[kind], true) ?? kept;
    const isAdvised = spec === recipe.spec;
    return [
      { number: index + 1, name, costUsd, keptShare: kept, mostKeptShare, isAdvised, onPick: () => onPreview(spec) },
    ];
  });
  // The points would all stand on one line, and say no more than the table.
  if (points.length > 0 && points.every((point) => point.keptShare === 1))
    return (
      <p class="muted">Every row keeps {kind === 'own' ? 'all your probes' : 'every fact that later turns use'}.</p>
    );
  return points.length > 0 && baseline.costUsd !== null ? (
    <TradeOff points={points} baselineUsd={baseline.costUsd} measure={kind === 'own' ? 'Your probes' : 'Facts'} />
  ) : null;
}

function Footnotes({ view: { ttls, fidelity } }: { view: CompareView }): VNode {
  const [short, long] = [formatUsd(ttls.costUsd['5m']), formatUsd(ttls.costUsd['1h'])];
  return (
    <details>
      <summary>How these were worked out, and the two lifetimes</summary>
      <p class="muted">
        {ttls.costUsd['5m'] !== null &&
          `The chosen policy costs ${short} with the shorter lifetime and ${long} with the longer one${ttls.hasTimestamps ? ", on this log's own timestamps" : '; the file has no timestamps, so nothing expires'}. `}
        {REPLAY_CAVEAT} {fidelity}
      </p>
    </details>
  );
}
