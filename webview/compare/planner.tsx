import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Traffic } from '../../src/core';
import { LinkButton, NumberField } from '../controls';
import { useQuery } from '../host';
import { Answered } from '../parts';

interface PlannerProps {
  /** What the logs show, which the user may overrule. */
  readonly traffic: Omit<Traffic, 'budgetUsd'>;
  readonly model: string | undefined;
  readonly action: { readonly title: string; readonly run: (spec: string) => unknown };
}

const FIELDS = [
  ['budgetUsd', 'Budget per conversation, $'],
  ['overheadTokens', 'Overhead'],
  ['tokensPerTurn', 'Tokens a turn'],
  ['medianTurns', 'Median turns'],
  ['p90Turns', '90th-percentile turns'],
] as const;

export function Planner({ traffic, model, action }: PlannerProps): VNode {
  const [values, setValues] = useState<Partial<Traffic>>(traffic);
  const isComplete = FIELDS.every(([key]) => values[key] !== undefined);
  const query = useQuery('plan', isComplete ? { model, traffic: values as Traffic } : undefined);
  return (
    <section aria-label="Plan a window">
      <h2>Plan a window</h2>
      <div class="line">
        {FIELDS.map(([key, label]) => (
          <NumberField
            key={key}
            label={label}
            isDecimal={key === 'budgetUsd'}
            value={values[key]}
            onChange={(value) => setValues({ ...values, [key]: value })}
          />
        ))}
      </div>
      {isComplete ? (
        <Answered query={query} label="Planning">
          {({ sentences: [answer, ...details], spec }) => (
            <>
              <p>
                <strong>{answer}</strong>{' '}
                {spec && <LinkButton onClick={() => action.run(spec)}>{action.title}</LinkButton>}
              </p>
              <p>{details.join(' ')}</p>
            </>
          )}
        </Answered>
      ) : (
        <p class="muted">Give a budget for one conversation's input to get the largest window that fits it.</p>
      )}
    </section>
  );
}
