// Fixes that take text which changes out of the system prompt.
import type { Layout } from '../../providers/layout';
import { providerOf } from '../../providers/registry';
import { type Span, volatileSentencesIn } from '../../stepper/judge/suspects';
import { automaticTtl, type Block, isToolResult, messagesOf, TEXT_PART_TYPES, textOf, within } from '../../transcript';
import type { Fix } from '../finding';
import { addBlocks, addMessage } from './content';
import { allOf, type Edits, fixOf, removeValues, writtenText } from './json-edits';
import { handBackMarkers } from './markers';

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

/** Moves the sentences that hold clocks and ids from these system blocks to the end of the last user message. */
export function moveValuesToEnd(blocks: readonly Block[], layout: Layout): Fix | undefined {
  const cuts = blocks
    .map((block) => ({ block, spans: volatileSentencesIn(textOf(block)) }))
    .filter(({ spans }) => spans.length > 0);
  const { history, source } = layout.request;
  if (cuts.length === 0 || history?.message.role !== 'user') return undefined;
  const movedTexts = textsOf(cuts);
  // The top-level marker would land on the moved text, so it is written out where it lands now.
  const { markers, implicitTtlOf } = providerOf(layout.model);
  const automatic = markers ? automaticTtl(layout.request) : null;
  const end = history.message.blocks.at(-1);
  const added = { type: TEXT_PART_TYPES[end?.native?.api ?? ''] ?? 'text', text: movedTexts.join('\n') };
  // In OpenAI's formats a result is a whole message, which takes no other text.
  if (end?.native && isToolResult(end)) return undefined;
  const fix = fixOf(
    markers ? 'Move it after the last breakpoint' : 'Move it to the end of the prompt',
    true,
    cutEdits(cuts, layout),
    addBlocks(history.message, [added], 'last', automatic),
    automatic && !implicitTtlOf ? removeValues([within(source, 'cache_control')]) : [],
  );
  return fix && { ...fix, movedTexts };
}

/** Moves a summary from a system block into a new first message. */
export function moveSummaryToMessage(block: Block, span: Span, layout: Layout): Fix | undefined {
  const cuts = [{ block, spans: [span] }];
  const movedTexts = textsOf(cuts);
  const fix = fixOf(
    'Move it to the first message',
    true,
    cutEdits(cuts, layout),
    addMessage(messagesOf(layout.request.history)[0], { role: 'user', content: movedTexts.join('\n') }, 'before'),
  );
  return fix && { ...fix, movedTexts };
}
