export * from './finding';
export * from './lint';
