export * from './candidates';
export * from './compare';
export * from './export';
export * from './plan';
export * from './projection';
export * from './recommend';
export * from './views';
