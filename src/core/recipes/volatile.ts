import { formatPolicy } from '../policies/spec';
import { blocksAt, ownTextsOf, takeText } from '../policies/take-text';
import { formatPatterns, type Pattern, TEXT_PLACES, type TextPlace } from '../policies/volatile-patterns';
import type { Markers } from '../providers/provider';
import { providerOf } from '../providers/registry';
import { type Request, textOf } from '../transcript';
import { excerptOf, listOf } from '../wording';
import type { Traffic } from '../traffic/traffic';
import { findPatterns } from './find-patterns';
import { type MovedText, type Proposal, repair } from './step';

/** Changing text that the traffic shows, with a request that holds it. */
export interface Volatile {
  readonly pattern: Pattern;
  /** It changes within a conversation, so it must go behind the messages too. */
  readonly isPerCall: boolean;
  readonly example: Request;
  readonly text: string;
  /** Those of the example's vendor. */
  readonly markers: Markers | undefined;
}

const MOST_COMPARED_CALLS = 200;
// Below this share of calls, as with a date that changes at midnight, the text does less harm in the system prompt.
const LEAST_PER_CALL_SHARE = 0.05;
const CONTEXT_CHARACTERS = 60;
const SHOWN_CHARACTERS = 200;

const PLACE_NAMES: Readonly<Record<TextPlace, string>> = {
  system: 'the system prompt',
  tools: "a tool's description",
  first: 'the first message',
  last: 'the last user message',
};

export function findVolatile(traffics: readonly Traffic[]): Volatile[] {
  const requests = traffics.flatMap(({ recorded }) => recorded.map(({ request }) => request));
  const pairs = traffics.flatMap(({ recorded, analysis }) =>
    analysis.steps.flatMap(({ link, call }) => {
      const parent = link && recorded[link.parentIndex];
      // The same messages again are a retry or another user's opening, not the next turn.
      return parent && parent.request.history?.hash !== call.request.history?.hash
        ? [[parent.request, call.request]]
        : [];
    }),
  );
  const stride = Math.ceil(pairs.length / MOST_COMPARED_CALLS);
  const compared = pairs.filter((_, index) => index % stride === 0);
  return TEXT_PLACES.flatMap((place) => {
    const patterns = findPatterns(requests, place);
    const cuts = new Map<Request, ReturnType<typeof takeText>['taken']>();
    const takenFrom = (request: Request, pattern: Pattern): string[] => {
      const taken = cuts.get(request) ?? takeText(request, patterns).taken;
      cuts.set(request, taken);
      return taken.flatMap((each) => (each.pattern === pattern ? each.text : []));
    };
    return patterns.flatMap((pattern) => {
      const example = requests.find((request) => takenFrom(request, pattern).length > 0);
      if (!example) return [];
      const changes = compared.filter((pair) => new Set(pair.map((each) => takenFrom(each, pattern).join())).size > 1);
      const isPerCall =
        place === 'first' || place === 'last' || changes.length > compared.length * LEAST_PER_CALL_SHARE;
      const { markers } = providerOf((traffics[0] as Traffic).engine.catalogue.resolve(example.model, example.profile));
      return { pattern, isPerCall, example, markers, text: takenFrom(example, pattern)[0] as string };
    });
  });
}

/** The step that moves all of these; none for an empty list. */
export function volatileProposals(found: readonly Volatile[]): Proposal[] {
  if (found.length === 0) return [];
  const patternsOf = (isPerCall: boolean): string =>
    formatPatterns(found.flatMap((each) => (each.isPerCall === isPerCall ? each.pattern : [])));
  const values = { perCall: patternsOf(true), perConversation: patternsOf(false) };
  const names = found.map(({ pattern }) => nameOf(pattern));
  const moves = found.map(movedTextOf);
  const edits = moves.map(({ from, to }, index) => `Move ${names[index]} from ${from} to ${to}.`);
  const labels = found.flatMap(({ pattern }) => ('label' in pattern ? nameOf(pattern) : []));
  const subject = labels.length === found.length && found.length <= 2 ? listOf(labels) : 'the changing text';
  const isTorn = found.some(({ pattern }) => 'label' in pattern && /^["<]/.test(pattern.label));
  const caution = isTorn ? ['A field leaves its XML or JSON block, so check any rule that speaks of that block.'] : [];
  const perCall = found.find(({ isPerCall }) => isPerCall);
  const marking = perCall?.markers?.trailingText ?? [];
  const late = perCall?.markers ? 'what came after that breakpoint' : 'the text that you moved there';
  const keeping = perCall ? [`In later requests, leave ${late} out of the history.`] : [];
  return [
    {
      ...repair(
        `Move ${subject} behind the cached text`,
        formatPolicy([{ name: 'move-volatile', values }]),
        ['When this text changes, everything after it is paid for again.', ...edits, marking, ...keeping, ...caution]
          .flat()
          .join(' '),
      ),
      moves,
      range: moves[0]?.range,
    },
  ];
}

/** Only by its fixed words, since the name is saved in the recipe. */
function nameOf(pattern: Pattern): string {
  if ('label' in pattern)
    return pattern.label.includes('{}') ? 'the clock' : `"${pattern.label.replaceAll('"', "'")} …"`;
  const [after, before] = [excerptOf(pattern.after), excerptOf(pattern.before)];
  if (after !== '' && before !== '') return `the text between "${after}" and "${before}"`;
  return before === '' ? `the text after "${after}"` : `the text before "${before}"`;
}

function movedTextOf({ pattern, isPerCall, example, markers, text: taken }: Volatile): MovedText {
  const blocks = blocksAt(example, pattern.place);
  const text = pattern.place === 'tools' ? taken.replace(/^[^:]*: /, '') : taken;
  const texts = ownTextsOf(blocks);
  const index = texts.findIndex((own) => own.includes(text));
  const [own, source] = [texts[index] ?? '', blocks[index]?.source];
  const start = own.indexOf(text);
  const earlier = [...texts.slice(0, index), own.slice(0, start)].join('\n');
  const later = [own.slice(start + text.length), ...texts.slice(index + 1)].join('\n');
  const rest = takeText(example, [pattern]).request;
  const last = blocksAt(rest, isPerCall ? 'last' : 'system').at(-1);
  const shown = (moved: string): string =>
    moved.length > SHOWN_CHARACTERS ? excerptOf(moved, SHOWN_CHARACTERS) : moved;
  return {
    text: shown(text),
    from: PLACE_NAMES[pattern.place],
    to: isPerCall
      ? `the end of the last user message${markers ? ', after the last breakpoint' : ''}`
      : 'a block of its own at the end of the system prompt',
    before: endOf(earlier) + shown(text) + startOf(later),
    after: `${last ? `${endOf(textOf(last))}\n` : ''}${shown(taken)}`,
    range: source?.record.rangeOfText(source.path, own, start, start + text.length),
  };
}

function endOf(text: string): string {
  return text.length > CONTEXT_CHARACTERS ? `…${text.slice(-CONTEXT_CHARACTERS).replace(/^\S*\s/, '')}` : text;
}

function startOf(text: string): string {
  return text.length > CONTEXT_CHARACTERS ? `${text.slice(0, CONTEXT_CHARACTERS).replace(/\s\S*$/, '')}…` : text;
}
