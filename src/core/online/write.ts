import { replay } from '../replay/replay';
import type { SideCall } from '../policies/policy';
import { promptFor } from '../policies/written-text';
import { costOf, sumKnown, totalUsd } from '../stepper/bill';
import { NO_USAGE } from '../transcript';
import { checkIsServed, type Job, type Subject } from './job';
import { sendable } from './sendable';

// A model that thinks spends part of the limit before it writes.
export const THINKING_ALLOWANCE_TOKENS = 4000;

/** In the order in which they are needed. A compaction is the server's to write. */
function unwrittenCalls({ traffic, policy, options, results }: Subject): SideCall[] {
  const { calls } = replay(traffic, policy, { ...options, written: results.texts });
  return calls
    .map(({ call }) => call)
    .filter(({ isPlaceholder, purpose }) => isPlaceholder && purpose !== 'compaction');
}

/** Has a model write the summaries and state that placeholders stand for. */
export function writeJob(subject: Subject): Job {
  const { catalogue, meter } = subject.traffic.engine;
  const { results } = subject;
  const planned = unwrittenCalls(subject).map((call) => {
    const model = catalogue.resolve(call.model);
    checkIsServed(model, 'Give the policy a Claude model to write with, as in model=claude-haiku-4-5.');
    // The text that it builds on is not written yet, so its expected size is added instead.
    const written = new Map(call.previous ? [[call.previous.key, '']] : []);
    const input = meter.counter.count(promptFor(call, written), model.family) + (call.previous?.outputTokens ?? 0);
    return { input, costUsd: totalUsd(costOf(model, { ...NO_USAGE, input, output: call.outputTokens })) };
  });
  return {
    what: 'the turns that this policy condenses',
    calls: planned.length,
    tokens: planned.reduce((sum, { input }) => sum + input, 0),
    costUsd: sumKnown(planned.map(({ costUsd }) => costUsd)),
    async run(api, onCall) {
      for (let made = 0; ; made++) {
        // A real text changes what later calls are given, so the list is made again after each.
        const [call] = unwrittenCalls(subject);
        if (!call) return;
        if (made === planned.length)
          throw new Error('The real texts are longer than stated, so more calls are needed than agreed. Run it again.');
        const messages = [{ role: 'user', content: promptFor(call, results.texts) }];
        const body = {
          model: catalogue.resolve(call.model).id,
          max_tokens: call.outputTokens + THINKING_ALLOWANCE_TOKENS,
          messages,
        };
        const { text, latencyMs } = await api.complete(sendable({ body, betas: [] }, subject.traffic.engine).call);
        results.save(call.key, text, latencyMs);
        onCall?.();
      }
    },
  };
}
