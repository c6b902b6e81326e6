// Seeded generators of valid conversations and policies, and a check of validity that shares no code with the product.
import fc from 'fast-check';
import { assistant, body, call, marked, marker, result, systemMessage, thinking, tool, user, words } from './requests';

export const SEEDED = { seed: 20_261_225, numRuns: Number(process.env.PREFIX_LENS_PROPERTY_RUNS ?? 150) };

const size = fc.integer({ min: 1, max: 400 });
const exchange = fc.record({
  promptWords: size,
  replyWords: size,
  thinks: fc.boolean(),
  hasSystemMessage: fc.nat(5).map((roll) => roll === 0),
  isSplit: fc.nat(5).map((roll) => roll === 0),
  loop: fc.array(fc.array(size, { minLength: 1, maxLength: 3 }), { maxLength: 4 }),
});

export const conversation = fc
  .record({
    model: fc.constantFrom(
      'claude-sonnet-5',
      'claude-opus-5-5',
      'claude-fable-5-2',
      'claude-haiku-4-5',
      'claude-opus-4-8',
    ),
    systemWords: fc.integer({ min: 1, max: 1500 }),
    caching: fc.constantFrom('none', 'automatic', 'markers', 'markers'),
    endsInLoop: fc.boolean(),
    exchanges: fc.array(exchange, { minLength: 1, maxLength: 8 }),
  })
  .map(({ model, systemWords, caching, endsInLoop, exchanges }) => {
    const takesSystemMessages = model !== 'claude-sonnet-5' && model !== 'claude-haiku-4-5';
    const messages = exchanges.flatMap((turn, index) => {
      const thought = (step: number) => (turn.thinks ? [thinking(words(10, `t${index}.${step}`))] : []);
      const loop = turn.loop.flatMap((sizes, step) => {
        const ids = sizes.map((_, nth) => `call_${index}_${step}_${nth}`);
        return [
          assistant(...thought(step), ...ids.map((id) => call(id, { id }))),
          user(...ids.map((id, nth) => result(id, words(sizes[nth], id)))),
        ];
      });
      const opening = [
        ...(turn.isSplit ? [user(`note${index}`)] : []),
        user(words(turn.promptWords, `q${index}`)),
        ...(turn.hasSystemMessage && takesSystemMessages ? [systemMessage(`rule${index}`)] : []),
      ];
      if (index === exchanges.length - 1) return endsInLoop ? [...opening, ...loop] : opening;
      return [...opening, ...loop, assistant(...thought(-1), words(turn.replyWords, `a${index}`))];
    });
    const last = messages.at(-1)!.content;
    if (caching === 'markers') last.push(marked(last.pop()));
    return body({
      model,
      max_tokens: 4096,
      thinking: model === 'claude-haiku-4-5' ? { type: 'enabled', budget_tokens: 1024 } : { type: 'adaptive' },
      ...(caching === 'automatic' && { cache_control: marker() }),
      tools: [tool('search')],
      system: caching === 'markers' ? [marked(words(systemWords))] : words(systemWords),
      messages,
    });
  });

const int = (min: number, max: number) => fc.integer({ min, max });
const spec = (name: string, keys: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(keys).map(
    (values) =>
      `${name}:${Object.entries(values)
        .map((entry) => entry.join('='))
        .join(',')}`,
  );

export const windowSpec = fc.oneof(
  spec('sliding-window', { turns: int(1, 5), pin: int(0, 3), step: int(1, 4) }),
  spec('token-window', { budget: int(300, 3000), pin: int(0, 3), trimTo: int(0, 300) }),
);

const stepSpec = fc.oneof(
  windowSpec,
  windowSpec,
  spec('summarize-middle', {
    trigger: int(200, 3000),
    keep: int(1, 3),
    pin: int(0, 2),
    size: int(50, 100),
    placement: fc.constantFrom('first-message', 'system-message', 'system'),
    from: fc.constantFrom('originals', 'rolling'),
    timing: fc.constantFrom('blocking', 'background'),
    cache: fc.constantFrom('cold', 'warm'),
  }),
  spec('state-block', { update: fc.constantFrom('append', 'rewrite'), every: int(1, 4), size: int(50, 100) }),
  spec('cap-tool-results', { max: int(10, 300) }),
  spec('collapse-tool-results', { keep: int(1, 4), step: int(1, 4) }),
  spec('clear-tool-uses', { trigger: int(500, 4000), keep: int(0, 3), clearAtLeast: int(0, 500) }),
  spec('clear-thinking', { keep: int(1, 3) }),
  fc.constantFrom('as-recorded', 'unbounded', 'all-trims'),
);

const compactSpec = fc.oneof(
  fc.constant('compact'),
  spec('compact', { mode: fc.constant('on-demand'), trigger: int(300, 3000), keep: int(1, 3), size: int(50, 100) }),
);

const repairSpecs = fc.subarray([
  'stable-tools',
  'move-volatile:perCall=last>q1*|last>note*',
  'breakpoints:tools=1h,opening=1h,previous=5m,last=5m',
  'lifetime:ttl=1h',
]);

export const policySpec = fc
  .tuple(fc.array(stepSpec, { minLength: 1, maxLength: 3 }), fc.array(compactSpec, { maxLength: 1 }), repairSpecs)
  .map((steps) => steps.flat().join('+'));

/** Why the API would reject a body; empty if it would not. */
export function faultsOf(request): string[] {
  const blocksOf = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
  const runs: { role: string; blocks }[] = [];
  for (const message of request.messages) {
    if (runs.at(-1)?.role === message.role) runs.at(-1)!.blocks.push(...blocksOf(message));
    else runs.push({ role: message.role, blocks: [...blocksOf(message)] });
  }
  const ids = (run, type: string, key: string) =>
    (run?.blocks ?? [])
      .filter((block) => block.type === type)
      .map((block) => block[key])
      .join();
  const blocks = runs.flatMap((run) => run.blocks);
  const everyRun = (test) => runs.every((run, index) => test(run, runs[index - 1], runs[index + 1]));
  const checks = {
    'no messages': runs.length > 0,
    'empty content':
      request.messages.every((message) => message.content.length > 0) && blocks.every((block) => block.text !== ''),
    'ends on a reply': runs.at(-1)?.role !== 'assistant',
    'broken tool pair': everyRun(
      (run, before, after) =>
        ids(run, 'tool_use', 'id') === ids(after, 'tool_result', 'tool_use_id') &&
        (before || !ids(run, 'tool_result', 'tool_use_id')),
    ),
    'text before a result': everyRun((run) =>
      run.blocks.every(
        (block, index) => block.type !== 'tool_result' || index === 0 || run.blocks[index - 1].type === 'tool_result',
      ),
    ),
    'misplaced system message': everyRun(
      (run, before, after) => run.role !== 'system' || (before?.role === 'user' && after?.role !== 'user'),
    ),
    'misplaced compaction block':
      !request.betas?.includes('compact-2026-09-04') || blocks.slice(1).every((block) => block.type !== 'compaction'),
    'too many breakpoints': (JSON.stringify(request).match(/"cache_control"/g)?.length ?? 0) <= 4,
  };
  return Object.entries(checks).flatMap(([fault, holds]) => (holds ? [] : fault));
}
