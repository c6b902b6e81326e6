import {
  contextEditOf,
  type History,
  historyFold,
  historyMap,
  holds,
  isThinking,
  isTurnScoped,
  isUserPrompt,
  mapBlocks,
  type Message,
  prefixMap,
  type Request,
  unreadBlock,
} from '../../transcript';
import type { Catalogue } from '../catalogue';
import type { Model } from '../model';

export function unreadThinking(message: Message, note: string): Message {
  return mapBlocks(message, (block) => (isThinking(block) && !block.isUnread ? unreadBlock(block, note) : block));
}

/** Flags what a request sends but this model does not read. Every block keeps its index. */
export function createUnreadFilter(model: Model, catalogue: Catalogue): (request: Request) => History {
  const dropForeign = historyMap((message) => {
    if (!message.blocks.some(isThinking)) return message;
    const writer = message.writtenBy === undefined ? model : catalogue.resolve(message.writtenBy);
    const canRead = !model.isListed || (writer.thinkingReaders?.includes(model.id) ?? true);
    return canRead ? message : unreadThinking(message, `${model.name} cannot read the thinking of ${writer.name}`);
  });
  const dropEarlier = prefixMap((message) => unreadThinking(message, `${model.name} drops earlier turns' thinking`));
  const dropExpired = prefixMap((message) =>
    isTurnScoped(message) ? mapBlocks(message, (block) => unreadBlock(block, 'its turn is over')) : message,
  );
  const throughLastPrompt = createLastFinder(isUserPrompt);
  const throughLastUser = createLastFinder(({ role }) => role === 'user');
  return (request) => {
    let { history } = request;
    if (holds(history, 'thinking')) history = dropForeign(history);
    if (holds(history, 'thinking') && !model.keepsThinking && !contextEditOf(request, 'clear_thinking')?.keep) {
      history = dropEarlier(history, throughLastPrompt(request.history));
    }
    return holds(history, 'turnScoped') ? dropExpired(history, throughLastUser(request.history)) : history;
  };
}

/** Finds the number of messages up to the last one that passes `test`. */
function createLastFinder(test: (message: Message) => boolean): (history: History) => number {
  return historyFold(0, (before, { message, length }) => (test(message) ? length : before));
}
