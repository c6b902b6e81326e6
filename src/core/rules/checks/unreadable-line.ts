import type { Rule } from '../rule';

export const unreadableLine: Rule = {
  id: 'unreadable-line',
  title: 'Unreadable line',
  severity: 'warning',
  check: ({ analysis }) =>
    analysis.transcript.problems.map(({ message, range }, index) => ({
      request: null,
      path: [],
      range,
      message,
      group: String(index),
    })),
};
