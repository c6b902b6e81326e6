import {
  asObject,
  type History,
  historyFold,
  isThinking,
  isTurnScoped,
  isUserPrompt,
  type JsonObject,
  partsOf,
} from '../transcript';

/** What must be known about a whole history before its first block can be laid out. */
export interface Traits {
  readonly hasImage: boolean;
  readonly hasCitations: boolean;
  readonly hasThinking: boolean;
  readonly hasTurnScoped: boolean;
  /** The number of messages up to the last user message. */
  readonly throughLastUser: number;
  /** The same, for the last one that holds more than tool results. */
  readonly throughLastPrompt: number;
}

const NO_TRAITS: Traits = {
  hasImage: false,
  hasCitations: false,
  hasThinking: false,
  hasTurnScoped: false,
  throughLastUser: 0,
  throughLastPrompt: 0,
};

export function createTraits(): (history: History) => Traits {
  return historyFold(NO_TRAITS, (traits, { message, length }) => {
    const holds = (test: (data: JsonObject) => boolean): boolean =>
      message.blocks.some(({ data }) => test(data) || (Array.isArray(data.content) && partsOf(data).some(test)));
    return {
      hasImage: traits.hasImage || holds((data) => data.type === 'image'),
      hasCitations: traits.hasCitations || holds((data) => asObject(data.citations).enabled === true),
      hasThinking: traits.hasThinking || message.blocks.some(isThinking),
      hasTurnScoped: traits.hasTurnScoped || isTurnScoped(message),
      throughLastUser: message.role === 'user' ? length : traits.throughLastUser,
      throughLastPrompt: isUserPrompt(message) ? length : traits.throughLastPrompt,
    };
  });
}
