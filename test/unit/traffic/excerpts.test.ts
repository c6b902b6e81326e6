// A skim that skips the content of lines finds what one that parses every line finds.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Excerpts } from '../../../src/core/readers/logs/claude-code/excerpts';
import { ClaudeCodeSkim } from '../../../src/core/readers/logs/claude-code/skim';
import { scanLines } from '../../../src/node/scan-lines';
import { usage } from '../support/claude-code';
import { SEEDED } from '../support/generate';
import { START_MS } from '../support/requests';

const scan = (lines: string[], onLine) => scanLines([Buffer.from(lines.join('\n'))] as never, { onLine });
const findings = (skim: ClaudeCodeSkim) => [
  [...skim.byReplyId],
  skim.brokenLines,
  skim.compactionUuids,
  skim.lineHashes(),
];

const TIME = '2026-01-01T00:00:00.000Z';
/** Content that looks like the fields around it. */
const blocksOf = (text: string) => ({
  text: [{ type: 'text', text }],
  search: [
    { type: 'text', text },
    { type: 'tool_use', id: 't', name: 'ToolSearch', input: {} },
  ],
  lookalike: [{ type: 'tool_use', input: { text, content: [1], stop_reason: 'x', uuid: 'no', timestamp: TIME } }],
  quoted: [
    { type: 'text', text: JSON.stringify({ parentUuid: 'x', content: [text], stop_reason: 1, usage: usage(1, 1) }) },
  ],
  fallback: [{ type: 'fallback', trigger: { category: 'bio' }, text }],
});

const anyLine = fc.record({
  kind: fc.constantFrom('reply', 'reply', 'same reply', 'same reply', 'user', 'user', 'error', 'boundary', 'tools'),
  blocks: fc.constantFrom(...Object.keys(blocksOf(''))),
  text: fc.constantFrom('', 'é'.repeat(150), 'word '.repeat(150), '日本語 '.repeat(900)),
  output: fc.constantFrom(5, 5, 5, 90),
  back: fc.constantFrom(1, 1, 1, 2),
  isOldOrder: fc.boolean(),
  isCut: fc.constantFrom(false, false, false, false, false, true),
});

function linesOf(drawn): string[] {
  let id = 0;
  const first = { kind: 'reply', blocks: 'text', text: '', output: 1, back: 1 };
  const texts = [first, ...drawn].map(({ kind, blocks, text, output, back, isOldOrder, isCut }, nth) => {
    if (kind === 'reply') id++;
    const content = blocksOf(text)[blocks];
    const billed = usage(id * 100, 100, output);
    const iterations = [
      { ...usage(0, 7, 0), type: 'message', model: 'claude-fable-5' },
      { ...billed, type: 'fallback_message' },
    ];
    const message = {
      model: 'claude-opus-4-7',
      id: `m${id}`,
      role: 'assistant',
      content,
      stop_reason: 'end_turn',
      usage: blocks === 'fallback' ? { ...billed, iterations } : billed,
    };
    const own = {
      user: { type: 'user', message: { role: 'user', content } },
      boundary: { type: 'system', subtype: 'microcompact_boundary', content: text },
      tools: { attachment: { type: 'deferred_tools_delta', text }, type: 'attachment' },
    }[kind] ?? { message, type: 'assistant' };
    const place = { uuid: `u${nth}`, timestamp: new Date(START_MS + nth * 1000).toISOString() };
    const about = { sessionId: 's', version: `2.1.${id >> 1}`, ...(kind === 'error' && { isApiErrorMessage: true }) };
    const fields = isOldOrder ? { ...about, ...own, ...place } : { ...own, ...place, ...about };
    const line = JSON.stringify({ parentUuid: `u${nth - back}`, isSidechain: false, ...fields });
    // A writer that was killed leaves half a line, and the next one follows without a break.
    return isCut ? line.slice(0, line.length >> 1) : `${line}\n`;
  });
  return texts.join('').split('\n');
}

test('excerpts give the same calls as whole lines, whatever the content and the order of fields', () =>
  fc.assert(
    fc.asyncProperty(fc.array(anyLine, { minLength: 8, maxLength: 30 }), async (drawn) => {
      const [lines, quick, plain] = [linesOf(drawn), new ClaudeCodeSkim('a'), new ClaudeCodeSkim('a')];
      await scan(lines, (line) => quick.addLine(line));
      for (const line of lines) plain.addText(line);
      expect(findings(quick)).toEqual(findings(plain));
    }),
    SEEDED,
  ));

test('the content of a long reply or tool result is not decoded', async () => {
  const long = { blocks: 'text', text: 'word '.repeat(2000), output: 5, back: 1 };
  const [excerpts, records]: [Excerpts, unknown[]] = [new Excerpts(), []];
  const lines = linesOf([
    { ...long, kind: 'reply' },
    { ...long, kind: 'user' },
  ]);
  await scan(lines.slice(1), (line) => records.push(excerpts.of(line)));
  expect(records).toMatchObject([{ uuid: 'u1', message: { id: 'm2', content: [] } }, { uuid: 'u2' }]);
  expect(JSON.stringify(records)).not.toContain('word');
});
