// Sorts requests by the prompt that they were built from.
import { groupBy } from '../group-by';
import { remembered } from '../remembered';
import { type Hash, Hasher } from '../transcript';
import { toolNamesOf, toolsPrintOf } from './fingerprint';
import { outlineOf } from './outline';
import { type Sample, spread } from './sample';
import { PLACES } from './units';

/** Requests that share this much text are of one prompt. Less will do where they have little else. */
const SHARED_CHARACTERS = { system: 200, message: 40 };
/** What a part of a group must have of its own to be another prompt. */
const OWN_CHARACTERS = 400;
const MOST_PARTS = 8;
const COMPARED_SAMPLES = 24;

/** The lines that the very same requests hold. */
interface SharedText {
  readonly holders: readonly Sample[];
  system: number;
  message: number;
}

export function groupsOf(samples: readonly Sample[]): Sample[][] {
  const systemSizes = new Map(
    samples.map((sample) => [sample, sample.units.system.reduce((sum, { text }) => sum + text.length, 0)]),
  );
  const makesKin = ({ holders, system, message }: SharedText): boolean =>
    holders.every((holder) => {
      const size = systemSizes.get(holder) ?? 0;
      return size > 0 ? system >= Math.min(SHARED_CHARACTERS.system, size / 2) : message >= SHARED_CHARACTERS.message;
    });
  const { parts, rest } = partition(samples, sharedTextsOf(samples).filter(makesKin));
  // Where each customer writes the whole system prompt, only the tools show that it is one application.
  const isLone = (part: readonly Sample[]): boolean =>
    conversationsIn(part) === 1 && part.every(({ request }) => request.tools.length > 0);
  const lone = parts.filter(isLone);
  const isMany = lone.length > MOST_PARTS;
  const byTools = groupBy(
    [...rest, ...(isMany ? lone.flat() : [])],
    ({ request, units }) => `${toolsPrintOf(request)} ${units.system.length > 0}`,
  );
  return [...parts.filter((part) => !isMany || !isLone(part)), ...byTools.values()].flatMap(splitUp);
}

function conversationsIn(samples: readonly Sample[]): number {
  return new Set(samples.map(({ conversation }) => conversation)).size;
}

function sharedTextsOf(samples: readonly Sample[]): SharedText[] {
  const byHolders = new Map<Hash, SharedText>();
  for (const place of PLACES) {
    const lines = new Map<Hash, { holders: Sample[]; hasher: Hasher; characters: number }>();
    for (const [at, sample] of samples.entries()) {
      for (const { wording, text } of sample.units[place]) {
        const line = remembered(lines, wording, () => ({ holders: [], hasher: new Hasher(), characters: 0 }));
        // Lines that differ only in a number are one line here, with the size of them all.
        if ((line.holders[0] ?? sample) === sample) line.characters += text.length;
        if (line.holders.at(-1) === sample) continue;
        line.holders.push(sample);
        line.hasher.word(at);
      }
    }
    for (const { holders, hasher, characters } of lines.values()) {
      // A conversation repeats its own first message, which is no sign of a template.
      if (place === 'message' && conversationsIn(holders) < 2) continue;
      remembered(byHolders, hasher.finish(), () => ({ holders, system: 0, message: 0 }))[place] += characters;
    }
  }
  return [...byHolders.values()];
}

/** Of the requests that are left, the most widely held text takes its holders. A tenant's may be in several prompts. */
function partition(samples: readonly Sample[], texts: readonly SharedText[]): { parts: Sample[][]; rest: Sample[] } {
  const rest = new Set(samples);
  const parts: Sample[][] = [];
  let left = texts.map(({ holders }) => [...holders]);
  while (left.length > 0) {
    const part = left.reduce((most, holders) => (holders.length > most.length ? holders : most));
    parts.push(part);
    for (const holder of part) rest.delete(holder);
    left = left.map((holders) => holders.filter((holder) => rest.has(holder))).filter(({ length }) => length > 0);
  }
  return { parts, rest: [...rest] };
}

/** Two prompts may share a preamble. Tenants of one prompt also have text of their own, and must stay together. */
function splitUp(group: Sample[]): Sample[][] {
  // One line is enough where the tools go with it: those come first, so such requests never share a prefix.
  const byOpening = [...groupBy(group, ({ units }) => units.system[0]?.wording).values()];
  const areFew = byOpening.length > 1 && byOpening.length <= MOST_PARTS && byOpening.every(({ length }) => length > 1);
  if (areFew && areDisjoint(byOpening, toolsOf)) return byOpening.flatMap(splitUp);
  const own = sharedTextsOf(group).filter(
    ({ holders: { length }, system, message }) =>
      length > 1 && length < group.length && system + message >= OWN_CHARACTERS,
  );
  // Tenants may use several prompts, so their texts cut across these parts.
  const setUps = new Set(group.map(({ model, request }) => `${model.id} ${toolsPrintOf(request)}`));
  const halves = (setUps.size > 1 && setUps.size <= MOST_PARTS ? own : [])
    .map(({ holders }) => [[...holders], group.filter((sample) => !holders.includes(sample))])
    .find(differInSetUp);
  if (halves) return halves.flatMap(splitUp);
  // A log may span a change of layout, such as the shipping of a recipe.
  const byLayout = [...groupBy(group, layoutKeyOf).values()];
  const [usual = [], next = []] = byLayout.sort((a, b) => b.length - a.length);
  if (gainSteadyText([usual, next], groupsIn, groupsIn(usual) + groupsIn(next)))
    return [usual, byLayout.slice(1).flat()].flatMap(splitUp);
  const { parts: found, rest } = partition(group, own);
  const parts = rest.length > 0 ? [...found, rest] : found;
  const isClean = own.every(({ holders }) => parts.some((part) => holders.every((holder) => part.includes(holder))));
  if (found.length === 0 || parts.length > MOST_PARTS || !isClean) return [group];
  // The rest may be several tenants that came once each.
  const isGained = (): boolean => gainSteadyText(parts, () => 1, found.length + conversationsIn(rest));
  return differInSetUp(parts) || (!haveOneSkeleton(parts) && isGained()) ? parts.flatMap(splitUp) : [group];
}

/** The order of the blocks, headings and tagged elements of its system prompt. */
function layoutKeyOf({ units }: Sample): string {
  const marks = units.system.filter(({ gap, form }) => gap === 'block' || (gap === 'blank' && form.kind !== 'prose'));
  return marks.map(({ gap, shapeKey }) => `${gap} ${shapeKey}`).join();
}

/** Whether all parts have the same main headings, under which each tenant has its own text. */
function haveOneSkeleton(parts: readonly (readonly Sample[])[]): boolean {
  const labelsOf = ({ units }: Sample): string[] => {
    const headings = units.system.filter(({ form }) => form.kind === 'heading');
    const level = headings.reduce((least, { form }) => Math.min(least, form.level ?? least), Infinity);
    return headings.filter(({ form }) => form.level === level).map(({ labelKey }) => labelKey);
  };
  const skeletons = parts.map((part) =>
    spread(part, COMPARED_SAMPLES)
      .map(labelsOf)
      .reduce((shared, own) => shared.filter((label) => own.includes(label))),
  );
  const [common = [], ...others] = skeletons.sort((a, b) => a.length - b.length);
  // A tenant that comes seldom may always have an optional section.
  return common.length > 1 && others.every((own) => common.every((label) => own.includes(label)));
}

function toolsOf({ request }: Sample): string[] {
  return request.tools.length > 0 ? toolNamesOf(request) : [''];
}

function areDisjoint(parts: readonly (readonly Sample[])[], valuesOf: (sample: Sample) => string[]): boolean {
  const sets = parts.flatMap((part) => [...new Set(part.flatMap(valuesOf))]);
  return new Set(sets).size === sets.length;
}

function differInSetUp(parts: readonly (readonly Sample[])[]): boolean {
  return areDisjoint(parts, ({ model }) => [model.id]) || areDisjoint(parts, toolsOf);
}

/** How many different texts a section may have, and still be one that conversations share. */
function groupsIn(samples: readonly Sample[]): number {
  return Math.min(MOST_PARTS, Math.floor(conversationsIn(samples) / 2));
}

/**
 * Whether steady text of the parts would be lost inside changing sections if they were one template. Text is steady if
 * a part has at most `varietyIn` of it, or all together at most `variety`.
 */
function gainSteadyText(
  parts: readonly (readonly Sample[])[],
  varietyIn: (part: readonly Sample[]) => number,
  variety: number,
): boolean {
  if (parts.some((part) => conversationsIn(part) < 2)) return false;
  const few = parts.map((part) => spread(part, COMPARED_SAMPLES));
  const apart = few.reduce((sum, part) => sum + outlineOf(part).steadyCharacters(varietyIn(part)) * part.length, 0);
  return apart / few.flat().length - outlineOf(few.flat()).steadyCharacters(variety) >= OWN_CHARACTERS;
}
