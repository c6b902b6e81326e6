import type { BodyStep } from '../../traffic/step';
import type { Span } from '../../traffic/suspects';
import {
  type Block,
  isThinking,
  type Message,
  messagesOf,
  rangeOf,
  type Request,
  textOf,
  within,
} from '../../transcript';
import type { Fix } from '../finding';
import { blocksOf, type Located } from '../runs';
import {
  allOf,
  applyEdits,
  type Edits,
  fixOf,
  inline,
  insertValue,
  removeValues,
  replaceValue,
  writtenText,
} from './json-edits';
import { addMarker, markerText, removeMarker } from './markers';

/** Removes blocks, and any message that they would leave empty. */
export function removeBlocks(blocks: readonly Located[]): Edits {
  const countByMessage = new Map<Message, number>();
  for (const { message } of blocks) countByMessage.set(message, (countByMessage.get(message) ?? 0) + 1);
  const sources = blocks.map(({ message, block }) =>
    countByMessage.get(message) === message.blocks.length ? message.source : block.source,
  );
  return removeValues([...new Set(sources)]);
}

/** Thinking must be one unbroken stretch, so what follows an invalid block goes too. */
export function removeThinkingFrom(request: BodyStep, first: Located): Fix | undefined {
  const blocks = blocksOf(request);
  const invalid = blocks.slice(blocks.indexOf(first)).filter(({ block }) => isThinking(block));
  return fixOf('Remove this thinking and all that follows it', true, removeBlocks(invalid));
}

export function addBlocks(message: Message, blocks: readonly object[], where: 'first' | 'last'): Edits {
  const content = within(message.source, 'content');
  const added = blocks.map(inline).join(', ');
  if (!message.isShorthand) return insertValue(content, added, where === 'first' ? 0 : Infinity);
  const own = `{ "type": "text", "text": ${writtenText(content)} }`;
  return replaceValue(content, where === 'first' ? `[${added}, ${own}]` : `[${own}, ${added}]`);
}

/** Adds a message next to one that the file has. */
export function addMessage(beside: Message | undefined, message: object, where: 'before' | 'after'): Edits {
  const source = beside?.source;
  const index = Number(source?.path.at(-1)) + (where === 'after' ? 1 : 0);
  return source && insertValue({ ...source, path: source.path.slice(0, -1) }, inline(message), index);
}

/** Takes a span out of a system block. A block that it would leave empty goes, and its marker with it. */
function cutText(block: Block, { start, end }: Span, request: Request): Edits {
  const text = textOf(block);
  const rest = text.slice(0, start) + text.slice(end);
  if (rest.trim() === '') {
    const before = request.system[request.system.indexOf(block) - 1];
    const marker = block.marker && before && !before.marker ? addMarker(before, block.marker.ttl) : [];
    return allOf([removeValues([block.source]), marker]);
  }
  const range = block.source?.record.rangeOfText(block.source.path, text, start, end);
  return range && writtenText(block.source)
    ? [{ startOffset: range.start.offset, endOffset: range.end.offset, text: '' }]
    : undefined;
}

/** Moves the lines that hold `span` from the system prompt to the end of the last user message. */
export function moveLinesToEnd(block: Block, span: Span, request: Request): Edits {
  const text = textOf(block);
  const lineEnd = text.indexOf('\n', span.end);
  const lines = { start: text.lastIndexOf('\n', span.start) + 1, end: lineEnd < 0 ? text.length : lineEnd + 1 };
  // In a long paragraph, only the sentence goes.
  const sentenceEnd = /[.!?]\s+/.exec(text.slice(span.end, lines.end));
  const sentenceStart = text.slice(lines.start, span.start).lastIndexOf('. ');
  const moved = {
    start: sentenceStart < 0 ? lines.start : lines.start + sentenceStart + 2,
    end: sentenceEnd ? span.end + sentenceEnd.index + sentenceEnd[0].length : lines.end,
  };
  const last = request.history?.message;
  if (last?.role !== 'user') return undefined;
  return allOf([
    cutText(block, moved, request),
    addBlocks(last, [{ type: 'text', text: text.slice(moved.start, moved.end).trim() }], 'last'),
  ]);
}

/** Moves the rest of a system block, from `start` on, into a new first message. */
export function moveToFirstMessage(block: Block, start: number, request: Request): Edits {
  const text = textOf(block);
  const message = { role: 'user', content: text.slice(start).trim() };
  return allOf([
    cutText(block, { start, end: text.length }, request),
    addMessage(messagesOf(request.history)[0], message, 'before'),
  ]);
}

/** Swaps the tools into the order they had in `earlier`, leaving each marker at its place in the list. */
export function restoreToolOrder({ tools }: Request, earlier: Request): Edits {
  const bareText = (tool: Block | undefined): string | undefined => {
    const [written, removal] = [writtenText(tool?.source), tool?.marker ? removeMarker(tool) : []];
    const offset = tool?.source ? rangeOf(tool.source).start.offset : 0;
    const shifted = removal?.map((edit) => ({
      ...edit,
      startOffset: edit.startOffset - offset,
      endOffset: edit.endOffset - offset,
    }));
    return written && shifted && applyEdits(written, shifted);
  };
  return allOf(
    tools.map((tool, index) => {
      const wanted = earlier.tools[index]?.hash;
      if (tool.hash === wanted) return [];
      const text = bareText(tools.find(({ hash }) => hash === wanted));
      const marker = tool.marker ? `, "cache_control": ${markerText(tool.marker.ttl)}` : '';
      return text === undefined
        ? undefined
        : replaceValue(
            tool.source,
            `${text.slice(0, -1).trimEnd()}${marker}${text.slice(text.slice(0, -1).trimEnd().length)}`,
          );
    }),
  );
}
