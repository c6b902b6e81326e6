import type { Matched } from '../templates/match';
import type { Engine } from '../engine';
import type { Model } from '../providers/model';
import { type Call, type Hash, type History, holds, type Request, requestWithHistory } from '../transcript';

/** A request on its way through a policy. */
export interface Draft {
  readonly request: Request;
  /** The call before any policy touched it. */
  readonly original: Call;
  /** What the user should know about what was done, as sentences. */
  readonly notes: readonly string[];
  /** The model calls that this request depends on. Later requests repeat them; each is made once. */
  readonly calls: readonly SideCall[];
  /** Why the request goes out as it came although the policy would have changed it, as a sentence. */
  readonly refusal?: string;
  /** The template that the request is of, among those that the policy names. */
  readonly matched?: Matched;
  /** Set if it is of none, but seems to be the prompt of one after an edit: a sentence that says so. */
  readonly mismatch?: string;
  /** Where each layer ends, once the prompt is in layers. */
  readonly layerEnds?: readonly (Position | undefined)[];
  /**
   * What to send if these changes cannot go out: the request as it came, less any thinking that was signed for a
   * request that we had changed. Absent if nothing was changed.
   */
  readonly fallback?: () => Request;
}

/** A block of the tools, of the system prompt, or of the message with this index. */
export interface Position {
  readonly message: 'tools' | 'system' | number;
  readonly block: number;
}

/** A model call that writes a summary or a state block. */
export interface SideCall {
  /** The same for the same material, so that a text once written is found again. */
  readonly key: string;
  readonly purpose: 'summary' | 'state' | 'compaction';
  readonly model: string;
  /** The user waits for it. */
  readonly isBlocking: boolean;
  /**
   * What it sends again of the conversation, and so may read from the cache:
   * - `head`: the tools and the system prompt;
   * - `conversation`: the previous request, whose cache may have expired by now;
   * - `warm-conversation`: the previous request, right after its reply and so before any pause.
   */
  readonly reads: 'nothing' | 'head' | 'conversation' | 'warm-conversation';
  /** Uncached, on top of what `reads` re-sends. */
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** No model has written it yet, and a labelled placeholder stands in. */
  readonly isPlaceholder: boolean;
  /** It stands for this history. The call itself is given the messages after the first `fromLength`. */
  readonly covers: History;
  readonly fromLength: number;
  /** The earlier call whose text this one builds on. */
  readonly previous?: SideCall;
}

/**
 * A stage depends on nothing but the request it is given, so the same history always renders the same way. It may
 * remember its work on the previous request, which is why each conversation gets its own.
 */
export type Stage = (draft: Draft) => Draft;

export interface PolicyInputs {
  /** Summaries and state that a model wrote, by `SideCall.key`. */
  readonly written?: ReadonlyMap<string, string>;
  /** The content of each file that the spec names. */
  readonly files?: ReadonlyMap<string, string>;
  /** The request will really be sent, so what the server would do is left to the server. */
  readonly isLive?: boolean;
  /** In a replay: how long the conversation had paused before each request, by the hash of its history. */
  readonly pausesMs?: ReadonlyMap<Hash, number>;
  /** In a replay: all the calls of the traffic, or of a stream the first with each list of tools. */
  readonly calls?: readonly Call[];
}

export interface PolicyContext extends PolicyInputs {
  readonly engine: Engine;
  readonly model: Model;
}

interface DescribedOption {
  readonly description: string;
}

export interface CountOption extends DescribedOption {
  readonly kind: 'count';
  readonly default: number;
  readonly minimum: number;
}

export interface ChoiceOption<Value extends string = string> extends DescribedOption {
  readonly kind: 'choice';
  readonly default: Value;
  readonly values: readonly Value[];
}

export interface TextOption extends DescribedOption {
  readonly kind: 'text';
  readonly default: string;
}

export type PolicyOption = CountOption | ChoiceOption | TextOption;
export type OptionValues = Readonly<Record<string, number | string>>;

export type ValuesOf<Options extends Record<string, PolicyOption>> = {
  readonly [Key in keyof Options]: Options[Key]['default'];
};

/**
 * - `source`: says which history the other steps start from;
 * - `trim`: drops content;
 * - `repair`: drops none;
 * - `habit`: something that a person or a program does around its requests, so only a replay can apply it.
 */
export type PolicyKind = 'source' | 'trim' | 'repair' | 'habit';

/** Plain data, so that a view can build its controls from it. */
export interface PolicyDescription {
  readonly name: string;
  readonly kind: PolicyKind;
  readonly title: string;
  readonly description: string;
  readonly options: Readonly<Record<string, PolicyOption>>;
}

/** What a policy would be applied to. */
export interface Subject {
  readonly model: Model;
  readonly history: History;
  readonly tools?: Request['tools'];
}

export function lacksToolResults({ history }: Subject): boolean {
  return !holds(history, 'toolResult');
}

export interface PolicyDefinition extends PolicyDescription {
  /** Whether it changes what earlier requests already sent, which invalidates thinking that is bound to it. */
  editsHistory(values: OptionValues): boolean;
  /** Whether it can do nothing to this history on this model. */
  isIdleOn(subject: Subject, values: OptionValues): boolean;
  /** Says what is wrong with a combination of values that are each allowed. */
  check(values: OptionValues): string | undefined;
  create(values: OptionValues, context: PolicyContext): Stage;
}

export interface PolicyStep {
  readonly definition: PolicyDefinition;
  /** With defaults filled in. */
  readonly values: OptionValues;
}

export function definePolicy<Options extends Record<string, PolicyOption>>(definition: {
  name: string;
  kind?: PolicyKind;
  title: string;
  description: string;
  options: Options;
  editsHistory?: (values: ValuesOf<Options>) => boolean;
  isIdleOn?: (subject: Subject, values: ValuesOf<Options>) => boolean;
  check?: (values: ValuesOf<Options>) => string | undefined;
  create: (values: ValuesOf<Options>, context: PolicyContext) => Stage;
}): PolicyDefinition {
  // The spec parser has checked every value against `options`.
  const typed = (values: OptionValues): ValuesOf<Options> => values as ValuesOf<Options>;
  return {
    ...definition,
    kind: definition.kind ?? 'trim',
    editsHistory: (values) => definition.editsHistory?.(typed(values)) ?? false,
    isIdleOn: (subject, values) => definition.isIdleOn?.(subject, typed(values)) ?? false,
    check: (values) => definition.check?.(typed(values)),
    create: (values, context) => definition.create(typed(values), context),
  };
}

export function count(initial: number, minimum: number, description: string): CountOption {
  return { kind: 'count', default: initial, minimum, description };
}

/** The first value is the default. */
export function choice<const Value extends string>(
  values: readonly [Value, ...Value[]],
  description: string,
): ChoiceOption<Value> {
  return { kind: 'choice', default: values[0], values, description };
}

export function text(description: string): TextOption {
  return { kind: 'text', default: '', description };
}

export const PIN_OPTION = count(1, 0, 'Opening turns that are always kept');

const NO_NOTES: Draft['notes'] = [];
const NO_CALLS: Draft['calls'] = [];

export function draftOf(call: Call): Draft {
  return draftWithRequest({ request: call.request, original: call, notes: NO_NOTES, calls: NO_CALLS }, call.request);
}

/** Does what `{ ...draft, request }` does, in the one shape that every copy has. See `changedBlock`. */
export function draftWithRequest(draft: Draft, request: Request): Draft {
  const { original, notes, calls, refusal, matched, mismatch, layerEnds, fallback } = draft;
  return { request, original, notes, calls, refusal, matched, mismatch, layerEnds, fallback } satisfies Record<
    keyof Draft,
    unknown
  >;
}

export function changedDraft(draft: Draft, changes: Partial<Draft>): Draft {
  return Object.assign(draftWithRequest(draft, draft.request), changes);
}

export function withHistory(draft: Draft, history: History): Draft {
  return history === draft.request.history
    ? draft
    : draftWithRequest(draft, requestWithHistory(draft.request, history));
}

export function withCalls(draft: Draft, calls: readonly SideCall[]): Draft {
  return calls.length === 0 ? draft : changedDraft(draft, { calls: draft.calls.concat(calls) });
}

export function withNote(draft: Draft, note: string): Draft {
  return draft.notes.includes(note) ? draft : changedDraft(draft, { notes: [...draft.notes, note] });
}
