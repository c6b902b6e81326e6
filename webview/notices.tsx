import type { VNode } from 'preact';
import type { Alert } from '../src/protocol';
import type { Overview } from '../src/service/preview/views';
import { Button, LinkButton } from './controls';
import { act } from './host';
import { Notice } from './parts';

const MOST_ALERTS = 3;

interface NoticesProps {
  readonly alerts: readonly Alert[];
  readonly overview: Overview | undefined;
  /** Set while the model is one that cannot be simulated. */
  readonly onTryClaude?: () => void;
}

/** What holds for the whole file, whichever tab is shown. */
export function Notices({ alerts, overview, onTryClaude }: NoticesProps): VNode {
  return (
    <>
      {alerts.slice(0, MOST_ALERTS).map(({ rule, severity, message, range }) => (
        <Notice
          key={rule + message}
          kind={severity}
          action={
            <>
              <LinkButton onClick={() => act('reveal', range)}>Show</LinkButton>
              {rule === 'edit-loses-cache' && (
                <LinkButton onClick={() => act('run', 'acceptBaseline')}>Accept</LinkButton>
              )}
            </>
          }
        >
          {message}
        </Notice>
      ))}
      {onTryClaude && (
        <Notice kind="info" action={<Button onClick={onTryClaude}>What if on Claude?</Button>}>
          The cache rules of {overview?.modelName} are not known, so only what the file records is shown.
        </Notice>
      )}
      {overview?.isSimulated && !overview.isListed && overview.costUsd === null && (
        <Notice kind="info" action={<Button onClick={() => act('run', 'treatModelAs')}>Treat as…</Button>}>
          The price and the cache minimum of {overview.modelName} are not known.
        </Notice>
      )}
    </>
  );
}
