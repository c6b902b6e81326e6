import { groupBy } from '../../group-by';
import type { Layout } from '../../providers/layout';
import { bindsThinking } from '../../providers/model';
import { type Section, SECTIONS } from '../../providers/setting';
import type { Slot } from '../../providers/slot';
import { asObject, type Hash, hashValue, type JsonObject, type JsonPath } from '../../transcript';
import { changedSettings, type Divergence } from './divergence';
import { causeOfDivergence, type MissCause } from './miss-cause';
import { remembered } from '../../remembered';

const VOIDS_THINKING = new Set<MissCause>(['tools-changed', 'system-changed', 'volatile-value', 'summary-in-system']);

export interface Change {
  readonly cause: MissCause;
  readonly divergence?: Divergence;
}

/**
 * Everything that differs between two requests, in render order and each cause once. `first` is all that the cache
 * sees; the others would lose it all the same once that is repaired.
 */
export function changesBetween(earlier: Layout, later: Layout, first: Divergence): Required<Change>[] {
  const isInHead =
    first.setting !== undefined ||
    [first.before[0], first.after[0]].some((slot) => slot && slot.section !== 'messages');
  if (!isInHead) return [changeAt(first)];
  const changed = changedSettings(earlier, later);
  const changes: Required<Change>[] = [];
  let { before: old, after: current } = first;
  for (const section of SECTIONS) {
    const rest = { sharedTokens: first.sharedTokens, before: old, after: current };
    for (const setting of changed) if (setting.after.section === section) changes.push(changeAt({ ...rest, setting }));
    const [before, after] = [dividedBy(section, old), dividedBy(section, current)];
    changes.push(...blockChanges(section, rest, before.own, after.own));
    [old, current] = [before.others, after.others];
  }
  // Another model has other defaults and may not read the old one's thinking. Going back to the old one cures both.
  const followsFromModel = ({ cause, divergence: { setting } }: Required<Change>): boolean =>
    earlier.model.id !== later.model.id &&
    (cause === 'thinking-dropped' ||
      (cause !== 'model-changed' && setting !== undefined && isWrittenAlike(setting.after.path, earlier, later)));
  // Thinking that was signed for another prompt has to go.
  const isThinkingVoid = bindsThinking(later.model) && changes.some(({ cause }) => VOIDS_THINKING.has(cause));
  const isForced = (change: Required<Change>): boolean =>
    followsFromModel(change) || (isThinkingVoid && change.cause === 'thinking-dropped');
  const kindOf = ({ cause, divergence }: Required<Change>): string =>
    cause === 'parameter-changed' ? (divergence.setting?.after.name ?? cause) : cause;
  const own = changes.filter((change) => change.divergence.before.length > 0 && !isForced(change));
  return own.length === 0 ? [changeAt(first)] : [...groupBy(own, kindOf).values()].map(([change]) => change);
}

function changeAt(divergence: Divergence): Required<Change> {
  return { cause: causeOfDivergence(divergence), divergence };
}

function isWrittenAlike(path: JsonPath, ...layouts: readonly Layout[]): boolean {
  const written = layouts.map(({ request }) =>
    path.reduce<unknown>((value, key) => asObject(value)[key], request.params),
  );
  return new Set(written.map(hashValue)).size === 1;
}

/** The messages come last and are many, so only the slots before them are gone through. */
function dividedBy(section: Section, slots: readonly Slot[]): Record<'own' | 'others', readonly Slot[]> {
  const found = slots.findIndex((slot) => slot.section === 'messages');
  const [head, messages] = found < 0 ? [slots, []] : [slots.slice(0, found), slots.slice(found)];
  if (section === 'messages') return { own: messages, others: head };
  return {
    own: head.filter((slot) => slot.section === section),
    others: head.filter((slot) => slot.section !== section).concat(messages),
  };
}

/** `rest` begins in `section`, or after it where a request has nothing there. `before` and `after` are its slots there. */
function blockChanges(
  section: Section,
  rest: Divergence,
  before: readonly Slot[],
  after: readonly Slot[],
): Required<Change>[] {
  const from = (index: number): Divergence => ({
    ...rest,
    before: rest.before.slice(index),
    after: rest.after.slice(index),
  });
  // New messages at the end are no change.
  const length = section === 'messages' ? before.length : Math.max(before.length, after.length);
  const differs = (index: number): boolean =>
    before[index]?.block.hash !== after[index]?.block.hash || before[index]?.role !== after[index]?.role;
  const indexes: number[] = [];
  for (let index = 0; index < length; index++) if (differs(index)) indexes.push(index);
  const [firstIndex] = indexes;
  if (firstIndex === undefined) return [];
  if (section === 'tools') return toolChanges(before, after, from);
  // Only system blocks that stand at the same places can each be held against their earlier selves.
  const isAligned = section === 'system' && before.length === after.length;
  return (isAligned ? indexes : [firstIndex]).map((index) => changeAt(from(index)));
}

const unorderedHashes = new WeakMap<JsonObject, Hash>();

/** A tool is held against its earlier self, its later self, and again in every replay. */
function unorderedHashOf(tool: JsonObject): Hash {
  return remembered(unorderedHashes, tool, () => hashValue(tool));
}

/** The same tools may come in another order and with their keys in another order, which are two faults. */
function toolChanges(
  before: readonly Slot[],
  after: readonly Slot[],
  from: (index: number) => Divergence,
): Required<Change>[] {
  const [old = [], current = []] = [before, after].map((slots) =>
    slots.map(({ block }) => unorderedHashOf(block.data)),
  );
  const firstIndex = before.findIndex((slot, index) => slot.block.hash !== after[index]?.block.hash);
  const isSameSet = old.length === current.length && old.every((hash) => current.includes(hash));
  if (!isSameSet) return [changeAt(from(firstIndex < 0 ? before.length : firstIndex))];
  const movedIndex = old.findIndex((hash, index) => hash !== current[index]);
  const rekeyedIndex = before.findIndex((slot) => !after.some(({ block }) => block.hash === slot.block.hash));
  const itsLaterSelf = from(current.findIndex((hash) => hash === old[rekeyedIndex])).after;
  const changes: [number, Required<Change>][] = [
    [movedIndex, { cause: 'tool-order-changed', divergence: from(movedIndex) }],
    [rekeyedIndex, { cause: 'key-order-changed', divergence: { ...from(rekeyedIndex), after: itsLaterSelf } }],
  ];
  return changes
    .filter(([index]) => index >= 0)
    .sort(([a], [b]) => a - b)
    .map(([, change]) => change);
}
