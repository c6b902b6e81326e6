import { policyName } from '../policies/name';
import { formatPolicy, parsePolicy, startsFromRecorded } from '../policies/spec';
import type { Proposal } from './step';
import { WHOLE_HISTORY } from './repairs/window';

/** The steps that do what a spec does in Compare. `named` holds the user's own names for specs. */
export function proposalsOf(
  spec: string,
  named: Readonly<Record<string, string>>,
  isTrimmedByClient: boolean,
): Proposal[] {
  const policy = parsePolicy(spec, named);
  const steps = policy.steps.filter(({ definition: { name } }) => name !== 'as-recorded' && name !== 'unbounded');
  const definitions = steps.map(({ definition }) => definition);
  const replacesTrimming =
    isTrimmedByClient && !startsFromRecorded(policy) && !definitions.some(({ kind }) => kind === 'source');
  const source = replacesTrimming ? [{ ...WHOLE_HISTORY, dropsContent: true }] : [];
  if (steps.length === 0) return source;
  return [
    ...source,
    {
      title: Object.hasOwn(named, spec) ? `Apply your policy "${spec}"` : policyName(spec),
      spec: formatPolicy(steps.map(({ definition: { name }, values }) => ({ name, values }))),
      detail: definitions.map(({ description }) => description).join(' '),
      appliedBy: definitions.every(({ kind }) => kind === 'trim' || kind === 'repair') ? 'library' : 'user',
      dropsContent: steps.some(
        ({ definition, values }) => definition.kind === 'trim' || definition.editsHistory(values),
      ),
    },
  ];
}
