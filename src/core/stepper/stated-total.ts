import { promptTokens, type StatedTotal, sumUsage } from '../transcript';
import { countOf, formatCount, formatUsd, listOf } from '../wording';
import type { Analysis } from './analyze';
import { costOf, sumKnown, termsOf, totalUsd } from './bill';
import { type UsageStep } from './step';

/** A file's own total against the sum of its recorded calls. */
export interface TotalCheck {
  /** Each figure that the file states and that can be worked out here. */
  readonly figures: readonly Figure[];
  readonly agrees: boolean;
  readonly text: string;
}

interface Figure {
  readonly name: 'promptTokens' | 'outputTokens' | 'costUsd';
  readonly stated: number;
  readonly ours: number;
}

/** Programs round their prices. */
const COST_TOLERANCE = 0.005;
const UNNAMED_TEXT = 'The model is assumed: name the one that ran as `defaultModel` in the configuration.';

export function checkStatedTotal({ transcript: { statedTotal }, steps }: Analysis): TotalCheck | undefined {
  return statedTotal && checkTotal(statedTotal, steps);
}

export function checkTotal(statedTotal: StatedTotal, steps: readonly UsageStep[]): TotalCheck | undefined {
  const billed = steps.filter(({ provenance }) => provenance === 'recorded');
  const usage = sumUsage(billed.flatMap(({ recorded }) => recorded ?? []));
  // A file's total covers its copies too, though another log pays for them.
  const costUsd = sumKnown(
    billed.map(({ call, model, recorded, cost }) =>
      totalUsd(call.isCountedElsewhere && recorded ? costOf(model, recorded, termsOf(call)) : cost),
    ),
  );
  const sums = { promptTokens: promptTokens(usage), outputTokens: usage.output ?? 0, costUsd };
  const figures = (['promptTokens', 'outputTokens', 'costUsd'] as const).flatMap((name): Figure[] => {
    const [stated, ours] = [statedTotal[name], sums[name]];
    return stated && ours !== null ? [{ name, stated, ours }] : [];
  });
  if (billed.length === 0 || (figures.length === 0 && !statedTotal.costUsd)) return undefined;
  const differing = figures.filter(
    ({ name, stated, ours }) => Math.abs(ours - stated) > (name === 'costUsd' ? stated * COST_TOLERANCE : 0),
  );
  const differsInPrice = differing.length > 0 && differing.every(({ name }) => name === 'costUsd');
  const lacksCalls = differing.some(({ stated, ours }) => ours < stated) && !(differsInPrice && figures.length > 1);
  const isUnpriced = statedTotal.costUsd !== undefined && costUsd === null;
  const oursText = (figure: Figure): string =>
    differing.includes(figure) ? differenceOf(figure) : amountOf(figure.name, figure.ours);
  const sentences = [
    figures.length > 0 &&
      `The file states a total of ${listOf(figures.map(({ name, stated }) => amountOf(name, stated)))}.`,
    figures.length > 0 && `Its calls add up to ${differing.length === 0 ? 'the same' : listOf(figures.map(oursText))}.`,
    lacksCalls && statedTotal.gapText,
    differsInPrice &&
      (billed.some(({ call }) => call.request.model === null)
        ? UNNAMED_TEXT
        : 'The program may use other prices than the list prices used here.'),
    isUnpriced &&
      `The file puts its cost at ${formatUsd(statedTotal.costUsd)}, which cannot be checked without a price.`,
  ];
  return { figures, agrees: differing.length === 0, text: sentences.filter(Boolean).join(' ') };
}

function amountOf(name: Figure['name'], amount: number): string {
  return name === 'costUsd'
    ? formatUsd(amount)
    : countOf(amount, name === 'promptTokens' ? 'prompt token' : 'output token');
}

function differenceOf({ name, stated, ours }: Figure): string {
  const gap = Math.abs(ours - stated);
  const percent = Math.max(0.1, (gap / stated) * 100).toFixed(1);
  return `${amountOf(name, ours)} (${name === 'costUsd' ? formatUsd(gap) : formatCount(gap)} or ${percent}% ${ours < stated ? 'less' : 'more'})`;
}
