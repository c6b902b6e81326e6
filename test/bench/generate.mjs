// Seeded input for the benchmarks: prose from the samples, code from the source, and a number in every piece.
import { closeSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/run.mjs';
import { sample } from '../support/profile.mjs';
import { createRequestLines } from './request-lines.mjs';

const START_MS = Date.parse('2026-12-01T09:00:00Z');
const SENTENCES = sample('support-chat.json').match(/[A-Z][^.?"\\\n]{20,200}[.?]/g);
const CODE = readdirSync(path.join(root, 'src', 'core'), { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .sort((a, b) => a.localeCompare(b))
  .map((name) => readFileSync(path.join(root, 'src', 'core', name), 'utf8'))
  .join('');

function createWriter(seed = 1) {
  let state = seed;
  const below = (limit) => Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * limit);
  const prose = (characters) => {
    let text = `Ref ${below(1e6)}.`;
    while (text.length < characters) text += ` ${SENTENCES[below(SENTENCES.length)]}`;
    return text;
  };
  const code = (characters) => {
    const start = below(CODE.length - characters);
    return `// ${below(1e9)}\n${CODE.slice(start, start + characters)}`;
  };
  return { below, prose, code };
}

/** A chat as one body, with breakpoints on the system prompt and the last message. */
export function chatBody(turns, charactersPerMessage = 400) {
  const { prose } = createWriter();
  const marked = (text) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];
  const messages = Array.from({ length: turns * 2 - 1 }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: prose(charactersPerMessage),
  }));
  messages.at(-1).content = marked(messages.at(-1).content);
  return { model: 'claude-sonnet-5', max_tokens: 1024, system: marked(prose(8000)), messages };
}

/**
 * A Claude Code log of about `bytes`, or of `requests`. As in real ones, a reply is a line per block, tool output is
 * stored twice, and the context is compacted now and then. Replies are about a third of the bytes. `scale` sizes the code in it.
 * With `holdsBodies` it also records each request, as Claude Code does from about 2.1.300.
 */
export function writeSessionLog(
  file,
  {
    bytes = Infinity,
    requests: mostRequests = Infinity,
    requestsPerContext = 150,
    seed = 1,
    scale = 1,
    holdsBodies,
    addsToolAt,
  },
) {
  const { below, prose, code: codeOf } = createWriter(seed);
  const code = (characters) => codeOf(Math.ceil(characters * scale));
  const descriptor = openSync(file, 'w');
  const uuidOf = (serial) => `${String(seed).padStart(8, '0')}-0000-4000-8000-${String(serial).padStart(12, '0')}`;
  const sessionId = uuidOf(0);
  let [written, requests, serial, timeMs, parentUuid, cached, added] = [0, 0, 0, START_MS, null, 0, 25_000];
  const write = (line) => (written += writeSync(descriptor, `${JSON.stringify(line)}\n`));
  const bodies = holdsBodies ? createRequestLines(sessionId, createWriter(1).prose, write) : undefined;
  const add = (fields) => {
    const uuid = uuidOf(++serial);
    const timestamp = new Date((timeMs += 500 + below(4000))).toISOString();
    const line = {
      parentUuid,
      isSidechain: false,
      ...fields,
      uuid,
      timestamp,
      userType: 'external',
      cwd: '/home/user/shop',
      sessionId,
      version: '2.1.143',
      gitBranch: 'main',
    };
    write(line);
    parentUuid = uuid;
  };
  const user = (content, fields) => {
    add({ type: 'user', message: { role: 'user', content }, ...fields });
    bodies?.append('user', content);
  };
  user(prose(300));
  for (; written < bytes && requests < mostRequests; requests++) {
    const id = `toolu_${seed}_${requests}`;
    const output = code(200 + below(below(3) === 0 ? 12_000 : 3000));
    const edit = below(3) === 0 ? code(300 + below(6000)) : undefined;
    const blocks = [
      ...(below(2)
        ? [{ type: 'thinking', thinking: '', signature: 'c2ln'.repeat((100 + below(800)) * scale) + requests }]
        : []),
      ...(below(2) ? [{ type: 'text', text: prose(200) }] : []),
      {
        type: 'tool_use',
        id,
        name: edit ? 'Edit' : 'Read',
        input: { file_path: `/home/user/shop/src/part${below(300)}.ts`, new_string: edit },
      },
    ];
    const usage = {
      input_tokens: 3,
      cache_creation_input_tokens: added,
      cache_read_input_tokens: cached,
      output_tokens: 150 + below(300) + Math.ceil((edit?.length ?? 0) / 2.4),
      service_tier: 'standard',
      cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: added },
    };
    const requestRef = bodies?.send('claude-opus-4-7', timeMs);
    bodies?.append('assistant', blocks);
    for (const block of blocks) {
      const message = {
        model: 'claude-opus-4-7',
        id: `msg_${seed}_${requests}`,
        type: 'message',
        role: 'assistant',
        content: [block],
        stop_reason: 'tool_use',
        usage,
      };
      add({ message, requestId: `req_${seed}_${requests}`, requestRef, type: 'assistant' });
    }
    const isIdle = below(60) === 0;
    if (isIdle) timeMs += 7_200_000;
    user([{ type: 'tool_result', tool_use_id: id, content: output }], {
      toolUseResult: { type: 'text', file: { content: output } },
    });
    [cached, added] = [cached + added, usage.output_tokens + Math.ceil(output.length / 2.4)];
    if (isIdle) [cached, added] = [18_000, cached + added - 18_000];
    if (requests + 1 === addsToolAt) {
      bodies.addTool();
      [cached, added] = [0, cached + added + 900];
    }
    if ((requests + 1) % requestsPerContext > 0) continue;
    add({ type: 'system', subtype: 'compact_boundary', parentUuid: null });
    bodies?.clear();
    user(prose(8000), { isCompactSummary: true });
    [cached, added] = [18_000, 10_000];
  }
  closeSync(descriptor);
  return { requests };
}

/** An application's request log with something to repair: chats of 25 turns, under a system prompt that opens with a clock. */
export function writeRequestLog(file, requests) {
  const { below, prose } = createWriter();
  const rules = prose(8000);
  let [timeMs, messages] = [START_MS, []];
  const lines = Array.from({ length: requests }, (_, index) => {
    if (index % 25 === 0) messages = [];
    const timestamp = new Date((timeMs += 5000 + below(below(10) === 0 ? 900_000 : 60_000))).toISOString();
    const text = `Current time: ${timestamp}\n${rules}`;
    const system = [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];
    messages.push({ role: 'user', content: prose(300) });
    const line = JSON.stringify({
      timestamp,
      request: { model: 'claude-sonnet-5', max_tokens: 1024, system, messages },
    });
    messages.push({ role: 'assistant', content: prose(600) });
    return `${line}\n`;
  });
  writeFileSync(file, lines.join(''));
}

/** 2,000 lines of Python that send one request. */
export function pythonSource() {
  const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');
  return `import anthropic
RULES = """${lines(200, (n) => `Rule ${n}: check the order and the customer's history before you answer.`)}"""
${lines(300, (n) => `def step${n}(order, limit=${n}):\n    rows = [row for row in order.rows if row.size > limit]\n    if not rows:\n        return None\n    return {"id": order.id, "total": sum(row.price for row in rows)}\n`)}
def ask(question, order):
    system = [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}]
    if step1(order):
        system.append({"type": "text", "text": f"Order: {step2(order)}"})
    return client.messages.create(model="claude-sonnet-5", system=system, messages=[{"role": "user", "content": question}])
`;
}

/**
 * The request logs of a busy service, 14 KB to a request, shared out over `files` in order of time. Three prompts take
 * turns: a bot with a clock and a tenant's rules, a classifier that puts the ticket first, and an agent that shuffles its tools.
 */
export function writeFleetLogs(files, requests) {
  const { below, prose } = createWriter();
  const paragraphs = (count) => Array.from({ length: count }, () => prose(700)).join('\n\n');
  const marked = (text) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];
  const [rules, labels, manual] = [paragraphs(15), paragraphs(11), paragraphs(10)];
  const tenants = Array.from({ length: 40 }, () => paragraphs(3));
  const tools = ['list', 'read', 'search', 'write', 'close'].map((name) => ({
    name,
    description: prose(200),
    input_schema: { type: 'object', properties: { query: { type: 'string' } } },
  }));
  const chats = Array.from({ length: 30 }, () => ({ messages: [] }));
  const chatOf = (index) => {
    if (chats[index].messages.length > 2 + below(16)) chats[index] = { messages: [] };
    const chat = chats[index];
    chat.tenant ??= tenants[below(tenants.length)];
    if (chat.messages.length > 0) chat.messages.push({ role: 'assistant', content: prose(400) });
    chat.messages.push({ role: 'user', content: prose(150) });
    return chat;
  };
  const bodyAt = (timestamp) => {
    const kind = below(10);
    if (kind < 3) return { messages: [{ role: 'user', content: `<ticket>\n${prose(500)}\n</ticket>\n\n${labels}` }] };
    if (kind < 6) {
      const first = below(tools.length);
      const { messages } = chatOf(below(15));
      return { tools: [...tools.slice(first), ...tools.slice(0, first)], system: marked(manual), messages };
    }
    const { tenant, messages } = chatOf(15 + below(15));
    return { system: marked(`Current time: ${timestamp}\n\n# Tenant\n${tenant}\n\n# Rules\n${rules}`), messages };
  };
  let timeMs = START_MS;
  for (const file of files) {
    const descriptor = openSync(file, 'w');
    for (let index = 0; index < requests / files.length; index++) {
      const timestamp = new Date((timeMs += 1 + below(8000))).toISOString();
      const request = { model: 'claude-sonnet-5', max_tokens: 1024, ...bodyAt(timestamp) };
      writeSync(descriptor, `${JSON.stringify({ timestamp, request })}\n`);
    }
    closeSync(descriptor);
  }
}
