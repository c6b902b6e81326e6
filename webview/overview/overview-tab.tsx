import type { VNode } from 'preact';
import { AS_RECORDED } from '../../src/service/preview/as-recorded';
import type { PreviewScenario } from '../../src/service/preview/questions';
import type { Summary } from '../../src/service/preview/summary';
import { useQuery } from '../host';
import type { Tab } from '../preview';
import { RecipeCard } from './recipe-card';
import { SpendByKind, SpendByRequest, WasteByCause } from './spend';

interface OverviewProps {
  readonly summary: Summary;
  readonly onPreview: (scenario: PreviewScenario, tab?: Tab) => void;
  readonly onShow: (index: number) => void;
  readonly onOpenTab: (tab: Tab) => void;
}

export function OverviewTab({ summary, onPreview, onShow, onOpenTab }: OverviewProps): VNode {
  const { notes = [] } = useQuery('overview', AS_RECORDED).value ?? {};
  return (
    <>
      {summary.isSimulated && <RecipeCard onPreview={onPreview} />}
      <div class="cards">
        <SpendByKind summary={summary} />
        {summary.isSimulated && <WasteByCause onOpen={() => onOpenTab('Misses')} />}
        <SpendByRequest summary={summary} onShow={onShow} />
      </div>
      {notes.length > 0 && <p class="muted">{notes.join(' ')}</p>}
    </>
  );
}
