import type { BodyStep } from '../../traffic/step';
import {
  type Block,
  type HistoryNode,
  isToolResult,
  type Message,
  nodesOf,
  partsOf,
  textOf,
  within,
} from '../../transcript';
import type { Fix } from '../finding';
import { removeBlocks } from '../fixes/content';
import { fixOf, removeValues, replaceValue } from '../fixes/json-edits';
import { handBackMarkers } from '../fixes/markers';
import { eachRequest, type Report, type Rule } from '../rule';
import { atBlock, atMessage, locatedIn } from '../runs';
import { isConverse, isMessagesBody } from '../sent';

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
      if (isMessagesBody(request) || isConverse(request)) yield* blankContent(request, node);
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

/** Blank text beside other blocks is accepted, and so is an empty result that is no error. */
function* blankContent(request: BodyStep, node: HistoryNode): Iterable<Report> {
  const { role, blocks } = node.message;
  const located = locatedIn(node);
  const isPrefill = role === 'assistant' && node === request.layout.request.history;
  const isBlank = blocks.every((block) => block.type === 'text' && !/\S/.test(textOf(block)));
  if (located[0] && isBlank && !blocks.every(isEmptyText) && role !== 'system' && !isPrefill)
    yield {
      ...atBlock(request, located[0]),
      message: 'This message holds only whitespace, which the API rejects. Drop it, or give it real text.',
    };
  for (const result of located.filter(({ block }) => isToolResult(block) && block.data.is_error === true))
    if (result.block.data.content !== undefined && partsOf(result.block.data).every(({ text }) => text === ''))
      yield {
        ...atBlock(request, result),
        message: 'A result that is marked as an error must have content. Say in it what went wrong.',
      };
}

const FILLER = '"Continue."';

function fillIn({ source, blocks, isShorthand }: Message): Fix | undefined {
  const target = isShorthand || blocks.length === 0 ? within(source, 'content') : within(blocks[0]?.source, 'text');
  return fixOf(`Write ${FILLER} in it`, true, replaceValue(target, FILLER));
}
