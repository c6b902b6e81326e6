import { groupBy } from '../group-by';
import type { Template } from '../templates/learn';
import { formatUsd } from '../wording';
import type { Work } from '../work';
import { LEAST_SAVING_SHARE } from './repairs/repairs';
import { WHOLE_HISTORY } from './repairs/window';
import type { PricedStep, Proposal } from './step';
import { type Trial, type Trials, usdOfRequests } from './trials';

// A step that saves less than this share of the whole saving has only moved a few tokens.
const NEGLIGIBLE_SHARE = 0.002;

/** Each step with its saving given those before it, so that the savings add up. */
export function* pricedSteps(trials: Trials, whole: Trial, templates: readonly Template[]): Work<PricedStep[]> {
  const priced: PricedStep[] = [];
  let before = yield* trials.of([]);
  for (const round of roundsOf(whole.steps)) {
    const after = yield* trials.of(whole.steps.slice(0, priced.length + round.length));
    let restUsd = before.usd - after.usd;
    for (const step of round) {
      const own = [...(templates.find(({ name }) => name === step.template)?.requests.keys() ?? [])];
      const savingUsd = step === round.at(-1) ? restUsd : usdOfRequests(before, own) - usdOfRequests(after, own);
      restUsd -= savingUsd;
      // Beside a trim, ending the application's own trimming is judged as part of it, but drops nothing itself.
      const isPrelude =
        step.spec === WHOLE_HISTORY.spec && whole.steps.some((other) => other !== step && other.dropsContent);
      priced.push({ ...step, savingUsd, dropsContent: step.dropsContent && !isPrelude });
    }
    before = after;
  }
  return priced;
}

/** The steps as they are shown, with each template's together. */
export function listedSteps(priced: readonly PricedStep[]): PricedStep[] {
  const negligibleUsd = Math.abs(priced.reduce((sum, { savingUsd }) => sum + savingUsd, 0)) * NEGLIGIBLE_SHARE;
  const listed = [...groupBy(priced, (step) => step.template ?? step).values()];
  return listed.flatMap((steps) => withPreparations(steps, negligibleUsd));
}

/** Steps for different templates change different requests, so one replay prices them all. */
function roundsOf(steps: readonly Proposal[]): Proposal[][] {
  const rounds: Proposal[][] = [];
  for (const step of steps) {
    const round = rounds.at(-1);
    const fits = step.template && round?.every(({ template }) => template && template !== step.template);
    if (round && fits) round.push(step);
    else rounds.push([step]);
  }
  return rounds;
}

/** A step that saves little by itself is there for the later ones. What it does save is counted with the next. */
function withPreparations(steps: readonly PricedStep[], negligibleUsd: number): PricedStep[] {
  const totalUsd = steps.reduce((sum, { savingUsd }) => sum + savingUsd, 0);
  let carriedUsd = 0;
  return steps.map((step, index) => {
    const [ownUsd, isLast] = [step.savingUsd + carriedUsd, index === steps.length - 1];
    carriedUsd = !isLast && Math.abs(ownUsd) <= negligibleUsd ? ownUsd : 0;
    const isPreparation = !isLast && ownUsd < totalUsd * LEAST_SAVING_SHARE;
    const worth = isPreparation
      ? ` It pays off with the steps after it, which then save ${formatUsd(totalUsd - ownUsd)}.`
      : '';
    return { ...step, savingUsd: ownUsd - carriedUsd, detail: step.detail + worth };
  });
}
