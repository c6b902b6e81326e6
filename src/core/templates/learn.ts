import type { TokenMeter } from '../providers/meter';
import { remembered } from '../remembered';
import { type Hash, Hasher, textBlock } from '../transcript';
import { excerptOf } from '../wording';
import type { Work } from '../work';
import { ABSENT, type Changes, changesOf } from './changes';
import { type Fingerprint, formatFingerprint, toolNamesOf } from './fingerprint';
import { groupsOf } from './kinship';
import { type Match, type Span, TemplateMatcher, textOfSpan, textOfSpans } from './match';
import { outlineOf } from './outline';
import { samplesOf, type SentRequest, spread } from './sample';
import { changeAlike } from './stretch';
import { type Place, unitsOf } from './units';
import { isStamp } from './values';

/** What the requests of one prompt have in common. Its names are the prompt's own words, so no recipe holds them. */
export interface Template {
  readonly name: string;
  readonly fingerprint: string;
  readonly print: Fingerprint;
  /** In the order in which the prompt has them. */
  readonly sections: readonly TemplateSection[];
  /** In the order in which they started, each with the places of its sections. */
  readonly requests: ReadonlyMap<SentRequest, Match>;
}

export interface TemplateSection {
  readonly name: string;
  readonly place: Place;
  /** On average. */
  readonly tokens: number;
  readonly changes: Changes;
  /** How many different texts it had. */
  readonly variety: number;
  /** It holds only a label and a clock, a date or an id. */
  readonly isStamp: boolean;
  /** Its text is mostly an earlier one with more at the end. */
  readonly grows: boolean;
  /** It changes whenever the section before it does, and only then. They may be one document, and keep their order. */
  readonly followsPrevious: boolean;
}

const SAMPLES = { sorted: 400, outlined: 160, measured: 24 };
/** A rare prompt may be in no sample at first, so what is left over is sampled again. */
const ROUNDS = 3;
const MOST_TEMPLATES = 40;
const NAME_CHARACTERS = 40;

/** The templates of these requests, the most used first. A request that is like no other has none. */
export function* learnTemplates(requests: readonly SentRequest[], meter: TokenMeter): Work<Template[]> {
  const fingerprints = new Set<string>();
  let found = new Map<string, { print: Fingerprint; requests: Map<SentRequest, Match> }>();
  let rest = requests;
  for (let round = 0; round < ROUNDS && rest.length > 0; round++) {
    const known = fingerprints.size;
    const groups = groupsOf(samplesOf(rest, SAMPLES.sorted))
      .filter(({ length }) => length > 1 || requests.length === 1)
      .sort((a, b) => b.length - a.length);
    for (const group of groups.slice(0, MOST_TEMPLATES - known)) {
      const { print } = outlineOf(spread(group, SAMPLES.outlined));
      fingerprints.add(formatFingerprint(print));
      yield round / ROUNDS;
    }
    if (fingerprints.size === known) break;
    const [matcher, unmatched] = [new TemplateMatcher(fingerprints), [] as SentRequest[]];
    found = new Map();
    for (const [done, sent] of requests.entries()) {
      const matched = matcher.match(sent.request);
      if (!matched) unmatched.push(sent);
      else {
        const { fingerprint, print, match } = matched;
        remembered(found, fingerprint, () => ({ print, requests: new Map() })).requests.set(sent, match);
      }
      yield (round + done / requests.length) / ROUNDS;
    }
    rest = unmatched;
  }
  const templates = [...found].map(([fingerprint, { print, requests: own }]) => {
    const sections = print.sections.map(({ place }, index) => sectionOf(place, own, index, meter));
    return { name: nameOf(sections, own), fingerprint, print, sections, requests: own };
  });
  return withDistinctNames(templates.sort((a, b) => b.requests.size - a.requests.size));
}

function sectionOf(place: Place, requests: Template['requests'], index: number, meter: TokenMeter): TemplateSection {
  const all = [...requests].map(([sent, match]) => ({ sent, spans: match[index] ?? [] }));
  const values = new Map<SentRequest, Hash>();
  let latest = { text: '', hash: ABSENT };
  for (const { sent, spans } of all) {
    const text = spans.map((span) => (span.block.type === 'text' ? textOfSpan(span) : span.block.hash)).join('\n');
    if (text !== latest.text) latest = { text, hash: text === '' ? ABSENT : new Hasher().text(text).finish() };
    values.set(sent, latest.hash);
  }
  const few = spread(all, SAMPLES.measured);
  const tokensOf = ({ sent, spans }: (typeof all)[number]): number =>
    spans.reduce((sum, span) => {
      const block = span.block.type === 'text' ? textBlock(textOfSpan(span)) : span.block;
      return sum + meter.sizeOf(block, sent.model, place).tokens;
    }, 0);
  const changes = changesOf(values);
  return {
    name: sectionNameOf(few.map(({ spans }) => spans).filter(({ length }) => length > 0)),
    place,
    tokens: Math.round(few.reduce((sum, each) => sum + tokensOf(each), 0) / few.length),
    changes,
    variety: new Set(values.values()).size,
    isStamp: changes !== 'never' && few.every(({ spans }) => isStamp(textOfSpans(spans))),
    followsPrevious: changes === 'by-group' && followsPrevious([...requests.values()], index),
    grows: changes !== 'never' && grows(all.slice(0, SAMPLES.outlined).map(({ spans }) => textOfSpans(spans))),
  };
}

function followsPrevious(matches: readonly Match[], index: number): boolean {
  const pairs = spread(matches, SAMPLES.outlined).map((match) =>
    [match[index - 1] ?? [], match[index] ?? []].map(textOfSpans),
  );
  return changeAlike(pairs.filter((texts) => texts.every(Boolean)));
}

/** Conversations interleave, so a text is held against all before it. */
function grows(texts: readonly string[]): boolean {
  const distinct = [...new Set(texts)].filter(Boolean);
  const grown = distinct.filter((text, index) => distinct.slice(0, index).some((earlier) => text.startsWith(earlier)));
  return grown.length * 2 >= distinct.length && grown.length > 0;
}

/** The words that its first line always opens with. */
function sectionNameOf(examples: readonly (readonly Span[])[]): string {
  const firsts = examples.flatMap(([span]) =>
    span ? (unitsOf([span.block.type === 'text' ? textBlock(textOfSpan(span)) : span.block])[0] ?? []) : [],
  );
  const isValue = new Set(firsts.map(({ text }) => text)).size > 1;
  const lines = firsts.map(({ form: { kind, label }, text }) =>
    (kind === 'whole' || (kind === 'field' && isValue) ? label : text).split(/\s+/),
  );
  const [words = []] = lines;
  const length = words.findIndex((word, at) => lines.some((other) => other[at] !== word));
  const shared = (length < 0 ? words : words.slice(0, length)).join(' ');
  const name = excerptOf(shared.replace(/^[#=*\- ]+|[#=*\- :]+$/g, ''), NAME_CHARACTERS);
  const ending = words.at(-1) ?? '';
  const isEndingShared = firsts[0]?.form.kind === 'heading' && lines.every((other) => other.at(-1) === ending);
  if (!/\p{L}/u.test(name)) return isEndingShared && /\p{L}/u.test(ending) ? `… ${ending}` : 'changing text';
  return length < 0 || shared.endsWith(':') || name.endsWith('…') ? name : `${name} …`;
}

function nameOf(sections: readonly TemplateSection[], requests: Template['requests']): string {
  const [sent] = requests.keys();
  const fixed = sections.find(({ changes }) => changes === 'never');
  if (fixed || !sent) return fixed?.name ?? '';
  const tools = toolNamesOf(sent.request);
  if (tools.length > 0) return excerptOf(`Tools: ${tools.join(', ')}`, NAME_CHARACTERS);
  return sections[0]?.name ?? 'No system prompt';
}

function withDistinctNames(templates: readonly Template[]): Template[] {
  return templates.map((template, index) => {
    const earlier = templates.slice(0, index).filter(({ name }) => name === template.name).length;
    return earlier === 0 ? template : { ...template, name: `${template.name} (${earlier + 1})` };
  });
}
