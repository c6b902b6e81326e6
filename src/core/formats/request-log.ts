import { asObject, asString, isObject, type Request, within } from '../transcript';
import { isMessagesBody } from './anthropic-messages';
import { type Format, recordFormat } from './format';
import { readBetas, readBody } from './messages-body';
import { readReply } from './messages-reply';
import { readTimestamp } from './timestamp';

/** Our own format: JSON Lines of `{request, response?, timestamp?, betas?}`. */
export const requestLog: Format = recordFormat(
  'request-log',
  'log',
  (record) => isMessagesBody(asObject(record).request),
  (record, source, report): Request => {
    const { request: body, response, timestamp, betas } = asObject(record);
    const request = readBody(asObject(body), within(source, 'request'));
    return {
      ...request,
      model: request.model ?? asString(asObject(response).model) ?? null,
      betas: [...new Set([...request.betas, ...readBetas(betas)])],
      timeMs: readTimestamp(timestamp, within(source, 'timestamp'), report),
      reply: isObject(response) ? readReply(response, within(source, 'response')) : undefined,
    };
  },
);
