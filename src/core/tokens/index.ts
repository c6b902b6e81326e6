export { scaleBetween } from './framing';
export { imageTokens } from './media';
export * from './meter';
export * from './text';
export * from './text-counter';
