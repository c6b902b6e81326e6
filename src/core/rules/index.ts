export * from './finding';
export { applyEdits } from './fixes/json-edits';
export * from './fixes/place-breakpoints';
export * from './lint';
export { describeChange, placeOfMiss } from './miss-report';
export { RULES } from './registry';
