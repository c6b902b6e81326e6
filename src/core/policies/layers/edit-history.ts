import { createGraft, type History, type HistoryNode, prefixOf } from '../../transcript';

/**
 * Replaces the first `length` messages with what `edit` makes of them. While those and `key` stay the same, as for the
 * opening of a conversation, each request costs only its new messages.
 */
export type EditHistory = (
  history: History,
  length: number,
  key: string,
  edit: (end: HistoryNode) => History,
) => History;

export function createHistoryEditor(): EditHistory {
  const graft = createGraft();
  let latest: { end: HistoryNode; key: string; edited: History } | undefined;
  return (history, length, key, edit) => {
    const end = prefixOf(history, length);
    if (!end) return history;
    if (latest?.end !== end || latest.key !== key) latest = { end, key, edited: edit(end) };
    return graft(history, length, latest.edited);
  };
}
