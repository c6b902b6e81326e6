import { parseFingerprint } from '../templates/fingerprint';
import { type Matched, TemplateMatcher } from '../templates/match';
import { changedDraft, type Draft, type Stage, withNote, type PolicyStep } from './policy';
import { fingerprintsOf } from './spec';

const MISMATCH_TEXT =
  'A prompt no longer matches its template in the recipe, so its requests go out as they came and save nothing. If you edited it, record it again and run recommend.';

/** These find their text by patterns, so they would take apart what a template's own layers are about to order. */
const PATTERN_MOVES = ['move-volatile', 'split-question'];

/** Runs the stages in order, each only on the requests of the templates that its step names. */
export function createScoped(steps: readonly PolicyStep[], stages: readonly Stage[]): Stage {
  const scopes = steps.map(fingerprintsOf);
  if (scopes.flat().length === 0) return (start) => stages.reduce((draft, stage) => stage(draft), start);
  const matcher = new TemplateMatcher(scopes.flat());
  const ordered = new Set(steps.flatMap((step) => (step.values.order ? fingerprintsOf(step) : [])));
  const followers = scopes.map(createFollower);
  return (start) => {
    const first = matcher.match(start.request);
    let draft = changedDraft(start, { matched: first });
    for (const [index, stage] of stages.entries()) {
      const [scope = [], name = ''] = [scopes[index], steps[index]?.definition.name];
      if (scope.length === 0) {
        if (!(ordered.has(first?.fingerprint ?? '') && PATTERN_MOVES.includes(name))) draft = stage(draft);
        continue;
      }
      const matched = scope.includes(draft.matched?.fingerprint ?? '')
        ? draft.matched
        : followers[index]?.(draft, start);
      if (matched) draft = stage(matched === draft.matched ? draft : changedDraft(draft, { matched }));
    }
    if (draft.matched || !matcher.resembled(start.request)) return draft;
    return withNote(changedDraft(draft, { mismatch: MISMATCH_TEXT }), MISMATCH_TEXT);
  };
}

/**
 * A step that was learnt from a log recorded under the earlier steps knows the prompt as those leave it. Such a
 * template shares its sentences with the earlier one.
 */
function createFollower(scope: readonly string[]): (draft: Draft, start: Draft) => Matched | undefined {
  const matcher = new TemplateMatcher(scope);
  const sentences = scope.flatMap((fingerprint) => parseFingerprint(fingerprint)?.sentences ?? []);
  return ({ request, matched }, start) => {
    const isKin = matched?.print.sentences.some((sentence) => sentences.includes(sentence)) ?? true;
    return isKin && request !== start.request ? matcher.match(request) : undefined;
  };
}
