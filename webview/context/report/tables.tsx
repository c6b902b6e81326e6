import type { VNode } from 'preact';
import {
  type ConversationSpend,
  conversationTitle,
  type FolderReport,
  formatCount,
  formatDay,
  formatShare,
  formatUsd,
  hitRate,
  noteOnConversation,
  type NamedSpend,
  type ProjectSpend,
  type Spend,
  spendText,
  WASTE_CAUSES,
} from '../../../src/core';
import { LinkButton } from '../../controls';
import { act } from '../../host';
import { Bar } from '../../parts';
import { type Column, Table } from '../../table';

const FIRST_ROWS = 10;

function spendColumns(rows: readonly Spend[]): Column<Spend>[] {
  const peakUsd = rows.reduce((peak, { knownCostUsd }) => Math.max(peak, knownCostUsd), 0) || 1;
  const split = ({ knownCostUsd, wasteUsd }: Spend): VNode => (
    <span class="split" aria-hidden="true">
      <span class="needed" style={{ width: `${((knownCostUsd - wasteUsd) / peakUsd) * 100}%` }} />
      <span class="waste" style={{ width: `${(wasteUsd / peakUsd) * 100}%` }} />
    </span>
  );
  return [
    { title: 'Requests', value: (row) => row.requests, cell: (row) => formatCount(row.requests) },
    {
      title: 'Cached',
      hint: 'Input that was read from the cache',
      value: (row) => hitRate(row.usage),
      cell: (row) => formatShare(hitRate(row.usage)),
    },
    {
      title: 'Wasted',
      hint: 'Paid for again, when it could have been read from the cache',
      value: (row) => row.wasteUsd,
      cell: (row) => (row.wasteUsd > 0 ? formatUsd(row.wasteUsd) : '–'),
    },
    {
      title: 'Spent',
      value: (row) => row.knownCostUsd,
      cell: (row) => (
        <>
          {spendText(row)} {split(row)}
        </>
      ),
    },
  ];
}

export function SpendTable({
  label,
  title,
  rows,
}: {
  label: string;
  title: string;
  rows: readonly NamedSpend[];
}): VNode {
  return (
    <Table<NamedSpend>
      label={label}
      items={rows}
      columns={[{ title, cell: ({ name }) => name }, ...spendColumns(rows)]}
    />
  );
}

/** A compaction is meant to cost a miss, so it is not among them. */
export function Causes({ report: { waste, wasteUsd } }: { report: FolderReport }): VNode | null {
  const causes = waste.filter(({ cause }) => cause !== 'compaction');
  if (causes.length === 0) return null;
  return (
    <section>
      <h2>Why it was paid for again</h2>
      <ul class="causes" aria-label="Waste by cause">
        {causes.map(({ cause, costUsd, misses, remedy }) => (
          <li key={cause}>
            <strong>{WASTE_CAUSES[cause].title}</strong>
            <strong class="number">{formatUsd(costUsd)}</strong>
            <Bar share={(costUsd ?? 0) / (wasteUsd || 1)} tone="waste" />
            <span class="muted">
              {misses === 1 ? 'Once' : `${formatCount(misses)} times`}. {remedy}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

interface ProjectsProps {
  readonly projects: readonly ProjectSpend[];
  readonly chosen: ProjectSpend | undefined;
  readonly onChoose: (folder: string) => void;
}

export function Projects({ projects, chosen, onChoose }: ProjectsProps): VNode {
  const link = ({ name, folder }: ProjectSpend): VNode => (
    <LinkButton label={`${name}: show only the conversations in ${folder}`} onClick={() => onChoose(folder)}>
      {name}
    </LinkButton>
  );
  return (
    <section>
      <h2>Projects</h2>
      <Table<ProjectSpend>
        label="Projects"
        items={projects}
        firstRows={FIRST_ROWS}
        isCurrent={(project) => project === chosen}
        columns={[{ title: 'Project', cell: link }, ...spendColumns(projects)]}
      />
    </section>
  );
}

export function Conversations({ conversations }: { conversations: readonly ConversationSpend[] }): VNode {
  const about = (row: ConversationSpend): VNode => {
    const { project, startMs, file, name } = row;
    return (
      <>
        <LinkButton onClick={() => act('openTranscript', { file, name })}>{conversationTitle(row)}</LinkButton>
        <p class="muted" title={file}>
          {[project, startMs !== null && formatDay(startMs, true), noteOnConversation(row)].filter(Boolean).join(' · ')}
        </p>
      </>
    );
  };
  return (
    <Table<ConversationSpend>
      label="Conversations"
      items={conversations}
      firstRows={FIRST_ROWS}
      columns={[{ title: 'Conversation', cell: about }, ...spendColumns(conversations)]}
    />
  );
}
