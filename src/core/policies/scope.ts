import { parseFingerprint } from '../templates/fingerprint';
import { TemplateMatcher } from '../templates/match';
import { createLateHiding } from './layers/late-text';
import { changedDraft, type Draft, type Stage, withNote, type PolicyStep } from './policy';
import { fingerprintsOf } from './spec';

const MISMATCH_TEXT =
  'A prompt no longer matches its template in the recipe, so its requests go out as they came and save nothing. If you edited it, record it again and run recommend.';

const TOLD_CHARACTERS = 12;

/** These find their text by patterns, so they would take apart what a template's own layers are about to order. */
const PATTERN_MOVES = ['move-volatile', 'split-question'];

/** Runs the stages in order, each only on the requests of the templates that its step names. */
export function createScoped(steps: readonly PolicyStep[], stages: readonly Stage[], isLive = false): Stage {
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
      const own = scope.includes(draft.matched?.fingerprint ?? '') ? draft : followers[index]?.(draft, start);
      if (own) draft = stage(own);
    }
    const resembled = draft.matched ? undefined : matcher.resembled(start.request);
    if (resembled === undefined) return draft;
    // The recipe holds no name for it, and each prompt is to get a warning of its own.
    const which = ` The template's fingerprint ends in "${resembled.slice(-TOLD_CHARACTERS)}".`;
    const text =
      MISMATCH_TEXT + which + (isLive ? '' : ' A log that was recorded under the recipe does not match either.');
    return withNote(changedDraft(draft, { mismatch: text }), text);
  };
}

/**
 * A step that was learnt from a log recorded under the earlier steps knows the prompt as those leave it. Such a
 * template shares its sentences with the earlier one.
 */
function createFollower(scope: readonly string[]): (draft: Draft, start: Draft) => Draft | undefined {
  const [matcher, hideLate] = [new TemplateMatcher(scope), createLateHiding()];
  const sentences = scope.flatMap((fingerprint) => parseFingerprint(fingerprint)?.sentences ?? []);
  return (draft, start) => {
    const isKin = draft.matched?.print.sentences.some((sentence) => sentences.includes(sentence)) ?? true;
    const matched = isKin && draft.request !== start.request ? matcher.match(draft.request) : undefined;
    return matched && changedDraft(draft, { matched, request: hideLate(draft.request) });
  };
}
