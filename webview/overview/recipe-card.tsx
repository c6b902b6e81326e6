import { Fragment, type VNode } from 'preact';
import { changedTextOfMove, countOf, formatUsd, groupBy, thirtyDaysText } from '../../src/core';
import type { PreviewScenario } from '../../src/service/preview/questions';
import type { RecipeView } from '../../src/service/preview/recommend';
import type { Summary } from '../../src/service/preview/summary';
import { Button, LinkButton } from '../controls';
import { act, useSlowQuery } from '../host';
import { Answered, Marked, Notice, Progress, Stale } from '../parts';
import type { Tab } from '../preview';
import { useShipping } from '../shipping';

/** A step that saves no more than this pays off only with later ones, as its detail says. */
const NO_SAVING_USD = 1e-6;
/** When waste and saving differ by more than this share of the input cost, the card says why. */
const NOTABLE_SHARE = 0.1;

interface RecipeProps {
  readonly onPreview: (scenario: PreviewScenario, tab?: Tab) => void;
  readonly onShowLayers?: (template: string) => void;
}

/** What to change. The repairs come first, since trying every trim takes much longer. */
export function RecipeCard({
  summary: { waste, cost },
  onPreview,
  onShowLayers,
}: RecipeProps & { summary: Summary }): VNode {
  const notableUsd = (cost?.input ?? Infinity) * NOTABLE_SHARE;
  const repairs = useSlowQuery('recipe', { withTrims: false });
  const trims = useSlowQuery('recipe', repairs.value && { withTrims: true });
  const further = trims.value?.further ?? [];
  const refresh = (): void => [repairs, trims].forEach((query) => query.refresh());
  const best = trims.value ?? repairs.value;
  const isSettled = best?.verdict === 'change' || best?.isAllClear;
  return (
    <section class={`card recipe ${isSettled ? '' : 'is-unsettled'}`} aria-label="What to change">
      {(repairs.isStale || trims.isStale) && (
        <Stale reason="the file has changed since this was worked out." onRefresh={refresh} />
      )}
      <Answered query={repairs} label="Looking for savings">
        {(quick) => {
          const recipe = trims.value ?? quick;
          return (
            <Recipe
              place="overview"
              recipe={recipe}
              note={savingNoteOf(recipe, waste.costUsd ?? 0, notableUsd)}
              onPreview={onPreview}
              onShowLayers={onShowLayers}
            />
          );
        }}
      </Answered>
      {trims.isBusy && !trims.value && <Progress label="Trying what trimming would save" share={trims.progress} />}
      {trims.error && <Notice kind="error">{trims.error}</Notice>}
      {further.length > 0 && (
        <h3 class="further">
          To save{repairs.value?.verdict === 'change' && ' more'}, send less history
          {further.length > 1 && ' in one of these ways'}
        </h3>
      )}
      {further.length > 0 && (
        <ul class="steps">
          {further.map((trim) => (
            <Trim key={trim.spec} trim={trim} onPreview={onPreview} />
          ))}
        </ul>
      )}
    </section>
  );
}

/** Why the saving is far above the waste, if it is. */
function savingNoteOf({ savingUsd }: RecipeView, wasteUsd: number, notableUsd: number): string | undefined {
  if ((savingUsd ?? 0) - wasteUsd <= notableUsd) return undefined;
  return `That saves more than the ${formatUsd(wasteUsd)} wasted, because waste counts only what the cache could have served with the requests as they are. The recipe also changes how they are built or cached.`;
}

function Trim({ trim, onPreview }: RecipeProps & { trim: RecipeView['further'][number] }): VNode {
  const { title, detail, text, savingUsd, lostFacts, facts, lostOwnProbes, ownProbes, scenario } = trim;
  const losses = [
    lostOwnProbes > 0 && `${lostOwnProbes} of your ${countOf(ownProbes, 'probe')}`,
    lostFacts > 0 && `${lostFacts} of ${countOf(facts, 'fact')}`,
  ].filter(Boolean);
  return (
    <li>
      <div class="what">
        <div class="line">
          <h3>{title}</h3>
          <span class="tag" title={text}>
            {losses.length > 0 ? `may forget ${losses.join(' and ')}` : 'drops content'}
          </span>
          <LinkButton onClick={() => onPreview(scenario, 'Recall')}>
            {losses.length > 0 ? 'See which' : 'See what goes'}
          </LinkButton>
          <LinkButton onClick={() => onPreview(scenario)}>Preview the trim</LinkButton>
        </div>
        <p class="muted">{detail}</p>
      </div>
      <strong class="amount cheaper">{formatUsd(savingUsd)}</strong>
    </li>
  );
}

export function Recipe({
  place,
  recipe,
  note,
  onPreview,
  onShowLayers,
}: RecipeProps & { place: string; recipe: RecipeView; note?: string }): VNode {
  const { headline, steps, reasons, scenario, costBeforeUsd, costAfterUsd, roleChange, thirtyDays } = recipe;
  const groups = [...groupBy(steps, ({ template }) => template)];
  const listed = groups.flatMap(([, own]) => own);
  const shipping = useShipping(place, { scenario, recipe: { costBeforeUsd, costAfterUsd, steps } });
  return (
    <>
      <div class="verdict with-actions">
        <h2>{headline.replace(/\.$/, '')}</h2>
        {steps.length > 0 && (
          <span class="actions">
            <Button onClick={() => onPreview(scenario)}>Preview</Button>
            {steps.some(({ appliedBy }) => appliedBy === 'library') && shipping.button}
          </span>
        )}
        {thirtyDays && <p>{thirtyDaysText(thirtyDays)}</p>}
        {steps.length > 0 && costBeforeUsd !== null && (
          <p class="muted">
            Replayed on this file, input goes from {formatUsd(costBeforeUsd)} to {formatUsd(costAfterUsd)}. {note}
          </p>
        )}
        {recipe.billGapText && <p class="muted">{recipe.billGapText}</p>}
      </div>
      {groups.map(([template, own]) => (
        <Fragment key={template}>
          {(template !== undefined || groups.length > 1) && (
            <div class="line of-template">
              <h3>{template === undefined ? 'Every prompt' : `Prompt “${template}”`}</h3>
              {template !== undefined && onShowLayers && (
                <LinkButton onClick={() => onShowLayers(template)}>See its layers</LinkButton>
              )}
            </div>
          )}
          <ol class="steps">
            {own.map((step) => (
              <Step key={step.spec} step={step} number={listed.indexOf(step) + 1} />
            ))}
          </ol>
        </Fragment>
      ))}
      {roleChange && (
        <Notice
          kind="info"
          action={
            <LinkButton onClick={() => onPreview({ ...scenario, spec: roleChange.spec })}>Preview the offer</LinkButton>
          }
        >
          {roleChange.text}
        </Notice>
      )}
      {reasons.length > 0 && <p>{reasons.join(' ')}</p>}
      {shipping.lines}
    </>
  );
}

function Step({ step, number }: { step: RecipeView['steps'][number]; number: number }): VNode {
  const { title, detail, savingUsd, dropsContent, appliedBy, range, moves = [], cautions = [] } = step;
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
          {moves.length > 0 && (
            <LinkButton onClick={() => act('showInSource', moves.map(changedTextOfMove))}>Show in source</LinkButton>
          )}
        </div>
        {moves.length === 0 && <p class="muted">{detail}</p>}
        {cautions.map((caution) => (
          <Notice key={caution} kind="warning">
            {caution}
          </Notice>
        ))}
        {moves.length > 0 && (
          <details>
            <summary>Before and after</summary>
            <p class="muted">{detail}</p>
            {moves.map(({ text, before, after, from, to }) => (
              <div key={text} class="move">
                <pre class="code">
                  <span class="pane-title">Before: {from}</span>
                  <Marked text={before} found={text} />
                </pre>
                <pre class="code">
                  <span class="pane-title">After: {to}</span>
                  <Marked text={after} found={text} />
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
