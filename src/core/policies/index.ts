export type { Draft, OptionValues, PolicyDescription, PolicyInputs, PolicyOption, SideCall } from './policy';
export { POLICIES, PRESETS } from './registry';
export * from './run';
export * from './spec';
export { holdsPlaceholder, promptFor } from './written-text';
