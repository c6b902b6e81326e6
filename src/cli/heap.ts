import { setFlagsFromString } from 'node:v8';

/**
 * Each replay leaves garbage, and Node.js would let the heap grow to several times what is in use before clearing it.
 * `percent` is how far it may grow: the less, the more time goes on clearing.
 */
export function limitHeapGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
  // The first layouts are kept. V8 would conclude that all are, and put a replay's where only a full collection frees them.
  setFlagsFromString('--no-allocation-site-pretenuring');
}

/** V8 forgets a shape that no object has. */
const examples: object[] = [];

/**
 * V8 gives all usages one shape, with 32 bits for each count. Once a replay's total needs more, the shape is outdated,
 * and each usage made after that is converted when it is read. These examples make room for any count from the start.
 */
export function expectLargeCounts(): void {
  examples.push(
    { input: null, cacheWrite5m: null, cacheWrite1h: null, cacheRead: null },
    { input: null, cacheWrite5m: null, cacheWrite1h: null, cacheRead: null, output: null },
  );
}
