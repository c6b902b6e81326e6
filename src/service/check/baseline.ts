import { formatBaseline, parseBaseline, type Profile } from '../../core/baseline/baseline-file';
import { pairsOf } from '../../core/baseline/pairing';
import type { ProfiledTemplate } from '../../core/baseline/profiler';
import { type Regression, regressionsOf } from '../../core/baseline/regressions';
import { countOf, listOf } from '../../core/wording';
import { createDecoder } from '../files/decoder';
import { inFile } from '../files/file-error';
import { BASELINE } from '../files/file-kinds';
import { saveFile } from '../files/save-file';
import type { Files } from '../host';
import type { CauseTotal } from './measure';
import type { Reason } from './reasons';
import { wasteText } from './waste';

const OPENING_CHARACTERS = 4096;

/** Undefined where the path is a log or a folder of logs. */
export function loadBaseline(files: Files, file: string): Promise<readonly Profile[] | undefined> {
  return inFile(file, async () => {
    if (!files.isStored(file)) return undefined;
    const decode = createDecoder();
    let opening = '';
    // A log may be too large to read whole.
    for await (const chunk of (await files.stream(file)).chunks)
      if ((opening += decode(chunk)).length > OPENING_CHARACTERS) break;
    const isBaseline = /"templates"\s*:\s*\[/.test(opening) && !/"(messages|model)"\s*:/.test(opening);
    return isBaseline ? parseBaseline(await files.readText(file)) : undefined;
  });
}

export function saveBaseline(files: Files, file: string, templates: readonly ProfiledTemplate[]): Promise<void> {
  return saveFile(files, file, BASELINE, formatBaseline(templates.map(({ profile }) => profile)));
}

export interface Comparison {
  readonly comparedTemplates: number;
  readonly worseTemplates: number;
  readonly reasons: readonly Reason[];
  readonly notes: readonly string[];
}

/** Throws if the two runs have no template in common, since nothing was judged then. */
export function compareWithBaseline(
  templates: readonly ProfiledTemplate[],
  wastes: readonly CauseTotal[],
  baseline: readonly Profile[],
  tolerance: number,
): Comparison {
  const profiles = templates.map(({ profile }) => profile);
  const pairs = pairsOf(profiles, baseline);
  if (pairs.size === 0)
    throw new Error(
      'No template of this run is in the baseline, so nothing could be compared. If the prompts are new, save the baseline again.',
    );
  const reasons = templates.map((template) => {
    const before = pairs.get(template.profile);
    if (!before) return [];
    return regressionsOf(template, before, tolerance).map((each) => reasonOf(each, template, before, wastes));
  });
  const noteOn = (left: readonly Profile[], where: string): string[] =>
    left.length > 0
      ? [
          `Not compared: ${countOf(left.length, 'template')} that only ${where} has (${listOf(left.slice(0, 5).map(({ id }) => id))}).`,
        ]
      : [];
  const paired = new Set([...pairs].flat());
  const isLeft = (profile: Profile): boolean => !paired.has(profile);
  return {
    comparedTemplates: pairs.size,
    worseTemplates: reasons.filter(({ length }) => length > 0).length,
    reasons: reasons.flat(),
    notes: [...noteOn(profiles.filter(isLeft), 'this run'), ...noteOn(baseline.filter(isLeft), 'the baseline')],
  };
}

function reasonOf(
  { cause, text, remedy, example }: Regression,
  { name }: ProfiledTemplate,
  { id }: Profile,
  wastes: readonly CauseTotal[],
): Reason {
  const { file, request } = example?.origin ?? {};
  const waste = wastes.find((each) => each.cause === cause && each.path === file && each.request === request);
  return {
    cause,
    template: id,
    text: waste ? `${wasteText({ ...waste, change: undefined })} ${text}` : text,
    quote:
      [name && `The template opens with "${name}".`, waste?.change && `${waste.change}.`].filter(Boolean).join(' ') ||
      undefined,
    place: file && `${file}${waste ? `:${waste.line}` : ''}, request ${request}`,
    remedy: waste?.remedy ?? remedy,
  };
}
