// The lines in which Claude Code records each whole request.
import { createHash } from 'node:crypto';

const MARKER = { type: 'ephemeral', ttl: '1h' };

const withSortedKeys = (_, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
const canonical = (value) => JSON.stringify(value, withSortedKeys);
const digestOf = (value) => createHash('sha256').update(canonical(value)).digest('hex');
const marked = (blocks) => blocks.with(-1, { ...blocks.at(-1), cache_control: MARKER });

/** Follows a conversation, and gives `write` a line for its tools and system prompt, and then one for each request. */
export function createRequestLines(sessionId, prose, write) {
  const toolAt = (index) => ({
    name: ['Read', 'Edit'][index] ?? `Tool${index}`,
    description: prose(2000),
    input_schema: { type: 'object', properties: { file_path: { type: 'string', description: prose(100) } } },
  });
  const tools = Array.from({ length: 20 }, (_, index) => toolAt(index));
  const system = [{ type: 'text', text: prose(15_000) }];
  let [shapeHash, ending] = [];
  let [serial, keep, tail, sha] = [0, 0, [], undefined];
  return {
    append(role, content) {
      const message = { role, content: Array.isArray(content) ? content : [{ type: 'text', text: content }] };
      // Text reaches the API with reminders around it, so it is logged a second time.
      if (message.content !== content) write({ type: 'api-request-blob', sessionId, hash: digestOf(message), message });
      tail.push(message);
    },
    clear: () => ([keep, tail] = [0, []]),
    addTool() {
      tools.push(toolAt(tools.length));
      shapeHash = undefined;
    },
    send(model, timeMs) {
      if (!shapeHash) {
        shapeHash = digestOf({ system, tools });
        ending = `"system":${canonical(marked(system))},"tools":${canonical(tools)}}`;
        write({ type: 'api-request-shape', sessionId, shapeHash, shape: { system, tools } });
      }
      const [base, id, last] = [`${sessionId}-${serial}`, `${sessionId}-${++serial}`, tail.at(-1)];
      if (keep === 0) sha = createHash('sha256').update('{"max_tokens":32000,"messages":[');
      for (const message of tail.slice(0, -1)) sha.update(`${canonical(message)},`);
      const rest = `${canonical({ ...last, content: marked(last.content) })}],"model":"${model}",${ending}`;
      write({
        type: 'api-request',
        sessionId,
        id,
        timestamp: new Date(timeMs).toISOString(),
        shapeHash,
        params: { model, max_tokens: 32_000 },
        ...(keep > 0 && { base }),
        keep,
        tail: tail.map(digestOf),
        cacheControl: [
          { path: ['system', 0], value: MARKER },
          { path: ['messages', keep + tail.length - 1, 'content', last.content.length - 1], value: MARKER },
        ],
        requestDigest: sha.copy().update(rest).digest('hex'),
      });
      sha.update(`${canonical(last)},`);
      [keep, tail] = [keep + tail.length, []];
      return id;
    },
  };
}
