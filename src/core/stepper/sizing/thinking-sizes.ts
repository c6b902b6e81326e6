import type { Engine } from '../../engine';
import { providerOf } from '../../providers/registry';
import { type Call, type Hash, type HiddenSize, isThinking } from '../../transcript';

/** By block hash: how much longer a thinking block is than the text it shows. */
export type ThinkingSizes = Map<Hash, HiddenSize>;

/** Thinking is summarised or blank when it is sent back, but billed at the length it had when it was written. */
export function learnThinkingSizes(sizes: ThinkingSizes, { reply, request }: Call, { catalogue, meter }: Engine): void {
  const blocks = reply?.message?.blocks ?? [];
  const [first, ...others] = blocks.filter(isThinking);
  const bill = reply?.bill;
  if (!first || !bill || bill.isOutputPartial || bill.context.output === undefined) return;
  const model = catalogue.resolve(request.model);
  const visibleTokens = (bill.thinkingTokens === undefined ? blocks : [first, ...others]).reduce(
    (sum, block) => sum + meter.sizeOf(block, model).tokens,
    0,
  );
  const framing = providerOf(model).replyFramingOf?.(model) ?? { thinkingTokens: 0, callTokens: 0 };
  const callTokens = blocks.some((block) => block.type === 'tool_use') ? framing.callTokens : 0;
  const fullTokens =
    bill.thinkingTokens === undefined ? bill.context.output - callTokens : bill.thinkingTokens + framing.thinkingTokens;
  sizes.set(first.hash, { tokens: Math.max(0, fullTokens - visibleTokens), family: model.family });
  for (const other of others) sizes.set(other.hash, { tokens: 0, family: model.family });
}
