import type { BodyStep } from '../../stepper/step';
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
import { atBlock, atMessage, locatedIn } from '../../providers/runs';
import { isSentAsWritten } from '../../providers/sent';

const isEmptyText = (block: Block): boolean => block.type === 'text' && textOf(block) === '';

const EMPTY_BLOCK = 'A text block must not be empty.';

export const emptyContent: Rule = {
  id: 'empty-content',
  title: 'Empty content',
  severity: 'error',
  ignoresWording: true,
  check: eachRequest('unproven', function* (request) {
    yield* emptySystemBlocks(request);
    for (const node of nodesOf(request.layout.request.history)) {
      if (isSentAsWritten(request)) yield* blankContent(request, node);
      yield* emptyMessageContent(request, node);
    }
  }),
};

function* emptySystemBlocks(request: BodyStep): Iterable<Report> {
  const { layout } = request;
  for (const [index, block] of layout.request.system.entries()) {
    if (!isEmptyText(block)) continue;
    yield {
      request,
      path: ['system', index],
      message: EMPTY_BLOCK,
      fixes: () => [
        fixOf('Remove the empty block', false, removeValues([block.source]), handBackMarkers([block], layout)),
      ],
    };
  }
}

function* emptyMessageContent(request: BodyStep, node: HistoryNode): Iterable<Report> {
  const { layout } = request;
  const { role, blocks, source, isShorthand } = node.message;
  const isLast = node === layout.request.history;
  const mayBeEmpty = role === 'system' || (role === 'assistant' && isLast);
  if (mayBeEmpty && (blocks.length === 0 || isShorthand)) return;
  // Without the last user message, the reply before it would become a prefill.
  const isNeeded = isLast && node.parent?.message.role === 'assistant' && blocks.every(isEmptyText);
  if (blocks.length === 0)
    yield {
      ...atMessage(request, node),
      message: "A message must have content, unless it is the last and the assistant's.",
      fixes: () => [isNeeded ? fillIn(node.message) : fixOf('Remove the empty message', false, removeValues([source]))],
    };
  const empty = locatedIn(node).filter(({ block }) => isEmptyText(block));
  const removal = (): Fix | undefined =>
    fixOf('Remove the empty block', false, removeBlocks(empty), handBackMarkers(blocks.filter(isEmptyText), layout));
  for (const located of empty)
    yield {
      ...atBlock(request, located),
      message: EMPTY_BLOCK,
      fixes: () => [isNeeded ? fillIn(node.message) : removal()],
    };
}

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
