// Whether each reader's time and memory grow no faster than its input. The input is the unit tests' example of each
// format, lengthened.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { importSource } from '../../scripts/import-source.mjs';
import { loadEngine } from './engine.mjs';
import { race, say, times } from './measure.mjs';

/**
 * Every copy states the same usage, so past 100 to 300 copies the history outgrows it and old blocks are resized. That
 * makes each further call cost two to three times as much, however many follow, so both sizes must lie beyond it.
 */
const COPIES = [300, 3000];
/** Growth with the square of the input would be 100. A small input also gains from the processor's caches. */
const MOST_GROWTH = 20;
const ID_KEY = /(^|_)(id|uuid)$|[a-z](Id|ID|Uuid)$/;
/** Some formats keep it under `id`. A new model for each copy would need a layout of its own. */
const MODEL_ID = /^claude-/;
const PARENT_KEY = /^parent(Id|Uuid)$/;

/** Repeats records under ids of their own. In a tree of lines, each copy goes on from the one before. */
function repeated(records, copies) {
  const lastId = records.at(-1)?.uuid ?? records.at(-1)?.id;
  const copyOf = (copy) =>
    JSON.stringify(records, (key, value) => {
      if (value === null && copy > 0 && PARENT_KEY.test(key)) return `${lastId}-${copy - 1}`;
      const isOwnId = typeof value === 'string' && ID_KEY.test(key) && !/model|provider|session|trace/i.test(key);
      return isOwnId && !MODEL_ID.test(value) ? `${value}-${copy}` : value;
    });
  return Array.from({ length: copies }, (_, copy) => JSON.parse(copyOf(copy))).flat();
}

/** Repeats the largest list at the least depth that has one: a document's messages, entries or spans. */
function withLongerList(value, copies) {
  if (Array.isArray(value)) return repeated(value, copies);
  if (typeof value !== 'object' || value === null) return value;
  const sizeOf = (key) => JSON.stringify(value[key]).length;
  const [largest] = Object.keys(value).sort((a, b) => sizeOf(b) - sizeOf(a));
  return { ...value, [largest]: withLongerList(value[largest], copies) };
}

function lengthened(text, copies) {
  if (!/^\{.*\}\n\{/.test(text)) return JSON.stringify(withLongerList(JSON.parse(text), copies), null, 1);
  const records = text.trim().split('\n').map(JSON.parse);
  return repeated(records, copies)
    .map((record) => `${JSON.stringify(record)}\n`)
    .join('');
}

const lengthOf = ({ steps }) => Math.max(steps.length, steps.at(-1)?.call.request.history?.length ?? 0);

export async function benchReaders() {
  const { core, counter } = await loadEngine();
  const { ALL_TEXTS } = await importSource('test/unit/support/formats.ts');
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const heapBytes = () => (collectGarbage(), process.memoryUsage().heapUsed);
  const analyze = (text) => core.analyze(core.readTranscript(text), core.createEngine(counter));
  // What the heap gains is too little if older things are freed meanwhile, and what it then loses if the compiler
  // still holds some. Either can outweigh a small analysis, so several are weighed together, and both ways.
  const held = [];
  const keptBytes = (text, count) => {
    const before = heapBytes();
    for (let made = 0; made < count; made++) held.push(analyze(text));
    const full = heapBytes();
    held.length = 0;
    return (full - Math.min(before, heapBytes())) / count;
  };

  const [growths, unchanged] = [[], []];
  for (const [name, example] of Object.entries(ALL_TEXTS)) {
    const [small, large] = COPIES.map((copies) => lengthened(example, copies));
    if (lengthOf(analyze(small)) < COPIES[0]) {
      unchanged.push(name);
      continue;
    }
    const [smallMs, largeMs] = await race(
      3,
      () => analyze(small),
      () => analyze(large),
    );
    const [smallBytes, largeBytes] = [keptBytes(small, 5), keptBytes(large, 1)];
    growths.push({ name, time: largeMs / smallMs, memory: largeBytes / smallBytes });
  }
  const [time, memory] = ['time', 'memory'].map((key) => growths.toSorted((a, b) => b[key] - a[key])[0]);
  say(
    time.time <= MOST_GROWTH && memory.memory <= MOST_GROWTH,
    `reading and analysing ${growths.length} kinds of file, ten times as long: at worst ${times(time.time)} the time (${time.name}) and ${times(memory.memory)} the memory (${memory.name})`,
  );
  if (unchanged.length > 0)
    say(null, `not measured, since repeating their records adds no messages: ${unchanged.join(', ')}`);
}
