import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatUsd } from '../../../src/core/wording';
import { lintText } from '../support/lint';
import { analysisOf, assistant, at, body, logText, marked, text, user, words } from '../support/requests';

const size = fc.constantFrom(5, 1100, 16_000);
const part = fc.record({ size, word: fc.constantFrom('a', 'b'), isMarked: fc.boolean() });
const parts = fc.array(part, { minLength: 4, maxLength: 4 });
const change = fc.tuple(fc.nat(3), part, fc.constantFrom('size', 'size', 'word', 'isMarked'));

function requestOf(shape) {
  const [rules, question, reply, next] = shape.map(({ size: count, word, isMarked }, index) => {
    const value = words(count, `${word}${index}`);
    return isMarked ? marked(value) : text(value);
  });
  return body({ system: [rules], messages: [user(question), assistant(reply), user(next)] });
}

const editFindings = (after: string, baseline: string, name?: string) =>
  lintText(after, { baseline, name }).filter(({ rule }) => rule === 'edit-loses-cache');

test('the figures of any edit are those of sending each version twice', () => {
  const seen = { dearer: 0, cheaper: 0 };
  fc.assert(
    fc.property(parts, fc.array(change, { minLength: 1, maxLength: 2 }), (shape, changes) => {
      const edited = changes.reduce(
        (all, [index, to, key]) => all.with(index, { ...all[index]!, [key]: to[key] }),
        shape,
      );
      const [before, after] = [requestOf(shape), requestOf(edited)];
      const [finding] = editFindings(JSON.stringify(after), JSON.stringify(before));
      if (!finding) return;
      const { steps } = analysisOf([before, before, after, after].map((request, index) => at(index, request)));
      const [, warm, first, seisMarkeded] = steps;
      const [once, thereafter] = [first!, seisMarkeded!].map(({ cost }) => cost!.input - warm!.cost!.input) as [
        number,
        number,
      ];
      const { message, costUsd, severity } = finding;
      seen[once > 0 ? 'dearer' : 'cheaper']++;
      expect(costUsd).toBeCloseTo(Math.max(0, once), 9);
      expect(severity).toBe(once > 0 ? 'warning' : 'info');
      const said = (usd: number) => `${formatUsd(Math.abs(usd))} ${usd > 0 ? 'more' : 'less'}`;
      expect(message).toContain(said(once));
      if (Math.abs(thereafter) > Math.abs(once) / 50) expect(message).toContain(`${said(thereafter)} on every request`);
      if (once <= 0) expect(message).not.toMatch(/\d more/);
      const count = (fate: string) =>
        Number(new RegExp(`([\\d,]+) tokens? are ${fate}`).exec(message)?.[1]?.replaceAll(',', '') ?? 0);
      expect(count('no longer cached')).toBeLessThanOrEqual(Math.max(0, first!.usage!.input - warm!.usage!.input));
      expect(count('written again')).toBeLessThanOrEqual(first!.usage!.cacheWrite5m);
    }),
    { seed: 20_260_101, numRuns: 100 },
  );
  expect(Math.min(seen.dearer, seen.cheaper)).toBeGreaterThan(2);
});

test('a prompt that many requests of a log share is written again once', () => {
  const log = (word: string, questions: string[]) =>
    logText(
      questions.map((question, index) =>
        at(index, body({ system: [marked(words(3000, word))], messages: [user(question)] })),
      ),
    );
  const costOn = (questions: string[]) =>
    editFindings(log('b', questions), log('a', questions), 'a.jsonl')[0]!.costUsd!;
  expect(costOn(['One', 'Two', 'Three'])).toBeCloseTo(costOn(['One']), 9);
});
