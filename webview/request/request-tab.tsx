import type { VNode } from 'preact';
import { boundedCostText, changeText, formatCompact, formatShare, formatUsd } from '../../src/core';
import { isAsRecorded, isBase } from '../../src/service/preview/as-recorded';
import type { PreviewScenario } from '../../src/service/preview/questions';
import type { Overview } from '../../src/service/preview/views';
import { LinkButton } from '../controls';
import { act, useQuery } from '../host';
import { Figure, Notice, trendOf } from '../parts';
import { useShipping } from '../shipping';
import { ConversationChooser } from './conversation-chooser';
import { RequestChart } from './request-chart';
import { RequestHeader } from './request-header';
import { Rows } from './rows';

interface RequestTabProps {
  readonly overview: Overview;
  readonly scenario: PreviewScenario;
  /** Without one, the newest request is shown, and followed as the log grows. */
  readonly index: number | undefined;
  readonly onPick: (index: number | undefined) => void;
}

export function RequestTab({ overview, scenario, index, onPick }: RequestTabProps): VNode {
  const { read, lastIndex, conversations, placeholders, notes } = overview;
  const selection = { scenario, index: index !== undefined && index < read.length ? index : undefined };
  const request = useQuery('request', selection).value;
  return (
    <>
      {!isAsRecorded(scenario) && <Outcome overview={overview} scenario={scenario} />}
      {overview.peakTokens > 0 && read.length > 1 && (
        <RequestChart overview={overview} index={selection.index ?? lastIndex} onPick={onPick} />
      )}
      {overview.warnings.map(({ text, index: at, range }) => (
        <Notice
          key={text}
          kind="warning"
          action={<LinkButton onClick={() => (range ? act('reveal', range) : onPick(at))}>Show</LinkButton>}
        >
          {text}
        </Notice>
      ))}
      {placeholders > 0 && (
        <Notice kind="info" action={<LinkButton onClick={() => act('send', 'write')}>Write with the API…</LinkButton>}>
          No model has written the{' '}
          {placeholders === 1 ? 'summary: a placeholder stands' : `${placeholders} summaries: placeholders stand`} in.
        </Notice>
      )}
      {conversations.length > 1 && (
        <ConversationChooser conversations={conversations} index={selection.index ?? lastIndex} onPick={onPick} />
      )}
      {request && <RequestHeader request={request} selection={selection} requests={read.length} onPick={onPick} />}
      {request && <Rows selection={selection} hasStates={request.isSimulated} />}
      {notes.length > 0 && <p class="muted">{notes.join(' ')}</p>}
    </>
  );
}

/** What the whole file would have cost under the scenario. */
function Outcome({ overview, scenario }: Pick<RequestTabProps, 'overview' | 'scenario'>): VNode {
  const { costUsd, leastCostUsd, baselineUsd, baseName, ownModelsUsd, hitRate, peakTokens, provenance } = overview;
  const isPriced = costUsd !== null || leastCostUsd !== undefined;
  const isCompared = typeof baselineUsd === 'number' && costUsd !== null;
  const shipping = useShipping('request', { scenario });
  return (
    <>
      <div class="verdict with-actions">
        <div class="headline" role="status" aria-label="Totals">
          <span class="cost" title={`Against the file ${baseName}, with any summarising. Tokens are ${provenance}.`}>
            {isCompared && <span class="before">{formatUsd(baselineUsd)} → </span>}
            <strong>{isPriced ? boundedCostText(overview) : 'Price unknown'}</strong>
            {isCompared && (
              <span class={trendOf(costUsd, baselineUsd)}> ({changeText(overview, { costUsd: baselineUsd })})</span>
            )}
          </span>
          {isPriced && <span class="figure">simulated input</span>}
          {typeof ownModelsUsd === 'number' && <Figure value={formatUsd(ownModelsUsd)} label="on its own model" />}
          {hitRate !== null && <Figure value={formatShare(hitRate)} label="cached" />}
          {peakTokens > 0 && <Figure value={formatCompact(peakTokens)} label="peak" />}
          {overview.unpricedText && <span class="figure">{overview.unpricedText}</span>}
        </div>
        {!isBase(scenario) && overview.isShippable && shipping.button}
      </div>
      {shipping.lines}
    </>
  );
}
