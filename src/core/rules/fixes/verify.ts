import { type Layout, meetsMinimum } from '../../providers/layout';
import { ReadError } from '../../readers/read-error';
import { readTranscript } from '../../readers/read-transcript';
import { type Analysis, analyze } from '../../stepper/analyze';
import type { Step } from '../../stepper/step';
import {
  type Block,
  type Call,
  createBlock,
  type Hash,
  hashValue,
  messagesOf,
  type Request,
  seriesOf,
  startOrder,
  textBlock,
  textOf,
  type Transcript,
  without,
  withRequest,
} from '../../transcript';
import { contextOf, errorsIn } from '../context';
import type { Fix } from '../finding';
import type { Rule, RuleContext } from '../rule';
import { applyEdits, inTextOrder } from './json-edits';
import { inputCostsUsd, LEAST_USD } from './traffic-cost';

/** Why a fix is not offered. */
export type Objection = 'unreadable' | 'finding-stays' | 'new-error' | 'prompt-changed' | 'cache-lost' | 'costs-more';

/** What a fix is for. */
export interface Aim {
  /** The rule that found the fault, and how many of its reports must go. */
  readonly finding?: { readonly rule: Rule; readonly reportCount: number };
  /** The API rejects the file as it is, so it has no cost that the fix could exceed. */
  readonly mendsError: boolean;
}

/** Applies a fix in memory and checks the result. Every fix passes through here before a user sees it. */
export function objectionTo(
  fix: Fix,
  { finding, mendsError }: Aim,
  text: string,
  context: Pick<RuleContext, 'analysis' | 'baseline' | 'fallbackModels'>,
): Objection | undefined {
  const { transcript, engine, scenario } = context.analysis;
  const edited = readEdited(text, fix);
  if (edited?.calls.length !== transcript.calls.length || edited.problems.length > transcript.problems.length)
    return 'unreadable';
  const before = transcript.calls.some(wasAnswered)
    ? analyze(asUnsent(transcript), engine, scenario)
    : context.analysis;
  const after = analyze(asUnsent(edited), engine, scenario);
  // The thinking in a body was signed for that body as it stands.
  const baseline = context.baseline ?? (transcript.kind === 'body' ? before : undefined);
  const old = contextOf(before, baseline, context.fallbackModels);
  const current = contextOf(after, baseline, context.fallbackModels);

  if (finding) {
    const countIn = (version: RuleContext): number => [...finding.rule.check(version)].length;
    if (countIn(current) > Math.max(0, countIn(old) - finding.reportCount)) return 'finding-stays';
  }
  const [oldErrors, errors] = [errorsIn(old), errorsIn(current)];
  if ([...errors].some(([rule, reports]) => reports.length > (oldErrors.get(rule)?.length ?? 0))) return 'new-error';
  const pairs = before.steps.map((step, index) => [step.layout, (after.steps[index] as Step).layout] as const);
  if (!pairs.every(([one, other]) => keepsPromise(fix, one.request, other.request))) return 'prompt-changed';
  if (!mendsError) return costsMore(before, after, fix.movedTexts ?? []) ? 'costs-more' : undefined;
  // A fix that changes the prompt may take out all that was cached, so only the others must keep a cache.
  const losesCache = !fix.changesPrompt && pairs.some(([one, other]) => isCached(one) && !isCached(other));
  return losesCache ? 'cache-lost' : undefined;
}

function readEdited(text: string, { edits }: Fix): Transcript | undefined {
  // An editor refuses edits that overlap.
  const ordered = inTextOrder(edits);
  if (ordered.some(({ startOffset }, index) => startOffset < (ordered[index - 1]?.endOffset ?? 0))) return undefined;
  try {
    return readTranscript(applyEdits(text.replace(/^\uFEFF/, ''), edits));
  } catch (error) {
    if (error instanceof ReadError) return undefined;
    throw error;
  }
}

function wasAnswered({ reply, isRejected }: Call): boolean {
  return Boolean(reply?.bill ?? isRejected);
}

/** Recorded usage describes the requests as they were, and would hide both what a fix mends and what it breaks. */
function asUnsent(transcript: Transcript): Transcript {
  const calls = transcript.calls.map((call) => ({
    ...call,
    isRejected: undefined,
    reply: call.reply && { ...call.reply, bill: undefined },
  }));
  return { ...transcript, calls };
}

function isCached(layout: Layout): boolean {
  return layout.breakpoints.some((breakpoint) => meetsMinimum(breakpoint, layout));
}

/** A safe fix leaves all that the model reads. Any other takes from the system prompt only what it says it moves. */
function keepsPromise({ changesPrompt, movedTexts = [] }: Fix, before: Request, after: Request): boolean {
  if (!changesPrompt) return readingOf(before) === readingOf(after);
  const wordsOf = (texts: readonly string[]): string[] => texts.join(' ').match(/\S+/g) ?? [];
  const [old, current] = [wordsOf(before.system.map(textOf)), wordsOf(after.system.map(textOf))];
  const sentTexts = messagesOf(after.history).flatMap(({ role, blocks }) =>
    role === 'assistant' ? [] : blocks.map(textOf),
  );
  const arrived = movedTexts.filter((moved) => sentTexts.some((text) => text.includes(moved)));
  const kept = new Map<string, number>();
  for (const word of [...current, ...wordsOf(arrived)]) kept.set(word, (kept.get(word) ?? 0) + 1);
  for (const word of old) kept.set(word, (kept.get(word) ?? 0) - 1);
  return current.length <= old.length && [...kept.values()].every((spare) => spare >= 0);
}

/** Equal for requests that differ only in markers and empty text. */
function readingOf({ tools, system, history }: Request): Hash {
  const parts = [{ role: 'tools', blocks: tools }, { role: 'system', blocks: system }, ...messagesOf(history)];
  const read = parts.flatMap(({ role, blocks }) =>
    blocks
      .filter((block) => block.type !== 'text' || textOf(block) !== '')
      // A marker that is no object stays among the block's fields.
      .map(({ data, hash }) => [
        role,
        'cache_control' in data ? createBlock(without(data, 'cache_control')).hash : hash,
      ]),
  );
  return hashValue(read);
}

/** A lone request says nothing of what follows it, so a fix may take this many repeats of it to pay for itself. */
const ASSUMED_REPEATS = 2;

function costsMore(before: Analysis, after: Analysis, movedTexts: readonly string[]): boolean {
  const isLone = before.steps.length === 1;
  const [old, current] = [before, after].map(({ transcript, engine, steps }) => {
    if (!isLone) return inputCostsUsd(inStartOrder(steps.map(({ call }) => call)), engine);
    const series = seriesOf(transcript);
    const repeats = Array.from({ length: ASSUMED_REPEATS }, () => series.at(-1) as Call);
    return inputCostsUsd([...series, ...repeats].map(withChanging(movedTexts)), engine);
  });
  if (!old || !current) return false;
  let extraUsd = 0;
  const extraSoFarUsd = current.map((usd, index) => (extraUsd += usd - (old[index] ?? 0)));
  // Caching cannot have paid after only one call. A log is judged at its end, and a lone request at each repeat.
  return extraSoFarUsd
    .slice(1)
    .slice(isLone ? -1 - ASSUMED_REPEATS : -1)
    .every((usd) => usd > LEAST_USD);
}

function inStartOrder(calls: readonly Call[]): Call[] {
  return startOrder(calls).flatMap((index) => calls[index] ?? []);
}

/** A text is moved because it seems to change between calls. One request cannot show that, so its replay assumes it. */
function withChanging(texts: readonly string[]): (call: Call, index: number) => Call {
  return (call, index) => {
    const vary = (block: Block): Block =>
      texts.some((text) => textOf(block).includes(text))
        ? textBlock(`${textOf(block)} ${index}`, { marker: block.marker })
        : block;
    return texts.length === 0 ? call : withRequest(call, { system: call.request.system.map(vary) });
  };
}
