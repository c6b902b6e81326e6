import { DAY_MS } from '../report/period';
import { countOf, formatCount, formatUsd } from '../wording';

/** A replay's figures, scaled from the time that the log covers to 30 days. */
export interface ThirtyDays {
  readonly savingUsd: number;
  /** Of input. Null if any call has no price. */
  readonly costBeforeUsd: number | null;
  readonly costAfterUsd: number | null;
  /** From the first request to the last. */
  readonly loggedMs: number;
  readonly requests: number;
}

const HOUR_MS = DAY_MS / 24;
const LEAST_REQUESTS = 20;

/** Undefined if nothing is saved, or the log shows no rate. Nobody runs an agent by hand all day, so its log must cover a night. */
export function thirtyDaysOf(
  { savingUsd, costBeforeUsd, costAfterUsd }: Pick<ThirtyDays, 'savingUsd' | 'costBeforeUsd' | 'costAfterUsd'>,
  timesMs: readonly (number | null)[],
  isRunByHand: boolean,
): ThirtyDays | undefined {
  const known = timesMs.filter((timeMs) => timeMs !== null).sort((a, b) => a - b);
  const loggedMs = (known.at(-1) ?? 0) - (known[0] ?? 0);
  const showsRate =
    known.length === timesMs.length && known.length >= LEAST_REQUESTS && loggedMs >= (isRunByHand ? DAY_MS : HOUR_MS);
  if (!showsRate || savingUsd <= 0) return undefined;
  const scale = (30 * DAY_MS) / loggedMs;
  return {
    savingUsd: savingUsd * scale,
    costBeforeUsd: costBeforeUsd && costBeforeUsd * scale,
    costAfterUsd: costAfterUsd && costAfterUsd * scale,
    loggedMs,
    requests: known.length,
  };
}

/** Two digits, since a projection is no more exact than that. */
export function formatProjectedUsd(usd: number): string {
  const rounded = Number(usd.toPrecision(2));
  return rounded >= 10 ? `$${formatCount(rounded)}` : formatUsd(rounded);
}

export function projectionBasisText({ loggedMs, requests }: ThirtyDays): string {
  const isUnderDay = loggedMs < DAY_MS;
  const length = Number((loggedMs / (isUnderDay ? HOUR_MS : DAY_MS)).toFixed(1));
  const time = `${length} ${isUnderDay ? 'hour' : 'day'}${length === 1 ? '' : 's'}`;
  return `This is a projection from ${countOf(requests, 'request')} in ${time}${isUnderDay ? ', as if that pace held day and night' : ''}.`;
}

export function thirtyDaysText(projected: ThirtyDays): string {
  return `At this rate, that saves about ${formatProjectedUsd(projected.savingUsd)} in 30 days. ${projectionBasisText(projected)}`;
}
