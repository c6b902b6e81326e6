import type { VNode } from 'preact';
import {
  countOf,
  type FolderReport,
  formatCompact,
  formatCount,
  formatShare,
  formatUsd,
  hitRate,
  type NamedSpend,
  promptTokens,
  shapeText,
  spendText,
  WASTE_CAUSES,
} from '../src/core';
import { Planner } from './compare/planner';
import { LinkButton } from './controls';
import { act, useQuery } from './host';
import { Answered, type Column, Figure, Notice, Table } from './parts';

const SPEND_COLUMNS: readonly Column<NamedSpend>[] = [
  { title: 'Cost', value: (row) => row.knownCostUsd, cell: spendText },
  {
    title: 'Waste',
    hint: 'What cache misses cost beyond reads',
    value: (row) => row.wasteUsd,
    cell: (row) => (row.wasteUsd > 0 ? formatUsd(row.wasteUsd) : ''),
  },
  { title: 'Hits', value: (row) => hitRate(row.usage), cell: (row) => formatShare(hitRate(row.usage)) },
  { title: 'Requests', value: (row) => row.requests, cell: (row) => formatCount(row.requests) },
  { title: 'Tokens', value: (row) => promptTokens(row.usage), cell: (row) => formatCompact(promptTokens(row.usage)) },
];

const baseName = (file: string): string => file.split(/[\\/]/).at(-1) ?? file;

export function FolderReportView({ name }: { name: string }): VNode {
  return (
    <div class="panel">
      <Answered query={useQuery('report', null)} label={`Reading ${name}`}>
        {(report) => (
          <>
            {report.requests > 0 ? (
              <Report report={report} />
            ) : (
              <p class="empty">
                No file in {name} has recorded usage. A report needs logs that hold the API's responses.
              </p>
            )}
            {report.unreadable.map(({ path, message }) => (
              <Notice key={path} kind="warning">
                {baseName(path)}: {message}
              </Notice>
            ))}
            {report.brokenLines > 0 && <p class="muted">Skipped: {countOf(report.brokenLines, 'broken line')}.</p>}
          </>
        )}
      </Answered>
    </div>
  );
}

function Report({ report }: { report: FolderReport }): VNode {
  const {
    requests,
    files,
    usage,
    wasteUsd,
    waste,
    byConversation,
    byModel,
    byDay,
    turns,
    tokensPerExchange,
    overheadTokens,
  } = report;
  return (
    <>
      <div class="headline" role="status" aria-label="Totals">
        <span class="cost">
          <strong>{spendText(report)}</strong>
        </span>
        <span class="figure">
          at list price, {countOf(requests, 'request')} in {countOf(files.length, 'file')}, recorded
        </span>
        <Figure value={formatUsd(wasteUsd)} label="wasted" />
        <Figure value={formatShare(hitRate(usage))} label="cache hits" />
      </div>
      <p>{shapeText(report).join(' ')}</p>
      {waste.length > 0 && <h2>Waste by cause</h2>}
      {waste.length > 0 && (
        <Table
          label="Waste by cause"
          items={waste}
          columns={[
            { title: 'Cause', cell: ({ cause }) => WASTE_CAUSES[cause].title },
            { title: 'Cost', value: (row) => row.costUsd, cell: (row) => formatUsd(row.costUsd) },
            { title: 'Misses', value: (row) => row.misses, cell: (row) => formatCount(row.misses) },
            { title: 'Remedy', cell: ({ cause }) => WASTE_CAUSES[cause].remedy },
          ]}
        />
      )}
      <h2>Conversations, the most wasteful first</h2>
      <Table<FolderReport['byConversation'][number]>
        label="Conversations"
        items={byConversation}
        firstRows={10}
        columns={[
          {
            title: 'Conversation',
            cell: ({ file, name }) => (
              <LinkButton onClick={() => act('openTranscript', file)}>
                {baseName(file)}
                {name === 'main' ? '' : ` (${name})`}
              </LinkButton>
            ),
          },
          ...SPEND_COLUMNS,
        ]}
      />
      <h2>By model</h2>
      <Table
        label="Spend by model"
        items={byModel}
        columns={[{ title: 'Model', cell: ({ name }) => name }, ...SPEND_COLUMNS]}
      />
      <h2>By day (UTC)</h2>
      <Table
        label="Spend by day"
        items={byDay}
        columns={[{ title: 'Day', cell: ({ name }) => name }, ...SPEND_COLUMNS]}
      />
      {turns && tokensPerExchange && (
        <Planner
          traffic={{
            overheadTokens: overheadTokens ?? 0,
            tokensPerTurn: tokensPerExchange.mean,
            medianTurns: turns.median,
            p90Turns: turns.p90,
          }}
          model={byModel[0]?.name}
          action={{ title: 'Copy the policy', run: (spec) => act('copy', spec) }}
        />
      )}
    </>
  );
}
