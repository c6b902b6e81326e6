export * from './catalogue';
export * from './model';
export * from './pricing';
