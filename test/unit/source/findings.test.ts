import { describe, expect, test } from 'vitest';
import { underlined } from '../support/lint';
import { expand, lintCode, python, sketchesOf, typescript } from '../support/source';

const nameOf = (code: string) =>
  /^\s*(?:def|class \w+:|from \w+ import)|^import anthropic/m.test(code) ? 'app.py' : 'app.ts';
const found = (code: string, baseline?: string) =>
  lintCode(nameOf(code), expand(code), baseline && expand(baseline)).map(
    (finding) => `${finding.rule} ${underlined(expand(code), finding)}`,
  );

const chat = (before: string, marked = 'messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}') => `
import anthropic
KEEP = 20
def reply(messages):
    ${before}
    ${marked}
    return client.messages.create(model="claude-sonnet-5", messages=messages)
`;
const tooled = (body: string) => `
const [SHORT, LONG] = [{ type: 'ephemeral' }, { type: 'ephemeral', ttl: '1h' }];
const block = (text, cache_control) => ({ type: 'text', text, cache_control });
export function send(tools, messages, a, b, options) {
  const params = { model: 'claude-sonnet-5', tools, messages, system: [] };
  ${body}
  return client.messages.stream(params as Parameters<typeof client.messages.stream>[0]);
}`;
const markLastUsers = (count: number) =>
  `for (const message of messages.filter((m): m is User => m.role === 'user').slice(-${count})) message.content.at(-1).cache_control = SHORT;`;
const markLastTool =
  'params.tools = tools.map((t, i) => ({ ...t, ...(i === tools.length - 1 ? { cache_control: SHORT } : {}) }));';
const agent = (messages: string) => `def run(task, history):
    system = [{"text": "<2000>", "cache_control": {}}, {"text": f"At {datetime.now()}"}]
    messages = ${messages}
    while True:
        client.messages.create(model="claude-sonnet-5", system=system, messages=messages, cache_control={})`;
const SHORT_MARKER = 'below-minimum "cache_control": {"type": "ephemeral"}';

const FAULTS = {
  'a clock in an f-string': [python('system = f"{RULES} {datetime.now()}"'), 'volatile-value {datetime.now()}'],
  'a clock through two functions': [
    python('system = build()', {
      top: 'def stamp():\n    return datetime.now().strftime("%H:%M")\ndef build():\n    return f"{stamp()} {RULES}"',
    }),
    'volatile-value {stamp()}',
  ],
  'a clock through format': [python('system = (RULES + " {at}").format(at=time.time())'), 'volatile-value {at}'],
  'a local clock': [python('system = "%s at %s" % (RULES, datetime.now().astimezone())'), 'volatile-value %s'],
  'a clock through %': [python('system = "%s at %s" % (RULES, datetime.utcnow().isoformat())'), 'volatile-value %s'],
  'an id through join': [
    python('parts = [RULES]\nparts.append(f"id {uuid.uuid4().hex}")\nsystem = "\\n".join(parts)'),
    'volatile-value {uuid.uuid4().hex}',
  ],
  'a clock through +=': [
    typescript('let system = RULES; system += `at ${new Date().toISOString()}`;'),
    'volatile-value ${new Date().toISOString()}',
  ],
  'a clock through replace': [
    typescript("const system = `${RULES} {{now}}`.replace('{{now}}', new Date().toLocaleString());"),
    'volatile-value {{now}}',
  ],
  'a clock on one branch': [
    typescript('const system = question.length ? RULES : `${Date.now()}`;'),
    'volatile-value ${Date.now()}',
  ],
  'a random id': [
    typescript('const system = [RULES, `id ${crypto.randomUUID()}`].filter(Boolean).join("");'),
    'volatile-value ${crypto.randomUUID()}',
  ],
  'the minutes of a clock': [
    python('now = datetime.now()\nsystem = f"{RULES} {now.hour}:{now.minute:02d}"'),
    'volatile-value {now.minute:02d}',
  ],
  'a clock in a template from a file': [
    python('system = load().format(now=datetime.now())'),
    'volatile-value datetime.now()',
  ],
  'a clock around a stream': [
    `export function POST(messages) { const text = load() + Date.now();
       return new ReadableStream({ start(controller) { client.messages.stream({ system: [{ text, cache_control: {} }], messages }); } }); }`,
    'volatile-value load() + Date.now()',
  ],
  'a clock in a getter': [
    typescript('const system = desk.prompt;', { top: 'const desk = { get prompt() { return `${Date.now()}`; } };' }),
    'volatile-value ${Date.now()}',
  ],
  'a short prompt with an unknown number': [python('system = f"<100> {limits.MAX_TIPS}"'), SHORT_MARKER],
  'a history that a library trims': [
    chat('messages = trim_messages(messages)'),
    'sliding-history trim_messages(messages)',
  ],
  'the question': [python('system = f"{RULES} {question}"'), 'volatile-value {question}'],
  'what is retrieved for the question': [
    python('found = index.search(question)\nsystem = f"{RULES} {found}"'),
    'volatile-value {found}',
  ],
  'context that some calls add': [
    python('system = RULES\nif context:\n    system += f" {context}"', { parameters: 'question, context=None' }),
    'volatile-value {context}',
  ],
  'a short prompt': [python('system = textwrap.dedent("""\n  <600>\n""").strip()'), SHORT_MARKER],
  'a prompt too short for any model': [
    python('system = "<100>"', { model: 'os.getenv("MODEL", "claude-haiku-4-5")' }),
    SHORT_MARKER,
  ],
  'a short prompt that a caller passes': [
    `${python('pass', { parameters: 'question, system' })}\ndef run(q):\n    return ask(q, system="<100>")`,
    SHORT_MARKER,
  ],
  'a short prompt in a field': [
    `class Bot { private readonly rules = '<100>';
       ask(q) { return retry(() => this.client.messages.create({ model: 'claude-sonnet-5', system: [{ text: this.rules, cache_control: {} }], messages: q })); } }`,
    'below-minimum cache_control: {}',
  ],
  'tools from a set': [
    python('system = RULES\ntools = [TOOLS[name] for name in set(names)]', { more: 'tools=tools' }),
    'unordered-tools set(names)',
  ],
  'tools appended from a set': [
    python('system = RULES\ntools = []\nfor name in {"a", "b"} | extra:\n    tools.append({"name": name})', {
      more: 'tools=tools',
    }),
    'unordered-tools {"a", "b"}',
  ],
  'a sliding history': [chat('messages = messages[-KEEP:]'), 'sliding-history messages[-KEEP:]'],
  'a history cut as soon as it is full': [
    chat('if len(messages) > KEEP: messages = messages[-KEEP:]'),
    'sliding-history messages[-KEEP:]',
  ],
  'a sliding history under automatic caching': [
    "export const reply = (history, n) => client.messages.create({ model: 'claude-sonnet-5', cache_control: {}, messages: [...history.slice(-n)] });",
    'sliding-history history.slice(-n)',
  ],
  'a history that drops its oldest while it is too long': [
    chat('while len(messages) > KEEP: messages.pop(0)'),
    'sliding-history len(messages) > KEEP',
  ],
  'a history whose start is deleted': [chat('del messages[:-KEEP]'), 'sliding-history del messages[:-KEEP]'],
  'a history in a bounded deque': [
    `from collections import deque\nkept = deque(maxlen=20)${chat('kept.append(messages); messages = list(kept)')}`,
    'sliding-history deque(maxlen=20)',
  ],
  'a history that is shifted': [
    tooled('if (messages.length > 20) { messages.shift(); messages.shift(); } params.cache_control = SHORT;'),
    'sliding-history messages.length > 20',
  ],
  'a history that is spliced': [
    tooled('messages.splice(0, messages.length - 20); params.cache_control = SHORT;'),
    'sliding-history messages.splice(0, messages.length - 20)',
  ],
  'a clock through Intl': [
    typescript(
      "const at = new Intl.DateTimeFormat('en', { timeStyle: 'short' }).format(new Date()); const system = `${RULES} ${at}`;",
    ),
    'volatile-value ${at}',
  ],
  'a request id that is made where none is given': [
    python('system = f"{RULES} {body.request_id or uuid.uuid4()}"'),
    'volatile-value {body.request_id or uuid.uuid4()}',
  ],
  'a clock between a breakpoint and an earlier conversation': [agent('history'), 'volatile-value {datetime.now()}'],
  'five breakpoints': [
    tooled(`params.system = [block(a, SHORT), block(b, SHORT)]; ${markLastTool} ${markLastUsers(2)}`),
    'too-many-breakpoints cache_control = SHORT',
  ],
  'an hour after five minutes': [
    tooled(`params.system = [block(a, LONG)]; ${markLastTool}`),
    'ttl-order cache_control',
  ],
  'the AI SDK': [
    `import { anthropic } from '@ai-sdk/anthropic';
     app.post('/', async (req) => streamText({ model: anthropic('claude-sonnet-5'), messages: [
       { role: 'system', content: \`<2000> \${Date.now()}\`, providerOptions: { anthropic: { cacheControl: { type: 'ephemeral' } } } }, ...req.messages] }));`,
    'volatile-value ${Date.now()}',
  ],
  LangChain: [
    `from langchain_anthropic import ChatAnthropic
llm = ChatAnthropic(model="claude-sonnet-5")
def ask(q):
    return llm.invoke([SystemMessage(content=[{"type": "text", "text": "<600>", "cache_control": {"type": "ephemeral"}}]), ("human", q)])`,
    SHORT_MARKER,
  ],
  Converse: [
    `def ask(q):
    request = dict(modelId="us.anthropic.claude-sonnet-4-5-20250929-v1:0", messages=q)
    request["system"] = [{"text": "<600>"}, {"cachePoint": {"type": "default"}}]
    return bedrock.converse(**request)`,
    'below-minimum "cachePoint": {"type": "default"}',
  ],
};

const HEALTHY = {
  'a long prompt': python('system = RULES'),
  'a date': python(
    'system = f"{RULES} {date.today()} {datetime.now():%Y-%m-%d} {datetime.now().strftime(\'%A\')} {datetime.now().date()}"',
  ),
  'a date cut from a time': typescript(
    "const system = `${RULES} ${new Date().toISOString().slice(0, 10)} ${new Date().toISOString().split('T')[0]} ${new Date().toLocaleDateString()}`;",
  ),
  'a date through Intl': typescript(
    "const system = RULES + new Intl.DateTimeFormat('en', { dateStyle: 'full' }).format(new Date());",
  ),
  'a time set to midnight': typescript(
    'const day = new Date(); day.setHours(0, 0, 0, 0); const system = RULES + day.toISOString();',
  ),
  'an id for a new session': python(
    'if not chat_id: chat_id = uuid.uuid4()\nsystem = f"{RULES} {chat_id} {body.session or uuid.uuid4()} {body.get(\'thread\', uuid.uuid4())}"',
    { parameters: 'question, chat_id=None' },
  ),
  'an id as a default argument': typescript('const system = RULES + chatId;', {
    parameters: 'question, chatId = crypto.randomUUID()',
  }),
  'an id as the default of an option': typescript('const system = RULES + chatId;', {
    parameters: 'question, { chatId = crypto.randomUUID() } = {}',
  }),
  'a clock between a breakpoint and a new conversation': agent('[{"role": "user", "content": task}]'),
  'a short prompt that a subclass replaces': `class Base:
    PROMPT = "Be brief."
    def ask(self, q):
        return client.messages.create(model="claude-sonnet-5", system=[{"text": self.PROMPT, "cache_control": {}}], messages=q)
class Shop(Base):
    PROMPT = "<2000>"`,
  'a history cut once, before the conversation': `def resume(saved):
    messages = saved[-20:]
    while True:
        messages.append({"role": "user", "content": input()})
        client.messages.create(model="claude-sonnet-5", cache_control={}, messages=messages)`,
  'a history that drops its oldest in large steps': chat(
    'if len(messages) > 60:\n        while len(messages) > KEEP: messages.pop(0)',
  ),
  'times that a loop lists in one prompt': typescript(
    'let [at, system] = [0, RULES]; for (const slot of slots) { at += 60000; system += new Date(at).toISOString(); }',
  ),
  'a given time': typescript('const system = `${RULES} ${new Date(user.createdAt).toISOString()}`;'),
  'a clock read at import': python('system = PROMPT', { top: 'PROMPT = f"{RULES} {datetime.now()}"' }),
  'a clock in a cached function': python('system = build()', {
    top: '@lru_cache\ndef build():\n    return f"{RULES} {datetime.now()}"',
  }),
  'a clock in a prompt that is built once': typescript('kept ??= `${RULES} ${Date.now()}`; const system = kept;', {
    top: 'let kept;',
  }),
  'a clock in a global that is set once': python(
    'global kept\nif kept is None:\n    kept = f"{RULES} {time.time()}"\nsystem = kept',
    { top: 'kept = None' },
  ),
  'a clock in a default argument': python('system = f"{RULES} {started}"', {
    parameters: 'question, started=datetime.now()',
  }),
  'a clock read by a constructor': `class Bot:
    def __init__(self):
        self.system = f"<2000> {datetime.now()}"
    def ask(self, q):
        return self.client.messages.create(model="claude-sonnet-5", system=[{"text": self.system, "cache_control": {}}], messages=q)`,
  'a clock read before a conversation': `def talk():
    system = f"<2000> {datetime.now()}"
    while True:
        client.messages.create(model="claude-sonnet-5", system=[{"text": system, "cache_control": {}}], messages=input())`,
  'a clock read by a factory': `export function make() { const text = \`<2000> \${Date.now()}\`;
    return (q) => client.messages.create({ model: 'claude-sonnet-5', system: [{ text, cache_control: {} }], messages: q }); }`,
  'a clock that a session keeps': python(
    'if not chat.system: chat.system = f"{RULES} {datetime.now()}"\nsystem = chat.system',
  ),
  'an id that gives one run a cache of its own': `def measure(q):
    system = [{"text": f"{uuid.uuid4()} <2000>", "cache_control": {}}]
    for _ in range(5):
        client.messages.create(model="claude-sonnet-5", system=system, messages=q)`,
  'the default of a data class': `class Bot:
    system: str = "Be brief."
    def ask(self, q):
        return client.messages.create(model="claude-sonnet-5", system=[{"text": self.system, "cache_control": {}}], messages=q)`,
  'a marker that is placed only on a long prompt': tooled(`params.tools = []; const text = 'Hi';
    params.system = [block(text, text.length / 4 > 1024 ? SHORT : null), block(text, countTokens(text) > 1024 ? SHORT : null)];`),
  'a clock after the breakpoint': python('system = RULES\nquestion = f"{datetime.now()} {question}"'),
  'an argument that may be a setting': python('system = f"{RULES} {persona}"', { parameters: 'question, persona' }),
  'a document that is cached on purpose': python('system = f"Answer from this: {context}"', {
    parameters: 'question, context',
  }),
  'a prompt of unknown size': python('system = "Rules: " + open("rules.md").read()'),
  'a short default that callers may replace': python('pass', { parameters: 'question, system="Be brief."' }),
  'a short fallback': typescript("const system = (await load()) ?? 'Be brief.';"),
  'a short prompt after unknown tools': python('system = "<100>"', { more: 'tools=registry.all()' }),
  'a short prompt with unknown options': typescript("const system = '<100>';", { more: '...options' }),
  'a prompt that some model would cache': python('system = "<900>"', { model: 'settings.model' }),
  'a prompt that grows in a loop': python('system = "Rules:"\nfor rule in rules:\n    system += "<5>"'),
  'a prompt that another function replaces': typescript('const system = prompt;', {
    top: "let prompt = 'Soon.'; export function load(text) { prompt = text; }",
  }),
  'tools that another function registers': python('system = "<100>"', { top: 'TOOLS = []', more: 'tools=TOOLS' }),
  'another vendor': typescript("const system = '<100>';", { model: "'gpt-5'" }),
  'a history that grows in a loop': `def run():
    messages = [{"role": "user", "content": "Go."}]
    while True:
        messages.append(client.messages.create(model="claude-sonnet-5", cache_control={}, messages=messages))`,
  'a short prefix that a later one covers': tooled(
    `params.tools = []; params.system = [block('Hi', SHORT)]; ${markLastUsers(1)}`,
  ),
  'sorted tools': python('system = RULES\ntools = [TOOLS[name] for name in sorted(set(names))]', {
    more: 'tools=tools',
  }),
  'tools picked by a set': python('system = RULES\ntools = [t for t in TOOLS if t.name in set(names)]', {
    more: 'tools=tools',
  }),
  "JavaScript's sets, which keep their order": typescript('const system = RULES;', {
    more: 'tools: [...new Set(tools)]',
  }),
  'a history cut in large steps': chat('if len(messages) > 60: messages = messages[-KEEP:]'),
  'a history sliced after the breakpoint': chat('messages = messages[-KEEP:]', 'pass'),
  'a history taken apart and put together': chat('messages = messages[:-6] + messages[-6:]'),
  'four breakpoints': tooled(`params.system = [block(a, SHORT), block(b, SHORT)]; ${markLastTool} ${markLastUsers(1)}`),
  'markers on exclusive branches': tooled(
    `if (options.mode === 'a') params.system.push(block(a, SHORT), block(a, SHORT), block(a, SHORT));
     if (options.mode === 'b') params.system.push(block(b, SHORT), block(b, SHORT), block(b, SHORT));`,
  ),
  'markers that are removed again': tooled(
    `params.system = [block(a, SHORT), block(b, SHORT)]; ${markLastTool} ${markLastUsers(2)} for (const old of stale()) delete old.cache_control;`,
  ),
  'one setting for every lifetime': tooled(
    'params.tools = [{ ...a, cache_control: options.long ? LONG : SHORT }]; params.system = [block(b, options.long ? LONG : SHORT)];',
  ),
};

test.each(Object.entries(FAULTS))('finds %s', (_, [code, expected]) => {
  expect(found(code)).toEqual([expected]);
  expect(found(code.replaceAll('\n', '\r\n'))).toEqual([expected]);
});

test.each(Object.entries(HEALTHY))('reads the request and is quiet on %s', (_, code) => {
  expect(sketchesOf(nameOf(code), expand(code)).sketches).not.toEqual([]);
  expect(found(code)).toEqual([]);
});

describe('an edit', () => {
  const before = python('system = RULES + "Be\\tkind to all."');

  test('is underlined in the string, past its escapes', () => {
    expect(found(before.replace('to all', 'to Xall'), before)).toEqual(['edit-loses-cache X']);
  });

  test('is seen in a function that was renamed too, but another prompt is no edit', () => {
    const renamed = before.replace('def ask', 'def answer');
    expect(found(renamed.replace('to all', 'to Xall'), before)).toEqual(['edit-loses-cache X']);
    expect(found(renamed, before)).toEqual([]);
    expect(found(renamed.replace('<2000>', 'other '.repeat(2000)), before)).toEqual([]);
  });

  test('gives its cost as a least figure where the prefix has a hole', () => {
    const holed = expand(python('system = f"Hello {RULES} {name}"'));
    expect(lintCode('app.py', holed.replace('Hello', 'Hi'), holed)[0].message).toMatch(
      /written again.*the least it can be/,
    );
  });

  test.each([
    ['to a comment', before.replace('def ask', '# Asks.\ndef ask')],
    ['to a name', before.replaceAll('RULES', 'POLICY')],
    ['that only splits the string', before.replace('kind to', 'kind" + " to')],
    ['after the breakpoint', before.replace('"content": question', '"content": "Q: " + question')],
    ['that moves the prompt to a file', before.replace('"""<2000>"""', 'open("rules.md").read()')],
    ['that is half typed', before.replace('RULES + "', 'RULES + ("')],
  ])('%s loses nothing', (_, code) => expect(found(code, before)).toEqual([]));
});
