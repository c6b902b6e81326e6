import { groupBy } from '../../group-by';
import type { BodyStep } from '../../stepper/step';
import { type Block, isThinking, type Message, rangeOf, type Request, type Ttl, within } from '../../transcript';
import type { Fix } from '../finding';
import { blocksOf, type Located } from '../../providers/runs';
import {
  allOf,
  applyEdits,
  type Edits,
  fixOf,
  inline,
  insertValue,
  removeValues,
  replaceVerbatim,
  writtenText,
} from './json-edits';
import { addMarker, markerProperty, remark, replaceWithParts, textPart } from './markers';

/** Removes blocks, and any message that they would leave empty. */
export function removeBlocks(blocks: readonly Located[]): Edits {
  const byMessage = groupBy(blocks, ({ message }) => message);
  const sources = blocks.map(({ message, block }) =>
    byMessage.get(message)?.length === message.blocks.length ? message.source : block.source,
  );
  return removeValues([...new Set(sources)]);
}

/** Thinking must be one unbroken stretch, so what follows an invalid block goes too. */
export function removeThinkingFrom(request: BodyStep, first: Located): Fix | undefined {
  const blocks = blocksOf(request);
  const invalid = blocks.slice(blocks.indexOf(first)).filter(({ block }) => isThinking(block));
  return fixOf('Remove this thinking and all that follows it', true, removeBlocks(invalid));
}

/** With `ttl`, the block that the message now ends with also gets a marker. */
export function addBlocks(
  message: Message,
  blocks: readonly object[],
  where: 'first' | 'last',
  ttl?: Ttl | null,
): Edits {
  const content = within(message.source, 'content');
  const added = blocks.map(inline).join(', ');
  const end = message.blocks.at(-1);
  // The whole input of a Responses body may be one string.
  const written = end?.native && !end.native.message ? end.source : content;
  const text = writtenText(written);
  if (!end || !text?.startsWith('"')) {
    const marking = ttl && end && !end.marker ? addMarker(end, ttl) : [];
    return allOf([marking, insertValue(content, added, where === 'first' ? 0 : Infinity)]);
  }
  const own = textPart(end, text, ttl ? markerProperty(end, ttl) : '');
  return replaceWithParts(end, written, where === 'first' ? [added, own] : [own, added]);
}

/** Adds a message next to one that the file has. */
export function addMessage(beside: Message | undefined, message: object, where: 'before' | 'after'): Edits {
  const source = beside?.source;
  const index = Number(source?.path.at(-1)) + (where === 'after' ? 1 : 0);
  return source && insertValue({ ...source, path: source.path.slice(0, -1) }, inline(message), index);
}

/** Swaps the tools into the order they had in `earlier`, leaving each marker at its place in the list. */
export function restoreToolOrder({ tools }: Request, earlier: Request): Edits {
  return allOf(
    tools.map((tool, index) => {
      const wanted = earlier.tools[index]?.hash;
      if (tool.hash === wanted) return [];
      const successor = tools.find(({ hash }) => hash === wanted);
      const text = successor && writtenWithMarker(successor, tool.marker?.ttl);
      return text === undefined ? undefined : replaceVerbatim(tool.source, text);
    }),
  );
}

/** A block as the user wrote it, but with a marker of this lifetime, or with none. */
function writtenWithMarker(block: Block, ttl: Ttl | undefined): string | undefined {
  const { source, marker } = block;
  const written = writtenText(source);
  if (!source || !written || marker?.ttl === ttl) return written;
  const edits = remark(block, ttl);
  const { offset } = rangeOf(source).start;
  const shifted = edits?.map((edit) => ({
    ...edit,
    startOffset: edit.startOffset - offset,
    endOffset: edit.endOffset - offset,
  }));
  return shifted && applyEdits(written, shifted);
}
