// The files that the release is run on.
import { assistant, marked, marker, prose, text, thinking, tool, toolTurn, user } from '../traffic.mjs';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const range = (length) => [...Array(length).keys()];
const linesOf = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

export const chat = {
  model: 'claude-sonnet-5',
  max_tokens: 512,
  system: 'You track parcels.',
  messages: [
    ...range(6).flatMap((turn) => [
      { role: 'user', content: prose(`Order PO-773${turn}-B, café 📦`, 10) },
      { role: 'assistant', content: prose(turn === 5 ? 'About PO-7731-B' : `Answer ${turn}`, 10) },
    ]),
    { role: 'user', content: 'Thank you.' },
  ],
};

const agent = {
  model: 'claude-opus-4-7',
  max_tokens: 2048,
  stream: true,
  metadata: { user_id: 'customer-1' },
  stop_sequences: ['END'],
  thinking: { type: 'adaptive' },
  output_config: { effort: 'high' },
  tool_choice: { type: 'auto' },
  tools: [
    { type: 'custom', ...tool('search') },
    { ...tool('track'), cache_control: { ...marker, ttl: '1h' } },
  ],
  system: [text('You track parcels.'), marked(prose('Rules', 100))],
  messages: [...range(4).flatMap((turn) => toolTurn(turn, 20)), user(marked('Thank you.'))],
};

/** The spellings and block types that a hash could treat differently. */
const media = {
  model: 'claude-haiku-4-5',
  max_tokens: 4096,
  cache_control: marker,
  thinking: { type: 'enabled', budget_tokens: 2000 },
  tools: [tool('search')],
  messages: [
    user(
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXEL } },
      {
        type: 'document',
        title: 'Terms',
        source: { type: 'text', media_type: 'text/plain', data: prose('Terms', 20) },
      },
      text('Where is parcel 1?', { citations: null }),
    ),
    assistant(
      { type: 'redacted_thinking', data: 'cmVkYWN0ZWQ=' },
      { type: 'tool_use', id: 'toolu_a', name: 'search', input: { query: 'a', limit: 1 }, caller: { type: 'direct' } },
      { type: 'tool_use', id: 'toolu_b', name: 'search', input: { limit: 1.5, query: 'b' } },
    ),
    user(
      { type: 'tool_result', tool_use_id: 'toolu_a', is_error: false, content: [text(prose('Found', 20))] },
      { type: 'tool_result', tool_use_id: 'toolu_b', is_error: true, content: 'No such parcel.' },
    ),
    assistant(thinking('One was found.'), text(prose('Answer', 20))),
    user(text(prose('More', 20))),
    assistant(text('Noted.')),
    user(text('Thank you.')),
  ],
};

const withSystemMessage = {
  ...chat,
  model: 'claude-opus-5-5',
  messages: [
    ...chat.messages.slice(0, 3),
    { role: 'system', content: 'Be brief.' },
    ...chat.messages.slice(3, 7),
    { role: 'system', content: 'Be kind.' },
  ],
};

const openAiChat = {
  model: chat.model,
  messages: [
    { role: 'system', content: chat.system },
    ...chat.messages.slice(0, 2),
    { role: 'user', content: 'Look it up.' },
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'call_1', type: 'function', function: { name: 'search', arguments: '{"query":"a"}' } }],
    },
    { role: 'tool', tool_call_id: 'call_1', content: prose('Found', 20) },
    ...chat.messages.slice(3, 7),
  ],
};

export const usageOf = (read, written) => ({
  input_tokens: 3,
  cache_read_input_tokens: read,
  cache_creation_input_tokens: written,
  cache_creation: { ephemeral_5m_input_tokens: written, ephemeral_1h_input_tokens: 0 },
  output_tokens: 20,
});

/** Twelve requests with a pause of two hours, then a subagent's unfinished reply and a broken line. */
function claudeCodeLog() {
  const lines = [];
  const add = (fields) => {
    const at = lines.length;
    const timestamp = new Date(Date.UTC(2026, 9, 1, at < 16 ? 9 : 11, 0, at)).toISOString();
    lines.push({
      parentUuid: at ? `u${at - 1}` : null,
      isSidechain: false,
      sessionId: 's',
      uuid: `u${at}`,
      timestamp,
      ...fields,
    });
  };
  const reply = (id, content, usage) => ({
    id,
    model: agent.model,
    role: 'assistant',
    content,
    stop_reason: 'end_turn',
    usage,
  });
  range(6)
    .flatMap((turn) => toolTurn(10 + turn, 20))
    .forEach(({ role, content }, index) => {
      const cached = 20_000 + 100 * index;
      const usage = index % 16 === 1 ? usageOf(0, cached + 200) : usageOf(cached, 200);
      add({ type: role, message: role === 'user' ? { role, content } : reply(`msg_${index}`, content, usage) });
    });
  const message = { ...reply('msg_nested', [text('Looking.')], usageOf(0, 9000)), stop_reason: null };
  add({
    type: 'progress',
    data: {
      type: 'agent_progress',
      agentId: 'a1',
      message: { type: 'assistant', timestamp: lines.at(-1).timestamp, message },
    },
  });
  return `${linesOf(lines)}{"type":"assistant","message":{"usage":{"input_tokens":\n{"type":"summary","summary":"Parcels"}\n`;
}

const probesFor = (evidence, ...others) => ({
  version: 1,
  probes: [{ question: 'What was asked about?', evidence, answer: 'paid' }, ...others],
});

const configuration = {
  $schema: './node_modules/prefix-lens/schemas/config.schema.json',
  version: 1,
  include: ['*.json'],
  exclude: ['drafts/**'],
  prompts: ['prompts/*.md'],
  defaultModel: 'claude-opus-4-7',
  fallbackModels: ['claude-haiku-4-5'],
  rules: {
    'below-minimum': 'error',
    'context-window-exceeded': 'warning',
    'too-many-breakpoints': 'off',
    prefill: 'info',
  },
  ignore: { 'examples/one.json': ['below-minimum'], 'examples/all.json': ['*'] },
  models: {
    'support-large': { treatAs: 'claude-opus-4-7' },
    'in-house': {
      price: { input: 1e6, output: 1e6, cacheWrite5m: 1e6, cacheWrite1h: 1e6, cacheRead: 1e6 },
      minimumTokens: 1,
      contextWindowTokens: 5,
    },
  },
  policies: { production: 'cap-tool-results+sliding-window:turns=2' },
};

const short = {
  model: 'claude-sonnet-5',
  max_tokens: 64,
  system: [marked('Be brief.')],
  messages: [user(text('Hello.'))],
};
const fiveMarkers = { ...short, messages: [user(...range(4).map((note) => marked(`Note ${note}`)))] };

export const inputs = {
  'chat.json': chat,
  'chat.probes.json': {
    $schema: './node_modules/prefix-lens/schemas/probes.schema.json',
    ...probesFor(
      'Order PO-7730-B',
      { question: 'Which order came third?', evidence: 'Order PO-7732-B', answer: 'PO-7732-B', request: 5 },
      { question: 'Who signed?', evidence: 'words that nobody said', answer: 'nobody' },
    ),
  },
  'agent.json': agent,
  'agent.probes.json': probesFor('parcel 1?'),
  'agent-edited.json': { ...agent, system: agent.system.with(0, text('You sell parcels.')) },
  'media.json': media,
  'media.probes.json': probesFor('parcel 1?'),
  'system-message.json': withSystemMessage,
  'system-message.probes.json': probesFor('Order PO-7730-B'),
  'openai-chat.json': openAiChat,
  'session.jsonl': claudeCodeLog(),
  'session.probes.json': probesFor('parcel 11?'),
  'recorded.probes.json': probesFor('Order PO-7730-B'),
  'state.md': 'carrier: Northwind\n',
  'short.json': short,
  'rejected.json': fiveMarkers,
  'unknown-model.json': { ...chat, model: 'claude-unheard-of-9' },
  'unreadable/short.json': short,
  'unreadable/deep.json': `{"model":"claude-sonnet-5","usage":{"input_tokens":1},"messages":[{"role":"user","content":${'['.repeat(2000)}${']'.repeat(2000)}}]}`,
  'configured/prefix-lens.config.json': `// Comments are allowed.\n${JSON.stringify(configuration, null, 2)}\n`,
  'configured/short.json': short,
  'configured/five-markers.json': fiveMarkers,
  'configured/no-model.json': { ...short, model: undefined },
  'configured/alias.json': { ...short, model: 'support-large' },
  'configured/in-house.json': { ...short, model: 'in-house' },
  'configured/not-included.jsonl': linesOf([{ request: short }]),
  'configured/drafts/short.json': short,
  'configured/examples/one.json': short,
  'configured/examples/all.json': short,
  'configured/prompts/system.md': 'Be brief.\n',
};
