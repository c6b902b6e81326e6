// @vitest-environment happy-dom
import { screen } from '@testing-library/preact';
import { expect, test } from 'vitest';
import { onlineQuestionOf } from '../../../src/service/preview/online';
import { emptyHost, previewOf } from '../support/preview';
import { chat, exact, logText } from '../support/requests';
import { click, openPage, sees, showTab } from './page';

test('Verify with the API shows the bill, and then the replies side by side as text', async () => {
  const log = logText([chat(1), chat(2)]);
  const texts = new Map();
  const reply = { content: [{ type: 'text', text: '<b>Yes</b>' }], usage: { input_tokens: 5, output_tokens: 1 } };
  const host = Object.create(emptyHost(), {
    results: { value: { texts, latenciesMs: new Map(), save: (key, text) => texts.set(key, text) } },
    connect: { value: async () => ({ respond: async () => reply }) },
  });
  const preview = previewOf(log, exact(), host);
  async function verify({ scenario, withAnswers }) {
    const job = withAnswers ? 'verifyAnswers' : 'verify';
    const trimmed = { ...scenario, spec: 'sliding-window:turns=1,pin=0,step=1' };
    const question = await onlineQuestionOf(preview, { job, scenario: trimmed, baseUrl: '', attempt: 'a' }, {});
    await question.send({ apiKey: '', baseUrl: '' }, {});
    return question.outcome().verification;
  }
  await openPage(log, { scenario: { spec: 'sliding-window', caching: 'as-written' } }, { verify });
  showTab('Request');
  await click('Verify with the API');
  await sees(/differs from the forecast in 4 of 4 calls.*Under the recipe, billed/);
  await click(/replies too/);
  await sees('too small to tell');
  expect(screen.getByRole('table', { name: 'Replies in conversation 1' }).textContent).toMatch(
    /Under the recipe2.*(<b>Yes<\/b>.*){3}$/,
  );
});
