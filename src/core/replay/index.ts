export type { OutsideEvent } from './outside';
export * from './recording';
export * from './replay';
export type { BilledSideCall } from './side-calls';
