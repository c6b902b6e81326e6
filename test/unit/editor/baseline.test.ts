import { expect, test } from 'vitest';
import { nextBaseline, openedBaseline } from '../../../src/service/editor/baseline';

const read = (text: string) => ({ kind: 'read', text, isReadable: !/^$|broken/.test(text) });
const head = (text: string) => ({ kind: 'head', text, isMove: false });
const moved = (text: string) => ({ kind: 'head', text, isMove: true });
const accepted = (text: string) => ({ kind: 'accepted', text });

test.each([
  ['typing leaves it', 'a', [read('a'), read('b')], 'a'],
  ['so does emptying the file and pasting', 'a', [read('a'), read(''), read('b'), read('c')], 'a'],
  ['so does a syntax error typed before the first analysis', 'a', [read('broken'), read('b')], 'a'],
  ['HEAD replaces the opened text', 'a', [head('h'), read('a')], 'h'],
  ['mending a tracked file leaves HEAD', 'broken', [head('h'), read('broken'), read('b')], 'h'],
  ['an untracked file gets its first once it is readable', 'broken', [read('broken'), read('b'), read('c')], 'b'],
  ['accepting replaces HEAD', 'a', [head('h'), accepted('b'), read('c')], 'b'],
  ['a first sight of HEAD leaves what was accepted', 'a', [accepted('b'), head('h')], 'b'],
  ['a commit of other files leaves what was accepted', 'a', [head('h'), accepted('b'), moved('h')], 'b'],
  ['saving another edit leaves what was accepted', 'a', [head('h'), accepted('b'), { kind: 'saved', text: 'c' }], 'b'],
  ['restoring the file gives HEAD back', 'a', [head('h'), accepted('b'), { kind: 'saved', text: 'h' }], 'h'],
  ['a move of HEAD replaces what was accepted', 'a', [head('h'), accepted('b'), moved('i')], 'i'],
])('%s', (_, opened, events, expected) => {
  expect(events.reduce(nextBaseline, openedBaseline(opened)).text).toBe(expected);
});
