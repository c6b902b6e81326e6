import type { VNode } from 'preact';
import { AS_RECORDED } from '../../src/service/preview/as-recorded';
import type { PreviewScenario } from '../../src/service/preview/questions';
import type { Summary } from '../../src/service/preview/summary';
import { LinkButton } from '../controls';
import { act, useQuery } from '../host';
import { Notice } from '../parts';
import type { Tab } from '../preview';
import { RequestChart } from '../request/request-chart';
import { RecipeCard } from './recipe-card';
import { SpendByKind, SpendByRequest, WasteByCause } from './spend';

interface OverviewProps {
  readonly summary: Summary;
  /** The log is large. What is known first then stands first, so that nothing pushes it away. */
  readonly fillsIn: boolean;
  readonly onPreview: (scenario: PreviewScenario, tab?: Tab) => void;
  readonly onShow: (index: number) => void;
  readonly onOpenTab: (tab: Tab) => void;
  readonly onShowLayers: (template: string) => void;
}

export function OverviewTab({ summary, fillsIn, onPreview, onShow, onOpenTab, onShowLayers }: OverviewProps): VNode {
  const overview = useQuery('overview', AS_RECORDED).value;
  const notes = overview?.notes ?? [];
  const recipe = summary.refusal ? (
    <Notice kind="info">{summary.refusal}</Notice>
  ) : (
    summary.isSimulated && <RecipeCard summary={summary} onPreview={onPreview} onShowLayers={onShowLayers} />
  );
  const chart = <SpendByRequest summary={summary} onShow={onShow} />;
  return (
    <>
      {fillsIn ? chart : recipe}
      <div class="cards">
        <SpendByKind summary={summary} />
        {summary.isSimulated && <WasteByCause onOpen={() => onOpenTab('Misses')} />}
        {!fillsIn && chart}
        {!summary.cost && overview && overview.peakTokens > 0 && (
          <section class="card whole-row" aria-label="Size of each request">
            <h3>Size of each request</h3>
            <RequestChart overview={overview} index={overview.lastIndex} onPick={onShow} />
          </section>
        )}
      </div>
      {fillsIn && recipe}
      {notes.length > 0 && <p class="muted">{notes.join(' ')}</p>}
      {summary.cost && (
        <p class="muted">
          <LinkButton onClick={() => act('exportPage', {})}>Export…</LinkButton> a page to share, with these figures and
          no prompt text.
        </p>
      )}
    </>
  );
}
