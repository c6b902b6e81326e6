// @vitest-environment happy-dom
import { readFileSync } from 'node:fs';
import { screen } from '@testing-library/preact';
import { expect, test } from 'vitest';
import { checkFile } from '../../../src/service/editor/check';
import { hoverAt } from '../../../src/service/editor/hover';
import { OpenFile } from '../../../src/service/editor/open-file';
import { layersExampleOf, layersOf } from '../../../src/service/preview/layers/layers';
import { openPreview } from '../../../src/service/preview/open';
import { recipeOf } from '../../../src/service/preview/recommend';
import { emptyHost, previewOf } from '../support/preview';
import { choose, click, openPage, panel, sees, showTab } from './page';

const sample = (name) => readFileSync(`media/samples/${name}`, 'utf8');
const prose = (word, count) =>
  Array.from(
    { length: count },
    (_, at) => `Always ${word} the order ${String(at).replace(/\d/g, (digit) => 'abcdefghij'[digit])} with care.`,
  ).join('\n');
const RULES = `# Rules\nFollow the limit above.\n${prose('check', 400)}`;
const marked = (text) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];

/** Four conversations of four turns. */
function callsOf(model, systemOf, from = 0) {
  return Array.from({ length: 16 }, (_, call) => {
    const [user, turn] = [call >> 2, call % 4];
    const messages = Array.from({ length: turn * 2 + 1 }, (_, at) => ({
      role: at % 2 ? 'assistant' : 'user',
      content: `${['Ann', 'Bo', 'Cy', 'Di'][user]} ${from} ${at}: ${'and so on '.repeat(150)}`,
    }));
    const timestamp = new Date(Date.UTC(2026, 9, 7, 9, 0, from + call * 20)).toISOString();
    return JSON.stringify({ timestamp, request: { model, max_tokens: 100, system: marked(systemOf(call)), messages } });
  });
}
const capped = callsOf(
  'claude-sonnet-4-6',
  (call) => `Refunds still allowed today: ${900 - call} dollars.\n\n${RULES}`,
);
const triage = callsOf('claude-opus-4-7', () => `# Triage\n${prose('label', 900)}`, 1000);
const LOG = `${[...capped, ...triage].join('\n')}\n`;
const side = (name) => screen.getByRole('region', { name }).textContent;

test.each([LOG, ...['help-desk.jsonl', 'agent-loop.jsonl', 'claude-code.jsonl'].map(sample)])(
  "the bands of all prompts add up to Overview's costs (%#)",
  async (text) => {
    const preview = previewOf(text);
    const { templates } = await layersOf(preview, {}, {});
    const total = { before: 0, after: 0 };
    for (const { name } of templates) {
      const { requests, sent, advised = sent } = (await layersOf(preview, { template: name }, {})).picture;
      for (const band of sent.bands) total.before += band.costUsd * requests;
      for (const band of advised.bands) total.after += band.costUsd * requests;
    }
    const { costBeforeUsd, costAfterUsd } = await recipeOf(preview, { withTrims: false }, {});
    expect(total.before).toBeCloseTo(costBeforeUsd, 8);
    expect(total.after).toBeCloseTo(costAfterUsd, 8);
  },
);

test('a breakpoint that moves with the conversation counts as read where it stood before', async () => {
  const clocked = callsOf('claude-sonnet-4-6', (call) => `Current time: 09:${10 + call}\n\n${RULES}`);
  const { sent, advised } = (await layersOf(previewOf(clocked.join('\n')), {}, {})).picture;
  const uses = ({ bands }) => bands.flatMap(({ key, breakpoints }) => breakpoints.map((use) => ({ key, ...use })));
  expect(uses(sent)[0]).toMatchObject({ written: 16, read: 0 });
  expect(uses(advised)[0]).toMatchObject({ key: '1', written: 1, read: 15 });
  expect(uses(advised).at(-1)).toMatchObject({ key: 'latest', written: 16, read: 12 });
});

test('a real request has the same text in each band on both sides', async () => {
  const { sent, advised } = await layersExampleOf(previewOf(capped.join('\n')), { index: 6 }, {});
  expect(sent.texts).toMatchObject({ 0: 'Refunds still allowed today: 894 dollars.', 1: RULES });
  expect(advised.texts).toEqual(sent.texts);
});

test("Overview's link opens its prompt, which shows the cause, the new order and a real request", async () => {
  const page = await openPage(LOG, { template: 'Triage' });
  await sees(/Prompt “Rules”.*says "above"/s);
  await click('See its layers');
  await sees(/The same words, \d+% cheaper/);
  expect(side('As sent')).toMatch(/Refunds.*new each call.*miss the cache.*Rules.*written 16×, never read/);
  expect(side('As it could be sent')).toMatch(/Rules.*never changes.*written 1×, read 15×.*Refunds/);
  expect(panel().textContent).toContain('Verify with the API');
  await click('Copy as code');
  expect(page.asked('ship')).toMatchObject([{ isForCode: true }]);
  await click('Show a real request');
  await sees(/Refunds still allowed today: \d+ dollars/);
  choose('Prompt', 'Triage');
  await sees('Always label the order');
});

test('the offer to change the speaker can be previewed, and no fingerprint is shown', async () => {
  const page = await openPage(capped.join('\n'));
  await click('Preview the offer');
  await sees('Send the prompt in layers', () => screen.getByRole('region', { name: 'What if' }));
  expect(page.asked('overview').at(-1).spec).toContain('speaker=user');
  showTab('Compare');
  await sees(/Send the prompt in layers/);
  expect(document.body.textContent.match(/.{0,80}(template=|layers:\w).{0,80}/g)).toBeNull();
});

test('a healthy prompt has one column and nothing to copy', async () => {
  const healthy = triage.map((line) => JSON.parse(line));
  for (const { request } of healthy) request.cache_control = { type: 'ephemeral' };
  await openPage(healthy.map((call) => JSON.stringify(call)).join('\n'), { tab: 'Layers' });
  await sees(/\d+% of this prompt is read from the cache/);
  expect(panel().textContent).not.toMatch(/could be sent|Copy as code|miss the cache/);
});

test('a single body does not claim that its prompt never changes', async () => {
  const file = fileOf(sample('support-chat.json'));
  await openPreview(file, { name: 'chat.json', config: {} }, {});
  const { picture, note } = await layersOf(file.preview, {}, {});
  expect(picture.sent.bands.map(({ rhythm }) => rhythm)).toEqual(['unknown', 'grows', 'by-call']);
  expect(note).toContain('One request cannot show how often each part changes');
});

test("an agent's log says who builds the prompt", async () => {
  await openPage(sample('claude-code.jsonl'), { tab: 'Layers' });
  await sees(/Claude Code builds this prompt.*Tools and system prompt.*Earlier messages/s);
});

function fileOf(text) {
  const file = new OpenFile(emptyHost());
  file.text.set(text);
  return file;
}

test('a prompt file is drawn as one request', async () => {
  const file = fileOf(`${RULES}\n\nCustomer: {{name}}\n`);
  await openPreview(file, { name: 'a.prompt', isPrompt: true, config: {} }, {});
  const { picture, note } = await layersOf(file.preview, {}, {});
  expect(picture).toMatchObject({ requests: 1, advised: undefined });
  expect(picture.sent.bands.map(({ name }) => name)).toEqual(['Fixed text', 'From the first variable on']);
  expect(note).toContain('Record a log');
});

test('a hover says how often the section under it changes', async () => {
  const file = fileOf(LOG);
  await checkFile(file, { name: 'log.jsonl', config: {}, isEdited: false }, {});
  const titleAt = (text) => hoverAt(file, LOG.indexOf(text, LOG.indexOf('today: 894'))).sections[0].title;
  expect(titleAt('dollars')).toBe('Section "Refunds still allowed today" changes with each call');
  expect(titleAt('Follow the limit')).toBe('Section "Rules" never changes');
  expect(titleAt('and so on')).not.toContain('Section');
});
