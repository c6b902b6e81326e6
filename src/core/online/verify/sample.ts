import { fingerprintsOf, parsePolicy } from '../../policies/spec';
import { createCallRenderer } from '../../replay/render';
import { conversationsIn, type Step } from '../../stepper/step';
import { type Call, createTurns, type Origin, type Request } from '../../transcript';
import { countOf, formatDuration, listOf } from '../../wording';
import type { Work } from '../../work';
import type { Subject } from '../job';
import { apiCallOf, resendable } from './bodies';

const ENOUGH = { conversations: 3, requests: 20 };
const MOST = { requests: 40, tokens: 600_000, conversationsTried: 200 };
const SIDE_CALLS_NOTE = 'What it costs to write the summaries is in neither the forecast nor the bill.';
const SHORT_LIFETIME_MS = 300_000;

/** A logged request, ready to be sent as it was and under the recipe. */
export interface Pair {
  readonly index: number;
  readonly origin: Origin | undefined;
  /** Both from 1; the conversation's number is its place in the sample. */
  readonly conversation: number;
  readonly turn: number;
  readonly before: Request;
  readonly after: Request;
  readonly hasPlaceholder: boolean;
  /** Of the recipe's template that it matches. */
  readonly fingerprint: string | undefined;
  readonly notes: readonly string[];
}

export interface Sample {
  /** In the order in which they started. */
  readonly pairs: readonly Pair[];
  readonly conversations: number;
  readonly isChanged: boolean;
  readonly untested: readonly string[];
}

type Prepared = Omit<Pair, 'conversation'>;

function isChanged({ before, after }: Prepared): boolean {
  return JSON.stringify(apiCallOf(before)) !== JSON.stringify(apiCallOf(after));
}

/** Gives a conversation's pairs, or why it cannot be sent. */
function createPreparing({ traffic, policy, options }: Subject): (indexes: number[]) => Prepared[] | string {
  const asItWas = createCallRenderer(traffic, parsePolicy('as-recorded'), { model: options.model });
  const [underRecipe, turns] = [createCallRenderer(traffic, policy, options), createTurns()];
  return (indexes) => {
    const pairs: Prepared[] = [];
    for (const index of indexes) {
      const { origin, reply } = traffic.recorded[index] as Call;
      const { call, draft } = underRecipe(index);
      const before = resendable(asItWas(index).call, traffic.engine);
      if ('obstacle' in before) return before.obstacle;
      if (draft.calls.some(({ purpose }) => purpose === 'compaction') || (reply?.bill?.calls.length ?? 0) > 1)
        return 'the server would make model calls of its own, such as a compaction';
      const after = resendable(call, traffic.engine);
      if ('obstacle' in after) return `under the recipe, ${after.obstacle}`;
      pairs.push({
        index,
        origin,
        turn: turns.count((traffic.untrimmed[index] as Call).request.history),
        before: before.request,
        after: after.request,
        hasPlaceholder: draft.calls.some(({ isPlaceholder }) => isPlaceholder),
        fingerprint: draft.matched?.fingerprint,
        notes: [...before.notes, ...after.notes, ...(draft.calls.length > 0 ? [SIDE_CALLS_NOTE] : [])],
      });
    }
    return pairs;
  };
}

/** The earliest whole conversations that the recipe changes: neighbours in time, as those that share a cache are. */
export function* sampleOf(subject: Subject): Work<Sample> {
  const { recorded, order, analysis } = subject.traffic;
  const places = new Map(order.map((index, place) => [index, place]));
  const byStart = (a = 0, b = 0): number => (places.get(a) ?? 0) - (places.get(b) ?? 0);
  const tokensOf = (indexes: number[]): number =>
    indexes.reduce((sum, index) => sum + (analysis.steps[index] as Step).layout.totalTokens, 0);
  const fits = (indexes: number[]): boolean => indexes.length <= MOST.requests && tokensOf(indexes) <= MOST.tokens;
  const all = conversationsIn(analysis.steps)
    .map((indexes) => indexes.filter((index) => places.has(index) && !recorded[index]?.isRejected).sort(byStart))
    .filter((indexes) => indexes.length > 0)
    .sort((a, b) => byStart(a[0], b[0]));
  const prepare = createPreparing(subject);
  const obstacles = new Set<string>();

  function* choose(candidates: number[][]): Work<Prepared[][]> {
    const [changed, unchanged]: [Prepared[][], Prepared[][]] = [[], []];
    const isEnough = (chosen: Prepared[][]): boolean =>
      chosen.length >= ENOUGH.conversations && chosen.flat().length >= ENOUGH.requests;
    const hasRoom = (chosen: Prepared[][], indexes: number[]): boolean =>
      !isEnough(chosen) && fits([...chosen.flat().map(({ index }) => index), ...indexes]);
    for (const indexes of candidates.slice(0, MOST.conversationsTried)) {
      if (!hasRoom(changed, indexes)) continue;
      const pairs = prepare(indexes);
      if (typeof pairs === 'string') obstacles.add(pairs);
      else if (pairs.some(isChanged)) changed.push(pairs);
      else if (hasRoom(unchanged, indexes)) unchanged.push(pairs);
      yield Math.min(1, changed.flat().length / ENOUGH.requests);
    }
    return changed.length > 0 ? changed : unchanged;
  }

  const openingOf = (indexes: number[]): number[] =>
    indexes.slice(0, MOST.requests).filter((_, place) => place === 0 || fits(indexes.slice(0, place + 1)));
  const whole = yield* choose(all);
  const openings = whole.flat().some(isChanged) ? [] : yield* choose(all.filter((each) => !fits(each)).map(openingOf));
  const isCut = openings.flat().some(isChanged) || whole.length === 0;
  const chosen = isCut ? openings : whole;
  const reasons = [...obstacles].slice(0, 3).join('; ');
  if (chosen.length === 0)
    throw new Error(`No conversation can be sent: ${reasons || 'each is too large, or was rejected'}.`);
  const pairs = chosen
    .flatMap((own, place) => own.map((pair) => ({ ...pair, conversation: place + 1 })))
    .sort((a, b) => byStart(a.index, b.index));
  const untested = [
    chosen.length < all.length &&
      `The sample is ${chosen.length} of ${countOf(all.length, 'conversation')} and starts from a cold cache, so its saving is not that of the whole log.`,
    isCut && 'These conversations are too long to send whole, so only their opening requests are tested.',
    reasons !== '' && `Some conversations are left out: ${reasons}.`,
    ...limitsOf(subject, pairs),
  ].filter((note) => note !== false);
  return { pairs, conversations: chosen.length, isChanged: pairs.some(isChanged), untested };
}

function limitsOf({ traffic, policy }: Subject, pairs: readonly Pair[]): (string | false)[] {
  const { recorded, analysis, order } = traffic;
  const longestPauseMs = order.reduce((longest, index) => {
    const parent = recorded[analysis.steps[index]?.link?.parentIndex ?? -1];
    return Math.max(longest, (recorded[index]?.timeMs ?? 0) - (parent?.timeMs ?? Infinity));
  }, 0);
  const habits = policy.steps.flatMap(({ definition: { kind, title } }) => (kind === 'habit' ? `"${title}"` : []));
  const prompts = new Set(policy.steps.flatMap(fingerprintsOf));
  const unsent = [...prompts].filter((prompt) => !pairs.some(({ fingerprint }) => fingerprint === prompt));
  return [
    unsent.length > 0 &&
      `The recipe has steps for ${countOf(prompts.size, 'prompt')}, and the sample holds no request of ${unsent.length} of them.`,
    longestPauseMs > SHORT_LIFETIME_MS
      ? `The log has pauses of up to ${formatDuration(longestPauseMs / 1000)}, and the calls go out with none. A longer cache lifetime shows its price here, but not its gain.`
      : 'The calls go out one after another, so pauses and overlapping calls are not tested.',
    habits.length > 0 && `What is done around the requests is not tested: ${listOf(habits)}.`,
    pairs.some(({ hasPlaceholder }) => hasPlaceholder) &&
      'Placeholders stand in for summaries, and replies to them are not compared. Write the real summaries first.',
    ...new Set(pairs.flatMap(({ notes }) => notes)),
  ];
}
