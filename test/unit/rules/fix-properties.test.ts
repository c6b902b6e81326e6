// Files with several faults at once. Each fix that is offered is judged here from its result alone.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEdits } from '../../../src/core/rules/fixes/json-edits';
import { finish } from '../../../src/core/work';
import { planBreakpoints } from '../../../src/service/editor/breakpoint-plan';
import { RULES } from '../../../src/core/rules/registry';
import { SEEDED } from '../support/generate';
import { lintText } from '../support/lint';
import {
  analysisOf,
  assistant,
  body,
  call,
  logText,
  marked,
  marker,
  result,
  text,
  thinking,
  tool,
  user,
  words,
} from '../support/requests';

const INSTRUCTIONS = ['Be kind.', `${words(1100, 'Rule')}.`];

/** Each changes the nth request of a healthy chat, in which `last` is the last message. */
const FAULTS = {
  clock: ({ system }, nth) => (system[0].text = `Today is 2026-01-0${nth + 1}. ${system[0].text}`),
  summary: ({ system }, nth) => (system[0].text = `## Task state\nStep ${nth}.\n\n## Rules\n${system[0].text}`),
  toolOrder: ({ tools }, nth) => nth % 2 === 1 && tools.reverse(),
  emptySystem: ({ system }) => system.push(marked('')),
  emptyBlock: ({ messages }) => messages[0].content.push(text('')),
  emptyLast: ({ messages }) => messages.push(assistant('Well?'), user('')),
  orphan: ({ messages }) => messages[0].content.unshift(result('gone')),
  unanswered: ({ messages }) => messages.splice(1, 0, assistant(call('a')), user('Stop')),
  markedThinking: ({ messages }) => messages.splice(1, 0, assistant(marked(thinking('hm')), 'So'), user('Go')),
  unsignedThinking: ({ messages }) =>
    messages.splice(1, 0, assistant({ type: 'thinking', thinking: 'x' }, 'So'), user('Go')),
  staleThinking(request, nth) {
    Object.assign(request, { model: 'claude-fable-5-1', thinking: { type: 'adaptive' } });
    request.messages.unshift(user(`Start ${nth}`), assistant(thinking('first'), 'So'));
  },
  ownField: ({ messages }) => messages[0].content.push({ ...text('Note'), seen: true }),
  wrongImageType: ({ messages }) =>
    messages[0].content.push({
      type: 'image',
      source: { type: 'base64', media_type: 'image/png', data: 'R0lGODlhAQABAAAAADs=' },
    }),
  temperature: (request) => (request.temperature = 0.2),
  repeatedResult: ({ messages }) => messages.splice(1, 0, assistant(call('b')), user(result('b'), result('b'))),
  manyMarkers: ({ system }) => system.push(marked('a'), marked('b'), marked('c')),
  shortMarker: ({ tools }) => (tools[0].cache_control = marker()),
  badMarker: ({ system }) => (system[0].cache_control = { type: 'ephemeral', ttl: 60 }),
  lateHour: ({ messages }) => messages.at(-1).content.push(marked('Thanks', '1h')),
  question: (request, nth) => (request.messages = [user(words(300), marked(`Question ${nth}`))]),
  farMarker: ({ messages }, nth) =>
    nth === 1 && messages.at(-1).content.unshift(...Array.from({ length: 25 }, (_, index) => text(`Part ${index}`))),
  unmarkedHistory: ({ messages }) =>
    messages.forEach(({ content }) => content.forEach((block) => delete block.cache_control)),
  unmarked(request) {
    FAULTS.unmarkedHistory(request);
    request.system.forEach((block) => delete block.cache_control);
  },
};

function requestOf(nth: number, faults: string[]) {
  const earlier = Array.from({ length: nth }, (_, turn) => [user(words(1100, `q${turn}`)), assistant('Done')]).flat();
  const request = body({
    tools: [tool('search'), tool('send')],
    system: [marked(INSTRUCTIONS.join('\n'))],
    messages: [...earlier, user(marked(words(1100, `q${nth}`)))],
  });
  for (const fault of faults) FAULTS[fault](request, nth);
  return request;
}

const files = fc
  .record({
    faults: fc.uniqueArray(fc.constantFrom(...Object.keys(FAULTS)), { minLength: 1, maxLength: 3 }),
    shape: fc.constantFrom('log', 'log', 0, 2, '\t'),
    length: fc.integer({ min: 1, max: 3 }),
  })
  .map(({ faults, shape, length }) => ({
    isLog: shape === 'log' && length > 1,
    written:
      shape === 'log'
        ? logText(Array.from({ length }, (_, nth) => requestOf(nth, faults)))
        : JSON.stringify(requestOf(length - 1, faults), null, shape),
  }));

const countOf = (findings, rule: string) =>
  findings.filter((finding) => finding.rule === rule).reduce((sum, { count }) => sum + count, 0);
const errorRulesOf = (findings) =>
  new Set(findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule));
const inputUsd = (written: string) => analysisOf(written).steps.reduce((sum, { cost }) => sum + cost!.input, 0);

test('no fix makes things worse, and every rule that has a fix offers it somewhere', { timeout: 60_000 }, () => {
  const offering = new Set<string>();
  fc.assert(
    fc.property(files, ({ written, isLog }) => {
      const findings = lintText(written);
      const placement = finish(planBreakpoints(analysisOf(written), written)).fix;
      const offers = [
        ...findings.flatMap(({ rule, fixes }) => fixes(written).map((fix) => ({ rule, fix }))),
        ...(placement ? [{ rule: 'placement', fix: placement }] : []),
      ];
      for (const { rule, fix } of offers) {
        offering.add(rule);
        const mended = applyEdits(written, fix.edits);
        const left = lintText(mended);
        if (rule !== 'placement') expect(countOf(left, rule)).toBeLessThan(countOf(findings, rule));
        expect([...errorRulesOf(left)].filter((each) => !errorRulesOf(findings).has(each))).toEqual([]);
        for (const { layout } of analysisOf(mended).steps) {
          const system = layout.request.system.map(({ data }) => data.text).join('\n');
          expect(INSTRUCTIONS.filter((instruction) => !system.includes(instruction))).toEqual([]);
        }
        if (isLog && errorRulesOf(findings).size === 0) expect(inputUsd(mended)).toBeLessThan(inputUsd(written) + 1e-9);
      }
    }),
    { ...SEEDED, numRuns: 200 },
  );
  const fixable = RULES.map(({ id }) => id).filter((id) =>
    readFileSync(new URL(`../../../docs/rules/${id}.md`, import.meta.url), 'utf8').includes('The quick fix'),
  );
  expect([...offering].sort()).toEqual([...fixable, 'placement'].sort());
});
