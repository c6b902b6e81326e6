import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Actions, Shipment } from '../src/protocol';
import type { ParamsOf } from '../src/rpc';
import { Button, LinkButton } from './controls';
import { act, useSaved } from './host';
import { Notice, Stale } from './parts';
import { useVerification } from './verification';

type Order = ParamsOf<Actions['ship']>;

/** "Ship this" and "Verify with the API", and what they give. `place` tells the places that have the button apart. */
export function useShipping(place: string, order: Order): { button: VNode; lines: VNode | undefined } {
  const [shipped, setShipped] = useSaved<{ key: string; shipment: Shipment } | undefined>(
    `shipped ${place}`,
    undefined,
  );
  // A saving changes with every new request, but what the application must do does not.
  const key = JSON.stringify(order.scenario);
  const [chosenId, choose] = useSaved<string | undefined>('shippingWay', undefined);
  const section = useRef<HTMLElement>(null);
  async function ship(isForCode = order.isForCode): Promise<void> {
    const shipment = await act('ship', { ...order, isForCode });
    if (!shipment) return;
    setShipped({ key, shipment });
    // In a narrow preview it opens below the fold.
    requestAnimationFrame(() => section.current?.scrollIntoView({ block: 'nearest' }));
    const codes = isForCode ? shipment.ways.filter(isCode) : [];
    const code = codes.find(({ id }) => id === chosenId) ?? codes[0];
    if (!code) return;
    choose(code.id);
    await act('copy', code.code);
  }
  const { model } = order.scenario;
  const verification = useVerification(place, order.scenario);
  return {
    button: (
      <>
        {verification.button}
        <Button isPrimary onClick={() => ship()}>
          {order.isForCode ? 'Copy as code' : 'Ship this'}
        </Button>
      </>
    ),
    lines: (shipped ?? verification.found) && (
      <>
        {verification.found}
        {shipped && (
          <section ref={section} class="shipping" aria-label="Ship this">
            {shipped.key !== key && (
              <Stale reason="these lines are for an earlier choice." onRefresh={() => void ship()} />
            )}
            <Lines
              shipment={shipped.shipment}
              chosenId={chosenId}
              onChoose={choose}
              onSave={() => ship(false)}
              onClose={() => setShipped(undefined)}
            />
            {model !== undefined && (
              <Notice kind="info">The preview also assumed that you change the model to {model}.</Notice>
            )}
          </section>
        )}
      </>
    ),
  };
}

interface LinesProps {
  readonly shipment: Shipment;
  readonly chosenId: string | undefined;
  readonly onChoose: (id: string) => void;
  readonly onSave: () => unknown;
  readonly onClose: () => void;
}

function isCode({ id }: Shipment['ways'][number]): boolean {
  return id === 'typescript' || id === 'python';
}

const CHECK_MS = 2000;

/** Another panel, the command line or a checkout may replace the file at any time. */
function useIsReplaced(saved: Shipment['saved']): boolean {
  const [replaced, setReplaced] = useState<Shipment['saved']>();
  useEffect(() => {
    if (!saved) return undefined;
    const check = (): void =>
      void act('holdsRecipe', saved).then((holds) => setReplaced(holds === false ? saved : undefined));
    check();
    const timer = setInterval(check, CHECK_MS);
    return () => clearInterval(timer);
  }, [saved]);
  return saved !== undefined && replaced === saved;
}

function Lines({
  shipment: { ways, savedAs, saved, needsFile },
  chosenId,
  onChoose,
  onSave,
  onClose,
}: LinesProps): VNode {
  const isReplaced = useIsReplaced(saved);
  const way = ways.find(({ id }) => id === chosenId) ?? ways[0];
  const isOwnCode = way !== undefined && isCode(way);
  return (
    <>
      <div class="line">
        <p class="grow" role="status">
          {isOwnCode && 'Build your requests with this code. It needs no package. '}
          {savedAs !== undefined && !isReplaced && (
            <>
              The recipe is saved as <code>{savedAs}</code>.
            </>
          )}
          {isReplaced && (
            <>
              <code>{savedAs}</code> no longer holds this recipe.{' '}
              <LinkButton onClick={onSave}>Save it again…</LinkButton>
            </>
          )}
          {savedAs === undefined && needsFile && (
            <>
              The recipe is not saved{isOwnCode ? '' : ', and these lines need it'}.{' '}
              <LinkButton onClick={onSave}>Save it…</LinkButton>
            </>
          )}
          {!needsFile && 'There is nothing for the library to apply.'}
        </p>
        {way && (
          <LinkButton onClick={() => act('copy', way.code)}>{isOwnCode ? 'Copy as code' : 'Copy the lines'}</LinkButton>
        )}
        <LinkButton onClick={onClose}>Close</LinkButton>
      </div>
      {way && (
        <>
          <div class="line ways">
            {ways.map(({ id, title }) => (
              <button key={id} type="button" class="chip" aria-pressed={id === way.id} onClick={() => onChoose(id)}>
                {title}
              </button>
            ))}
          </div>
          <pre class="code" tabIndex={0}>
            {way.code}
          </pre>
          {way.note && <p class="muted">{way.note}</p>}
          {way.install && <p class="muted">{way.install}</p>}
        </>
      )}
    </>
  );
}
