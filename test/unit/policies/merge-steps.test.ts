import { expect, test } from 'vitest';
import { mergeSteps } from '../../../src/core/recipes/merge-steps';
import { specOfSteps } from '../../../src/core/recipes/recipe-file';
import { parsePolicy } from '../../../src/core/policies/spec';

const stepsOf = (specs: string) => specs.split(' ').flatMap((spec) => (spec ? { spec } : []));

test.each([
  ['stable-tools breakpoints', '', 'stable-tools breakpoints'],
  ['breakpoints', 'stable-tools', 'breakpoints stable-tools'],
  ['stable-tools breakpoints', 'breakpoints:last=1h', 'stable-tools breakpoints:last=1h'],
  ['breakpoints', 'lifetime', 'breakpoints lifetime'],
  ['breakpoints lifetime', 'breakpoints:last=5m', 'breakpoints:last=5m'],
  ['move-volatile:perCall=A*', 'move-volatile:perCall=A*|B*', 'move-volatile:perCall=A*|B*'],
  ['move-volatile:perCall=A*', 'move-volatile:perConversation=A*', 'move-volatile:perConversation=A*'],
  ['leave-out:tools=a', 'leave-out:tools=b', 'leave-out:tools=a leave-out:tools=b'],
  ['unbounded token-window', 'summarize-middle', 'unbounded summarize-middle'],
  ['token-window breakpoints', 'unbounded', 'breakpoints unbounded'],
  ['token-window', 'as-recorded+cap-tool-results', 'token-window as-recorded+cap-tool-results'],
  ['cap-tool-results+token-window', 'unbounded sliding-window', 'cap-tool-results unbounded sliding-window'],
  ['compact', 'cap-tool-results', 'cap-tool-results compact'],
  ['compact', 'token-window', 'token-window'],
])('"%s" and then "%s" come to "%s"', (earlier, learnt, expected) => {
  const merged = mergeSteps(stepsOf(earlier), stepsOf(learnt));
  expect(merged).toEqual(stepsOf(expected));
  expect(mergeSteps(merged, stepsOf(learnt))).toEqual(merged);
  expect(() => parsePolicy(specOfSteps(merged))).not.toThrow();
});

test('a step for every request gives way where the traffic has nothing for it to act on', () => {
  const [earlier, learnt] = [[{ spec: 'stable-tools' }], [{ spec: 'lifetime' }]];
  expect(mergeSteps(earlier, learnt, ['stable-tools'])).toEqual(learnt);
  expect(mergeSteps(earlier, [], ['stable-tools'])).toEqual(earlier);
});
