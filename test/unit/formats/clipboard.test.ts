import fc from 'fast-check';
import { expect, test } from 'vitest';
import { transcriptTextOf } from '../../../src/core/readers/clipboard/read-copied';
import { ReadError } from '../../../src/core/readers/read-error';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { SEEDED } from '../support/generate';

const BODY = { model: 'claude-sonnet-5', stream: false, messages: [{ role: 'user', content: 'It\'s "é"\n' }] };
const json = JSON.stringify(BODY);
const python = String.raw`{'model': 'claude-sonnet-5', 'stream': False, 'messages': [{'role': 'user', 'content': 'It\'s "\xe9"\n'}]}`;
const curl = 'curl https://api.example.com/v1/messages \\\n  -H "x-api-key: dummy-key" \\\n ';
const inSingleQuotes = `'${json.replaceAll("'", String.raw`'\''`)}'`;

const COPIES = {
  'curl with single quotes': `$ ${curl} -d ${inSingleQuotes} | jq .`,
  'curl with CRLF and --data=': `export KEY=1\n${curl} --data=${inSingleQuotes}`.replaceAll('\n', '\r\n'),
  'curl with double quotes': `${curl} --json "${json.replace(/["\\]/g, '\\$&')}"`,
  'curl from a browser': `${curl} --data-raw $'${json.replace(/['\\]/g, '\\$&')}'`,
  'curl for cmd': `curl ^"https://api.example.com^" ^\n --data-raw ^"${json.replace(/["\\]/g, '^\\^$&').replace(/[{}[\]]/g, '^$&')}^"`,
  'curl with a here-document': `${curl} -d @- <<'EOF'\n${json}\nEOF`,
  'a Python dict': python,
  'a Python dict in a fence': `\`\`\`python\nbody = ${python}  # sent\n\`\`\``,
  'a Python call': `client.messages.create(\n model="claude-sonnet-5", stream=False, top_k=NOT_GIVEN,\n messages=[dict(role="user", content=("It's " """"é"\n"""))],\n)`,
  "the Python SDK's debug line": `[2026-12-01 09:00:00 - anthropic._base_client:452 - DEBUG] Request options: {'method': 'post', 'timeout': Timeout(connect=5.0), 'files': None, 'json_data': ${python}}`,
  'Python bytes': `send: b'${json.replace(/['\\]/g, '\\$&').replace('é', String.raw`\xc3\xa9`)}'`,
  'a JavaScript object': `await client.messages.create({\n model: 'claude-sonnet-5', // cheap\n stream: false, top_k: undefined,\n messages: [{ role: 'user' as const, content: "It's " + \`"é"\n\` },],\n});`,
  'a quoted string': JSON.stringify(json),
  'a quoted, indented string': JSON.stringify(JSON.stringify(BODY, null, 2)),
  'a string quoted twice': JSON.stringify(JSON.stringify(json)),
  'a log prefix': `2026-12-01T09:00:00Z [INFO] (worker {3}) it's sending body=${json} took=3ms`,
  'a log prefix with bare quotes': `INFO body="${json}"`,
  'a structured log line': JSON.stringify({ level: 'info', msg: `sending ${json}` }),
};

test.each(Object.entries(COPIES))('%s gives the body', (_, copied) => {
  expect(JSON.parse(transcriptTextOf(copied))).toEqual(BODY);
});

test('of the headers of a curl command, only the betas are kept', () => {
  const text = transcriptTextOf(`${curl} -H 'anthropic-beta: a, b' -d ${inSingleQuotes}`);
  expect(JSON.parse(text)).toEqual({ ...BODY, betas: ['a', 'b'] });
});

test('several lines of a log give a request each', () => {
  expect(readTranscript(transcriptTextOf(`[a] ${json}\n[b] done\n[c] ${python}\n`)).calls).toHaveLength(2);
});

test.each([`// mine\n${json}`, `${json}\n${json}\n`, json.slice(0, -9)])(
  'JSON, whole or not, is left as it is: %j',
  (text) => {
    expect(transcriptTextOf(text)).toBe(text);
  },
);

test.each([
  ["{'model': 'm',\n 'messages': history}", 'line 2, column 14: "history" is code'],
  ["{model: 'm', messages}", 'line 1, column 14: "messages" is code'],
  ["{model: 'm', system: `It is ${now()}`}", 'column 29: "${now()}" is code'],
  ["{'model': 'm', 'system': f'It is {now}'}", 'column 34: "{now}" is code'],
  ["{model: 'm', messages: [ [Object] ] }", 'a part was left out'],
  ["```\n{'model': 'm', 'system': 'Be\n```", 'line 2, column 26: this string is not closed'],
  [`${curl} -d '{"model": "m"\n "messages": []}'`, 'line 4, column 12: a comma or } is missing'],
  [`${curl} -d @body.json`, 'line 3, column 6: the body is in the file body.json'],
  [`${curl} -d "$(make-body)"`, 'never run'],
  ['curl https://api.example.com/v1/models', 'has no body'],
  ['Some [notes] about {things}', 'holds no request body'],
])('%j is refused with the place and the reason', (copied, message) => {
  expect(() => transcriptTextOf(copied)).toThrow(message);
});

test('damaged text is converted or refused', () => {
  const piece = fc.constantFrom('', "'", '"', '`', '\\', '{', ']', '(', '\n', '$', '^', '\\u{ffffff}', '#');
  fc.assert(
    fc.property(fc.constantFrom(...Object.values(COPIES)), fc.nat(), fc.nat(9), piece, (text, place, length, put) => {
      const index = place % text.length;
      try {
        expect(transcriptTextOf(text.slice(0, index) + put + text.slice(index + length))).toMatch(/[[{]/);
      } catch (error) {
        expect(error).toBeInstanceOf(ReadError);
      }
    }),
    { ...SEEDED, numRuns: SEEDED.numRuns * 20 },
  );
});
