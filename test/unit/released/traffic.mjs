// Requests that are too long to store. The release was run on these too, so they must stay as they are.
export const marker = { type: 'ephemeral' };
export const text = (words, more) => ({ type: 'text', text: words, ...more });
export const marked = (words) => text(words, { cache_control: marker });
export const user = (...content) => ({ role: 'user', content });
export const assistant = (...content) => ({ role: 'assistant', content });
export const thinking = (words) => ({ type: 'thinking', thinking: words, signature: btoa(words.slice(0, 12)) });
export const prose = (topic, sentences) =>
  `${topic}: ${'The parcel left the depot and is on its way. '.repeat(sentences)}`.trim();
export const tool = (name) => ({
  name,
  description: `Runs ${name}.`,
  input_schema: { type: 'object', properties: { query: { type: 'string' }, limit: { type: 'number' } } },
});

/** One user turn: a question, a tool call with its result, and the answer. */
export function toolTurn(turn, sentences) {
  const id = `toolu_${turn}`;
  const input = { query: `parcel ${turn}`, limit: 5 };
  return [
    user(text(`Where is parcel ${turn}?`)),
    assistant(thinking(prose(`Plan ${turn}`, 2)), { type: 'tool_use', id, name: turn % 2 ? 'track' : 'search', input }),
    user({ type: 'tool_result', tool_use_id: id, content: prose(`Result ${turn}`, sentences) }),
    assistant(text(`Parcel ${turn} is on its way.`)),
  ];
}

/** Long enough to pass every policy's default trigger, with results of many sizes. */
export function longConversation() {
  const turns = Array.from({ length: 48 }, (_, turn) => toolTurn(turn, turn % 2 ? 20 + turn : 400 + 20 * turn));
  return {
    model: 'claude-opus-4-8',
    max_tokens: 1024,
    thinking: { type: 'adaptive' },
    cache_control: marker,
    tools: [tool('search'), tool('track')],
    system: [marked(prose('Rules', 400))],
    messages: [...turns.flat(), user(text('Thank you.'))],
  };
}

/** By cause, a request log whose last request misses the cache for that cause. */
export function missLogs() {
  const exchange = (turn) => [
    user(text(prose(`Question ${turn}`, 100))),
    assistant(text(prose(`Answer ${turn}`, 100))),
  ];
  const history = [0, 1, 2].flatMap(exchange);
  const system = (opening) => [marked(`${opening}\n${prose('Rules', 400)}`)];
  const base = {
    model: 'claude-opus-4-7',
    max_tokens: 4096,
    tools: [tool('search'), tool('track')],
    system: system('You track parcels.'),
  };
  const last = prose('Question 3', 100);
  const first = (messages = history) => ({ ...base, messages: [...messages, user(marked(last))] });
  const second = (messages = history, ...added) => ({
    ...base,
    messages: [...messages, user(text(last)), assistant(text('Soon.')), user(...added, marked('And then?'))],
  });
  const logOf = (requests, gapSeconds = 10, responses = []) =>
    requests
      .map((request, index) => {
        const timestamp = new Date(Date.UTC(2026, 9, 1, 9, 0, index * gapSeconds)).toISOString();
        return `${JSON.stringify({ timestamp, request, response: responses[index] })}\n`;
      })
      .join('');
  const changed = (after, before) =>
    logOf([
      { ...first(), ...before },
      { ...second(), ...after },
    ]);
  const billed = (id, written, content = [text('Soon.')]) => ({
    id,
    type: 'message',
    role: 'assistant',
    model: base.model,
    content,
    usage: { input_tokens: 3, cache_creation_input_tokens: written, cache_read_input_tokens: 0, output_tokens: 5 },
  });
  const { properties } = tool('search').input_schema;
  const reordered = { type: 'object', properties: { limit: properties.limit, query: properties.query } };
  const thought = history.with(1, assistant(thinking('Look it up.'), ...history[1].content));
  const compacted = [history[0], assistant({ type: 'compaction', content: prose('So far', 50) }, text('Go on.'))];
  const loop = [0, 1, 2].flatMap((turn) => toolTurn(turn, 200));
  const clearing = (value) => ({
    context_management: {
      edits: [
        {
          type: 'clear_tool_uses_20250919',
          trigger: { type: 'tool_uses', value },
          keep: { type: 'tool_uses', value: 1 },
        },
      ],
    },
  });
  const timed = (request, time) => ({
    ...request,
    messages: request.messages.with(-1, user(text(request.messages.at(-1).content[0].text), marked(`Time: ${time}`))),
  });
  return {
    'ttl-expired': logOf([first(), second()], 900),
    'model-changed': changed({ model: 'claude-sonnet-5' }),
    'tools-changed': changed({ tools: [...base.tools, tool('refund')] }),
    'tool-order-changed': changed({ tools: base.tools.toReversed() }),
    'key-order-changed': changed({ tools: base.tools.with(0, { ...tool('search'), input_schema: reordered }) }),
    'system-changed': changed({ system: system('You sell parcels.') }),
    'volatile-value': changed(
      { system: system('Now: 2026-10-01T09:00:10Z') },
      { system: system('Now: 2026-10-01T09:00:00Z') },
    ),
    'summary-in-system': changed({
      system: [marked(`${base.system[0].text}\n\nSummary of the conversation so far: late.`)],
    }),
    'thinking-changed': changed({ thinking: { type: 'adaptive' } }),
    'effort-changed': changed({ output_config: { effort: 'low' } }, { output_config: { effort: 'high' } }),
    'parameter-changed': changed({ tool_choice: { type: 'any' } }),
    'history-trimmed': logOf([first(), second(history.slice(2))]),
    'history-rewritten': logOf([first(), second(history.with(1, assistant(text('Shortened.'))))]),
    'thinking-dropped': logOf(
      [first(thought), second()].map((request) => ({ ...request, thinking: { type: 'adaptive' } })),
    ),
    'context-cleared': logOf(
      [first(loop), first([...loop, user(text(last)), ...toolTurn(3, 200).slice(1)])].map((request) => ({
        ...request,
        ...clearing(3),
      })),
    ),
    'volatile-breakpoint': logOf([timed(first(), '09:00:00'), timed(second(), '09:00:10')]),
    'lookback-exceeded': logOf([
      first(),
      second(history, ...Array.from({ length: 30 }, (_, note) => text(`Note ${note}`))),
    ]),
    'breakpoint-removed': changed({
      system: base.system[0].text,
      messages: second().messages.with(-1, user(text('And then?'))),
    }),
    'side-call': logOf([first(), { ...second(), tools: undefined, system: 'Summarise this conversation.' }, second()]),
    compaction: changed({ messages: second().messages.with(-2, compacted[1]) }),
    'compaction-dropped': logOf([first(compacted), second(compacted.with(1, assistant(text('Go on.'))))]),
    unexplained: logOf([first(), second()], 10, [billed('msg_0', 16_000), billed('msg_1', 16_020)]),
  };
}
