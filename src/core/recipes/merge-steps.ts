import { compact } from '../policies/compact';
import type { PolicyStep } from '../policies/policy';
import { fingerprintsOf, formatPolicy, parsePolicy } from '../policies/spec';
import { promptKeyOf } from '../templates/fingerprint';
import { forTemplates, type RecipeStep, withoutTemplates } from './recipe-file';

/**
 * The earlier steps that the learnt ones do not stand in for, and then the learnt ones. That is the order of the replay
 * if the log was recorded after the earlier steps. If it was recorded before them, they are learnt again and give way.
 */
export function mergeSteps<Step extends Pick<RecipeStep, 'spec'>>(
  earlier: readonly Step[],
  learnt: readonly Step[],
  idlePolicies: readonly string[] = [],
): Step[] {
  const news = learnt.flatMap(({ spec }) => parsePolicy(spec).steps);
  // A step for every request, which has nothing to act on in this traffic, hides no saving in it.
  const isPointless = (old: PolicyStep): boolean =>
    learnt.length > 0 && fingerprintsOf(old).length === 0 && idlePolicies.includes(old.definition.name);
  const kept = earlier.flatMap((step) => {
    const olds = parsePolicy(step.spec).steps;
    const rest = olds.filter((old) => !isPointless(old) && !news.some((other) => standsInFor(other, old)));
    if (rest.length === olds.length) return step;
    const spec = formatPolicy(rest.map(({ definition: { name }, values }) => ({ name, values })));
    return rest.length > 0 ? { ...step, spec } : [];
  });
  // No trim may follow compaction.
  const last = kept.filter(({ spec }) => parsePolicy(spec).steps.some(({ definition }) => definition === compact));
  return [...kept.filter((step) => !last.includes(step)), ...learnt, ...last];
}

/**
 * Whatever cuts a history runs before any repair, and so meets a prompt as the application builds it. If it was learnt
 * from a log in which the earlier steps had rearranged that prompt, it gets the earlier template too.
 */
export function withEarlierLayouts<Step extends Pick<RecipeStep, 'spec'>>(
  learnt: readonly Step[],
  earlier: readonly Step[],
): Step[] {
  const known = earlier.flatMap(({ spec }) => parsePolicy(spec).steps.flatMap(fingerprintsOf));
  return learnt.map((step) => {
    const parts = parsePolicy(step.spec).steps;
    const scope = parts.flatMap(fingerprintsOf);
    const keys = scope.map(promptKeyOf);
    const added = known.filter((each) => !scope.includes(each) && keys.includes(promptKeyOf(each)));
    if (added.length === 0 || parts.some(({ definition }) => definition.kind === 'repair')) return step;
    return forTemplates(
      { ...step, spec: withoutTemplates(step.spec) },
      [...new Set([...added, ...scope])].map((fingerprint) => ({ fingerprint })),
    );
  });
}

/** Policies whose values are lists. A log shows nothing of the entries that are already dealt with. */
const LISTING = ['move-volatile', 'leave-out'];

function standsInFor(learnt: PolicyStep, old: PolicyStep): boolean {
  const [{ name, kind }, was] = [learnt.definition, old.definition];
  const [scope, oldScope] = [fingerprintsOf(learnt), fingerprintsOf(old)];
  if (scope.length > 0 && oldScope.length > 0 && !oldScope.some((each) => scope.includes(each))) return false;
  // New breakpoints may stand on the blocks that the earlier layers made.
  if (name === 'layers' && was.name === name) return learnt.values.order !== '' || old.values.order === '';
  if (name === was.name)
    return !LISTING.includes(name) || entriesOf(old).every((entry) => entriesOf(learnt).includes(entry));
  if (name === 'breakpoints') return was.name === 'lifetime';
  if (name === 'as-recorded') return false;
  // The library's trim works until the user has built a window in its place.
  if (kind === 'source' && was.kind === 'trim' && learnt.definition.editsHistory(learnt.values)) return false;
  // A replay undoes the cuts that it finds in a log before it makes its own, so two ways of cutting were never tried together.
  return cutsHistory(learnt) && cutsHistory(old) && (kind === 'source' || was.kind !== 'source');
}

function entriesOf({ values }: PolicyStep): string[] {
  return Object.values(values).flatMap((value) => String(value).split('|').filter(Boolean));
}

function cutsHistory({ definition, values }: PolicyStep): boolean {
  if (definition === compact) return true;
  return definition.kind === 'source' || (definition.kind === 'trim' && definition.editsHistory(values));
}
