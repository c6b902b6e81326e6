export { NEW_TO_OLD_RATIO } from './framing';
export { imageTokens } from './media';
export * from './meter';
export * from './text';
export * from './text-counter';
