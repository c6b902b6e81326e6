import { Fragment, type VNode } from 'preact';
import { countOf, formatProjectedUsd, formatUsd, groupBy, projectionBasisText } from '../../src/core';
import type { PageRecipe } from '../../src/service/page/views';
import { Bar } from '../parts';

export function Saving({ recipe }: { recipe: PageRecipe }): VNode {
  const { headline, steps, trims, thirtyDays } = recipe;
  const { costBeforeUsd, costAfterUsd } = thirtyDays ?? recipe;
  const format = thirtyDays ? formatProjectedUsd : formatUsd;
  const costOf = (label: string, usd: number, tone: string): VNode => (
    <li>
      <span>{label}</span>
      <Bar share={usd / Math.max(costBeforeUsd ?? 0, costAfterUsd ?? 0)} tone={tone} />
      <strong>{format(usd)}</strong>
    </li>
  );
  const time = thirtyDays ? '30 days of input' : 'Input';
  return (
    <section class={`card recipe ${steps.length > 0 ? '' : 'is-unsettled'}`} aria-label="What can be saved">
      <h2>
        {thirtyDays ? `Save about ${format(thirtyDays.savingUsd)} in 30 days ` : headline}
        {thirtyDays && <span class="tag">projection</span>}
      </h2>
      {thirtyDays && <p>{projectionBasisText(thirtyDays)}</p>}
      {steps.length > 0 && costBeforeUsd !== null && costAfterUsd !== null && (
        <ul class="amounts">
          {costOf(`${time}, as it is`, costBeforeUsd, 'uncached')}
          {costOf(`${time}, with the changes`, costAfterUsd, 'read')}
        </ul>
      )}
      {steps.length > 0 && (
        <p class="muted">
          {thirtyDays
            ? `On the logged requests alone, the saving is ${formatUsd(savingOf(steps))}.`
            : 'The logs show too little to project 30 days.'}{' '}
          {steps.some(({ dropsContent }) => dropsContent)
            ? 'Some changes leave out text that the model now reads.'
            : 'The model would still read every word.'}{' '}
          Input is the text sent to the model. The saving comes from simulating the same requests with the changes
          below. It assumes that the replies stay the same, and no bill has confirmed it yet.
        </p>
      )}
      {trims.length > 0 && <Trims trims={trims} />}
    </section>
  );
}

function Trims({ trims }: Pick<PageRecipe, 'trims'>): VNode {
  return (
    <>
      <ul class="changes trims" aria-label="Ways to save">
        {trims.map(({ title, savingUsd, lostFacts, facts }) => (
          <li key={title}>
            <strong>{title}</strong>
            <span class="muted">{lostFacts > 0 && `may forget ${lostFacts} of ${countOf(facts, 'fact')}`}</span>
            <strong class="cheaper">saves {formatUsd(savingUsd)}</strong>
          </li>
        ))}
      </ul>
      <p class="muted">
        Each saving comes from simulating the logged requests with that change alone, so they do not add up. A fact is
        something from early in a conversation that a later turn uses.
      </p>
    </>
  );
}

const savingOf = (steps: PageRecipe['steps']): number => steps.reduce((sum, { savingUsd }) => sum + savingUsd, 0);

export function Steps({ steps, wasteUsd }: Pick<PageRecipe, 'steps'> & { wasteUsd: number }): VNode {
  return (
    <section aria-label="What to change">
      <h2>What to change, and what it saves on the logged requests</h2>
      <p class="muted">
        A breakpoint marks the end of the text that the vendor should keep, and its lifetime says for how long.{' '}
        {savingOf(steps) > wasteUsd &&
          'The saving is above the waste, because the changes also let more text be kept, or keep it for less.'}
      </p>
      <ul class="changes">
        {[...groupBy(steps, ({ prompt }) => prompt ?? 'Every prompt')].map(([prompt, own]) => (
          <li key={prompt}>
            <strong>{prompt}</strong>
            <span>
              {own.map(({ title, dropsContent, needsReview }, rank) => (
                <Fragment key={rank}>
                  {title}. {dropsContent && <span class="tag">drops content</span>}{' '}
                  {needsReview && <span class="tag">check the wording</span>}{' '}
                </Fragment>
              ))}
            </span>
            <strong>{formatUsd(savingOf(own))}</strong>
          </li>
        ))}
      </ul>
    </section>
  );
}
