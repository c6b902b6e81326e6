import type { VNode } from 'preact';
import {
  conversationTitle,
  excerptOf,
  formatDay,
  formatShare,
  windowMissesText,
  type WindowSpend,
} from '../../../src/core';
import { LinkButton } from '../../controls';
import { useSaved } from '../../host';
import { type Column, Table } from '../../table';
import { spendColumns } from './spend';

const FIRST_ROWS = 5;
const TITLE_CHARACTERS = 60;
const SPANS = [
  ['five hours', 'Five hours'],
  ['week', 'Weeks'],
] as const;

const SHARE_COLUMN: Column<WindowSpend> = {
  title: 'Of the limit',
  hint: 'The highest share of the limit that the log states',
  value: ({ usedShare }) => usedShare,
  cell: ({ usedShare }) => (usedShare === null ? '–' : <strong>{formatShare(usedShare)}</strong>),
};

export function keyOfWindow({ agent, span, startMs }: WindowSpend): string {
  return `${agent} ${span} ${startMs}`;
}

export function windowTitle({ span, startMs, endMs }: WindowSpend): string {
  const clock = (timeMs: number): string => new Date(timeMs).toISOString().slice(11, 16);
  if (span === 'week') return `${formatDay(startMs)} to ${formatDay(endMs - 1, true)}`;
  return `${formatDay(startMs, true)}, ${clock(startMs)} to ${clock(endMs)}`;
}

interface WindowsProps {
  readonly windows: readonly WindowSpend[];
  readonly chosen: WindowSpend | undefined;
  readonly onChoose: (key: string) => void;
}

/** The stretches of time over which a subscription counts, and what filled each. */
export function Windows({ windows, chosen, onChoose }: WindowsProps): VNode {
  const [span, setSpan] = useSaved<WindowSpend['span']>('report.span', 'five hours');
  const shown = windows.filter((other) => other.span === span);
  const shares = shown.map(({ usedShare }) => usedShare);
  const about = (row: WindowSpend): VNode => {
    const [dearest, ...others] = row.conversations;
    const title = dearest && `“${excerptOf(conversationTitle(dearest), TITLE_CHARACTERS)}”`;
    const filledBy = others.length > 0 ? `${title} and ${others.length} more` : title;
    return (
      <>
        <LinkButton
          label={`${windowTitle(row)}: show the conversations of ${row.agent}`}
          onClick={() => onChoose(keyOfWindow(row))}
        >
          {windowTitle(row)}
        </LinkButton>
        <p>
          {row.agent} · {filledBy}
        </p>
        <p class="muted">{windowMissesText(row.causes)}</p>
      </>
    );
  };
  return (
    <section>
      <div class="line">
        <h2>What filled your limits</h2>
        <span class="presets" role="group" aria-label="Length of a window">
          {SPANS.map(([value, title]) => (
            <button key={value} type="button" aria-pressed={span === value} onClick={() => setSpan(value)}>
              {title}
            </button>
          ))}
        </span>
      </div>
      <Table<WindowSpend>
        label="Limit windows"
        items={shown}
        firstRows={FIRST_ROWS}
        isCurrent={(row) => row === chosen}
        columns={[
          { title: 'Window (UTC)', cell: about },
          ...(shares.some((share) => share !== null) ? [SHARE_COLUMN] : []),
          ...spendColumns(shown),
        ]}
      />
      {shares.includes(null) && (
        <p class="muted">Where a log does not state its limit, your plan's windows may start at other times.</p>
      )}
    </section>
  );
}
