import type { ComponentChildren, VNode } from 'preact';
import type { ConversationSizes } from '../../src/core';
import type { ReplayedPlanView } from '../../src/service/preview/plan';
import { LinkButton, NumberField } from '../controls';
import { type Query, useQuery, useSaved, useSlowQuery } from '../host';
import { Answered, Stale } from '../parts';

const LABELS: Readonly<Record<keyof ConversationSizes, string>> = {
  budgetUsd: 'Budget per conversation, $',
  overheadTokens: 'Tokens of tools and system',
  tokensPerTurn: 'Tokens a turn',
  medianTurns: 'Turns in a typical one',
  p90Turns: 'Turns in a long one',
};

type Typed = Partial<ConversationSizes>;

interface PlannerProps {
  /** What the logs show, which the user may overrule. */
  readonly traffic: Omit<ConversationSizes, 'budgetUsd'>;
  readonly model: string | undefined;
  readonly action: { readonly title: string; readonly run: (spec: string) => unknown };
}

/** A plan that is replayed on a conversation of the sizes that a folder's traffic has. */
export function Planner({ traffic, model, action }: PlannerProps): VNode {
  const [typed, setTyped] = useSaved<Typed>('plan', {});
  const { budgetUsd } = typed;
  // Of the two lengths, one that was typed moves the other as far as it must.
  const lengths = {
    medianTurns: Math.min(traffic.medianTurns, typed.p90Turns ?? Infinity),
    p90Turns: Math.max(traffic.p90Turns, typed.medianTurns ?? 0),
  };
  const query = useQuery(
    'plan',
    budgetUsd === undefined ? undefined : { model, traffic: { ...traffic, ...lengths, ...typed, budgetUsd } },
  );
  const { spec } = query.value ?? {};
  return (
    <Plan fromLogs={{ ...traffic, ...lengths }} typed={typed} onType={setTyped} query={query}>
      {spec && <LinkButton onClick={() => action.run(spec)}>{action.title}</LinkButton>}
    </Plan>
  );
}

/** A plan that is replayed on the open file until it fits. */
export function ReplayedPlanner({
  model,
  onPreview,
}: {
  model: string | undefined;
  onPreview: (plan: ReplayedPlanView) => void;
}): VNode {
  const [typed, setTyped] = useSaved<Typed>('plan', {});
  const { budgetUsd, medianTurns, p90Turns } = typed;
  const query = useSlowQuery(
    'replayPlan',
    budgetUsd === undefined ? undefined : { model, budgetUsd, medianTurns, p90Turns },
  );
  const plan = query.value;
  return (
    <Plan fromLogs={{ medianTurns: undefined, p90Turns: undefined }} typed={typed} onType={setTyped} query={query}>
      {plan?.scenario && <LinkButton onClick={() => onPreview(plan)}>Preview the window</LinkButton>}
      {query.isStale && <Stale reason="the file has changed since this plan." onRefresh={query.refresh} />}
    </Plan>
  );
}

interface PlanProps {
  /** A field for each key. What the logs show stands in an empty one, so it follows them when they change. */
  readonly fromLogs: Typed;
  readonly typed: Typed;
  readonly onType: (typed: Typed) => void;
  readonly query: Query<{ readonly sentences: readonly string[] }>;
  readonly children: ComponentChildren;
}

function Plan({ fromLogs, typed, onType, query, children }: PlanProps): VNode {
  const keys = ['budgetUsd', ...Object.keys(fromLogs)] as (keyof ConversationSizes)[];
  const type = (key: keyof ConversationSizes, value: number | undefined): void =>
    onType(Object.fromEntries(Object.entries({ ...typed, [key]: value }).filter(([, each]) => each !== undefined)));
  return (
    <section class="card" aria-label="Plan a window">
      <h3>Plan a window for a budget</h3>
      <div class="line">
        {keys.map((key) => (
          <NumberField
            key={key}
            label={LABELS[key]}
            hint={key === 'p90Turns' ? 'Nine conversations in ten are no longer than this' : undefined}
            isDecimal={key === 'budgetUsd'}
            least={key.endsWith('Turns') ? 1 : 0}
            placeholder={key === 'budgetUsd' ? undefined : String(fromLogs[key] ?? 'as in this file')}
            value={typed[key]}
            onChange={(value) => type(key, value)}
          />
        ))}
      </div>
      {typed.budgetUsd === undefined ? (
        <p class="muted">
          Give a budget for one conversation's input, and press Enter, to get the largest window that fits it.
        </p>
      ) : (
        <Answered query={query} label="Planning">
          {({ sentences: [answer, ...details] }) => (
            <>
              <p role="status">
                <strong>{answer}</strong> {details.join(' ')}
              </p>
              {children}
            </>
          )}
        </Answered>
      )}
    </section>
  );
}
