import type { VNode } from 'preact';
import { countOf, formatCompact, formatShare, PART_HINTS, spendText } from '../../src/core';
import type { ContextView } from '../../src/service/preview/context';
import { useQuery, useSaved } from '../host';
import { Answered } from '../parts';
import './context.css';
import { MakeUp } from './make-up';
import { PartTree, shareOf } from './part-tree';
import { Suggestions } from './suggestions';

/** For kinds whose title cannot begin a sentence. */
const SENTENCE_SUBJECTS: Readonly<Record<string, string>> = {
  'not-in-log': 'Unlogged text',
  framing: 'Text added by the API',
};

interface ContextTabProps {
  /** Without one, the newest request. */
  readonly index: number | undefined;
  readonly onPick: (index: number) => void;
  readonly onPreview: (spec: string) => void;
}

export function ContextTab({ index, onPick, onPreview }: ContextTabProps): VNode {
  const [shown, setShown] = useSaved<Record<string, number>>('context.shown', {});
  const preview = (spec: string, heldBy: number): void => {
    onPick(heldBy);
    onPreview(spec);
  };
  return (
    <Answered query={useQuery('context', { index, shown })} label="Sorting the context into parts">
      {(view) => (
        <div class="context">
          <Verdict view={view} />
          {view.requests > 1 && (
            <MakeUp chart={view.chart} requests={view.requests} index={index ?? view.index} onPick={onPick} />
          )}
          <div class="context-columns">
            <PartTree view={view} onShow={(key, rows) => setShown({ ...shown, [key]: rows })} />
            <Suggestions onPreview={preview} />
          </div>
        </div>
      )}
    </Answered>
  );
}

function Verdict({ view: { rows, total, requests, provenance } }: { view: ContextView }): VNode | null {
  const [dearest] = rows;
  if (!dearest) return null;
  const share = formatShare(shareOf(dearest, total));
  const title = SENTENCE_SUBJECTS[dearest.kind] ?? dearest.title;
  return (
    <div class="context-verdict">
      {total.knownCostUsd > 0 ? (
        <h2>
          {title} cost the most: {spendText(dearest)}, {share} of the {spendText(total)} spent on input
        </h2>
      ) : (
        <h2>
          {title} took the most room: {share} of the {formatCompact(total.sentTokens)} tokens sent
        </h2>
      )}
      <p class="muted">
        {PART_HINTS[dearest.kind]}{' '}
        {total.knownCostUsd > 0 && `Costs are after caching, over ${countOf(requests, 'request')}. `}
        {provenance !== 'recorded' && `Sizes are ${provenance}.`}
      </p>
    </div>
  );
}
