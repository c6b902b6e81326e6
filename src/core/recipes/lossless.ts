import { type Client, hasBody, prefixOf } from '../transcript';
import type { Work } from '../work';
import { startedTogether } from '../replay/prevented-misses';
import type { Traffic } from '../traffic/traffic';
import { KEEP_MODEL, KEEP_TOOLS, lifetimeSettingsOf } from './client';
import { lifetimeProposals, withBestMarking } from './marking';
import { questionProposal } from './question';
import { type Proposal, repair } from './step';
import { toolOrderProposals } from './tool-order';
import { isClearlyBetter, type Trial, type Trials } from './trials';
import { findVolatile, type Volatile, volatileProposals } from './volatile';
import { windowProposals } from './window';

const SEND_AHEAD = repair(
  'Send one call ahead of those that start with it',
  'send-ahead',
  'Calls that start together each write the same prefix, because none can read it before the first reply has begun. Send one, wait for its first token, then send the rest.',
  'user',
);

/** For a client that the user only runs: its settings, and the user's habits. */
export function* bestHabits(trials: Trials, client: Client, mayKeepModel: boolean): Work<Trial> {
  let best = yield* trials.of([]);
  for (const choices of [[KEEP_TOOLS], mayKeepModel ? [KEEP_MODEL] : [], lifetimeSettingsOf(client)])
    best = yield* withOneOf(trials, best, choices);
  return best;
}

function withOneOf(trials: Trials, { steps }: Trial, choices: readonly Proposal[]): Work<Trial> {
  return trials.bestOf([steps, ...choices.map((choice) => [...steps, choice])]);
}

/** The steps, with the best breakpoints as far as the log shows where they can go. */
export function withMarking(trials: Trials, traffics: readonly Traffic[], steps: readonly Proposal[]): Work<Trial> {
  if (showsBodies(traffics)) return withBestMarking(trials, traffics, steps);
  return trials.bestOf([steps, ...lifetimeProposals(traffics).map((step) => [...steps, step])]);
}

function showsBodies(traffics: readonly Traffic[]): boolean {
  return traffics.some(({ recorded }) => recorded.some(hasBody));
}

/** The repairs apart from breakpoints and lifetimes. */
interface Edits {
  readonly tools?: Proposal;
  readonly question?: Proposal;
  readonly volatile: readonly Volatile[];
  readonly window?: Proposal;
  readonly ahead?: Proposal;
}

function stepsOf({ tools, question, volatile, window, ahead }: Edits): Proposal[] {
  return [tools, question, ...volatileProposals(volatile), window, ahead].filter((step) => step !== undefined);
}

/**
 * One repair often saves nothing while another fault remains, so this starts with every repair that the traffic
 * suggests, finds the breakpoints for that, and then takes away whatever turns out not to be needed.
 */
export function* bestRepairs(trials: Trials, traffics: readonly Traffic[]): Work<{ trial: Trial; edits: Proposal[] }> {
  const tools = toolOrderProposals(traffics.flatMap(({ recorded }) => recorded));
  const windows = windowProposals(traffics);
  const found = showsBodies(traffics) ? findVolatile(traffics) : [];
  const question = showsBodies(traffics) ? questionProposal(traffics) : undefined;
  const isInMessage = ({ pattern }: Volatile): boolean => pattern.place === 'first' || pattern.place === 'last';
  const inHead = found.filter((each) => !isInMessage(each));

  const startsTogether = traffics.some(({ analysis }) => analysis.steps.some(({ miss }) => startedTogether(miss)));
  const ahead = startsTogether ? SEND_AHEAD : undefined;

  let edits: Edits = { tools: tools.at(-1), question, volatile: inHead, window: windows.at(-1), ahead };
  let best = yield* withMarking(trials, traffics, stepsOf(edits));
  /** Takes the change if, with breakpoints of its own, it is clearly better. */
  function* extend(volatile: readonly Volatile[]): Work<void> {
    const trial = yield* withMarking(trials, traffics, stepsOf({ ...edits, volatile }));
    if (isClearlyBetter(trial, best)) [edits, best] = [{ ...edits, volatile }, trial];
  }
  /** Takes the first of these lesser changes that does as well under the same breakpoints. */
  function* lessen(changes: readonly Partial<Edits>[]): Work<void> {
    const marking = best.steps.slice(stepsOf(edits).length);
    for (const change of changes) {
      const trial = yield* trials.of([...stepsOf({ ...edits, ...change }), ...marking]);
      if (isClearlyBetter(best, trial)) continue;
      [edits, best] = [{ ...edits, ...change }, trial];
      return;
    }
  }
  // At the end of the system prompt, text still spoils a document that the conversations share.
  if (inHead.some(({ isPerCall }) => !isPerCall) && (question || sharesOpenings(traffics)))
    yield* extend(inHead.map((each) => ({ ...each, isPerCall: true })));
  for (const place of ['first', 'last']) {
    const own = found.filter(({ pattern }) => pattern.place === place);
    if (own.length > 0) yield* extend([...edits.volatile, ...own]);
  }
  yield* lessen([undefined, ...windows].map((window) => ({ window })));
  for (const each of edits.volatile) yield* lessen([{ volatile: edits.volatile.filter((other) => other !== each) }]);
  yield* lessen([{ question: undefined }]);
  yield* lessen([undefined, ...tools].map((choice) => ({ tools: choice })));
  yield* lessen([{ ahead: undefined }]);
  const remarked = yield* withMarking(trials, traffics, stepsOf(edits));
  if (!isClearlyBetter(best, remarked)) best = remarked;

  // These pay only once the prompt is cached, so they are listed after the breakpoints.
  const late = [edits.window, edits.ahead].filter((step) => step !== undefined);
  return {
    trial: yield* trials.of([...best.steps.filter((step) => !late.includes(step)), ...late]),
    edits: stepsOf({ ...edits, window: undefined }),
  };
}

/** Whether two conversations begin with the same block. */
function sharesOpenings(traffics: readonly Traffic[]): boolean {
  return traffics.some(({ analysis }) => {
    const openings = analysis.steps.flatMap(({ link, call }) =>
      link ? [] : (prefixOf(call.request.history, 1)?.message.blocks[0]?.hash ?? []),
    );
    return new Set(openings).size < openings.length;
  });
}
