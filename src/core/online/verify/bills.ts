import { readBill } from '../../readers/dialects/messages-reply';
import { chargesOf, sumKnown } from '../../stepper/bill';
import type { Step } from '../../stepper/step';
import type { Engine } from '../../engine';
import { type JsonObject, NO_USAGE, promptTokens, sumUsage, type Usage } from '../../transcript';
import { countOf, formatCount, formatShare, formatUsd, listOf } from '../../wording';

/** Of a prompt: how much of it may be billed at another rate than forecast, and how far its size may be off. */
const TOLERANCE = { share: 0.05, size: 0.1 };

export const RUN_TITLES = { before: 'As it was', after: 'Under the recipe' };
export type RunName = keyof typeof RUN_TITLES;

interface Figures {
  readonly usage: Usage;
  /** Of the input alone, as in a replay. */
  readonly costUsd: number | null;
}

export interface CheckedCall {
  readonly request: number;
  readonly file: string | undefined;
  readonly forecast: Figures;
  readonly billed: Figures;
  readonly agrees: boolean;
}

export interface CheckedRun {
  readonly name: RunName;
  readonly title: string;
  readonly forecast: Figures;
  readonly billed: Figures;
  readonly calls: readonly CheckedCall[];
}

/** Reads and writes are compared as shares, so that an error in our count is not taken for a miss. */
function isCachedAlike(forecast: Usage, billed: Usage): boolean {
  const [expected, actual] = [promptTokens(forecast), promptTokens(billed)];
  return (['cacheRead', 'cacheWrite5m', 'cacheWrite1h'] as const).every(
    (part) => Math.abs(billed[part] / actual - forecast[part] / expected) <= TOLERANCE.share,
  );
}

function agree(forecast: Usage, billed: Usage): boolean {
  const [expected, actual] = [promptTokens(forecast), promptTokens(billed)];
  return Math.abs(actual - expected) <= TOLERANCE.size * expected && isCachedAlike(forecast, billed);
}

function partsText({ usage }: Figures): string {
  const parts = [
    [usage.cacheRead, 'read'],
    [usage.cacheWrite5m, 'written for 5 minutes'],
    [usage.cacheWrite1h, 'written for an hour'],
    [usage.input, 'uncached'],
  ] as const;
  const shown = parts.filter(([tokens, name]) => tokens > 0 || name === 'read');
  return listOf(shown.map(([tokens, name]) => `${formatCount(tokens)} ${name}`));
}

export function checkCall(step: Step, response: JsonObject, engine: Engine): Omit<CheckedCall, 'request' | 'file'> {
  const bill = readBill(response);
  const charges = chargesOf({ ...step.call, reply: { id: null, bill } }, engine.catalogue);
  const forecast = { usage: step.predicted ?? NO_USAGE, costUsd: step.cost?.input ?? null };
  const billed = { usage: bill?.usage ?? NO_USAGE, costUsd: sumKnown(charges.map(({ cost }) => cost?.input ?? null)) };
  return { forecast, billed, agrees: agree(forecast.usage, billed.usage) };
}

export function runOf(name: RunName, calls: readonly CheckedCall[]): CheckedRun {
  const total = (side: 'forecast' | 'billed'): Figures => ({
    usage: sumUsage(calls.map((call) => call[side].usage)),
    costUsd: sumKnown(calls.map((call) => call[side].costUsd)),
  });
  return { name, title: RUN_TITLES[name], forecast: total('forecast'), billed: total('billed'), calls };
}

export function agreementText(runs: readonly CheckedRun[]): string {
  const calls = runs.flatMap(({ title, calls: own }) => own.map((call) => ({ ...call, title })));
  const differing = calls.filter(({ agrees }) => !agrees);
  const [first] = differing;
  if (!first) return `The bill agrees with the forecast in ${calls.length} of ${countOf(calls.length, 'call')}.`;
  const count = `The bill differs from the forecast in ${differing.length} of ${countOf(calls.length, 'call')}`;
  const missed = differing.find(({ forecast, billed }) => !isCachedAlike(forecast.usage, billed.usage));
  const { request, title, forecast, billed } = missed ?? first;
  const example = `Request ${request}, ${title.toLowerCase()},`;
  return missed
    ? `${count}. ${example} was billed as ${partsText(billed)}; the forecast was ${partsText(forecast)}.`
    : `${count}, but only in size: the cache was read and written as forecast. ${example} was billed as ${formatCount(promptTokens(billed.usage))} tokens; the forecast was ${formatCount(promptTokens(forecast.usage))}.`;
}

export function savingText([before, after]: readonly CheckedRun[]): string {
  if (!before || !after) return 'The recipe changes none of these requests, so they were sent only as they were.';
  const [billed, forecast] = (['billed', 'forecast'] as const).map((side) => {
    const [from, to] = [before[side].costUsd, after[side].costUsd];
    if (!from || to === null) return undefined;
    const change = Math.abs(from - to);
    return `${formatUsd(change)} (${formatShare(change / from)}) ${to > from ? 'more' : 'less'}`;
  });
  return billed && forecast
    ? `Under the recipe, this sample's input was billed ${billed}. The forecast was ${forecast}.`
    : 'The price of this model is not known, so only tokens are compared.';
}
