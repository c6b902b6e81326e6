import { USUAL_MARKERS } from '../providers/registry';
import {
  type Block,
  canCarryMarker,
  type History,
  historyFold,
  historyMap,
  isTurnScoped,
  markLastBlock,
  markLastMessage,
  nodesOf,
  reappend,
  type Request,
  type Ttl,
  withMarker,
  without,
  withoutMarkers,
} from '../transcript';
import { holdsPerCallText, markLastFixed } from './move-volatile';
import { choice, type ChoiceOption, count, definePolicy, type ValuesOf } from './policy';

/** In the order in which the prompt has them. */
export const BREAKPOINT_PLACES = ['tools', 'shared', 'system', 'opening', 'previous', 'last'] as const;
export type BreakpointPlace = (typeof BREAKPOINT_PLACES)[number];

const lifetimeAt = (place: string): ChoiceOption<Ttl | 'off'> =>
  choice(['off', '5m', '1h'], `A breakpoint on ${place}`);

const OPTIONS = {
  system: lifetimeAt('the end of the system prompt'),
  last: lifetimeAt('the last block that the next request repeats'),
  tools: lifetimeAt('the last tool'),
  shared: lifetimeAt('the system blocks that all conversations share'),
  sharedBlocks: count(1, 1, 'How many system blocks those are'),
  opening: lifetimeAt('the opening blocks of the messages, such as a document'),
  openingBlocks: count(1, 1, 'How many blocks those are'),
  previous: lifetimeAt('the block on which the previous request ended'),
};

export type BreakpointValues = ValuesOf<typeof OPTIONS>;

export const breakpoints = definePolicy({
  name: 'breakpoints',
  kind: 'repair',
  title: 'Place breakpoints',
  description: 'Puts breakpoints at the places that calls share, each with its own lifetime, and removes the others.',
  options: OPTIONS,
  check(values) {
    const ttls = BREAKPOINT_PLACES.map((place) => values[place]).filter((ttl) => ttl !== 'off');
    if (ttls.length > USUAL_MARKERS.mostCount) return `the API takes at most ${USUAL_MARKERS.mostCount} breakpoints`;
    return ttls.includes('5m') && ttls.lastIndexOf('1h') > ttls.indexOf('5m')
      ? `1h must come before 5m, in the order ${BREAKPOINT_PLACES.join(', ')}`
      : undefined;
  },
  create(given) {
    const isBare = BREAKPOINT_PLACES.every((place) => given[place] === 'off');
    const values: BreakpointValues = isBare ? { ...given, system: '5m', last: '5m' } : given;
    const unmark = historyMap(withoutMarkers);
    const markOpening = createOpeningMarker(values);
    const markPrevious = createPreviousMarker(values);
    return (draft) => {
      const { request } = draft;
      let history = markPrevious(markOpening(unmark(request.history)));
      if (values.last !== 'off') history = markLastFixed(history, { ttl: values.last });
      const params = 'cache_control' in request.params ? without(request.params, 'cache_control') : request.params;
      return { ...draft, request: { ...request, ...markHead(request, values), history, params } };
    };
  },
});

function markHead(request: Request, values: BreakpointValues): Pick<Request, 'tools' | 'system'> {
  let blocks: readonly Block[] = [...request.tools, ...request.system].map((block) => withMarker(block, undefined));
  const toolCount = request.tools.length;
  const ends = { tools: toolCount, shared: toolCount + values.sharedBlocks, system: blocks.length };
  for (const place of ['tools', 'shared', 'system'] as const) {
    const ttl = values[place];
    const marked = ttl === 'off' ? null : markLastBlock(blocks.slice(0, ends[place]), { ttl });
    if (marked) blocks = [...marked, ...blocks.slice(marked.length)];
  }
  return { tools: blocks.slice(0, toolCount), system: blocks.slice(toolCount) };
}

function createBlockCount(): (history: History) => number {
  return historyFold(0, (before, { message }) => before + message.blocks.length);
}

function createOpeningMarker({ opening: ttl, openingBlocks }: BreakpointValues): (history: History) => History {
  if (ttl === 'off') return (history) => history;
  const blockCountOf = createBlockCount();
  return historyMap((message, { parent }) => {
    const index = openingBlocks - 1 - blockCountOf(parent);
    const block = message.blocks[index];
    if (!block || !canCarryMarker(block) || holdsPerCallText(block) || isTurnScoped(message)) return message;
    return { ...message, blocks: message.blocks.with(index, withMarker(block, { ttl })) };
  });
}

/** The previous request ended just before the latest reply. */
function createPreviousMarker({
  previous: ttl,
  opening,
  openingBlocks,
}: BreakpointValues): (history: History) => History {
  if (ttl === 'off') return (history) => history;
  const blockCountOf = createBlockCount();
  return (history) => {
    let end = history;
    while (end && end.message.role !== 'assistant') end = end.parent;
    while (end?.message.role === 'assistant') end = end.parent;
    // A marker inside the opening blocks could put a shorter lifetime before a longer one, which the API rejects.
    if (!end || (opening !== 'off' && blockCountOf(end) < openingBlocks)) return history;
    return nodesOf(history, end.length).reduce<History>(reappend, markLastMessage(end, { ttl }));
  };
}
