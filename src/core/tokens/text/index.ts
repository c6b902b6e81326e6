export { estimator } from './estimator';
export { createVocabularyCounter } from './vocabulary-counter';
