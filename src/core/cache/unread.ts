import type { Catalogue, Model } from '../models';
import {
  asArray,
  asObject,
  type Block,
  type History,
  historyMap,
  isThinking,
  isTurnScoped,
  type JsonObject,
  mapBlocks,
  type Message,
  prefixMap,
  type Request,
} from '../transcript';
import type { Traits } from './traits';

/** The entry of `context_management.edits` whose type starts with `name`. */
export function contextEditOf({ params }: Request, name: string): JsonObject | undefined {
  const edits = asArray(asObject(params.context_management).edits).map(asObject);
  return edits.find(({ type }) => typeof type === 'string' && type.startsWith(`${name}_`));
}

export function unread(block: Block, note: string): Block {
  return { ...block, isUnread: true, note };
}

export function unreadThinking(message: Message, note: string): Message {
  return mapBlocks(message, (block) => (isThinking(block) && !block.isUnread ? unread(block, note) : block));
}

/** Flags what a request sends but this model does not read. Every block keeps its index. */
export function createUnreadFilter(model: Model, catalogue: Catalogue): (request: Request, traits: Traits) => History {
  const dropForeign = historyMap((message) => {
    const writer = message.writtenBy === undefined ? model : catalogue.resolve(message.writtenBy);
    const canRead = model.standing !== 'known' || (writer.thinkingReaders?.includes(model.id) ?? true);
    return canRead ? message : unreadThinking(message, `${model.name} cannot read the thinking of ${writer.name}`);
  });
  const dropEarlier = prefixMap((message) => unreadThinking(message, `${model.name} drops earlier turns' thinking`));
  const dropExpired = prefixMap((message) =>
    isTurnScoped(message) ? mapBlocks(message, (block) => unread(block, 'its turn is over')) : message,
  );
  return (request, traits) => {
    let { history } = request;
    if (traits.hasThinking) history = dropForeign(history);
    if (traits.hasThinking && !model.keepsThinking && !contextEditOf(request, 'clear_thinking')?.keep) {
      history = dropEarlier(history, traits.throughLastPrompt);
    }
    return traits.hasTurnScoped ? dropExpired(history, traits.throughLastUser) : history;
  };
}
