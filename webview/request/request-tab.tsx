import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { changeText, countOf, formatCompact, formatCount, formatShare, formatUsd, writtenTokens } from '../../src/core';
import type { PreviewScenario, Selection } from '../../src/service/preview/questions';
import type { Overview, RequestView } from '../../src/service/preview/views';
import { LinkButton } from '../controls';
import { boundedCostText } from '../cost-text';
import { act, useQuery } from '../host';
import { Figure, Notice, trendOf } from '../parts';
import { RequestChart } from './request-chart';
import { Rows } from './rows';

interface RequestTabProps {
  readonly overview: Overview;
  readonly scenario: PreviewScenario;
  readonly index: number | undefined;
  readonly onPick: (index: number) => void;
}

export function RequestTab({ overview, scenario, index, onPick }: RequestTabProps): VNode {
  const shown = index !== undefined && index < overview.read.length ? index : overview.lastIndex;
  const selection = { scenario, index: shown };
  const [opened, setOpened] = useState({ key: '', ids: [] as number[] });
  const key = JSON.stringify(selection);
  const unfolded = opened.key === key ? opened.ids : [];
  const request = useQuery('request', { ...selection, unfolded }).value;
  const toggle = (id: number): void =>
    setOpened({ key, ids: unfolded.includes(id) ? unfolded.filter((other) => other !== id) : [...unfolded, id] });
  return (
    <>
      <Headline overview={overview} />
      {overview.unpricedText && <p class="muted">{overview.unpricedText}</p>}
      {overview.peakTokens > 0 && overview.read.length > 1 && (
        <RequestChart overview={overview} index={shown} onPick={onPick} />
      )}
      {overview.warnings.map(({ text, index: at, range }) => (
        <Notice
          key={text}
          kind="warning"
          action={<LinkButton onClick={() => (range ? act('reveal', range) : onPick(at ?? 0))}>Show</LinkButton>}
        >
          {text}
        </Notice>
      ))}
      {overview.placeholders > 0 && (
        <Notice kind="info" action={<LinkButton onClick={() => act('send', 'write')}>Write with the API…</LinkButton>}>
          No model has written the{' '}
          {overview.placeholders === 1
            ? 'summary: a placeholder stands'
            : `${overview.placeholders} summaries: placeholders stand`}{' '}
          in.
        </Notice>
      )}
      {request && <RequestHeader request={request} selection={selection} overview={overview} />}
      {request && (
        <Rows
          listing={{ ...selection, unfolded }}
          count={request.rowCount}
          hasStates={request.isSimulated}
          onToggle={toggle}
        />
      )}
      {overview.notes.length > 0 && <p class="muted notes">{overview.notes.join(' ')}</p>}
    </>
  );
}

function Headline({ overview }: { overview: Overview }): VNode {
  const {
    costUsd,
    leastCostUsd,
    baselineUsd,
    baseName,
    ownModelsUsd,
    outputText,
    hitRate,
    peakTokens,
    provenance,
    read,
  } = overview;
  const isPriced = costUsd !== null || leastCostUsd !== undefined;
  const isCompared = typeof baselineUsd === 'number' && costUsd !== null;
  return (
    <div class="headline" role="status" aria-label="Totals">
      <span class="cost" title="The input of all requests at list price, with any summarising. Replies are held fixed.">
        {isCompared && <span class="before">{formatUsd(baselineUsd)} → </span>}
        <strong>{isPriced ? boundedCostText(overview) : 'Price unknown'}</strong>
        {isCompared && (
          <span class={trendOf(costUsd, baselineUsd)}> ({changeText(overview, { costUsd: baselineUsd })})</span>
        )}
      </span>
      {isCompared && <span class="figure">against the file {baseName}</span>}
      <span class="figure">
        {isPriced && 'input, '}
        {countOf(read.length, 'request')}, {provenance}
      </span>
      {typeof ownModelsUsd === 'number' && (
        <Figure value={formatUsd(ownModelsUsd)} label="as recorded, on its own model" />
      )}
      {outputText && <Figure value={outputText} label="output" />}
      {hitRate !== null && <Figure value={formatShare(hitRate)} label="cache hits" />}
      {peakTokens > 0 && <Figure value={formatCompact(peakTokens)} label="peak" />}
    </div>
  );
}

function RequestHeader({
  request,
  selection,
  overview,
}: {
  request: RequestView;
  selection: Selection;
  overview: Overview;
}): VNode {
  const {
    index,
    tokens,
    provenance,
    usage,
    costUsd,
    sections,
    timeMs,
    thread,
    warnings,
    contextManagement,
    isCountable,
  } = request;
  const details = [
    usage &&
      `${formatCount(usage.cacheRead)} read, ${formatCount(writtenTokens(usage))} written, ${formatCount(usage.input)} uncached`,
    overview.isSimulated &&
      Object.entries(sections)
        .flatMap(([name, size]) => (size > 0 ? `${name} ${formatCompact(size)}` : []))
        .join(', '),
    timeMs !== null && new Date(timeMs).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
    thread !== 'main' && thread,
  ];
  return (
    <section class="request" aria-label="Selected request">
      <div class="line">
        <h2 title={`Requests are numbered from 0 to ${overview.read.length - 1}`}>Request {index}</h2>
        <span class="grow">
          {countOf(tokens, 'token')} <span class="muted">({provenance})</span>
          {costUsd !== null && ` · ${formatUsd(costUsd)}`}
        </span>
        <span class="actions">
          <LinkButton onClick={() => act('openBody', { ...selection, asDiff: false })}>JSON</LinkButton>
          {selection.scenario.spec !== 'as-recorded' && (
            <LinkButton onClick={() => act('openBody', { ...selection, asDiff: true })}>Diff</LinkButton>
          )}
          {contextManagement && (
            <LinkButton onClick={() => act('copy', contextManagement)}>Copy context_management</LinkButton>
          )}
          {isCountable && provenance !== 'counted by the API' && (
            <LinkButton label="Count with the API" onClick={() => act('send', 'count')}>
              Count…
            </LinkButton>
          )}
        </span>
      </div>
      <p class="muted">{details.filter(Boolean).join(' · ')}</p>
      {warnings.map((text) => (
        <Notice key={text} kind="warning">
          {text}
        </Notice>
      ))}
    </section>
  );
}
