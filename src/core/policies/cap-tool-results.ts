import { remembered } from '../remembered';
import {
  asString,
  type Block,
  changedBlock,
  createBlock,
  historyMap,
  isToolResult,
  type JsonObject,
  mapBlocks,
  partsOf,
  reviseBlock,
} from '../transcript';
import { formatCount } from '../wording';
import { count, definePolicy, lacksToolResults, type PolicyContext, withHistory } from './policy';

const CUT_MARK = '\n[cut]';

export const capToolResults = definePolicy({
  name: 'cap-tool-results',
  title: 'Cap tool results',
  description: 'Cuts each tool result to a size before it is first sent, so the cache never breaks.',
  options: { max: count(2000, 10, 'Most tokens of text in one result') },
  isIdleOn: lacksToolResults,
  create({ max }, context) {
    const capAll = historyMap((message) =>
      mapBlocks(message, (block) => (isToolResult(block) ? cap(block, max, context) : block)),
    );
    return (draft) => withHistory(draft, capAll(draft.request.history));
  },
});

/** A comparison or a search caps the same results in many replays, and finding the place to cut takes several counts. */
const cuts = new WeakMap<JsonObject, Map<string, Block>>();

function cap(result: Block, mostTokens: number, context: PolicyContext): Block {
  const {
    engine: { meter },
    model,
  } = context;
  if (meter.sizeOf(changedBlock(result, { hidden: undefined }), model).tokens <= mostTokens) return result;
  const known = remembered(cuts, result.data, () => new Map<string, Block>());
  const { data, hash, note, native } = remembered(known, `${mostTokens} ${model.id} ${meter.method}`, () =>
    cut(result, mostTokens, context),
  );
  return data === result.data ? result : changedBlock(result, { data, hash, note, native });
}

function cut(result: Block, mostTokens: number, { engine: { meter }, model }: PolicyContext): Block {
  // Sized as results, so that the meter remembers them: it has counted the whole one, and will be asked for the cut one.
  const sizeOf = (content: string): number =>
    content === '' ? 0 : meter.sizeOf(createBlock({ type: 'tool_result', content }), model).tokens;
  const parts = partsOf(result.data);
  const whole = parts.flatMap((part) => (part.type === 'text' ? (asString(part.text) ?? []) : [])).join('\n');
  const wholeTokens = sizeOf(whole);
  if (wholeTokens <= mostTokens) return result;
  let [kept, keptTokens] = [whole, wholeTokens];
  while (keptTokens > mostTokens && kept !== '') {
    const length = Math.min(kept.length - 1, Math.floor((kept.length * mostTokens) / keptTokens));
    kept = kept.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');
    keptTokens = sizeOf(kept + CUT_MARK);
  }
  const others = parts.filter((part) => part.type !== 'text');
  const content = others.length === 0 ? kept + CUT_MARK : [{ type: 'text', text: kept + CUT_MARK }, ...others];
  return reviseBlock(result, { ...result.data, content }, `capped from ${formatCount(wholeTokens)} tokens`);
}
