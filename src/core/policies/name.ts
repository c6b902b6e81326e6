import { countOf, formatCompact, inSentence } from '../wording';
import type { OptionValues, PolicyStep } from './policy';
import { parsePolicy, PolicySpecError } from './spec';

const tokens = (value: OptionValues[string] | undefined): string => `${formatCompact(Number(value))} tokens`;
const turns = (value: OptionValues[string] | undefined): string => countOf(Number(value), 'turn');
const inSteps = (step: OptionValues[string] | undefined): string => (step === 1 ? '' : `, in steps of ${step}`);

/** For the policies whose title alone would not tell two of them apart. */
const NAMES: Readonly<Record<string, (values: OptionValues) => string>> = {
  unbounded: () => 'Keep the whole history',
  'sliding-window': (values) => `Keep the last ${turns(values.turns)}${inSteps(values.step)}`,
  'token-window': ({ budget, trimTo, pin }) =>
    (trimTo
      ? `Trim the history to ${tokens(trimTo)} whenever it passes ${formatCompact(Number(budget))}`
      : `Keep the last ${tokens(budget)}`) + (Number(pin) > 1 ? `, keeping the first ${turns(pin)}` : ''),
  'summarize-middle': ({ trigger, timing }) =>
    `Summarise past ${tokens(trigger)}${timing === 'background' ? ', in the background' : ''}`,
  'state-block': () => 'Keep a state block',
  'cap-tool-results': ({ max }) => `Cap tool results at ${tokens(max)}`,
  'collapse-tool-results': ({ keep, step }) =>
    `Collapse all but the last ${countOf(Number(keep), 'tool result')}${inSteps(step)}`,
  'clear-tool-uses': ({ trigger, triggerUnit }) =>
    `Have the server clear tool results past ${triggerUnit === 'tokens' ? tokens(trigger) : countOf(Number(trigger), 'tool use')}`,
  'clear-thinking': () => 'Have the server clear old thinking',
  compact: ({ trigger }) => `Have the server compact past ${tokens(trigger)}`,
  lifetime: ({ ttl }) => (ttl === 'off' ? 'No caching' : `${ttl === '1h' ? 'One-hour' : 'Five-minute'} lifetime`),
  layers: ({ order }) => (order ? 'Send the prompt in layers' : 'Place breakpoints'),
  'steady-window': (values) =>
    values.turns === 0 ? 'No sliding window' : `Keep at least ${turns(values.turns)}${inSteps(values.step)}`,
};

/** A spec in plain words. The user's own name for one stays as it is, and so does text that is no spec. */
export function policyName(spec: string, named: Readonly<Record<string, string>> = {}): string {
  if (Object.hasOwn(named, spec.trim())) return spec.trim();
  if (spec.trim() === 'all-trims') return 'All the common trims together';
  let steps: readonly PolicyStep[];
  try {
    ({ steps } = parsePolicy(spec, named));
  } catch (error) {
    if (error instanceof PolicySpecError) return spec;
    throw error;
  }
  // A source only says what the other steps start from.
  const telling = steps.filter(({ definition: { name } }) => name !== 'as-recorded' && name !== 'unbounded');
  return (telling.length > 0 ? telling : steps)
    .map(({ definition, values }) => NAMES[definition.name]?.(values) ?? definition.title)
    .map((name, index) => (index === 0 ? name : inSentence(name)))
    .join('; ');
}
