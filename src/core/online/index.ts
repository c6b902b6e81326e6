export * from './ask';
export * from './count';
export * from './job';
export * from './write';
