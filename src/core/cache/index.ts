export * from './divergence';
export * from './layout';
export * from './settings';
export * from './simulator';
export { pathOf, type Slot } from './slot';
export { contextEditOf } from './unread';
export * from './history-size';
export { CLEARED_NOTE, LEAST_COMPACTION_TOKENS, CLEARING_DEFAULTS, type ClearingCadence } from './context-edits';
