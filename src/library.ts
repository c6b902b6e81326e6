export * from './library/policy';
export * from './library/recorder';
