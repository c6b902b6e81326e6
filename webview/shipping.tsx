import type { VNode } from 'preact';
import type { Actions, Shipment } from '../src/protocol';
import type { ParamsOf } from '../src/rpc';
import { Button, LinkButton } from './controls';
import { act, useSaved } from './host';
import { Notice, Stale } from './parts';

type Order = ParamsOf<Actions['ship']>;

/** "Ship this", and the lines that it gives. `place` tells the places that have the button apart. */
export function useShipping(place: string, order: Order): { button: VNode; lines: VNode | undefined } {
  const [shipped, setShipped] = useSaved<{ key: string; shipment: Shipment } | undefined>(
    `shipped ${place}`,
    undefined,
  );
  // A saving changes with every new request, but what the application must do does not.
  const key = JSON.stringify(order.scenario);
  async function ship(): Promise<void> {
    const shipment = await act('ship', order);
    if (shipment) setShipped({ key, shipment });
  }
  const { model } = order.scenario;
  return {
    button: (
      <Button isPrimary onClick={ship}>
        Ship this
      </Button>
    ),
    lines: shipped && (
      <section class="shipping" aria-label="Ship this">
        {shipped.key !== key && <Stale reason="these lines are for an earlier choice." onRefresh={() => void ship()} />}
        <Lines shipment={shipped.shipment} onSave={ship} onClose={() => setShipped(undefined)} />
        {model !== undefined && (
          <Notice kind="info">The preview also assumed that you change the model to {model}.</Notice>
        )}
      </section>
    ),
  };
}

interface LinesProps {
  readonly shipment: Shipment;
  readonly onSave: () => unknown;
  readonly onClose: () => void;
}

function Lines({ shipment: { ways, savedAs, needsFile }, onSave, onClose }: LinesProps): VNode {
  const [chosenId, choose] = useSaved<string | undefined>('shippingWay', undefined);
  const way = ways.find(({ id }) => id === chosenId) ?? ways[0];
  return (
    <>
      <div class="line">
        <p class="grow" role="status">
          {savedAs !== undefined && (
            <>
              The recipe is saved as <code>{savedAs}</code>. Add these lines to your application.
            </>
          )}
          {savedAs === undefined && needsFile && (
            <>
              The recipe is not saved, and these lines need it. <LinkButton onClick={onSave}>Save it…</LinkButton>
            </>
          )}
          {!needsFile && 'There is nothing for the library to apply.'}
        </p>
        {way && <LinkButton onClick={() => act('copy', way.code)}>Copy the lines</LinkButton>}
        <LinkButton onClick={onClose}>Close</LinkButton>
      </div>
      {way && (
        <>
          <div class="line ways">
            {ways.map(({ id, title }) => (
              <button key={id} type="button" class="chip" aria-pressed={id === way.id} onClick={() => choose(id)}>
                {title}
              </button>
            ))}
          </div>
          <pre class="code" tabIndex={0}>
            {way.code}
          </pre>
          {way.note && <p class="muted">{way.note}</p>}
        </>
      )}
    </>
  );
}
