// Files as people save them, and files that are damaged.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SettingsError } from '../../../src/core/readers/versioned-file';
import { comparePolicies } from '../../../src/core/replay/compare/compare';
import { prepareTraffic } from '../../../src/core/traffic/traffic';
import { replay } from '../../../src/core/replay/replay';
import { parseRecipe, specOfSteps } from '../../../src/core/recipes/recipe-file';
import { parsePolicy, PolicySpecError } from '../../../src/core/policies/spec';
import { slotsOf } from '../../../src/core/providers/layout';
import { LogReader } from '../../../src/core/readers/log-reader';
import { readDocument } from '../../../src/core/readers/read-document';
import { LIMITS, ReadError } from '../../../src/core/readers/read-error';
import { readTranscript } from '../../../src/core/readers/read-transcript';
import { parseTimestamp } from '../../../src/core/readers/timestamp';
import { lint } from '../../../src/core/rules/lint';
import { analyze } from '../../../src/core/stepper/analyze';
import { rangeOf } from '../../../src/core/transcript';
import { finish } from '../../../src/core/work';
import { cuts, damaged, isLog, PIECES, recordsOf, retyped, spliced, VALUES } from '../support/damage';
import { ALL_TEXTS, harEntry, NATIVE } from '../support/formats';
import { policySpec, SEEDED } from '../support/generate';
import { YAML_CASSETTE } from '../support/traces';
import { analysisOf, at, body, chat, estimating, logText, START_MS, user } from '../support/requests';

const figuresOf = (text: string) =>
  analysisOf(text).steps.map(({ recorded, predicted, miss, layout }) => [
    recorded,
    predicted,
    miss?.cause,
    layout.request.timeMs,
  ]);

describe.each(Object.entries(ALL_TEXTS))('%s', (_, text) => {
  const forms = {
    'a BOM and CRLF': `\uFEFF${text.replaceAll('\n', '\r\n')}`,
    'blank lines': `\n \n${text.replaceAll('\n', '\n\n')}\n\n`,
    'a code fence': `\`\`\`json\n${text}\n\`\`\`\n`,
    'no final line break': text.trimEnd(),
    'token counts written as text': text.replace(/("\w*(?:[tT]okens|TokenCount)": ?)(\d+)/g, '$1"$2"'),
    ...(isLog(text)
      ? {
          'a cut-off last line': text + text.trim().split('\n').at(-1)!.slice(0, 40),
          'a pretty-printed list': JSON.stringify(recordsOf(text), null, 2),
          'pretty-printed records in a row': recordsOf(text)
            .map((record) => JSON.stringify(record, null, 2))
            .join('\n'),
          'two records on one line': text.replace(/\}\n\{(?![^]*\}\n\{)/, '}{'),
        }
      : { 'comments and one line': `/* saved */ ${JSON.stringify(JSON.parse(text))} // end` }),
  };
  test.each(Object.entries(forms))('gives the same figures with %s', (_, saved) =>
    expect(figuresOf(saved)).toEqual(figuresOf(text)),
  );
});

test.each([
  '2026-12-01T09:00:00Z',
  '2026-12-01t09:00:00z',
  '2026-12-01 09:00:00',
  '2026/12/01 9:00 AM',
  '2026-12-01T10:30:00.000000+01:30',
  '2026-12-01 04:00:00 -0500',
  '20261201T090000Z',
  'Tue, 01 Dec 2026 09:00:00 GMT',
  'December 1, 2026 09:00',
  START_MS,
  START_MS / 1000,
  String(START_MS),
  START_MS * 1000,
])('%j is one and the same time', (written) => {
  expect(parseTimestamp(written)).toBe(START_MS);
});

test('an ambiguous date is reported, not guessed', () => {
  const { problems, calls: requests } = readTranscript(logText([{ timestamp: '01/02/2026 09:00', request: NATIVE }]));
  expect([requests[0].timeMs, problems[0].message]).toEqual([
    null,
    expect.stringContaining('"01/02/2026 09:00" is ambiguous'),
  ]);
});

test('a broken line costs that line only, and is reported with its position', () => {
  const line = logText([NATIVE]);
  const { calls: requests, problems } = readTranscript(`${line}{"request": oops}\n${line}`);
  expect(requests).toHaveLength(2);
  expect(problems).toMatchObject([{ range: { start: { line: 2, column: 13 } } }]);
});

test('a captured call whose body was cut off is reported, and other traffic is not', () => {
  const whole = harEntry(NATIVE, {});
  const like = (fields) => ({
    ...whole,
    request: { ...whole.request, postData: { text: '{"model": "cl' }, ...fields },
  });
  const entries = [whole, like({}), like({ method: 'OPTIONS' }), like({ url: 'https://example.com/events' })];
  const { calls: requests, problems } = readTranscript(JSON.stringify({ log: { entries } }));
  expect([requests.length, problems.map(({ message }) => message)]).toEqual([
    1,
    [expect.stringContaining('no whole request')],
  ]);
});

test('a half-typed body is a syntax error at its place', () => {
  const typed = JSON.stringify(NATIVE, null, 2).replace('"max_tokens": 1024,', '"max_tokens": 1024');
  expect(() => readTranscript(typed)).toThrow(
    expect.objectContaining({ kind: 'syntax', position: expect.objectContaining({ line: 4 }) }),
  );
});

test('a log read in pieces of any size is the log read whole', () => {
  const text = logText([1, 2, 3].map((turns) => at(turns, chat(turns, { systemWords: 5, turnWords: 4 }))));
  const summary = ({ calls }) => calls.map(({ request: { history, source } }) => [history.hash, rangeOf(source)]);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 900 }), (size) => {
      const reader = new LogReader();
      for (let start = 0; start < text.length; start += size) {
        reader.append(text.slice(start, start + size));
        if (start > text.indexOf('\n')) reader.snapshot();
      }
      expect(summary(reader.finish())).toEqual(summary(readTranscript(text)));
    }),
    SEEDED,
  );
});

describe('limits', () => {
  const nested = (depth: number) =>
    JSON.stringify(body({ messages: [user({ type: 'x', deep: 0 })] })).replace(
      '"deep":0',
      `"deep":${'['.repeat(depth)}${']'.repeat(depth)}`,
    );

  test('nesting is read up to the limit, and refused past it', () => {
    expect(analysisOf(nested(LIMITS.nestingDepth - 10)).steps).toHaveLength(1);
    for (const text of [nested(LIMITS.nestingDepth), nested(200_000), '['.repeat(200_000)])
      expect(() => readTranscript(text)).toThrow('limit of 500 levels');
  });

  test('a line past the limit is refused', () => {
    expect(() => new LogReader().append('x'.repeat(LIMITS.lineCharacters + 1))).toThrow(
      'limit of 100,000,000 characters',
    );
  });
});

describe('fuzzing', () => {
  const texts = {
    ...ALL_TEXTS,
    'a.yaml': YAML_CASSETTE,
    'a.prompty': '---\nmodel:\n  id: claude-sonnet-5\n---\nsystem:\nHi {{name}}\nuser:\n{{q}}\n',
    'a.prompt.yml':
      'model: claude-sonnet-5\nmessages:\n  - role: system\n    content: >\n      Hi {{name}}\n  - role: user\n    content: "a\\n{{q}}"\n',
  };
  function survives(name: string, text: string) {
    let transcript;
    try {
      transcript = readDocument(text, name);
    } catch (error) {
      if (error instanceof ReadError) return;
      throw error;
    }
    const analysis = analyze(transcript, estimating());
    const findings = lint(analysis);
    const blockRanges = analysis.steps.flatMap(({ layout }) =>
      slotsOf(layout).flatMap(({ block }) => (block.source ? rangeOf(block.source) : [])),
    );
    const spans = [
      ...[...blockRanges, ...findings.map(({ range }) => range)].map(({ start, end }) => [start.offset, end.offset]),
      ...findings
        .flatMap((finding) => finding.fixes(text))
        .flatMap(({ edits }) => edits.map(({ startOffset, endOffset }) => [startOffset, endOffset])),
    ];
    expect(spans.filter(([start, end]) => !(start >= 0 && start <= end && end <= text.length))).toEqual([]);
    const { policies } = finish(
      comparePolicies(prepareTraffic(transcript, analysis.engine), [parsePolicy('token-window:budget=5+all-trims')]),
    );
    expect(Object.values(policies[0].usage).filter((count) => !(count >= 0 && Number.isFinite(count)))).toEqual([]);
  }
  const runs = { ...SEEDED, numRuns: SEEDED.numRuns * 10 };

  test('damaged text is read or refused, and every range is inside it', () => {
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(texts)), cuts(PIECES), (name, changes) =>
        survives(name, spliced(texts[name], changes)),
      ),
      runs,
    );
  });

  test('so is valid JSON with a value of the wrong type', () => {
    fc.assert(
      fc.property(
        fc.constantFrom(...Object.keys(ALL_TEXTS)),
        fc.nat(),
        fc.constantFrom(...VALUES),
        (name, nth, value) => survives(name, retyped(texts[name], nth, value)),
      ),
      runs,
    );
  });

  test('a damaged recipe file is refused with a place inside it, or can be replayed', () => {
    const steps = [
      'stable-tools',
      'move-volatile:perCall=Now: *',
      'breakpoints:system=1h,last=5m',
      'token-window:budget=9',
    ].map((spec) => ({ title: spec, spec, appliedBy: 'library' }));
    const recipe = JSON.stringify({ version: 1, steps }, null, 2);
    expect(parseRecipe(recipe).steps).toHaveLength(4);
    const traffic = prepareTraffic(readTranscript(ALL_TEXTS['claude-code']), estimating());
    fc.assert(
      fc.property(damaged(recipe, ['+', '=', '*']), (text) => {
        let spec;
        try {
          spec = specOfSteps(parseRecipe(text).steps);
        } catch (error) {
          if (!(error instanceof SettingsError)) throw error;
          expect(error.problem.range.end.offset).toBeLessThanOrEqual(text.length);
          return;
        }
        expect(replay(traffic, parsePolicy(spec)).costUsd).toBeGreaterThan(0);
      }),
      runs,
    );
  });

  test('a damaged policy spec is parsed, or refused with its own error', () => {
    fc.assert(
      fc.property(
        policySpec,
        cuts(['', '+', ':', ',', '=', '-1', '1e9', 'k', ' ', 'constructor', '__proto__']),
        (spec, changes) => {
          try {
            expect(parsePolicy(spliced(spec, changes)).steps.length).toBeGreaterThan(0);
          } catch (error) {
            expect(error).toBeInstanceOf(PolicySpecError);
          }
        },
      ),
      runs,
    );
  });
});
