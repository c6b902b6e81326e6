// The offline counters that an engine can be made with.
export { estimator } from './anthropic/counting/text/estimator';
export { createVocabularyCounter } from './anthropic/counting/text/vocabulary-counter';
