import type { VNode } from 'preact';
import { costText, countOf, excerptOf, formatCompact, formatShare, policyName, type ProbeResult } from '../src/core';
import type { PreviewScenario } from '../src/service/preview/questions';
import type { RecallView } from '../src/service/preview/views';
import { LineChart } from './chart';
import { recallColumns } from './compare/recall-columns';
import { LinkButton } from './controls';
import { DroppedInstructions } from './dropped-instructions';
import { act, useSlowQuery } from './host';
import { Answered, Notice, Span, Stale } from './parts';
import { PolicyName } from './policy-name';
import { Table } from './table';

interface RecallProps {
  readonly scenario: PreviewScenario;
  readonly onApply: (spec: string) => void;
  readonly onShow: (index: number) => void;
}

const STATES = { lost: '✕ lost', summarised: '? summarised', kept: '✓ kept' };
const HOW_TO_ADD = 'To check a fact of your own, select it in the file and run "Add Probe from Selection".';

export function RecallTab(props: RecallProps): VNode {
  const query = useSlowQuery('recall', props.scenario);
  return (
    <>
      {query.isStale && (
        <Stale reason="the file has changed since these facts were checked." onRefresh={query.refresh} />
      )}
      <Answered query={query} label="Following the facts">
        {(view) => (
          <>
            {view.unplaced.map((evidence) => (
              <Notice key={evidence} kind="warning">
                Not scored, since it is not in the transcript: "{excerptOf(evidence)}"
              </Notice>
            ))}
            {view.results.length > 0 ? (
              <Recall {...props} view={view} />
            ) : (
              <>
                <DroppedInstructions instructions={view.instructions} onShow={props.onShow} />
                <p class="empty">
                  No later turn uses a path, id or number from an early one, so there is no fact to follow. {HOW_TO_ADD}
                </p>
              </>
            )}
          </>
        )}
      </Answered>
    </>
  );
}

function Recall({
  view: { results, byPolicy, curve, answers, instructions },
  scenario,
  onApply,
  onShow,
}: RecallProps & { view: RecallView }): VNode {
  const tally = (state: ProbeResult['state']): number => results.filter((result) => result.state === state).length;
  const rank = ({ probe, state }: ProbeResult): number =>
    (probe.isDerived ? 3 : 0) + Object.keys(STATES).indexOf(state);
  const [own, derived] = [
    results.filter(({ probe }) => !probe.isDerived),
    results.filter(({ probe }) => probe.isDerived),
  ];
  const ownCount = own.length;
  const keptOf = (some: readonly ProbeResult[]): number => some.filter(({ state }) => state === 'kept').length;
  const shares = [
    ownCount > 0 && `${keptOf(own)} of your ${countOf(ownCount, 'probe')}`,
    derived.length > 0 && `${keptOf(derived)} of ${countOf(derived.length, 'fact')}`,
  ].filter(Boolean);
  const requestLink = (index: number | null): VNode | null =>
    index === null ? null : (
      <LinkButton label={`Show request ${index}`} onClick={() => onShow(index)}>
        {index}
      </LinkButton>
    );
  const { points, cliffTokens } = curve;
  return (
    <>
      <div class="verdict" role="status" aria-label="Facts kept">
        <h2>
          {shares.join(' and ')} {shares.length === 1 && tally('kept') === 1 ? 'is' : 'are'} still in the prompt when
          needed
        </h2>
        <p class="muted">
          {tally('lost') > 0 && `This policy loses ${tally('lost')}. `}
          {tally('summarised') > 0 && `A summary may or may not hold ${tally('summarised')}. `}A fact is a path, id or
          value that a later turn uses. This is no measure of how good the answers are.
        </p>
      </div>
      <DroppedInstructions instructions={instructions} onShow={onShow} />
      <section class="card" aria-label="Facts under this policy">
        <div class="line">
          <h3 class="grow">{ownCount > 0 ? 'Your probes, then the facts' : 'The facts, lost ones first'}</h3>
          {ownCount > 0 && <LinkButton onClick={() => act('run', 'openProbes')}>Edit probes</LinkButton>}
          {ownCount > 0 && <LinkButton onClick={() => act('send', 'ask')}>Ask with the API…</LinkButton>}
        </div>
        {answers.length > 0 && (
          <Table
            label="Answers"
            items={answers}
            columns={[
              { title: 'Said in turn', value: ({ turn }) => turn, cell: ({ turn }) => turn },
              { title: 'Question', cell: ({ probe }) => probe.question },
              { title: "The model's answer", cell: ({ text }) => excerptOf(text, 200) },
              {
                title: 'Score',
                cell: ({ isRight }) => (
                  <span class={isRight ? 'cheaper' : 'dearer'}>{isRight ? '✓ right' : '✕ wrong'}</span>
                ),
              },
            ]}
          />
        )}
        <Table
          label="Facts"
          firstRows={8}
          items={results.toSorted((a, b) => rank(a) - rank(b))}
          columns={[
            {
              title: 'Fact',
              cell: ({ probe }) => (
                <span class="evidence">
                  {!probe.isDerived && (
                    <>
                      <span class="tag">yours</span> {probe.question}{' '}
                    </>
                  )}
                  <code>{excerptOf(probe.evidence, 100)}</code>
                </span>
              ),
            },
            {
              title: 'State',
              cell: ({ state }) => (
                <span class={`whole ${state === 'lost' ? 'dearer' : state === 'kept' ? 'cheaper' : ''}`}>
                  {STATES[state]}
                </span>
              ),
            },
            {
              title: 'Gone from request',
              hint: 'The first request that lacks it',
              value: ({ fromRequest }) => fromRequest,
              cell: ({ fromRequest }) => requestLink(fromRequest),
            },
            {
              title: 'Needed in request',
              value: ({ probe }) => probe.request,
              cell: ({ probe }) => requestLink(probe.request),
            },
          ]}
        />
        <p class="muted">{HOW_TO_ADD}</p>
      </section>
      <section class="card" aria-label="By window size">
        <h3>How small can the window be?</h3>
        <LineChart
          label="Facts kept by window size"
          xs={points.map(({ budgetTokens }) => budgetTokens)}
          lines={[
            {
              label: `${ownCount > 0 ? 'your probes' : 'facts'} kept by a window of so many tokens (click to try one)`,
              values: points.map((point) => point.keptShare),
            },
            ...(shares.length > 1
              ? [{ label: 'facts kept', values: points.map((point) => point.derivedKeptShare ?? 0) }]
              : []),
          ]}
          format={formatShare}
          formatX={formatCompact}
          mark={
            cliffTokens === null ? undefined : { x: cliffTokens, text: `steepest below ${formatCompact(cliffTokens)}` }
          }
          onPick={(index) => points[index] && onApply(points[index].spec)}
        />
        {cliffTokens !== null && (
          <p>
            {ownCount > 0 ? 'Your probes' : 'Facts'} are lost fastest below a window of {countOf(cliffTokens, 'token')}.
          </p>
        )}
      </section>
      <section class="card" aria-label="By policy">
        <h3>Facts kept by each policy</h3>
        <Table
          label="Facts by policy"
          items={byPolicy}
          isCurrent={({ spec }) => spec === scenario.spec}
          columns={[
            {
              title: 'Policy',
              cell: ({ spec }) => <PolicyName name={policyName(spec)} spec={spec} onClick={() => onApply(spec)} />,
            },
            ...recallColumns(byPolicy),
            { title: 'Cost', value: ({ costUsd }) => costUsd, cell: (score) => <Span text={costText(score)} /> },
          ]}
        />
      </section>
    </>
  );
}
