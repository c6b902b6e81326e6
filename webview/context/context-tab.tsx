import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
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
  readonly onPick: (index: number | undefined) => void;
  readonly onPreview: (spec: string) => void;
}

export function ContextTab({ index, onPick, onPreview }: ContextTabProps): VNode {
  const [shown, setShown] = useSaved<Record<string, number>>('context.shown', {});
  const [openId, setOpenId] = useSaved<number | undefined>('context.block', undefined);
  const query = useQuery('context', { index, shown, openId });
  // A heading that opened by itself is noted as open, so that it stays so when another becomes dearer.
  useLayoutEffect(() => {
    const opened = query.value?.rows.filter((row) => row.shown > 0 && !(row.key in shown)) ?? [];
    if (opened.length > 0) setShown({ ...shown, ...Object.fromEntries(opened.map((row) => [row.key, row.shown])) });
  }, [query.value]);
  const preview = (spec: string, heldBy: number): void => {
    onPick(heldBy);
    onPreview(spec);
  };
  return (
    <Answered query={query} label="Sorting the context into parts">
      {(view) => (
        <div class="context">
          <Verdict view={view} />
          {view.requests > 1 && (
            <MakeUp
              chart={view.chart}
              requests={view.requests}
              index={index ?? view.index}
              isPicked={index !== undefined}
              onPick={onPick}
            />
          )}
          <div class="context-columns">
            <PartTree
              view={view}
              openId={openId}
              onOpen={setOpenId}
              onShow={(key, rows) => setShown({ ...shown, [key]: rows })}
            />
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
