export * from './library/analysis';
export { type Middleware, type RecordedRequest, wrapFetch } from './library/middleware';
export * from './library/policy';
export * from './library/recipe';
export * from './library/recorder';
