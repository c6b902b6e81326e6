import {
  conversationTitle,
  excerptOf,
  type FolderReport,
  formatCount,
  formatShare,
  spendText,
  windowMissesText,
} from '../core';
import { numeric, table } from './output';
import { wasteCellOf } from './waste-cell';

const MOST_WINDOWS = 5;
const MOST_CONVERSATIONS = 3;
const TITLE_CHARACTERS = 44;
const TITLES = { 'five hours': 'five hours from (UTC)', week: 'week from (UTC)' };

/** The latest windows of each length, with the conversations and the misses that filled them. */
export function windowTables({ windows }: FolderReport): string[] {
  return Object.entries(TITLES).flatMap(([span, title]) => {
    const own = windows.filter((window) => window.span === span);
    const shown = own.slice(0, MOST_WINDOWS);
    const hasShare = shown.some(({ usedShare }) => usedShare !== null);
    const rows = shown.flatMap(({ startMs, agent, usedShare, conversations, causes, ...spend }) => [
      [
        `${new Date(startMs).toISOString().slice(0, 16).replace('T', ' ')}, ${agent}`,
        formatCount(spend.requests),
        spendText(spend),
        wasteCellOf(spend),
        ...(hasShare ? [usedShare === null ? '' : formatShare(usedShare)] : []),
        windowMissesText(causes),
      ],
      ...conversations
        .slice(0, MOST_CONVERSATIONS)
        .map((row) => [
          `  ${excerptOf(conversationTitle(row), TITLE_CHARACTERS)}`,
          formatCount(row.requests),
          spendText(row),
          wasteCellOf(row),
          ...(hasShare ? ['', ''] : ['']),
        ]),
    ]);
    const figures = numeric('requests', 'cost', 'waste', ...(hasShare ? ['of the limit'] : []));
    const rest =
      own.length > shown.length ? `\n${formatCount(own.length - shown.length)} earlier: use --until or --json.` : '';
    return rows.length > 0 ? table([title, ...figures, 'misses'], rows) + rest : [];
  });
}
