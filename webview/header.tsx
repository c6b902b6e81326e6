import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import {
  countOf,
  formatCompact,
  formatShare,
  formatUsd,
  timeLeftText,
  totalUsd,
  WASTE_MEANS,
  wasteFigureOf,
} from '../src/core';
import type { Status } from '../src/protocol';
import type { Summary } from '../src/service/preview/summary';
import { LinkButton } from './controls';
import { act } from './host';
import { Stat } from './parts';

const MOST_MODELS = 2;
const SPAN = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** What the file is, and what it cost as recorded. */
export function Header({ status: { name, isCompressed }, summary }: { status: Status; summary: Summary }): VNode {
  const { title, project, startMs, requests, modelNames, cost, waste, hitRate, peakTokens } = summary;
  const { contextWindowTokens, provenance, endMs, isPeakCountedByApi } = summary;
  const isRecorded = provenance === 'recorded';
  const otherModels = modelNames.length - MOST_MODELS;
  const facts = [
    project,
    startMs !== null && SPAN.formatRange(startMs, Math.max(startMs, endMs ?? startMs)),
    countOf(requests, 'request'),
    modelNames.slice(0, MOST_MODELS).join(', ') + (otherModels > 0 ? ` and ${otherModels} more` : ''),
  ];
  return (
    <header>
      <div class="about">
        <h1 title={title}>{title ?? name}</h1>
        <div class="muted">
          {facts.filter(Boolean).join(' · ')}
          {!isCompressed && (
            <>
              {' · '}
              <LinkButton onClick={() => act('reveal', null)}>Show the file</LinkButton>
            </>
          )}
          <Countdown expiresAtMs={summary.expiresAtMs} />
        </div>
      </div>
      <div class="stats" role="group" aria-label="The file as recorded">
        {cost && (
          <Stat
            value={formatUsd(totalUsd(cost))}
            label={costLabelOf(summary)}
            hint={isRecorded ? 'Recorded usage at list price' : `At list price, from tokens ${provenance}`}
          />
        )}
        {cost && requests > 1 && <WasteStat waste={waste} />}
        {hitRate !== null && requests > 1 && (
          <Stat
            value={formatShare(hitRate)}
            label={summary.isBestCase ? 'cached, at most' : 'cached'}
            hint="The share of input that was read from the cache"
          />
        )}
        {peakTokens > 0 && (
          <Stat
            value={formatCompact(peakTokens)}
            label={`${requests > 1 ? 'peak' : 'tokens'}${contextWindowTokens ? ` of ${formatCompact(contextWindowTokens)}` : ''}${isPeakCountedByApi ? ', counted by the API' : ''}`}
            hint="Tokens in the largest request, and the most that the model takes"
          />
        )}
      </div>
    </header>
  );
}

function WasteStat({ waste }: Pick<Summary, 'waste'>): VNode {
  const { value, label } = wasteFigureOf(waste.costUsd, waste.unjudgedRequests);
  return (
    <Stat
      value={<span class={waste.wastefulRequests > 0 ? 'dearer' : undefined}>{value}</span>}
      label={label}
      hint={waste.unjudgedText ?? WASTE_MEANS}
    />
  );
}

function costLabelOf({ provenance, isLowerBound, isBestCase, isPeakCountedByApi }: Summary): string {
  if (provenance === 'recorded') return isLowerBound ? 'spent, at least' : 'spent';
  if (provenance === 'mostly recorded') return 'spent, partly estimated';
  if (isBestCase) return 'estimated cost, at best';
  return isPeakCountedByApi ? 'estimated cost, from offline counts' : 'estimated cost';
}

function Countdown({ expiresAtMs }: Pick<Summary, 'expiresAtMs'>): VNode | null {
  const [, tick] = useState(0);
  const left = timeLeftText(expiresAtMs, Date.now());
  const isLive = left !== undefined;
  useEffect(() => {
    const timer = isLive ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isLive]);
  if (!isLive) return null;
  const isWarm = (expiresAtMs ?? 0) > Date.now();
  return (
    <span class={`tag countdown ${isWarm ? 'cheaper' : ''}`} role="timer">
      {isWarm ? `cache warm, ${left}` : left}
    </span>
  );
}
