import type { VNode } from 'preact';
import { countOf, formatDay, formatShare, hitRate, spendText, wasteFigureOf } from '../../src/core';
import type { SharedPage } from '../../src/service/page/views';
import { DayChart } from '../context/report/day-chart';
import { Causes, SpendTable } from '../context/report/spend';
import { Picture } from '../layers/picture';
import { Notice, Stat } from '../parts';
import { Saving, Steps } from './saving';

export function Page({ page }: { page: SharedPage }): VNode {
  const { total, byDay, byTemplate, recipe, layers, isSimulated } = page;
  return (
    <main class="report shared">
      <header>
        <div class="about">
          <h1>Model spend and savings</h1>
          <p class="muted">{[countOf(total.requests, 'request'), ...daysText(page)].join(' · ')}</p>
        </div>
        <div class="stats" role="group" aria-label="Totals">
          <Stat value={spendText(total)} label={isSimulated ? 'spent, simulated' : 'spent'} />
          <Stat {...wasteFigureOf(total.knownCostUsd > 0 ? page.wasteUsd : total.costUsd, page.unjudgedRequests)} />
          <Stat value={formatShare(hitRate(total.usage))} label="read from the cache" />
        </div>
      </header>
      {isSimulated && (
        <Notice kind="info">
          <strong>These costs are simulated.</strong> The logs hold the requests but, for most, not what was billed. So
          those were priced by the vendor's cache rules and list prices.
        </Notice>
      )}
      {recipe && <Saving recipe={recipe} />}
      <section aria-label="Where the money went">
        <h2>{page.wasteVerdict}</h2>
        <p class="muted">
          An application sends much of the same text with every request. The vendor keeps such text in a cache for a
          while, and charges far less to read it there. Waste, shown in red, is what was paid for again when it could
          have been read.
        </p>
        {byDay.length > 1 && <DayChart days={byDay} />}
        {byDay.length === 1 && byTemplate.length === 0 && (
          <SpendTable label="Spend by day" title="Day (UTC)" rows={byDay} />
        )}
        {byTemplate.length > 0 && <SpendTable label="Spend by prompt" title="Prompt" rows={byTemplate} />}
      </section>
      <Causes waste={page.waste} wasteUsd={page.wasteUsd} />
      {recipe && recipe.steps.length > 0 && <Steps steps={recipe.steps} wasteUsd={page.wasteUsd} />}
      {layers.length > 0 && (
        <section aria-label="Inside each prompt">
          <h2>Inside each prompt</h2>
          <p class="muted">
            Each picture is an average request, from top to bottom, measured in tokens (pieces of words). The cache
            serves it from the top down to a breakpoint, and only if nothing above that has changed.
            {layers.some(({ picture }) => picture.advised) && ' So what changes least should come first.'}
          </p>
          {layers.map(({ prompt, picture }, rank) => (
            <details key={prompt} open={rank === 0}>
              <summary>
                {prompt} · {countOf(picture.requests, 'request')}
                {!picture.advised && ' · no change advised'}
              </summary>
              <Picture picture={picture} />
            </details>
          ))}
        </section>
      )}
      <footer class="muted small">
        Costs are in US dollars at list price. {page.notes.join(' ')} Made by Prefix Lens.{' '}
        {page.showsNames
          ? 'The names of prompts and sections are their own first words.'
          : 'This page holds no prompt text, title or path, so prompts and their sections go by number.'}
      </footer>
    </main>
  );
}

function daysText({ byDay }: SharedPage): string[] {
  const days = byDay.map(({ name }) => Date.parse(name)).filter(Number.isFinite);
  const ends = new Set([...days.slice(0, 1), ...days.slice(-1)].map((dayMs) => formatDay(dayMs, true)));
  return ends.size > 0 ? [[...ends].join(' to ')] : [];
}
