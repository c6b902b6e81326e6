import { bindsThinking, type Model } from '../providers/model';
import { providerOf } from '../providers/registry';
import {
  append,
  automaticTtl,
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
import { createLateSender, LATE_NOTE, lateAnchorOf, takesLateSystemMessage } from './layers/late-text';
import { definePolicy, text, withNote } from './policy';
import { nodeAt, type TakenText, takeText, withBlocksAt } from './take-text';
import { isInMessage, parsePatterns, type Pattern } from './volatile-patterns';

const PER_CONVERSATION_NOTE = 'moved to the end of the system prompt';

/** `system` and `systemPerCall` both end the system prompt, but no breakpoint may follow the second. */
type Destination = 'system' | 'systemPerCall' | 'userTurn' | 'systemMessage';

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
    const sendLate = createLateSender(model);

    /** Only a stamp may change its speaker. */
    function destinationOf({ pattern, isStamp }: TakenText, history: History): Destination {
      const isPerCall = perCall.includes(pattern);
      if (isInMessage(pattern.place)) return isStamp && !isPerCall ? 'system' : 'userTurn';
      if (!isPerCall) return 'system';
      if (takesLateSystemMessage(model) && lateAnchorOf(history, 'call')) return 'systemMessage';
      return isStamp ? 'userTurn' : 'systemPerCall';
    }

    return (draft) => {
      if (perCall.length + perConversation.length === 0)
        return withNote(draft, 'move-volatile has no pattern, so nothing is moved.');
      // Text that changes with each call follows the last user message, so it stays put if there is none.
      const movable = nodeAt(draft.request.history, 'last') ? [...perCall, ...perConversation] : perConversation;
      const { request: cut, taken } = takeText(draft.request, movable);
      if (taken.length === 0) return draft;
      const textFor = (destination: Destination): string =>
        taken.flatMap((each) => (destinationOf(each, cut.history) === destination ? each.text : [])).join('\n');
      const ending = [
        [textFor('system'), PER_CONVERSATION_NOTE],
        [textFor('systemPerCall'), LATE_NOTE],
      ].flatMap(([moved, note]) => (moved ? textBlock(moved, { note }) : []));
      const [inTurn, inMessage] = [textFor('userTurn'), textFor('systemMessage')];
      let request: Request = { ...cut, system: [...cut.system, ...ending] };
      if (inTurn) request = withTrailingText(request, inTurn, model);
      if (inMessage) request = sendLate(withEndMarked(request, model), request.history, inMessage);
      const moved = textFor('systemPerCall')
        ? withNote(
            { ...draft, request },
            `${model.name} takes no system message after the conversation, so changing text other than a clock, a date or an id ends the system prompt. The messages after it are then not read from the cache.`,
          )
        : { ...draft, request };
      if (inTurn + inMessage === '' || !bindsThinking(model) || !holds(cut.history, 'thinking')) return moved;
      return withNote(
        moved,
        `${model.name} ties thinking to all that came before it, so text that changes with each call makes earlier thinking stale, wherever it stands. To keep the thinking valid, store that text in each user message.`,
      );
    };
  },
});

/** Automatic caching would put its breakpoint after the text that is about to be added. */
function withEndMarked(request: Request, model: Model): Request {
  const ttl = automaticTtl(request);
  if (!ttl) return request;
  // Only in its implicit mode does OpenAI look for the entry of the request before.
  const params = providerOf(model).implicitTtlOf ? request.params : without(request.params, 'cache_control');
  return { ...request, params, history: markLastMessage(request.history, { ttl }) };
}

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
        LATE_NOTE,
      )
    : textBlock(moved, { note: LATE_NOTE });
  const later = messagesOf(history, node.length);
  const spoilt = [...own.slice(fixed.length), ...later.flatMap(({ blocks }) => blocks)];
  const ttl = spoilt.findLast(({ marker }) => marker)?.marker?.ttl ?? automaticTtl(request);
  const opening = append(node.parent, { ...node.message, blocks: [...fixed, last] });
  const unmarked = historyOf(later.map(withoutMarkers), opening);
  return {
    ...request,
    params: automaticTtl(request) ? without(params, 'cache_control') : params,
    history: ttl ? markBeforeLastBlock(unmarked, opening, { ttl }) : unmarked,
  };
}

function isFilled(part: JsonObject): boolean {
  return part.text !== '';
}

function markBeforeLastBlock(history: History, node: HistoryNode, marker: Marker): History {
  const { blocks } = node.message;
  const marked = markLastBlock(blocks.slice(0, -1), marker);
  if (marked) return withBlocksAt(history, node, [...marked, ...blocks.slice(-1)]);
  return nodesOf(history, node.length - 1).reduce<History>(reappend, markLastMessage(node.parent, marker));
}
