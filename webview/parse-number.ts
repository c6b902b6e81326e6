const WRITTEN_NUMBER = /^\$?(\d{1,3}(?:[,_ ]\d{3})+|\d*)(\.\d+)?\s*([km%]?)$/i;
const EXPONENTS: Readonly<Record<string, number>> = { k: 3, m: 6 };

/** Reads 4500, 4,500, 4.5k, $0.06 and 90%. Undefined for anything else, such as 4,5, which could mean 4.5 or 45. */
export function parseNumber(text: string): number | undefined {
  const [, whole = '', fraction = '', unit = ''] = WRITTEN_NUMBER.exec(text.trim()) ?? [];
  if (whole + fraction === '') return undefined;
  const value = Number(`${whole.replace(/\D/g, '')}${fraction}e${EXPONENTS[unit.toLowerCase()] ?? 0}`);
  return value <= Number.MAX_SAFE_INTEGER ? value : undefined;
}
