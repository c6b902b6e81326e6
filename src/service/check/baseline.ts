import { formatBaseline, parseBaseline, type Profile } from '../../core/baseline/baseline-file';
import { pairsOf } from '../../core/baseline/pairing';
import type { ProfiledTemplate } from '../../core/baseline/profiler';
import type { Regression } from '../../core/baseline/pair';
import { compareTemplate } from '../../core/baseline/regressions';
import { groupBy } from '../../core/group-by';
import { ReadError } from '../../core/readers/read-error';
import { SettingsError } from '../../core/readers/versioned-file';
import { countOf, listOf } from '../../core/wording';
import { createDecoder } from '../files/decoder';
import { FileError, inFile } from '../files/file-error';
import { BASELINE } from '../files/file-kinds';
import { saveFile } from '../files/save-file';
import type { Files } from '../host';
import type { CauseTotal } from './measure';
import type { Reason } from './reasons';
import { wasteText } from './waste';

const OPENING_CHARACTERS = 4096;
const MEND = 'Restore the file, or delete it and write it again with --save-baseline.';

/** Undefined where the path is a log or a folder of logs. */
export function loadBaseline(files: Files, file: string): Promise<readonly Profile[] | undefined> {
  return inFile(file, async () => {
    if (!files.isStored(file)) return undefined;
    const decode = createDecoder();
    let opening = '';
    // A log may be too large to read whole.
    for await (const chunk of (await files.stream(file)).chunks)
      if ((opening += decode(chunk)).length > OPENING_CHARACTERS) break;
    const isBaseline =
      /"(templates|toolNames)"\s*:/.test(opening) && !/"(messages|request)"\s*:|"model"\s*:\s*"/.test(opening);
    return isBaseline ? parseBaseline(await files.readText(file)) : undefined;
  }).catch(withAdvice);
}

/** A baseline that is damaged past knowing is taken for a log, so the message must not speak of logs alone. */
export function measureBaselineLog<Run>(path: string, measure: (paths: string[]) => Promise<Run>): Promise<Run> {
  return measure([path]).catch((error: unknown) => {
    const isUnknown = error instanceof FileError && error.file === path && error.cause instanceof ReadError;
    if (!isUnknown) throw error;
    throw new Error(`${error.message} Nor is it a saved baseline. ${MEND}`, { cause: error });
  });
}

function withAdvice(error: unknown): never {
  if (!(error instanceof FileError && error.cause instanceof SettingsError)) throw error;
  throw new Error(`${error.message} This baseline cannot be used. ${MEND}`, { cause: error });
}

/** The faults of an old run would pass for the application's own. */
export function mixedRunsText(file: string): string {
  return `${file} holds several runs, since record adds to a log. Delete it and record again, with one log for each command.`;
}

export function saveBaseline(files: Files, file: string, templates: readonly ProfiledTemplate[]): Promise<void> {
  return saveFile(files, file, BASELINE, formatBaseline(templates.map(({ profile }) => profile))).catch(withAdvice);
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
  const compared = templates.flatMap((template) => {
    const before = pairs.get(template.profile);
    return before ? { template, before, ...compareTemplate(template, before, tolerance) } : [];
  });
  const reasons = compared.map(({ template, before, regressions }) =>
    regressions.map((each) => reasonOf(each, template, before, wastes)),
  );
  const noteOn = (left: readonly Profile[], where: string): string[] =>
    left.length > 0
      ? [
          `Not compared: ${countOf(left.length, 'template')} that only ${where} has (${listOf(left.slice(0, 5).map(({ id }) => id))}).`,
        ]
      : [];
  const blindSpots = compared.flatMap((each) => each.blindSpots.map((text) => ({ text, id: each.before.id })));
  const paired = new Set([...pairs].flat());
  const isLeft = (profile: Profile): boolean => !paired.has(profile);
  return {
    comparedTemplates: pairs.size,
    worseTemplates: reasons.filter(({ length }) => length > 0).length,
    reasons: reasons.flat(),
    notes: [
      ...noteOn(profiles.filter(isLeft), 'this run'),
      ...noteOn(baseline.filter(isLeft), 'the baseline'),
      ...[...groupBy(blindSpots, ({ text }) => text)].map(
        ([text, own]) => `Not compared: ${text} (${listOf(own.slice(0, 5).map(({ id }) => id))}).`,
      ),
    ],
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
