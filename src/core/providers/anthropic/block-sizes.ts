import { asObject, asString, type Block, isToolResult, partsOf } from '../../transcript';
import type { TokenMeter } from '../meter';
import type { Model } from '../model';
import { NO_TOKENS, type Size } from '../slot';
import { FRAMINGS } from './counting/framing';
import { jointTokens } from './counting/measure';

/** What a block's framing depends on. The API merges neighbouring messages of one role, so a run spans them. */
export interface Run {
  hasAnyCall: boolean;
  runRole: string | null;
  runCallCount: number;
  runFirstCall: Block | null;
  runLastBlock: Block | null;
}

export const NO_RUN: Run = {
  hasAnyCall: false,
  runRole: null,
  runCallCount: 0,
  runFirstCall: null,
  runLastBlock: null,
};

const isCall = ({ type }: Block): boolean =>
  type === 'tool_use' || (type !== 'tool_result' && type !== 'text' && type.endsWith('tool_use'));

/** Sizes the next block of a history with its framing, and moves `run` on past it. */
export function createBlockSizing(
  tools: readonly Block[],
  model: Model,
  meter: TokenMeter,
): (run: Run, block: Block, role: string) => Size {
  const framing = FRAMINGS[model.framing];
  const nameTokens = (call: Block | null): number => meter.counter.count(asString(call?.data.name) ?? '', model.family);

  function openRun(run: Run, role: string): number {
    const isFirst = run.runRole === null;
    run.runRole = role;
    run.runCallCount = 0;
    run.runFirstCall = run.runLastBlock = null;
    if (isFirst) return framing.base - framing.trailer;
    return role === 'assistant' ? 0 : framing.laterUserMessage;
  }

  function callFraming(run: Run, call: Block): number {
    const once = run.hasAnyCall ? 0 : framing.anyCall;
    run.hasAnyCall = true;
    run.runFirstCall ??= call;
    if (++run.runCallCount === 1) return framing.messageWithCalls + once;
    // With several calls, each result is labelled with its tool's name.
    const opening = run.runCallCount === 2 ? framing.secondCall + nameTokens(run.runFirstCall) : framing.furtherCall;
    return opening + nameTokens(call);
  }

  function blockFraming(run: Run, block: Block): number {
    const last = run.runLastBlock;
    if (isCall(block)) return callFraming(run, block);
    if (block.type !== 'text') return loadedToolTokens(block);
    if (last?.type === 'text') return jointTokens(last, block, model, meter.counter, 'message');
    return last && isToolResult(last) ? framing.textAfterResults : 0;
  }

  /** A deferred tool is billed from where a reference brings it in. */
  function loadedToolTokens({ data }: Block): number {
    if (tools.length === 0 || (data.type !== 'tool_addition' && typeof data.content !== 'object')) return 0;
    const references = [
      asObject(data.tool),
      ...partsOf(data),
      ...partsOf({ content: asObject(data.content).tool_references }),
    ];
    const names = references.filter(({ type }) => type === 'tool_reference').map((part) => part.tool_name ?? part.name);
    const loaded = tools.filter((tool) => tool.data.defer_loading === true && names.includes(tool.data.name));
    return loaded.reduce((sum, tool) => sum + meter.sizeOf(tool, model).tokens, 0);
  }

  return (run, block, role) => {
    if (block.isUnread) return NO_TOKENS;
    const own = meter.sizeOf(block, model);
    const added = (role === run.runRole ? 0 : openRun(run, role)) + blockFraming(run, block);
    run.runLastBlock = block;
    return added === 0 ? own : { tokens: Math.max(0, own.tokens + added), caveat: own.caveat };
  };
}
