import {
  asString,
  type Block,
  callOf,
  historyFold,
  type HistoryNode,
  isToolResult,
  longestPrefix,
  mapBlocks,
  partsOf,
  prefixMap,
  reviseBlock,
  textOf,
} from '../transcript';
import { excerptOf } from '../wording';
import { count, definePolicy, lacksToolResults, withHistory } from './policy';

export const collapseToolResults = definePolicy({
  name: 'collapse-tool-results',
  title: 'Collapse tool results',
  description: 'Replaces older tool results with a one-line outcome, and keeps the latest whole.',
  options: {
    keep: count(3, 1, 'Latest results that stay whole'),
    step: count(1, 1, 'Results collapsed at a time'),
  },
  editsHistory: () => true,
  isIdleOn: lacksToolResults,
  create({ keep, step }) {
    const resultsIn = historyFold(0, (before, { message }) => before + message.blocks.filter(isToolResult).length);
    const collapseOld = prefixMap((message, node) =>
      mapBlocks(message, (block) => (isToolResult(block) ? collapse(block, node) : block)),
    );
    return (draft) => {
      const { history } = draft.request;
      const collapsed = Math.floor((resultsIn(history) - keep) / step) * step;
      if (collapsed <= 0) return draft;
      return withHistory(
        draft,
        collapseOld(
          history,
          longestPrefix(history, (prefix) => resultsIn(prefix) <= collapsed),
        ),
      );
    };
  },
});

function collapse(result: Block, node: HistoryNode): Block {
  const parts = partsOf(result.data);
  // A reference loads a tool that later calls depend on.
  if (parts.some((part) => part.type === 'tool_reference')) return result;
  const whole = textOf(result);
  const name = asString(callOf(result, node)?.data.name) ?? 'tool';
  const outcome = `[${name} → ${excerptOf(whole)}]`;
  const isShorter = outcome.length < whole.length || parts.some((part) => part.type !== 'text');
  return isShorter ? reviseBlock(result, { ...result.data, content: outcome }, 'collapsed') : result;
}
