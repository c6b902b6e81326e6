// Writes a Claude Code log that holds each whole request, with the bill that the cache would give.
import { createHash } from 'node:crypto';
import { SessionLog, usage } from './claude-code';
import { assistant, marked, marker, START_MS, text, tool, user, words } from './requests';

const sorted = (_, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
const digest = (value) => createHash('sha256').update(JSON.stringify(value, sorted)).digest('hex');

const [HEAD_TOKENS, TURN_TOKENS] = [3700, 2500];

/** Each step is what happens before one request. */
export function logWithRequests(steps: string[][], ttl: '5m' | '1h', billOf = usage) {
  const log = new SessionLog();
  let shape = { system: [text(words(3000))], tools: [tool('a')] };
  let params = { max_tokens: 100, model: 'claude-opus-4-7', output_config: { effort: 'low' } };
  let [messages, sent, cachedTokens, shapeHash] = [[], [], 0, ''];
  for (const [nth, events] of steps.entries()) {
    const has = (event: string) => nth > 0 && events.includes(event);
    const pauseSeconds = has('long pause') ? 7200 : has('short pause') ? 900 : 0;
    log.seconds += pauseSeconds;
    if (has('rewind') && messages.length > 2 && !has('compaction')) {
      messages = messages.slice(0, -2);
      const replies = log.lines.filter(({ type }) => type === 'assistant');
      log.last = replies.find(({ message }) => message.content[0].text === messages.at(-1).content[0].text).uuid;
      cachedTokens = Math.min(cachedTokens, HEAD_TOKENS + (messages.length / 2) * TURN_TOKENS);
    }
    if (has('compaction')) {
      log.add({ type: 'system', subtype: 'compact_boundary', parentUuid: null, logicalParentUuid: log.last });
      messages = [];
    }
    if (has('edit') && messages.length > 0) messages = messages.with(0, user(words(2400, `edit${nth}`)));
    if (has('new tool')) shape = { ...shape, tools: [...shape.tools, tool(`t${nth}`)] };
    if (has('new effort')) params = { ...params, output_config: { effort: `${params.output_config.effort}!` } };
    if (has('new model')) params = { ...params, model: nth % 2 ? 'claude-sonnet-5' : 'claude-opus-4-8' };
    if (['compaction', 'edit', 'new effort', 'lost entry'].some(has))
      cachedTokens = Math.min(cachedTokens, HEAD_TOKENS);
    if (has('new tool') || has('new model') || pauseSeconds > (ttl === '1h' ? 3600 : 300)) cachedTokens = 0;
    if (has('small drop')) cachedTokens = Math.max(0, cachedTokens - 400);

    const prompt = words(2400, `ask${nth}`);
    messages = [...messages, user(prompt)];
    log.user(prompt).seconds += 20;
    if (shapeHash !== digest(shape))
      log.lines.push({ type: 'api-request-shape', sessionId: 's', shapeHash: (shapeHash = digest(shape)), shape });
    const keep = has('restart') ? 0 : messages.findIndex((message, at) => message !== sent[at]);
    for (const message of messages.slice(keep))
      log.lines.push({ type: 'api-request-blob', sessionId: 's', hash: digest(message), message });
    const systemMarked = { ...shape, system: [marked(shape.system[0], ttl)] };
    log.lines.push({
      type: 'api-request',
      id: `r${nth}`,
      timestamp: new Date(START_MS + log.seconds * 1000).toISOString(),
      shapeHash,
      params,
      base: `r${nth - 1}`,
      keep,
      tail: messages.slice(keep).map(digest),
      cacheControl: [
        { path: ['system', 0], value: marker(ttl) },
        { path: ['messages', messages.length - 1, 'content', 0], value: marker(ttl) },
      ],
      requestDigest: digest({ ...params, ...systemMarked, messages: messages.with(-1, user(marked(prompt, ttl))) }),
    });
    const promptTokens = HEAD_TOKENS + ((messages.length + 1) / 2) * TURN_TOKENS;
    const billed = has('uncached')
      ? { ...usage(0, 0), input_tokens: promptTokens }
      : billOf(cachedTokens, promptTokens - cachedTokens, 10, ttl);
    const requestRef = has('no request') ? undefined : `r${nth}`;
    log.reply(`m${nth}`, `Answer ${nth}`, billed, { requestRef }, { model: params.model });
    [sent, messages, cachedTokens] = [messages, [...messages, assistant(`Answer ${nth}`)], promptTokens];
  }
  return log.text;
}
