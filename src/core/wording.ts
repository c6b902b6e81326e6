/** Loading a locale is a tenth of a command's start-up, so it waits until a number is written. */
function numberFormat(options: Intl.NumberFormatOptions): (value: number) => string {
  let format: Intl.NumberFormat | undefined;
  return (value) => (format ??= new Intl.NumberFormat('en-US', options)).format(value);
}

const whole = numberFormat({ maximumFractionDigits: 0 });
const cents = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const small = numberFormat({ maximumSignificantDigits: 2, minimumSignificantDigits: 2 });
const compact = numberFormat({ notation: 'compact', maximumSignificantDigits: 3 });

export function formatCount(count: number): string {
  return whole(count);
}

/** 14.2k */
export function formatCompact(count: number): string {
  return compact(count).replace('K', 'k');
}

/** Keeps two significant digits under ten cents, where most single requests are. */
export function formatUsd(usd: number | null): string {
  if (usd === null) return 'unknown';
  const size = Math.abs(usd);
  // Adding fractions leaves a remainder where the true sum is zero.
  if (size <= 1e-9) return '$0.00';
  return `${usd < 0 ? '-' : ''}$${size < 0.1 ? small(size) : cents(size)}`;
}

/** Never rounds up to 100% or down to 0%. */
export function formatShare(share: number | null): string {
  if (share === null) return 'unknown';
  const percent = Math.round(share * 100);
  if (percent === 100 && share < 1) return '>99%';
  return percent === 0 && share > 0 ? '<1%' : `${percent}%`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${(seconds / 3600).toFixed(1)} h` : `${Math.round(seconds / 86_400)} days`;
}

/** 1 token, 2,000 tokens */
export function countOf(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatCount(count)} ${count === 1 ? singular : plural}`;
}

/** a, b and c */
export function listOf(items: readonly (string | number)[]): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} and ${items.at(-1)}`;
}

/** The start of a text, on one line. */
export function excerptOf(text: string, characters = 80): string {
  const line = text
    .slice(0, characters * 4)
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();
  const isWhole = line.length <= characters && text.length <= characters * 4;
  return isWhole ? line : `${line.slice(0, characters).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** A title as words inside a sentence. */
export function inSentence(title: string): string {
  return title.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());
}

/** 5 minutes, 12 hours */
export function formatLifetime(seconds: number): string {
  return seconds < 3600 ? countOf(seconds / 60, 'minute') : countOf(seconds / 3600, 'hour');
}
