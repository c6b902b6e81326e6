import { historyOf, unsentCall } from '../../transcript';
import { type Dialect, roleOf } from './dialect';
import { readBody, readMessage } from './messages-body';
import { readReply } from './messages-reply';

export const anthropic: Dialect = {
  id: 'anthropic-messages',
  shows: (body, messages) =>
    messages.filter((message) => roleOf(message) !== '' && 'content' in message).length * 2 > messages.length ||
    // Malformed `messages` beside a model is a request that the API rejects, not some other kind of file.
    ('messages' in body && typeof body.model === 'string' && 'max_tokens' in body),
  read(conversation) {
    const { body, source } = conversation;
    if ('messages' in body) return [unsentCall(readBody(body, source))];
    const messages = conversation.messages.map((item) => readMessage(item.value, item.source));
    return [unsentCall({ ...readBody({}, source), history: historyOf(messages) })];
  },
  readReply,
};
