export * from './cliff';
export * from './derive';
export * from './probe';
export * from './recall';
