// @vitest-environment happy-dom
import { expect, test } from 'vitest';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { chat, user } from '../support/requests';
import { click, openPage, sees } from './page';

test('a dropped instruction becomes a probe with one click', async () => {
  const request = chat(12);
  request.messages[4] = user('Thanks. Never email the auditors.');
  const scenario = { ...AS_RECORDED, spec: 'sliding-window:turns=3' };
  const page = await openPage(request, { tab: 'Recall', scenario }, { addProbe: () => true });
  await sees('This policy drops 1 standing instruction');
  await click('Add as a probe');
  await sees('✓ added');
  expect(page.asked('addProbe')).toMatchObject([{ evidence: 'Never email the auditors.' }]);
});
