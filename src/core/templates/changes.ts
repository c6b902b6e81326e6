import { type Hash, type History, isUserPrompt } from '../transcript';
import type { SentRequest } from './sample';

/** How often a section changes, the steadiest first. A group is a tenant, a language or a plan. */
export const CHANGES = ['never', 'by-group', 'by-conversation', 'by-turn', 'by-call'] as const;
export type Changes = (typeof CHANGES)[number];

export const CHANGES_TEXTS: Readonly<Record<Changes, string>> = {
  never: 'never changes',
  'by-group': 'changes by group',
  'by-conversation': 'changes with each conversation',
  'by-turn': 'changes with each turn',
  'by-call': 'changes with each call',
};

export function changesInConversation(changes: Changes): boolean {
  return changes === 'by-turn' || changes === 'by-call';
}

/** A date changes in the few conversations that pass midnight, and is no clock for that. */
const RARE_SHARE = 0.15;
/** With at most this many values for each conversation, conversations share them. */
const GROUP_SHARE = 0.7;

/** The value of a section that a request does not have. */
export const ABSENT: Hash = 0;

/** The history up to the user message that opened its last turn. */
export function latestPromptOf(history: History): History {
  let node = history;
  while (node && !isUserPrompt(node.message)) node = node.parent;
  return node;
}

/** `values` holds the hash of the section's text in each request of a template. */
export function changesOf(values: ReadonlyMap<SentRequest, Hash>): Changes {
  const variety = new Set(values.values()).size;
  if (variety <= 1) return 'never';
  const [inTurn, acrossTurns] = [
    { pairs: 0, changes: 0 },
    { pairs: 0, changes: 0 },
  ];
  for (const [{ request, parent }, value] of values) {
    // Two calls with the same messages, such as an empty input, need not be of one conversation.
    if (!parent || !values.has(parent) || parent.request.history?.hash === request.history?.hash) continue;
    const count = request.history && !isUserPrompt(request.history.message) ? inTurn : acrossTurns;
    count.pairs++;
    if (values.get(parent) !== value) count.changes++;
  }
  if (inTurn.changes + acrossTurns.changes > (inTurn.pairs + acrossTurns.pairs) * RARE_SHARE)
    return inTurn.pairs > 0 && inTurn.changes === 0 ? 'by-turn' : 'by-call';
  if (acrossTurns.changes > acrossTurns.pairs / 2) return 'by-turn';
  // That many conversations lack a section does not make those that have it a group.
  const present = [...values].filter(([, value]) => value !== ABSENT);
  const conversations = new Set(present.map(([{ conversation }]) => conversation)).size;
  const texts = new Set(present.map(([, value]) => value)).size;
  if (texts <= Math.max(1, conversations * GROUP_SHARE)) return 'by-group';
  return conversations === present.length ? 'by-call' : 'by-conversation';
}
