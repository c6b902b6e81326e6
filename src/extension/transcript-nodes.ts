// The rows of the Transcripts view, as plain data.
import {
  baseNameOf,
  type ConversationSpend,
  conversationTitle,
  countOf,
  type FolderReport,
  formatDay,
  formatShare,
  formatUsd,
  groupBy,
  hitRate,
  noteOnConversation,
  type Spend,
  spendText,
} from '../core';
import type { Destination } from '../protocol';

export interface TranscriptNode {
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

/** Agents' logs come by project and title, the newest first. Other files come by name, the dearest first. */
export function nodesOfReport({
  byConversation,
  byProject,
  byFile,
  files,
  unreadable,
}: FolderReport): TranscriptNode[] {
  const logs = byConversation.filter(({ isAgentLog }) => isAgentLog).sort((a, b) => (b.endMs ?? 0) - (a.endMs ?? 0));
  const mainFiles = new Set(logs.filter(({ name }) => name === 'main').map(({ file }) => file));
  const isNested = ({ parentFile }: ConversationSpend): boolean => mainFiles.has(parentFile ?? '');
  const subagents = groupBy(logs.filter(isNested), ({ parentFile }) => parentFile);
  const nodeOf = (row: ConversationSpend): TranscriptNode => ({
    kind: row.parentFile === undefined ? 'conversation' : 'subagent',
    path: row.file,
    // The view is narrow, and would cut off a date that came after the title.
    label: (row.startMs === null || row.parentFile ? '' : `${formatDay(row.startMs)} · `) + conversationTitle(row),
    description: spendText(row),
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
    const about = { label: rows[0].project, description: spendText(spend), details: detailsOf(spend) };
    return { kind: 'project', path: folder, ...about, children: rows.map(nodeOf) };
  });

  const [logFiles, billed] = [new Set(logs.map(({ file }) => file)), new Set(byFile.map(({ name }) => name))];
  const fileNode = (path: string, description: string, details: readonly string[]): TranscriptNode => ({
    kind: 'conversation',
    path,
    label: baseNameOf(path),
    description,
    details,
    children: [],
  });
  return [
    ...projects,
    ...byFile
      .filter(({ name }) => !logFiles.has(name))
      .map((spend) =>
        fileNode(spend.name, `${spendText(spend)} · ${formatShare(hitRate(spend.usage))} cached`, detailsOf(spend)),
      ),
    ...files.filter((file) => !billed.has(file)).map((file) => fileNode(file, '', ['No recorded usage of its own'])),
    ...unreadable.map(({ path, message }) => ({
      ...fileNode(path, 'cannot be read', [message]),
      kind: 'unreadable' as const,
    })),
  ];
}

function detailsOf(spend: Spend): string[] {
  return [
    `${countOf(spend.requests, 'request')}, ${formatShare(hitRate(spend.usage))} read from the cache`,
    `${spendText(spend)} spent, ${formatUsd(spend.wasteUsd)} wasted`,
  ];
}
