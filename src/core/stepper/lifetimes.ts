import type { Layout } from '../providers/layout';
import { type Call, hasBody, sumUsage, type Usage, writtenTokens } from '../transcript';

/** Where usage does not say for how long its tokens were written, the request's markers do. */
export function withLifetimes(call: Call, { breakpoints }: Layout): Call {
  const { reply } = call;
  const lastLong = breakpoints.findLast(({ ttl }) => ttl === '1h');
  if (!reply?.bill?.lacksLifetimes || !lastLong || !hasBody(call)) return call;
  const split = (usage: Usage): Usage => {
    const written = writtenTokens(usage);
    const longTokens = lastLong === breakpoints.at(-1) ? written : lastLong.slot.endTokens - usage.cacheRead;
    const cacheWrite1h = Math.max(0, Math.min(written, longTokens));
    return { ...usage, cacheWrite1h, cacheWrite5m: written - cacheWrite1h };
  };
  const calls = reply.bill.calls.map((billed) => ({ ...billed, usage: split(billed.usage) }));
  const usage = sumUsage(calls.map((billed) => billed.usage));
  return { ...call, reply: { ...reply, bill: { ...reply.bill, calls, usage, context: split(reply.bill.context) } } };
}
