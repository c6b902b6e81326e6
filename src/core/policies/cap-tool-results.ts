import {
  asString,
  type Block,
  changedBlock,
  createBlock,
  historyMap,
  isToolResult,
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

function cap(result: Block, mostTokens: number, { engine: { meter }, model }: PolicyContext): Block {
  // Sized as results, so that the meter remembers them: it has counted the whole one, and will be asked for the cut one.
  const sizeOf = (content: string): number =>
    content === '' ? 0 : meter.sizeOf(createBlock({ type: 'tool_result', content }), model).tokens;
  if (meter.sizeOf(changedBlock(result, { hidden: undefined }), model).tokens <= mostTokens) return result;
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
