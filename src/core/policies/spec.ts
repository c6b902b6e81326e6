import { parseFingerprint } from '../templates/fingerprint';
import { excerptOf } from '../wording';
import { asRecorded } from './as-recorded';
import { compact } from './compact';
import type { OptionValues, PolicyOption, PolicyStep, Subject } from './policy';
import { POLICY_DEFINITIONS, PRESETS } from './registry';

export class PolicySpecError extends Error {}

export interface Policy {
  /** As the user wrote it. */
  readonly spec: string;
  readonly steps: readonly PolicyStep[];
}

const MOST_STEPS = 200;
const MOST_COUNT = 100_000_000;

/** Parses `name:key=value,key=value+name`. `named` holds the user's own names for specs. Throws `PolicySpecError`. */
export function parsePolicy(spec: string, named: Readonly<Record<string, string>> = {}): Policy {
  const aliases = new Map(Object.entries({ ...PRESETS, ...named }));
  const steps: PolicyStep[] = [];
  const expand = (parts: string, trail: readonly string[]): void => {
    for (const part of parts.split('+').map((piece) => piece.trim())) {
      const alias = aliases.get(part);
      if (trail.includes(part)) throw new PolicySpecError(`The policy "${part}" is defined in terms of itself.`);
      if (alias === undefined) steps.push(parseStep(part, [...aliases.keys()]));
      else expand(alias, [...trail, part]);
      if (steps.length > MOST_STEPS) throw new PolicySpecError(`A policy can have at most ${MOST_STEPS} steps.`);
    }
  };
  expand(spec, []);
  const compactIndex = steps.findIndex(({ definition }) => definition === compact);
  if (compactIndex >= 0 && steps.slice(compactIndex + 1).some(({ definition }) => definition.kind !== 'repair')) {
    throw new PolicySpecError(
      'compact must be the last step, repairs aside: a later one could move or drop its block.',
    );
  }
  return { spec, steps };
}

/** Stored files may hold `recommended`, which 0.2.0 took for `all-trims` unless the user had given that name to a spec. */
export function migrateSpec(spec: string, named: Readonly<Record<string, string>> = {}): string {
  if (Object.hasOwn(named, 'recommended')) return spec;
  return spec.replace(/(?<=^|\+)\s*recommended\s*(?=\+|$)/g, 'all-trims');
}

/**
 * Trims start from the untrimmed history, because they stand in for the client's own trimming. One that can do
 * nothing to any of the `subjects` stands in for nothing.
 */
export function startsFromRecorded({ steps }: Policy, subjects: readonly Subject[] = []): boolean {
  const isIdle = ({ definition, values }: PolicyStep): boolean =>
    subjects.length > 0 && subjects.every((subject) => definition.isIdleOn(subject, values));
  return (
    steps[0]?.definition === asRecorded ||
    steps.every((step) => ['repair', 'habit'].includes(step.definition.kind) || isIdle(step))
  );
}

function parseStep(text: string, aliasNames: readonly string[]): PolicyStep {
  const [name, settings] = splitOnce(text, ':');
  const definition = POLICY_DEFINITIONS.find((candidate) => candidate.name === name.toLowerCase());
  if (!definition) {
    const names = [...POLICY_DEFINITIONS.map((candidate) => candidate.name), ...aliasNames].join(', ');
    if (aliasNames.includes(name)) throw new PolicySpecError(`"${name}" stands for a whole spec and takes no keys.`);
    throw new PolicySpecError(`There is no policy "${excerptOf(name)}". Allowed: ${names}.`);
  }
  const options = Object.entries(definition.options);
  const given = new Map<string, number | string>();
  for (const setting of settings.split(',').filter((piece) => piece.trim() !== '')) {
    const [written, value] = splitOnce(setting, '=');
    if (written.toLowerCase() === 'template') {
      if (!value.split('|').every(parseFingerprint))
        throw new PolicySpecError(`${definition.name}: template must be a fingerprint that recommend wrote.`);
      given.set('template', value);
      continue;
    }
    const [key, option] = options.find(([candidate]) => candidate.toLowerCase() === written.toLowerCase()) ?? [];
    if (key === undefined || !option) {
      const allowed = options.length > 0 ? `Allowed: ${options.map(([known]) => known).join(', ')}.` : 'It takes none.';
      throw new PolicySpecError(`${definition.name} has no key "${excerptOf(written)}". ${allowed}`);
    }
    if (given.has(key)) throw new PolicySpecError(`${definition.name}: ${key} is given twice.`);
    given.set(key, parseValue(value, option, `${definition.name}: ${key}`));
  }
  const values = Object.fromEntries(options.map(([key, option]) => [key, given.get(key) ?? option.default]));
  if (given.has('template')) values.template = String(given.get('template'));
  const conflict = definition.check(values);
  if (conflict) throw new PolicySpecError(`${definition.name}: ${conflict}.`);
  return { definition, values };
}

function parseValue(value: string, option: PolicyOption, subject: string): number | string {
  const refuse = (allowed: string): never => {
    throw new PolicySpecError(`${subject} must be ${allowed}, not "${excerptOf(value)}".`);
  };
  if (option.kind === 'text') return value;
  if (option.kind === 'choice') {
    return option.values.find((known) => known === value.toLowerCase()) ?? refuse(`one of ${option.values.join(', ')}`);
  }
  const number = parseCount(value);
  if (number !== undefined && number >= option.minimum && number <= MOST_COUNT) return number;
  return refuse(`a whole number from ${option.minimum} to ${MOST_COUNT}`);
}

/** A whole number as specs and flags take it: `8000`, `8_000` or `8k`. */
export function parseCount(text: string): number | undefined {
  if (!/^\d[\d_]{0,14}k?$/i.test(text)) return undefined;
  return parseInt(text.replaceAll('_', ''), 10) * (/k$/i.test(text) ? 1000 : 1);
}

function splitOnce(text: string, separator: string): [string, string] {
  const index = text.indexOf(separator);
  return index < 0 ? [text.trim(), ''] : [text.slice(0, index).trim(), text.slice(index + 1).trim()];
}

/** The shortest spec for these steps: defaults are left out. */
export function formatPolicy(steps: readonly { name: string; values: OptionValues }[]): string {
  const formatStep = ({ name, values }: (typeof steps)[number]): string => {
    const options = POLICY_DEFINITIONS.find((definition) => definition.name === name)?.options ?? {};
    const settings = Object.entries(values).filter(([key, value]) => value !== options[key]?.default);
    return settings.length > 0 ? `${name}:${settings.map(([key, value]) => `${key}=${value}`).join(',')}` : name;
  };
  return steps.map(formatStep).join('+');
}

/** The templates whose requests a step is for. Without any, it is for every request. */
export function fingerprintsOf({ values: { template } }: Pick<PolicyStep, 'values'>): string[] {
  return typeof template === 'string' ? template.split('|') : [];
}

/** The files that a policy reads. The caller passes their content as `PolicyInputs.files`. */
export function filesOf({ steps }: Policy): string[] {
  return steps.flatMap(({ values: { file } }) => (typeof file === 'string' && file !== '' ? [file] : []));
}
