// The rows of the Transcripts view, as plain data.
import {
  baseNameOf,
  type ConversationSpend,
  conversationTitle,
  countOf,
  type FolderReport,
  formatShare,
  formatUsd,
  groupBy,
  hitRate,
  noteOnConversation,
  type Spend,
  spendText,
} from '../core';
import { formatMoment } from '../moment';
import type { Destination } from '../protocol';

export interface TranscriptNode {
  /** By this the editor keeps a row open and selected while its cost changes. */
  readonly id: string;
  readonly kind: 'project' | 'conversation' | 'subagent' | 'unreadable';
  readonly path: string;
  readonly label: string;
  readonly description: string;
  readonly details: readonly string[];
  readonly destination?: Destination;
  readonly children: readonly TranscriptNode[];
}

/** The main conversation of a file, and a subagent with a file of its own, open on their overview. */
export function destinationOf({
  name,
  file,
  parentFile,
  firstIndex,
  isNested,
}: ConversationSpend): Destination | undefined {
  if (isNested) return undefined;
  if (parentFile !== undefined) return parentFile === file ? { thread: name } : undefined;
  return name === 'main' ? undefined : { index: firstIndex };
}

/**
 * Agents' logs come by project and title, the newest first. Other files come by name, the dearest first.
 * The view is narrow and cuts off the end of a row, so the cost stands first.
 */
export function nodesOfReport(
  { byConversation, byProject, byFile, files, unreadable }: FolderReport,
  rootId = '',
): TranscriptNode[] {
  const idOf = (...names: unknown[]): string => JSON.stringify([rootId, ...names]);
  const logs = byConversation.filter(({ isAgentLog }) => isAgentLog).sort((a, b) => (b.endMs ?? 0) - (a.endMs ?? 0));
  const mainFiles = new Set(logs.filter(({ name }) => name === 'main').map(({ file }) => file));
  const isNested = ({ parentFile }: ConversationSpend): boolean => mainFiles.has(parentFile ?? '');
  const subagents = groupBy(logs.filter(isNested), ({ parentFile }) => parentFile);
  const titleKeyOf = (row: ConversationSpend): string => `${row.parentFile ?? row.folder} ${conversationTitle(row)}`;
  const byTitle = groupBy(logs, titleKeyOf);
  const wordsOf = (row: ConversationSpend): Pick<TranscriptNode, 'label' | 'description'> => {
    const [title, start] = [conversationTitle(row), row.startMs === null ? '' : formatMoment(row.startMs)];
    // Only their starts tell conversations of one title apart.
    return (byTitle.get(titleKeyOf(row))?.length ?? 0) > 1
      ? { label: labelOf(spendText(row), start, title), description: '' }
      : { label: labelOf(spendText(row), title), description: start };
  };
  const nodeOf = (row: ConversationSpend): TranscriptNode => ({
    id: idOf(row.file, row.name),
    kind: row.spawned || row.parentFile !== undefined ? 'subagent' : 'conversation',
    path: row.file,
    ...wordsOf(row),
    details: [conversationTitle(row), row.project, ...detailsOf(row), noteOnConversation(row) ?? []].flat(),
    destination: destinationOf(row),
    children: row.name === 'main' ? (subagents.get(row.file) ?? []).map(nodeOf) : [],
  });
  const spendByFolder = new Map(byProject.map((spend) => [spend.folder, spend]));
  const projects = [
    ...groupBy(
      logs.filter((row) => !isNested(row)),
      ({ folder }) => folder,
    ),
  ].map(([folder, rows]): TranscriptNode => {
    const spend = spendByFolder.get(folder) ?? rows[0];
    const about = { label: labelOf(spendText(spend), rows[0].project), description: '', details: detailsOf(spend) };
    return { id: idOf(folder), kind: 'project', path: folder, ...about, children: rows.map(nodeOf) };
  });

  const [logFiles, billed] = [new Set(logs.map(({ file }) => file)), new Set(byFile.map(({ name }) => name))];
  const fileNode = (path: string, description: string, details: readonly string[], cost = ''): TranscriptNode => ({
    id: idOf(path),
    kind: 'conversation',
    path,
    label: labelOf(cost, baseNameOf(path)),
    description,
    details,
    children: [],
  });
  return [
    ...projects,
    ...byFile
      .filter(({ name }) => !logFiles.has(name))
      .map((spend) =>
        fileNode(spend.name, `${formatShare(hitRate(spend.usage))} cached`, detailsOf(spend), spendText(spend)),
      ),
    ...files.filter((file) => !billed.has(file)).map((file) => fileNode(file, '', ['No recorded usage of its own'])),
    ...unreadable.map(({ path, message }) => ({
      ...fileNode(path, 'cannot be read', [message]),
      id: idOf(path, message),
      kind: 'unreadable' as const,
    })),
  ];
}

function labelOf(...parts: string[]): string {
  return parts.filter(Boolean).join(' · ');
}

function detailsOf(spend: Spend): string[] {
  return [
    `${countOf(spend.requests, 'request')}, ${formatShare(hitRate(spend.usage))} read from the cache`,
    `${spendText(spend)} spent${spend.wasteUsd > 0 ? `, ${formatUsd(spend.wasteUsd)} wasted` : ''}`,
  ];
}
