import type { VNode } from 'preact';
import {
  costText,
  countOf,
  excerptOf,
  formatCompact,
  formatShare,
  keptShare,
  policyName,
  type ProbeResult,
  recallText,
} from '../src/core';
import type { PreviewScenario } from '../src/service/preview/questions';
import type { RecallView } from '../src/service/preview/views';
import { LineChart } from './chart';
import { LinkButton } from './controls';
import { act, useQuery } from './host';
import { Answered, Figure, Notice, Span, Table } from './parts';
import { PolicyName } from './policy-name';

interface RecallProps {
  readonly scenario: PreviewScenario;
  readonly onApply: (spec: string) => void;
  readonly onShow: (index: number) => void;
}

const STATES = { lost: '✕ lost', summarised: '? summarised', kept: '✓ kept' };
const HOW_TO_ADD = 'To add a probe, select a fact in the transcript and run "Add Probe from Selection".';

export function RecallTab(props: RecallProps): VNode {
  return (
    <Answered query={useQuery('recall', props.scenario)} label="Following the evidence">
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
            <p class="empty">
              No later turn uses a path, id or number from an early one, so there is nothing to follow. {HOW_TO_ADD}
            </p>
          )}
        </>
      )}
    </Answered>
  );
}

function Recall({
  view: { results, byPolicy, curve, answers },
  scenario,
  onApply,
  onShow,
}: RecallProps & { view: RecallView }): VNode {
  const tally = (state: ProbeResult['state']): number => results.filter((result) => result.state === state).length;
  const rank = ({ probe, state }: ProbeResult): number =>
    (probe.isDerived ? 3 : 0) + Object.keys(STATES).indexOf(state);
  const ownCount = results.filter(({ probe }) => !probe.isDerived).length;
  const requestLink = (index: number | null): VNode | null =>
    index === null ? null : (
      <LinkButton label={`Show request ${index}`} onClick={() => onShow(index)}>
        {index}
      </LinkButton>
    );
  const { points, cliffTokens } = curve;
  return (
    <>
      <div class="headline" role="status" aria-label="Evidence">
        <span class="cost">
          <strong>{formatShare(tally('kept') / results.length)}</strong>
        </span>
        <span class="figure">of the evidence is kept</span>
        <Figure value={tally('summarised')} label="summarised (unknown)" />
        <Figure value={tally('lost')} label="lost" />
      </div>
      <p class="muted">
        This is evidence kept, not the quality of answers: {countOf(ownCount, 'probe')} of yours, and{' '}
        {results.length - ownCount} derived from paths, ids and values that a later turn used. {HOW_TO_ADD}
      </p>
      <h2>By window size</h2>
      <LineChart
        label="Evidence kept by window size"
        xs={points.map(({ budgetTokens }) => budgetTokens)}
        lines={[
          {
            label: 'evidence kept by a token window (click to try one)',
            values: points.map((point) => point.keptShare),
          },
        ]}
        format={formatShare}
        formatX={formatCompact}
        mark={cliffTokens === null ? undefined : { x: cliffTokens, text: `cliff below ${formatCompact(cliffTokens)}` }}
        onPick={(index) => points[index] && onApply(points[index].spec)}
      />
      {cliffTokens !== null && <p>Recall falls most steeply below a window of {countOf(cliffTokens, 'token')}.</p>}
      <h2>By policy</h2>
      <Table
        label="Evidence by policy"
        items={byPolicy}
        isCurrent={({ spec }) => spec === scenario.spec}
        columns={[
          {
            title: 'Policy',
            cell: ({ spec }) => <PolicyName name={policyName(spec)} spec={spec} onClick={() => onApply(spec)} />,
          },
          {
            title: 'Kept',
            value: ({ recall }) => recall && keptShare(recall),
            cell: (score) => <Span text={recallText(score)} />,
          },
          { title: 'Summarised', value: ({ recall }) => recall?.summarised, cell: ({ recall }) => recall?.summarised },
          { title: 'Lost', value: ({ recall }) => recall?.lost, cell: ({ recall }) => recall?.lost },
          { title: 'Cost', value: ({ costUsd }) => costUsd, cell: (score) => <Span text={costText(score)} /> },
        ]}
      />
      <div class="line">
        <h2 class="grow">Probes under this policy</h2>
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
        label="Probes"
        items={results.toSorted((a, b) => rank(a) - rank(b))}
        columns={[
          {
            title: 'Evidence',
            cell: ({ probe }) => (
              <span class="evidence">
                {probe.isDerived ? '' : `${probe.question} `}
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
            title: 'Gone from',
            hint: 'The first request that lacks it',
            value: ({ fromRequest }) => fromRequest,
            cell: ({ fromRequest }) => requestLink(fromRequest),
          },
          { title: 'Needed at', value: ({ probe }) => probe.request, cell: ({ probe }) => requestLink(probe.request) },
        ]}
      />
    </>
  );
}
