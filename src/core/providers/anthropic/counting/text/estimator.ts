import {
  type ClaudeCounter,
  type ClaudeFamily,
  scaleBetween,
  type TextCounter,
  withO200k,
} from '../../../text-counter';
import { buildFeatureAutomaton, type FeatureAutomaton } from './estimator-features';
import { MILLITOKENS } from './estimator-weights';
import { countWithTail, trimMessage } from './message';

interface Model extends FeatureAutomaton {
  /** By transition, the sum of the weights of its features. */
  readonly millitokens: Int32Array;
}

const models: Partial<Record<ClaudeFamily, Model>> = {};

const claudeEstimator: ClaudeCounter = {
  method: 'estimate',
  count: estimate,
  countMessage(text, family, edges) {
    const count = (part: string): number => estimate(part, family);
    return countWithTail(trimMessage(text, edges), count, count);
  },
};

/** A linear model fitted to Claude's vocabularies, and scaled for OpenAI's. It needs no vocabulary. */
export const estimator: TextCounter = withO200k(claudeEstimator, (text) =>
  Math.ceil(estimate(text, 'old') * scaleBetween('old', 'o200k')),
);

function estimate(text: string, family: ClaudeFamily): number {
  if (text === '') return 0;
  const { kinds, targets, millitokens } = (models[family] ??= buildModel(family));
  let total = 0;
  let state = 0;
  for (let index = 0; index < text.length; index++) {
    const transition = state + (kinds[text.charCodeAt(index)] ?? 0);
    total += millitokens[transition] ?? 0;
    state = targets[transition] ?? 0;
  }
  return Math.max(1, Math.round(total / 1000));
}

function buildModel(family: ClaudeFamily): Model {
  const automaton = buildFeatureAutomaton();
  const weights = MILLITOKENS[family];
  const weigh = (names: readonly string[]): number => names.reduce((sum, name) => sum + (weights[name] ?? 0), 0);
  return { ...automaton, millitokens: Int32Array.from(automaton.features, weigh) };
}
