import { setFlagsFromString } from 'node:v8';

/** Each replay leaves garbage, and Node.js would let the heap grow to several times what is in use before clearing it. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=12');
}
