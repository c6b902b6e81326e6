import { setFlagsFromString } from 'node:v8';

/** Each replay leaves garbage, and Node.js would let the heap grow to several times what is in use before clearing it. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=15');
  // The first layouts are kept. V8 would conclude that all are, and put a replay's where only a full collection frees them.
  setFlagsFromString('--no-allocation-site-pretenuring');
}
