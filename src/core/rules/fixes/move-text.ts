// Fixes that take text which changes out of the system prompt.
import type { Layout } from '../../providers/layout';
import { providerOf } from '../../providers/registry';
import { type Span, volatileSentencesIn } from '../../stepper/judge/suspects';
import { isStamp } from '../../templates/values';
import {
  automaticTtl,
  type Block,
  isToolResult,
  messagesOf,
  TEXT_PART_TYPES,
  textBlock,
  textOf,
  within,
} from '../../transcript';
import type { Fix } from '../finding';
import { addBlocks, addMessage } from './content';
import { allOf, type Edits, fixOf, removeValues, writtenText } from './json-edits';
import { addMarker, handBackMarkers } from './markers';

interface Cut {
  readonly block: Block;
  /** In order, and apart. */
  readonly spans: readonly Span[];
}

function textsOf(cuts: readonly Cut[]): string[] {
  return cuts.flatMap(({ block, spans }) => spans.map(({ start, end }) => textOf(block).slice(start, end).trim()));
}

function isEmptied({ block, spans }: Cut): boolean {
  const text = textOf(block);
  return [...spans, undefined].every((span, index) => text.slice(spans[index - 1]?.end, span?.start).trim() === '');
}

/** A block that would be left empty goes, and hands its marker to the block before. */
function cutEdits(cuts: readonly Cut[], layout: Layout): Edits {
  const emptied = cuts.filter(isEmptied).map(({ block }) => block);
  const shortenings = cuts.flatMap(({ block, spans }) =>
    (emptied.includes(block) ? [] : spans).map(({ start, end }): Edits => {
      const range = block.source?.record.rangeOfText(block.source.path, textOf(block), start, end);
      return range && writtenText(block.source)
        ? [{ startOffset: range.start.offset, endOffset: range.end.offset, text: '' }]
        : undefined;
    }),
  );
  return allOf([removeValues(emptied.map(({ source }) => source)), handBackMarkers(emptied, layout), ...shortenings]);
}

/** A system message with this text, as the file would hold it. Undefined if the model takes none among the messages. */
function systemMessageOf(text: string, { model, request }: Layout): object | undefined {
  const message = providerOf(model).systemMessageOf?.(model)?.(textBlock(text), request);
  return message && { role: message.blocks[0]?.native?.message?.role ?? message.role, content: text };
}

/**
 * Moves the sentences that hold clocks and ids from these system blocks to a last system message. Where there can be
 * none, they join the user's turn, but only if they say nothing in the operator's voice.
 */
export function moveValuesToEnd(blocks: readonly Block[], layout: Layout): Fix | undefined {
  const cuts = blocks
    .map((block) => ({ block, spans: volatileSentencesIn(textOf(block)) }))
    .filter(({ spans }) => spans.length > 0);
  const { history, source } = layout.request;
  const end = history?.message.blocks.at(-1);
  if (cuts.length === 0 || !end || history?.message.role !== 'user') return undefined;
  // In OpenAI's formats a result is a whole message, which takes no other text.
  if (end.native && isToolResult(end)) return undefined;
  const movedTexts = textsOf(cuts);
  const text = movedTexts.join('\n');
  // The top-level marker would land on the moved text, so it is written out where it lands now.
  const { markers, implicitTtlOf } = providerOf(layout.model);
  const automatic = markers ? automaticTtl(layout.request) : null;
  // The whole input of a Responses body may be one string, which no message can follow.
  const message = end.native && !end.native.message ? undefined : systemMessageOf(text, layout);
  if (!message && !text.split('\n').every(isStamp)) return undefined;
  const part = { type: TEXT_PART_TYPES[end.native?.api ?? ''] ?? 'text', text };
  const fix = fixOf(
    markers ? 'Move it after the last breakpoint' : 'Move it to the end of the prompt',
    true,
    cutEdits(cuts, layout),
    message
      ? allOf([
          automatic && !end.marker ? addMarker(end, automatic) : [],
          addMessage(history.message, message, 'after'),
        ])
      : addBlocks(history.message, [part], 'last', automatic),
    automatic && !implicitTtlOf ? removeValues([within(source, 'cache_control')]) : [],
  );
  return fix && { ...fix, movedTexts };
}

/** Moves a summary from a system block into a system message, at the first place that takes one: before the first reply. */
export function moveSummaryToMessage(block: Block, span: Span, layout: Layout): Fix | undefined {
  const cuts = [{ block, spans: [span] }];
  const movedTexts = textsOf(cuts);
  const message = systemMessageOf(movedTexts.join('\n'), layout);
  const opening = messagesOf(layout.request.history).find(
    ({ role }, index, all) => role === 'user' && all[index + 1]?.role !== 'user',
  );
  const fix =
    message &&
    fixOf('Move it to a system message', true, cutEdits(cuts, layout), addMessage(opening, message, 'after'));
  return fix && { ...fix, movedTexts };
}
