export * from './analyze';
export * from './edit';
export * from './miss-cause';
export * from './misses';
export * from './prepare';
export * from './provenance';
export * from './simulated-request';
