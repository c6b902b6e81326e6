import type { VNode } from 'preact';
import { formatUsd } from '../../src/core';
import type { PreviewScenario } from '../../src/service/preview/questions';
import type { RecipeView } from '../../src/service/preview/recommend';
import { Button, LinkButton } from '../controls';
import { act, useSlowQuery } from '../host';
import { Answered, Progress, Stale } from '../parts';
import type { Tab } from '../preview';
import { useShipping } from '../shipping';

/** A step that saves no more than this pays off only with later ones, as its detail says. */
const NO_SAVING_USD = 1e-6;

interface RecipeProps {
  readonly onPreview: (scenario: PreviewScenario, tab?: Tab) => void;
}

/** What to change. The repairs come first, since trying every trim takes much longer. */
export function RecipeCard({ onPreview }: RecipeProps): VNode {
  const repairs = useSlowQuery('recipe', { withTrims: false });
  const trims = useSlowQuery('recipe', repairs.value && { withTrims: true });
  const refresh = (): void => [repairs, trims].forEach((query) => query.refresh());
  return (
    <section class="card recipe" aria-label="What to change">
      {(repairs.isStale || trims.isStale) && (
        <Stale reason="the file has changed since this was worked out." onRefresh={refresh} />
      )}
      <Answered query={repairs} label="Looking for savings">
        {(recipe) => <Recipe place="overview" recipe={recipe} onPreview={onPreview} />}
      </Answered>
      {trims.isBusy && !trims.value && <Progress label="Trying what trimming would save" share={trims.progress} />}
      {trims.value?.further.map(({ text, detail, lostFacts, scenario }) => (
        <div key={text} class="further">
          <p>
            {text} <span class="muted">{detail}</span>
          </p>
          <span class="actions">
            <LinkButton onClick={() => onPreview(scenario)}>Preview the trim</LinkButton>
            {lostFacts > 0 && <LinkButton onClick={() => onPreview(scenario, 'Recall')}>See which facts</LinkButton>}
          </span>
        </div>
      ))}
    </section>
  );
}

export function Recipe({ place, recipe, onPreview }: RecipeProps & { place: string; recipe: RecipeView }): VNode {
  const { headline, steps, reasons, scenario, costBeforeUsd, costAfterUsd } = recipe;
  const shipping = useShipping(place, { scenario, recipe: { costBeforeUsd, costAfterUsd, steps } });
  return (
    <>
      <div class="verdict with-actions">
        <h2>{headline}</h2>
        {steps.length > 0 && (
          <span class="actions">
            <Button onClick={() => onPreview(scenario)}>Preview</Button>
            {steps.some(({ appliedBy }) => appliedBy === 'library') && shipping.button}
          </span>
        )}
        {steps.length > 0 && costBeforeUsd !== null && (
          <p class="muted">
            Replayed on this file, input goes from {formatUsd(costBeforeUsd)} to {formatUsd(costAfterUsd)}.
          </p>
        )}
      </div>
      {steps.length > 0 && (
        <ol class="steps">
          {steps.map((step, index) => (
            <Step key={step.spec} step={step} number={index + 1} />
          ))}
        </ol>
      )}
      {reasons.length > 0 && <p>{reasons.join(' ')}</p>}
      {shipping.lines}
    </>
  );
}

function Step({ step, number }: { step: RecipeView['steps'][number]; number: number }): VNode {
  const { title, detail, savingUsd, dropsContent, appliedBy, range, moves = [] } = step;
  return (
    <li>
      <span class="badge" aria-hidden="true">
        {number}
      </span>
      <div class="what">
        <div class="line">
          <h3>{title}</h3>
          {dropsContent && <span class="tag">drops content</span>}
          {appliedBy === 'user' && <span class="tag">by hand</span>}
          {range && <LinkButton onClick={() => act('reveal', range)}>Line {range.start.line}</LinkButton>}
        </div>
        <p class="muted">{detail}</p>
        {moves.length > 0 && (
          <details>
            <summary>Before and after</summary>
            {moves.map(({ text, before, after, from, to }) => (
              <div key={text} class="move">
                <pre class="code">
                  <span class="pane-title">Before: {from}</span>
                  {before}
                </pre>
                <pre class="code">
                  <span class="pane-title">After: {to}</span>
                  {after}
                </pre>
              </div>
            ))}
          </details>
        )}
      </div>
      <strong class={`amount ${savingUsd > 0 ? 'cheaper' : ''}`}>
        {Math.abs(savingUsd) > NO_SAVING_USD ? formatUsd(savingUsd) : '–'}
      </strong>
    </li>
  );
}
