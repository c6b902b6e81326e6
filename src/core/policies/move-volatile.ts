import { bindsThinking, type Model } from '../providers/model';
import {
  append,
  automaticTtl,
  type Block,
  type History,
  type HistoryNode,
  historyOf,
  holds,
  isUserPrompt,
  type JsonObject,
  type Marker,
  markLastBlock,
  markLastMessage,
  messagesOf,
  nodesOf,
  partsOf,
  reappend,
  type Request,
  reviseBlock,
  textBlock,
  withMarker,
  without,
  withoutMarkers,
} from '../transcript';
import { definePolicy, text, withNote } from './policy';
import { nodeAt, takeText, withBlocksAt } from './take-text';
import { parsePatterns, type Pattern } from './volatile-patterns';

const PER_CALL_NOTE = 'moved behind the last breakpoint';
const PER_CONVERSATION_NOTE = 'moved to the end of the system prompt';

/** Whether the block holds text that the next request will not repeat, so that no breakpoint may follow it. */
export function holdsPerCallText({ note }: Block): boolean {
  return note === PER_CALL_NOTE;
}

export const moveVolatile = definePolicy({
  name: 'move-volatile',
  kind: 'repair',
  title: 'Move changing text',
  description: 'Moves a clock, an id or a name behind the last breakpoint that it spoils.',
  options: {
    perCall: text('Patterns of text that changes within a conversation; it goes after the last message'),
    perConversation: text('Patterns of text that differs between conversations; it ends the system prompt'),
  },
  check: ({ perCall, perConversation }) =>
    parsePatterns(perCall) && parsePatterns(perConversation)
      ? undefined
      : 'a pattern must be the opening words and a star, such as "Current time:*", or two texts with "..." between them',
  create(values, { model }) {
    const [perCall, perConversation] = [values.perCall, values.perConversation].map(
      (value) => parsePatterns(value) ?? [],
    ) as [Pattern[], Pattern[]];
    return (draft) => {
      if (perCall.length + perConversation.length === 0)
        return withNote(draft, 'move-volatile has no pattern, so nothing is moved. They are learnt from a log.');
      // Text that changes with each call goes into the last user message, so it stays put if there is none.
      const movable = nodeAt(draft.request.history, 'last') ? [...perCall, ...perConversation] : perConversation;
      const { request: cut, taken } = takeText(draft.request, movable);
      if (taken.length === 0) return draft;
      const textFor = (patterns: readonly Pattern[]): string =>
        taken.flatMap((each) => (patterns.includes(each.pattern) ? each.text : [])).join('\n');
      const [late, early] = [textFor(perCall), textFor(perConversation)];
      const system = early === '' ? cut.system : [...cut.system, textBlock(early, { note: PER_CONVERSATION_NOTE })];
      if (late === '') return { ...draft, request: { ...cut, system } };
      const moved = { ...draft, request: withTrailingText({ ...cut, system }, late, model) };
      if (!bindsThinking(model) || !holds(cut.history, 'thinking')) return moved;
      return withNote(
        moved,
        `${model.name} ties thinking to all that came before it, so text that changes with each call makes earlier thinking stale, wherever it stands. To keep the thinking valid, store that text in each user message.`,
      );
    };
  },
});

/**
 * Ends the last user message with the moved text. The application does not keep that text in its history, so the
 * breakpoint goes before it, where the next request can still read the entry.
 */
function withTrailingText(request: Request, moved: string, model: Model): Request {
  const { history, params } = request;
  const node = nodeAt(history, 'last') as HistoryNode;
  const own = node.message.blocks;
  const result = own.at(-1);
  // Text beside tool results starts a new turn, at which some models drop the loop's thinking. For those models, the
  // text goes inside the last result.
  const goesInResult = result && !isUserPrompt(node.message) && !model.keepsThinking && holds(history, 'thinking');
  const fixed = goesInResult ? own.slice(0, -1) : own;
  const last = goesInResult
    ? reviseBlock(
        withMarker(result, undefined),
        { ...result.data, content: [...partsOf(result.data).filter(isFilled), { type: 'text', text: moved }] },
        PER_CALL_NOTE,
      )
    : textBlock(moved, { note: PER_CALL_NOTE });
  const later = messagesOf(history, node.length);
  const spoilt = [...own.slice(fixed.length), ...later.flatMap(({ blocks }) => blocks)];
  const ttl = spoilt.findLast(({ marker }) => marker)?.marker?.ttl ?? automaticTtl(request);
  const opening = append(node.parent, { ...node.message, blocks: [...fixed, last] });
  const unmarked = historyOf(later.map(withoutMarkers), opening);
  return {
    ...request,
    params: automaticTtl(request) ? without(params, 'cache_control') : params,
    history: ttl ? markLastFixed(unmarked, { ttl }) : unmarked,
  };
}

function isFilled(part: JsonObject): boolean {
  return part.text !== '';
}

/** Marks the last block that the next request of the conversation will repeat. */
export function markLastFixed(history: History, marker: Marker): History {
  const node = nodeAt(history, 'last');
  const moved = node?.message.blocks.at(-1);
  if (!node || !moved || !holdsPerCallText(moved)) return markLastMessage(history, marker);
  const marked = markLastBlock(node.message.blocks.slice(0, -1), marker);
  if (marked) return withBlocksAt(history, node, [...marked, moved]);
  return nodesOf(history, node.length - 1).reduce<History>(reappend, markLastMessage(node.parent, marker));
}
