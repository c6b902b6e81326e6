import { chainHash, type Hash, Hasher } from './hash';
import type { Message } from './message';
import { TRAITS, traitsOf } from './traits';

/**
 * A list of messages, held from its end so that the requests of a conversation share their common beginning.
 * N requests that re-send N² messages take N nodes.
 */
export type History = HistoryNode | null;

interface KnownMessage {
  readonly message: Message;
  readonly messageHash: Hash;
  readonly messageTraits: number;
}

export interface HistoryNode extends KnownMessage {
  readonly parent: History;
  /** A farther ancestor, spaced so that any ancestor is found in logarithmic time. */
  readonly jump: History;
  readonly length: number;
  /** The hash of all messages up to here. Markers do not change it. */
  readonly hash: Hash;
  /** The `TRAITS` bits of all messages up to here. */
  readonly traits: number;
}

export function lengthOf(history: History): number {
  return history?.length ?? 0;
}

export function holds(history: History, trait: keyof typeof TRAITS): boolean {
  return ((history?.traits ?? 0) & TRAITS[trait]) !== 0;
}

export function append(parent: History, message: Message): HistoryNode {
  const hasher = new Hasher().text(message.role);
  for (const block of message.blocks) hasher.hash(block.hash);
  return reappend(parent, { message, messageHash: hasher.finish(), messageTraits: traitsOf(message) });
}

/** Appends a message of another history without hashing it again, as a window does for every message that it keeps. */
export function reappend(parent: History, { message, messageHash, messageTraits }: KnownMessage): HistoryNode {
  const hop = parent?.jump ?? null;
  const isEvenlySpaced = hop !== null && lengthOf(parent) - hop.length === hop.length - lengthOf(hop.jump);
  return {
    message,
    messageHash,
    messageTraits,
    parent,
    jump: isEvenlySpaced ? hop.jump : parent,
    length: lengthOf(parent) + 1,
    hash: chainHash(parent?.hash ?? 0, messageHash),
    traits: (parent?.traits ?? 0) | messageTraits,
  };
}

export function historyOf(messages: readonly Message[], base: History = null): History {
  return messages.reduce<History>(append, base);
}

/** The nodes after the first `fromLength`, oldest first. */
export function nodesOf(history: History, fromLength = 0): HistoryNode[] {
  const nodes: HistoryNode[] = [];
  for (let node = history; node && node.length > fromLength; node = node.parent) nodes.push(node);
  return nodes.reverse();
}

export function messagesOf(history: History, fromLength = 0): Message[] {
  return nodesOf(history, fromLength).map((node) => node.message);
}

/** The first `length` messages. */
export function prefixOf(history: History, length: number): History {
  let node = history;
  while (node && node.length > length) node = lengthOf(node.jump) >= length ? node.jump : node.parent;
  return node;
}

/** The length of the longest prefix that passes `test`, which once failed must fail for every longer one. */
export function longestPrefix(history: History, test: (prefix: HistoryNode) => boolean): number {
  let node = history;
  while (node && !test(node)) node = node.jump && !test(node.jump) ? node.jump : node.parent;
  return lengthOf(node);
}

/** How many opening messages two histories have in common. */
export function commonLength(first: History, second: History): number {
  return longestPrefix(first, (prefix) => prefixOf(second, prefix.length)?.hash === prefix.hash);
}
