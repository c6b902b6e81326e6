const MOMENT = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit', hourCycle: 'h23' } as const;
const FORMATS = {
  short: new Intl.DateTimeFormat('en-US', MOMENT),
  withYear: new Intl.DateTimeFormat('en-US', { ...MOMENT, year: 'numeric' }),
};

/** "Jan 31, 14:05", on the user's own clock, which the core does not know. It tells conversations of one title apart. */
export function formatMoment(timeMs: number, withYear = false): string {
  return FORMATS[withYear ? 'withYear' : 'short'].format(timeMs);
}
