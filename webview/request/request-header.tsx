import type { VNode } from 'preact';
import { countOf, formatCompact, formatCount, formatUsd, writtenTokens } from '../../src/core';
import type { Selection } from '../../src/service/preview/questions';
import type { RequestView } from '../../src/service/preview/views';
import { Form, LinkButton, NumberField } from '../controls';
import { act, useSaved } from '../host';
import { Notice } from '../parts';

interface HeaderProps {
  readonly request: RequestView;
  readonly selection: Selection;
  readonly requests: number;
  /** Without an index: the newest. */
  readonly onPick: (index: number | undefined) => void;
}

export function RequestHeader({ request, selection, requests, onPick }: HeaderProps): VNode {
  const { index, tokens, provenance, usage, costUsd, timeMs, thread, warnings, contextManagement } = request;
  const [chosenIndex, setAgainst] = useSaved<number | undefined>('againstIndex', undefined);
  const againstIndex = chosenIndex ?? request.parentIndex ?? Math.max(0, index - 1);
  const shown = { ...selection, index };
  const sections = Object.entries(request.sections).flatMap(([name, size]) =>
    size > 0 ? `${name} ${formatCompact(size)}` : [],
  );
  const details = [
    usage &&
      `${formatCount(usage.cacheRead)} read, ${formatCount(writtenTokens(usage))} written, ${formatCount(usage.input)} uncached`,
    request.rowTokens !== tokens && `the rows below are our own count, ${formatCount(request.rowTokens)} in all`,
    timeMs !== null && new Date(timeMs).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
    thread !== 'main' && thread,
  ];
  return (
    <section class="request" aria-label="Selected request">
      <div class="line">
        <h2 title={`Requests are numbered from 0 to ${requests - 1}`}>Request {index}</h2>
        {requests > 1 && (
          <span class="stepper">
            <LinkButton label="Previous request" onClick={() => onPick(Math.max(0, index - 1))}>
              ‹
            </LinkButton>
            <LinkButton label="Next request" onClick={() => onPick(Math.min(requests - 1, index + 1))}>
              ›
            </LinkButton>
          </span>
        )}
        <span title={request.isSimulated ? sections.join(', ') : undefined}>
          {countOf(tokens, 'token')} <span class="muted">({provenance})</span>
          {costUsd !== null && ` · ${formatUsd(costUsd)} for input`}
        </span>
        <span class="muted small">{details.filter(Boolean).join(' · ')}</span>
      </div>
      <div class="line small">
        {selection.index !== undefined && <LinkButton onClick={() => onPick(undefined)}>Newest</LinkButton>}
        <LinkButton onClick={() => act('openBody', { ...shown, asDiff: false })}>JSON</LinkButton>
        {contextManagement && (
          <LinkButton onClick={() => act('copy', contextManagement)}>Copy context_management</LinkButton>
        )}
        {request.isCountable && provenance !== 'counted by the API' && (
          <LinkButton onClick={() => act('send', 'count')}>Count with the API…</LinkButton>
        )}
        {selection.scenario.spec !== 'as-recorded' && (
          <LinkButton onClick={() => act('openBody', { ...shown, asDiff: true })}>Diff with the original</LinkButton>
        )}
        {requests > 1 && (
          <Form
            label="Diff two requests"
            onSubmit={() => void act('openBody', { ...shown, asDiff: true, againstIndex })}
          >
            {(submit) => (
              <>
                <NumberField label="Diff with request" most={requests - 1} value={againstIndex} onChange={setAgainst} />
                <LinkButton label="Show the diff" onClick={submit}>
                  Show
                </LinkButton>
              </>
            )}
          </Form>
        )}
      </div>
      {warnings.map((text) => (
        <Notice key={text} kind="warning">
          {text}
        </Notice>
      ))}
    </section>
  );
}
