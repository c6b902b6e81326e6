import type { Markers } from '../../providers/provider';
import { latestPromptOf } from '../../templates/changes';
import {
  append,
  type Block,
  canCarryMarker,
  changedRequest,
  type History,
  historyMap,
  isTurnScoped,
  prefixOf,
  type Request,
  type Ttl,
  withMarker,
  without,
  withoutMarkers,
} from '../../transcript';
import type { Position } from '../policy';
import type { Arranged } from './arrange';
import { createHistoryEditor } from './edit-history';
import { isLate } from './late-text';
import type { Mark, MarkPlace } from './plan';

/** In the order of the prompt. */
function comparePositions(one: Position, other: Position): number {
  const rankOf = ({ message }: Position): number => (message === 'tools' ? -2 : message === 'system' ? -1 : message);
  return rankOf(one) - rankOf(other) || one.block - other.block;
}

/** The last block at or before a place that can carry a marker; undefined if this request has none. */
export function positionOf(place: MarkPlace, { request, layerEnds }: Arranged, markers: Markers): Position | undefined {
  const { history } = request;
  const takes = (role: string) => (block: Block) =>
    canCarryMarker(block) && !isLate(block) && (markers.takes?.(block, role, request) ?? true);
  const inHead = (message: 'tools' | 'system'): Position | undefined => {
    const block = request[message].findLastIndex(takes(''));
    return block < 0 ? undefined : { message, block };
  };
  const upTo = (end: History, skipped = 0): Position | undefined => {
    let skips = skipped;
    for (let node = end; node; node = node.parent) {
      if (isTurnScoped(node.message)) continue;
      const { role, blocks } = node.message;
      for (let block = blocks.length - 1; block >= 0; block--)
        if (takes(role)(blocks[block] as Block) && skips-- === 0) return { message: node.length - 1, block };
    }
    return undefined;
  };
  const promptBefore = (prompt: History): History => latestPromptOf(prompt?.parent ?? null);
  switch (place) {
    case 'tools':
    case 'system':
      return inHead(place);
    case 'last':
      return upTo(history);
    case 'beforeBlock':
      return upTo(history, 1);
    case 'beforeMessage':
      return upTo((history?.message.blocks.every(isLate) ? history.parent : history)?.parent ?? null);
    case 'turn':
      return upTo(latestPromptOf(history));
    case 'beforeTurn':
      return upTo(latestPromptOf(history)?.parent ?? null);
    case 'previousTurn':
      return upTo(promptBefore(latestPromptOf(history)));
    case 'earlierTurn':
      return upTo(promptBefore(promptBefore(latestPromptOf(history))));
    case 'previous':
      return upTo(beforeLatestReply(history));
    default:
      if (place.startsWith('opening')) return upTo(prefixOf(history, Number(place.slice('opening'.length))));
      return layerEnds[Number(place) - 1];
  }
}

function beforeLatestReply(history: History): History {
  let end = history;
  while (end && end.message.role !== 'assistant') end = end.parent;
  while (end?.message.role === 'assistant') end = end.parent;
  return end;
}

/** Gives a request these markers and no others. */
export function createMarker(marks: readonly Mark[], markers: Markers): (arranged: Arranged) => Request {
  const unmark = historyMap(withoutMarkers);
  const editors = marks.map(createHistoryEditor);
  return (arranged) => {
    const { request } = arranged;
    const placed: (Position & { ttl: Ttl })[] = [];
    for (const { place, ttl } of marks) {
      const position = positionOf(place, arranged, markers);
      if (position) placed.push({ message: position.message, block: position.block, ttl });
    }
    placed.sort(comparePositions);
    // In a short conversation a moving place can come early, and the API wants no longer lifetime after a shorter.
    const longCount = placed.findLastIndex(({ ttl }) => ttl === '1h') + 1;
    for (const mark of placed.slice(0, longCount)) mark.ttl = '1h';
    const marked = (message: Position['message'], blocks: readonly Block[]): Block[] =>
      blocks.map((block, index) => {
        const ttl: Ttl | undefined = placed.find((mark) => mark.message === message && mark.block === index)?.ttl;
        return withMarker(block, ttl && { ttl });
      });
    let history = unmark(request.history);
    placed.forEach(({ message: index }, rank) => {
      if (typeof index !== 'number' || placed[rank - 1]?.message === index) return;
      const key = JSON.stringify(placed.filter((mark) => mark.message === index));
      history =
        editors[rank]?.(history, index + 1, key, ({ parent, message }) =>
          append(parent, { ...message, blocks: marked(index, message.blocks) }),
        ) ?? history;
    });
    return changedRequest(request, {
      tools: marked('tools', request.tools),
      system: marked('system', request.system),
      history,
      params: 'cache_control' in request.params ? without(request.params, 'cache_control') : request.params,
    });
  };
}
