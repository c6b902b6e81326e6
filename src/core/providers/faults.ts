import {
  type Block,
  callIdOf,
  type History,
  historyFold,
  type HistoryNode,
  lengthOf,
  type Message,
  nodesOf,
  type Request,
} from '../transcript';
import { lateResultIndex, orphanedResultIndexes, staysOpen, unansweredCallIndexes } from './tool-pairs';

/** The faults, of those that a policy could cause, for which a vendor rejects a request. Each is a sentence. */
export type FindFaults = (request: Request) => readonly string[];

/** Neighbouring messages of one role, which an API merges before it checks anything. */
export type MergedMessage = Pick<Message, 'role' | 'blocks'>;

/** Adds to `faults` what a vendor rejects in a message, given its neighbours. */
export type MessageCheck = (
  faults: readonly string[],
  message: MergedMessage,
  before: MergedMessage | undefined,
  after: MergedMessage | undefined,
) => readonly string[];

/** Of the messages that have been judged. The last two wait, since a message is judged once the next one is whole. */
interface Checked {
  readonly faults: readonly string[];
  readonly openIds: readonly (string | undefined)[];
  readonly isOpen: (callId: string | undefined) => boolean;
}

const NO_BLOCKS: readonly Block[] = [];

export function withFault(faults: readonly string[], fault: string | undefined): readonly string[] {
  return fault === undefined || faults.includes(fault) ? faults : [...faults, fault];
}

/**
 * Finds broken tool pairs and what `check` finds. Given a conversation's histories in order, each costs what it adds.
 * A window takes every message that it keeps through this again, so a sound one allocates nothing.
 */
export function createHistoryFaults(check?: MessageCheck): (history: History) => readonly string[] {
  /** Judges the merged message that ends at `end`. */
  function judge(checked: Checked, end: History, after: MergedMessage | undefined): Checked {
    if (!end) return checked;
    const endBefore = previousEndOf(end);
    const message = mergedBetween(endBefore, end);
    const before = endBefore ? mergedBetween(previousEndOf(endBefore), endBefore) : undefined;
    const { blocks } = message;
    let { faults } = checked;
    if (orphanedResultIndexes(blocks, before?.blocks ?? NO_BLOCKS, checked.isOpen).length > 0)
      faults = withFault(faults, 'A tool result has no call in the message before it.');
    if (unansweredCallIndexes(blocks, after?.role === 'user' ? after.blocks : NO_BLOCKS).length > 0)
      faults = withFault(faults, 'A tool call has no result in the next message.');
    if (lateResultIndex(blocks) >= 0) faults = withFault(faults, 'A tool result follows other content in its message.');
    if (check) faults = check(faults, message, before, after);
    if (blocks.some(staysOpen))
      return checkedWith(faults, [...checked.openIds, ...blocks.filter(staysOpen).map(callIdOf)]);
    return faults === checked.faults ? checked : checkedWith(faults, checked.openIds);
  }

  function judgeBefore(checked: Checked, end: HistoryNode): Checked {
    const endBefore = previousEndOf(end);
    return judge(checked, endBefore, mergedBetween(endBefore, end));
  }

  const checkedOf = historyFold(checkedWith([], []), (checked, { message, parent }) => {
    const end = lastCheckedIn(parent);
    return !end || isExempt(message) || end.message.role === message.role ? checked : judgeBefore(checked, end);
  });
  return (history) => {
    const checked = checkedOf(history);
    const end = lastCheckedIn(history);
    return (end ? judge(judgeBefore(checked, end), end, undefined) : checked).faults;
  };
}

function checkedWith(faults: Checked['faults'], openIds: Checked['openIds']): Checked {
  return { faults, openIds, isOpen: (callId) => openIds.includes(callId) };
}

/** A system message that only sets the effort may stand anywhere. */
function isExempt({ role, blocks }: Message): boolean {
  return blocks.length === 0 && role === 'system';
}

function lastCheckedIn(history: History): History {
  let node = history;
  while (node && isExempt(node.message)) node = node.parent;
  return node;
}

/** Where the merged message before the one that ends at `end` ends. */
function previousEndOf(end: HistoryNode): History {
  let node = end.parent;
  while (node && (node.message.role === end.message.role || isExempt(node.message))) node = node.parent;
  return node;
}

function mergedBetween(previousEnd: History, end: HistoryNode): MergedMessage {
  if (previousEnd === end.parent) return end.message;
  const blocks: Block[] = [];
  for (const { message } of nodesOf(end, lengthOf(previousEnd))) for (const block of message.blocks) blocks.push(block);
  return { role: end.message.role, blocks };
}

/** For a vendor of whose rules only those for tool pairs are known. */
export function createPairFaults(): FindFaults {
  const faultsOf = createHistoryFaults();
  return ({ history }) => faultsOf(history);
}
