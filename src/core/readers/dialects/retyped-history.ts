// After typing inside one string of a body, only the message that holds it is read again.
import { append, type History, type HistoryNode, type Message, reappend, type SourceRecord } from '../../transcript';

const latestByRecord = new WeakMap<SourceRecord, { values: readonly unknown[]; nodes: readonly HistoryNode[] }>();

/** The versions of a document share their record, and the `values` that were not typed in. */
export function retypedHistory(
  record: SourceRecord,
  values: readonly unknown[],
  read: (value: unknown, index: number) => Message,
): History {
  const latest = latestByRecord.get(record);
  if (latest?.values === values) return latest.nodes.at(-1) ?? null;
  let history: History = null;
  const nodes = values.map((value, index) => {
    const known = latest && latest.values[index] === value ? latest.nodes[index] : undefined;
    if (!known) return (history = append(history, read(value, index)));
    return (history = known.parent === history ? known : reappend(history, known));
  });
  latestByRecord.set(record, { values, nodes });
  return history;
}
