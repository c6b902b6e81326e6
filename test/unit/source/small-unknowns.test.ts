import { expect, test } from 'vitest';
import { rulesOf } from '../support/lint';
import { expand, lintCode, python, typescript } from '../support/source';

const shortPromptIn = {
  ts: (type: string) => typescript('const system = `<100> ${x}`;', { parameters: `question, x: ${type}` }),
  py: (type: string) => python('system = f"<100> {x}"', { parameters: `question, x: ${type}` }),
};
const rulesFor = (language: string, type: string) =>
  rulesOf(lintCode(`app.${language}`, expand(shortPromptIn[language](type))));

test.each([
  ['ts', 'number', 'number[]'],
  ['ts', "'free' | 'pro'", "'free' | string"],
  ['py', 'int', 'int | str'],
  ['py', 'Literal["free", "pro"]', 'list[int]'],
])('in %s, an argument of the type %s does not excuse a short prefix, but %s does', (language, small, open) => {
  expect([rulesFor(language, small), rulesFor(language, open)]).toEqual([['below-minimum'], []]);
});
