import { asObject, isObject, type JsonObject, nameIn } from '../../transcript';
import { anthropic } from '../dialects/anthropic';
import { roleOf } from '../dialects/dialect';
import { dialectOfMessages } from '../dialects/registry';
import type { Format, Recogniser } from '../format';
import type { Item } from '../json/embedded-json';
import { ReadError } from '../read-error';

/** One conversation, saved a message to a line. */
const messageLines: Format = {
  id: 'message-lines',
  kind: 'body',
  createReader(report) {
    const messages: Item<JsonObject>[] = [];
    return {
      add(record, source) {
        const value = asObject(record);
        if (isMessage(value)) messages.push({ value, source });
        else if (value.type ?? value.event) throw unknownLog(nameIn(value.type ?? value.event));
        else report('This record is no message, so it was skipped.', source);
      },
      calls() {
        const values = messages.map(({ value }) => value);
        const dialect = dialectOfMessages({}, values) ?? anthropic;
        return messages[0] ? dialect.read({ body: {}, source: messages[0].source, messages }) : [];
      },
    };
  },
};

/** LangChain and the Responses API have messages without a role. */
function isMessage(record: JsonObject): boolean {
  const isRoleless = /^(human|ai|system|tool|constructor|reasoning)(message)?$|_call(_output)?$/i.test(
    nameIn(record.type),
  );
  return (
    roleOf(record) !== '' ||
    (isRoleless && ['content', 'data', 'kwargs', 'call_id', 'id', 'summary'].some((key) => key in record))
  );
}

/** Events among the messages show some program's own log, whose other lines would be lost or misread. */
function unknownLog(eventType: string): ReadError {
  return new ReadError(
    'unsupported',
    `This log holds messages among events such as "${eventType.slice(0, 40)}", in a format that Prefix Lens does not read. Save the requests themselves instead.`,
  );
}

export const recogniseMessageLine: Recogniser = (record) => {
  const hasKnownRole = isObject(record) && /^(user|assistant|system|developer|)$/i.test(roleOf(record));
  return hasKnownRole && dialectOfMessages({}, [record]) ? messageLines : undefined;
};
