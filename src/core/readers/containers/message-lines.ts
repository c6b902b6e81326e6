import { asObject, isObject, type JsonObject } from '../../transcript';
import { anthropic } from '../dialects/anthropic';
import { roleOf } from '../dialects/dialect';
import { dialectOfMessages } from '../dialects/registry';
import type { Format, Recogniser } from '../format';
import type { Item } from '../json/embedded-json';

/** One conversation, saved a message to a line. */
const messageLines: Format = {
  id: 'message-lines',
  kind: 'body',
  createReader() {
    const messages: Item<JsonObject>[] = [];
    return {
      add: (record, source) => void messages.push({ value: asObject(record), source }),
      calls() {
        const dialect =
          dialectOfMessages(
            {},
            messages.map(({ value }) => value),
          ) ?? anthropic;
        return messages[0] ? dialect.read({ body: {}, source: messages[0].source, messages }) : [];
      },
    };
  },
};

export const recogniseMessageLine: Recogniser = (record) => {
  const isMessage = isObject(record) && /^(user|assistant|system|developer|)$/i.test(roleOf(record));
  return isMessage && dialectOfMessages({}, [record]) ? messageLines : undefined;
};
