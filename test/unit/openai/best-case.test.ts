import { expect, test } from 'vitest';
import { replay } from '../../../src/core/experiments/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { conversation, LONG } from '../support/openai';
import { recordingOf } from '../support/requests';

test.each([
  ['gpt-4o', [expect.stringContaining('best case')]],
  ['gpt-6.1-sol', []],
])('a replay on %s says whether it is a best case', (model, notes) => {
  const recording = recordingOf(conversation(3, () => LONG, { model }));
  expect(replay(recording, parsePolicy('as-recorded')).notes).toEqual(notes);
});
