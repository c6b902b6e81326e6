import { type Block, type Message, nodesOf, textOf, within } from '../../transcript';
import type { Fix } from '../finding';
import { removeBlocks } from '../fixes/content';
import { fixOf, removeValues, replaceValue } from '../fixes/json-edits';
import { handBackMarkers } from '../fixes/markers';
import { eachRequest, type Rule } from '../rule';
import { atBlock, atMessage, locatedIn } from '../runs';

const isEmptyText = (block: Block): boolean => block.type === 'text' && textOf(block) === '';

export const emptyContent: Rule = {
  id: 'empty-content',
  title: 'Empty content',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    const { layout } = request;
    const { history, system } = layout.request;
    for (const [index, block] of system.entries()) {
      if (!isEmptyText(block)) continue;
      yield {
        request,
        path: ['system', index],
        message: 'A text block must not be empty.',
        fixes: () => [
          fixOf('Remove the empty block', false, removeValues([block.source]), handBackMarkers([block], layout)),
        ],
      };
    }
    for (const node of nodesOf(history)) {
      const { role, blocks, source, isShorthand } = node.message;
      const mayBeEmpty = role === 'system' || (role === 'assistant' && node === history);
      if (mayBeEmpty && (blocks.length === 0 || isShorthand)) continue;
      // Without the last user message, the reply before it would become a prefill.
      const isNeeded = node === history && node.parent?.message.role === 'assistant' && blocks.every(isEmptyText);
      if (blocks.length === 0) {
        const message = "A message must have content, unless it is the last and the assistant's.";
        yield {
          ...atMessage(request, node),
          message,
          fixes: () => [
            isNeeded ? fillIn(node.message) : fixOf('Remove the empty message', false, removeValues([source])),
          ],
        };
      }
      const empty = locatedIn(node).filter(({ block }) => isEmptyText(block));
      for (const located of empty) {
        yield {
          ...atBlock(request, located),
          message: 'A text block must not be empty.',
          fixes: () => [
            isNeeded
              ? fillIn(node.message)
              : fixOf(
                  'Remove the empty block',
                  false,
                  removeBlocks(empty),
                  handBackMarkers(
                    empty.map(({ block }) => block),
                    layout,
                  ),
                ),
          ],
        };
      }
    }
  }),
};

const FILLER = '"Continue."';

function fillIn({ source, blocks, isShorthand }: Message): Fix | undefined {
  const target = isShorthand || blocks.length === 0 ? within(source, 'content') : within(blocks[0]?.source, 'text');
  return fixOf(`Write ${FILLER} in it`, true, replaceValue(target, FILLER));
}
