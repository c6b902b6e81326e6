// The log of an application's tests, and changes to that application.
export const WORDS = 'zebra parcel depot route driver label weight refund address courier window pallet'.split(' ');
export function prose(topic: string, sentences: number) {
  let state = Buffer.from(topic).reduce((sum, byte) => (sum * 31 + byte) % 65521, 1);
  const word = () => WORDS[(state = (state * 48271) % 2147483647) % WORDS.length];
  return Array.from({ length: sentences }, () => `Zebra ${Array.from({ length: 9 }, word).join(' ')}.`).join(' ');
}
export const text = (words: string, ttl?: string) => ({
  type: 'text',
  text: words,
  cache_control: ttl ? { type: 'ephemeral', ttl } : undefined,
});

/** The log of a test run. `tests` has the turns of each test. */
export function run({
  tests = [4, 4, 4, 4],
  topic = 'rules',
  rules = 200,
  ttl = '1h',
  historyTtl = '5m',
  model = 'claude-sonnet-5',
  copies = 1,
  window = 100,
  rejectedFrom = 100,
  blocks = (system: string, _test: number) => [system],
  edit = (system: string, _call: number, _test: number) => system,
} = {}) {
  const lines: string[] = [];
  for (const [at, turns] of tests.entries()) {
    const history: object[] = [];
    for (let turn = 0; turn < turns; turn++) {
      const question = prose(`${topic} question ${at} ${turn}`, 3);
      const request = {
        model,
        max_tokens: 100,
        system: blocks(edit(prose(topic, rules), lines.length, at), at).map((words) => text(words, ttl)),
        messages: [...history.slice(-2 * window), { role: 'user', content: [text(question, historyTtl)] }],
      };
      const error = {
        status: 400,
        response: { type: 'error', error: { type: 'invalid_request_error', message: 'No.' } },
      };
      for (let copy = 0; copy < copies; copy++) {
        const timestamp = new Date(Date.UTC(2026, 9, 1, 9, 0, lines.length)).toISOString();
        lines.push(`${JSON.stringify({ timestamp, request, ...(turn >= rejectedFrom && error) })}\n`);
      }
      history.push(
        { role: 'user', content: [text(question)] },
        { role: 'assistant', content: [text(prose(question, 4))] },
      );
    }
  }
  return lines.join('');
}

const lineOf = (system: object[], messages: object[], at: number) =>
  `${JSON.stringify({
    timestamp: new Date(Date.UTC(2026, 9, 1, 9, 0, at)),
    request: { model: 'claude-sonnet-5', max_tokens: 9, system, messages },
  })}\n`;

/** Separate requests, each with one question about a lease. */
export function leases({
  count = 3,
  questions = 3,
  size = 150,
  firstExtra = 0,
  ttl = '5m',
  isQuestionFirst = false,
  takesTurns = false,
  edit = (system: string, _call: number) => system,
} = {}) {
  return Array.from({ length: count * questions }, (_, at) => {
    const [nth, asked] = takesTurns
      ? [at % count, Math.floor(at / count)]
      : [Math.floor(at / questions), at % questions];
    const lease = text(`<lease>\n${prose(`lease ${nth}`, size + (nth === 0 ? firstExtra : 0))}\n</lease>`, ttl);
    const question = text(
      ['Who pays for repairs?', 'May pets stay?', 'How long is the notice?'][asked] ?? prose(`question ${asked}`, 1),
    );
    const content = isQuestionFirst ? [question, lease] : [lease, question];
    return lineOf([text(edit(prose('leases', 20), at))], [{ role: 'user', content }], at);
  }).join('');
}

/** One request for each parcel, after example turns that are the same for all. */
export function examples({
  count = 8,
  parcels = 5,
  ttl = '5m',
  systemTtl = '',
  rules = 20,
  isNamed = false,
  isRotated = false,
} = {}) {
  return Array.from({ length: parcels }, (_, at) => {
    const turns = Array.from({ length: count }, (_, place) => {
      const example = (place + (isRotated ? at : 0)) % count;
      const name = isNamed && place === 0 ? `From ${WORDS[at]}\n` : '';
      return [
        { role: 'user', content: [text(name + prose(`example ${example}`, 20))] },
        { role: 'assistant', content: [text(WORDS[example % WORDS.length], place === count - 1 ? ttl : '')] },
      ];
    });
    const messages = [...turns.flat(), { role: 'user', content: [text(prose(`parcel ${at}`, 10))] }];
    return lineOf([text(prose('sorting', rules), systemTtl)], messages, at);
  }).join('');
}
export const clock = (system: string, call: number) => `Zebra time: 2026-10-01T09:00:${10 + call}Z\n${system}`;
export const tenants = (system: string, _call: number, at: number) => `${system}\n\n${prose(`tenant ${at}`, 30)}`;
export const customer = (system: string, _call: number, at: number) => `Customer: ${WORDS[at]}\n${system}`;
/** The tests take turns among this many tenants. */
export const tenantLast = (count: number) => (system: string, at: number) => [
  system,
  prose(`tenant ${at % count}`, 40),
];
export const tenantFirst = (count: number) => (system: string, at: number) => tenantLast(count)(system, at).reverse();
