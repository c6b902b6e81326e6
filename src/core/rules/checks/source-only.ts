// Faults that only source shows; see rules/source/. In a log they are the misses tool-order-changed and history-trimmed.
import type { Rule } from '../rule';

export const unorderedTools: Rule = {
  id: 'unordered-tools',
  title: 'Tools from an unordered collection',
  severity: 'warning',
  check: () => [],
};

export const slidingHistory: Rule = {
  id: 'sliding-history',
  title: 'History sliced every turn',
  severity: 'warning',
  check: () => [],
};
