import { asObject, type Call, isObject, within } from '../../transcript';
import { aiSdk } from '../dialects/ai-sdk';
import { itemsOf } from '../json/items';
import type { Format, Recogniser } from '../format';

function addedMessagesOf(record: unknown): unknown {
  return asObject(asObject(asObject(record).output).response).messages;
}

/** The arguments and the result of a `generateText` call. The result holds only the messages that the call added. */
const aiSdkCall: Format = {
  id: aiSdk.id,
  kind: 'body',
  createReader() {
    const calls: Call[] = [];
    return {
      add(record, source) {
        const body = asObject(asObject(record).input);
        const key = 'messages' in body ? 'messages' : 'prompt';
        const messages = [
          ...itemsOf(body[key], within(source, 'input', key)),
          ...itemsOf(addedMessagesOf(record), within(source, 'output', 'response', 'messages')),
        ];
        calls.push(...aiSdk.read({ body, source: within(source, 'input'), messages }));
      },
      calls: () => [...calls],
    };
  },
};

export const recogniseAiSdkCall: Recogniser = (record) =>
  isObject(asObject(record).input) && Array.isArray(addedMessagesOf(record)) ? aiSdkCall : undefined;
