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
