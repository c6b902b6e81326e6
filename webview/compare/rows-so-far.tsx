import type { VNode } from 'preact';
import type { Comparing } from '../../src/service/preview/questions';
import { useQuery } from '../host';

/** More than there are policies, so that no row waits long. */
const UPDATES = 40;

/** The policies that have been replayed, while the others still are. */
export function RowsSoFar({ comparing, progress }: { comparing: Comparing; progress: number }): VNode | null {
  const rows = useQuery('finishedRows', comparing, Math.floor(progress * UPDATES)).value ?? [];
  if (rows.length === 0) return null;
  return (
    <ul aria-label="Policies replayed so far">
      {rows.map(({ name, cost, change }, index) => (
        <li key={index}>
          {name}: {cost} {change && `(${change})`}
        </li>
      ))}
    </ul>
  );
}
