// Generates what a client does over a day, and writes it down as a request log or as a Claude Code log.
import fc from 'fast-check';
import { reportOn } from '../../../src/service/report';
import { SessionLog } from './claude-code';
import { assistant, at, logText, marked, text, tool, user, words } from './requests';
import { sandbox, workspaceOf } from './sandbox';
import { Server } from './traffic-server';

const MODELS = ['claude-sonnet-5', 'claude-opus-5-5', 'claude-opus-4-8'];
const EITHER_LOG = [
  'turn',
  'turn',
  'turn',
  'rewind',
  'resume',
  'reject',
  'compact',
  'subagent',
  'model',
  'system',
  'tools',
];
const BODIES_ONLY = ['title', 'detour', 'clock', 'reorder', 'trim', 'rewrite', 'burst', 'unmark', 'no-markers'];

const scriptOf = (kinds: string[]) =>
  fc.record({
    /** Of the system prompt and of the last message. */
    ttls: fc.constantFrom(['5m', '5m'], ['1h', '1h'], ['1h', '5m']),
    events: fc.array(
      fc.record({
        kind: fc.constantFrom(...kinds),
        size: fc.constantFrom(40, 400, 2300),
        pauseSeconds: fc.constantFrom(5, 5, 5, 20, 20, 60, 200, 1000, 5000),
      }),
      { minLength: 2, maxLength: 14, size: 'max' },
    ),
  });

export const requestScript = scriptOf([...EITHER_LOG, 'turn', 'turn', ...BODIES_ONLY]);
export const claudeCodeScript = scriptOf(EITHER_LOG);

function play({ ttls: [headTtl, lastTtl], events }) {
  const [server, log] = [new Server(), new SessionLog()];
  const exchanges: { seconds: number; request; response; readBlocks?: number }[] = [];
  const conversation = (name: string, fields = {}) => ({
    name,
    fields,
    model: MODELS[0],
    tools: [tool('read'), tool('write')],
    turns: [] as { messages: ReturnType<typeof user>[]; uuid: string | null }[],
    uuid: null as string | null,
    clock: '09:00:00',
  });
  const [main, agent] = [conversation('main'), conversation('agent', { isSidechain: true, agentId: 'a1' })];

  function requestOf({ name, model, tools, turns, clock }, prompt, kind = 'turn') {
    const mark = (block, ttl, isMarked: boolean) => (isMarked ? marked(block, ttl) : block);
    const last = mark(prompt.at(-1), lastTtl, kind !== 'unmark' && kind !== 'no-markers');
    return {
      model,
      max_tokens: 1024,
      tools,
      system: [mark(text(`${name} at 2026-12-01T${clock}Z ${words(2200, name[0])}`), headTtl, kind !== 'no-markers')],
      messages: [...turns.flatMap(({ messages }) => messages), user(...prompt.slice(0, -1), last)],
    };
  }

  function send(request) {
    const { usage, readBlocks } = server.send(request, log.seconds);
    const response = { id: `msg_${exchanges.length}`, model: request.model, usage };
    exchanges.push({ seconds: log.seconds, request, response, readBlocks });
    return response;
  }

  events.forEach(({ kind, size, pauseSeconds }, nth: number) => {
    const own = kind === 'subagent' ? agent : main;
    const prompt = [text(words(size, `q${nth}`))];
    log.seconds += pauseSeconds;
    if (kind === 'title') return void send({ model: 'claude-haiku-4-5', messages: [user(`Title ${nth}`)] });
    if (kind === 'detour') return void send(requestOf({ ...main, name: `side${nth}` }, prompt));
    if (kind === 'rewind') own.uuid = own.turns.splice(-2)[0]?.uuid ?? null;
    if (kind === 'resume') own.fields = { sessionId: `s${nth}` };
    if (kind === 'model') own.model = MODELS[(MODELS.indexOf(own.model) + 1) % MODELS.length];
    if (kind === 'system') own.name = `${'xyz'[nth % 3]}${words(nth + 1, 'other')}`;
    if (kind === 'clock') own.clock = `10:${10 + nth}:00`;
    if (kind === 'tools') own.tools = [...own.tools, tool(`tool${nth}`)];
    if (kind === 'reorder') own.tools = own.tools.toReversed();
    if (kind === 'trim' && own.turns.length > 1) own.turns.shift();
    if (kind === 'rewrite' && own.turns.length > 1)
      own.turns[0] = { ...own.turns[0], messages: [user(`Shortened ${nth}`), own.turns[0].messages[1]] };
    if (kind === 'burst') prompt.unshift(...Array.from({ length: 22 }, (_, part) => text(`part ${nth}.${part}`)));
    if (kind === 'compact' && own.turns.length > 0) {
      log.add({ type: 'system', subtype: 'compact_boundary', parentUuid: null, logicalParentUuid: own.uuid });
      [own.turns, own.uuid] = [[], log.last];
    }
    log.last = own.uuid;
    // In the order of Claude Code's own fields, which the skim of long lines relies on.
    const { uuid, timestamp, ...line } = log.user(prompt, own.fields).lines.pop()!;
    log.lines.push({ ...line, uuid, timestamp });
    const request = requestOf(own, prompt, kind);
    if (kind === 'reject') {
      const response = { type: 'error', error: { type: 'invalid_request_error', message: 'No.' } };
      exchanges.push({ seconds: log.seconds, request, response });
      const { last } = log;
      log.reply(`error_${nth}`, 'API Error', undefined, { isApiErrorMessage: true }, { model: '<synthetic>' });
      log.last = last;
    }
    const { id, usage, model } = send(request);
    const answer = [text(`Thinking of ${nth}`), text(`Answer ${nth}`)];
    log.reply(id, answer[0], { ...usage, output_tokens: 2 }, own.fields, { model });
    log.reply(id, answer[1], usage, own.fields, { model });
    own.turns.push({ messages: [user(...prompt), assistant(...answer)], uuid: own.uuid });
    own.uuid = log.last;
  });
  return { exchanges, log };
}

export const exchangesOf = (script) => play(script).exchanges;
export const claudeCodeLogOf = (script) => play(script).log.text;
export const requestLogOf = (script, hasUsage = true) =>
  logText(
    exchangesOf(script).map(({ seconds, request, response }) =>
      at(seconds, request, hasUsage || response.error ? response : undefined),
    ),
  );

export const reportOf = (files) => reportOn(workspaceOf(), [sandbox(files).path('.')]);

/** For comparing sums that were added up in another order. */
export const rounded = (value) =>
  JSON.parse(JSON.stringify(value, (_, item) => (typeof item === 'number' ? Number(item.toFixed(9)) : item)));
