// For tests whose figures are worked out beside them. Sonnet 5 costs $2 a million tokens uncached, $2.50 to write for
// five minutes, $4 to write for an hour, $0.20 to read and $10 for output.
import { expect } from 'vitest';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { totalUsd } from '../../../src/core/stepper/bill';
import { totalsOf } from '../../../src/core/stepper/totals';
import { usage } from './claude-code';
import { analysisOf, body, logText, trafficOf, user } from './requests';
import { reportOf } from './traffic';

export const usd = (millionths: number) => expect.closeTo(millionths / 1e6, 9);
export const endsOf = (request) => analysisOf(request).steps[0].layout.breakpoints.map(({ slot }) => slot.endTokens);
export const replayOf = (input, spec = 'as-recorded') => replay(trafficOf(input), parsePolicy(spec));
export const hello = (fields = {}) => body({ messages: [user('Hi')], ...fields });
export const billed = (read: number, written: number, ttl = '5m') => ({ usage: usage(read, written, 0, ttl) });

export async function expectCost(records, millionths: number) {
  expect(totalUsd(totalsOf(analysisOf(records).steps).cost)).toEqual(usd(millionths));
  expect((await reportOf({ 'a.jsonl': logText(records) })).costUsd).toEqual(usd(millionths));
}
