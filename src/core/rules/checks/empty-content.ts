import { type Block, nodesOf, textOf } from '../../transcript';
import { removeBlocks } from '../fixes/content';
import { fixOf, removeValues } from '../fixes/json-edits';
import { eachRequest, type Rule } from '../rule';
import { atBlock, atMessage, locatedIn } from '../runs';

const isEmptyText = (block: Block): boolean => block.type === 'text' && textOf(block) === '';

export const emptyContent: Rule = {
  id: 'empty-content',
  title: 'Empty content',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    const { history, system } = request.layout.request;
    for (const [index, block] of system.entries()) {
      if (!isEmptyText(block)) continue;
      yield {
        request,
        path: ['system', index],
        message: 'A text block must not be empty.',
        fixes: () => [fixOf('Remove the empty block', false, removeValues([block.source]))],
      };
    }
    for (const node of nodesOf(history)) {
      const { role, blocks, source, isShorthand } = node.message;
      const mayBeEmpty = role === 'system' || (role === 'assistant' && node === history);
      if (mayBeEmpty && (blocks.length === 0 || isShorthand)) continue;
      if (blocks.length === 0) {
        const message = "A message must have content, unless it is the last and the assistant's.";
        yield {
          ...atMessage(request, node),
          message,
          fixes: () => [fixOf('Remove the empty message', false, removeValues([source]))],
        };
      }
      const empty = locatedIn(node).filter(({ block }) => isEmptyText(block));
      for (const located of empty) {
        yield {
          ...atBlock(request, located),
          message: 'A text block must not be empty.',
          fixes: () => [fixOf('Remove the empty block', false, removeBlocks(empty))],
        };
      }
    }
  }),
};
