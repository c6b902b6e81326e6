import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount, formatUsd, groupBy, writtenTokens } from '../src/core';
import type { PreviewScenario } from '../src/service/preview/questions';
import type { Verification } from '../src/service/verify';
import { Button, Checkbox, LinkButton } from './controls';
import { act, useSaved } from './host';
import { Notice, Stale } from './parts';
import { type Column, Table } from './table';

type Case = NonNullable<Verification['answers']>['cases'][number];
type Row = Verification['runs'][number]['billed'] & { readonly title: string };

/** "Verify with the API", and what it found. */
export function useVerification(place: string, scenario: PreviewScenario): { button: VNode; found: VNode | undefined } {
  const [saved, save] = useSaved<{ key: string; result: Verification } | undefined>(`verified ${place}`, undefined);
  const key = JSON.stringify(scenario);
  async function verify(withAnswers: boolean, sendsAgain?: boolean): Promise<void> {
    const result = await act('verify', { scenario, withAnswers, sendsAgain });
    if (result) save({ key, result });
  }
  return {
    button: <Button onClick={() => verify(false)}>Verify with the API</Button>,
    found: saved && (
      <section class="shipping" aria-label="Verified with the API">
        {saved.key !== key && <Stale reason="this is for an earlier choice." onRefresh={() => void verify(false)} />}
        <Found
          result={saved.result}
          onAsk={() => verify(true)}
          onSendAgain={() => verify(saved.result.answers !== undefined, true)}
          onClose={() => save(undefined)}
        />
      </section>
    ),
  };
}

function figure(title: string, value: (row: Row) => number): Column<Row> {
  return { title, value, cell: (row) => formatCount(value(row)) };
}

const BILL_COLUMNS: Column<Row>[] = [
  { title: 'Run', cell: ({ title }) => title },
  figure('Read', ({ usage }) => usage.cacheRead),
  figure('Written', ({ usage }) => writtenTokens(usage)),
  figure('Uncached', ({ usage }) => usage.input),
  { title: 'Input cost', value: ({ costUsd }) => costUsd, cell: ({ costUsd }) => formatUsd(costUsd) },
];

const USUAL_STOPS = new Set(['end_turn', 'tool_use']);

function Reply({ reply, differs }: { reply: Case['first']; differs?: boolean }): VNode {
  return (
    <div class="reply">
      {(differs || !USUAL_STOPS.has(reply.stopReason)) && (
        <span class={differs ? 'dearer' : 'muted'}>
          {differs && 'Differs: '}
          {reply.tools.length > 0 ? `calls ${reply.tools.join(', ')}` : 'calls no tool'}
          {!USUAL_STOPS.has(reply.stopReason) && `, stops with ${reply.stopReason}`}
        </span>
      )}
      <div tabIndex={0}>{reply.text}</div>
    </div>
  );
}

const REPLY_COLUMNS: Column<Case>[] = [
  { title: 'Turn', cell: ({ turn }) => turn },
  { title: 'As it was', cell: ({ first }) => <Reply reply={first} /> },
  { title: 'As it was, again', cell: (each) => <Reply reply={each.control} differs={each.controlDiffers} /> },
  { title: 'Under the recipe', cell: (each) => <Reply reply={each.recipe} differs={each.recipeDiffers} /> },
];

function Replies({ cases }: { cases: readonly Case[] }): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const differing = cases.filter(({ controlDiffers, recipeDiffers }) => controlDiffers || recipeDiffers);
  const shown = showsAll || differing.length === 0 ? cases : differing;
  return (
    <>
      {differing.length > 0 && differing.length < cases.length && (
        <div class="line">
          <Checkbox label="Also show the cases that do not differ" value={showsAll} onChange={setShowsAll} />
        </div>
      )}
      {[...groupBy(shown, ({ conversation }) => conversation)].map(([conversation, own]) => (
        <Fragment key={conversation}>
          <h3>Conversation {conversation}</h3>
          <Table label={`Replies in conversation ${conversation}`} columns={REPLY_COLUMNS} items={own} />
        </Fragment>
      ))}
    </>
  );
}

interface FoundProps {
  readonly result: Verification;
  readonly onAsk: () => unknown;
  readonly onSendAgain: () => unknown;
  readonly onClose: () => void;
}

function Found({
  result: { agrees, sentences, runs, answers, untested },
  onAsk,
  onSendAgain,
  onClose,
}: FoundProps): VNode {
  const [saving, agreement] = sentences;
  const rows = runs.flatMap(({ title, forecast, billed }) => [
    { ...forecast, title: `${title}, forecast` },
    { ...billed, title: `${title}, billed` },
  ]);
  return (
    <>
      <div class="verdict with-actions">
        <h3>{saving}</h3>
        <span class="actions">
          <LinkButton onClick={onSendAgain}>Send it again…</LinkButton>
          <LinkButton onClick={onClose}>Close</LinkButton>
        </span>
      </div>
      <Notice kind={agrees ? 'info' : 'warning'}>{agreement}</Notice>
      <Table label="Forecast and bill" columns={BILL_COLUMNS} items={rows} />
      <p class="muted">{untested.join(' ')}</p>
      {answers ? (
        <Notice kind={answers.verdict === 'differs' ? 'warning' : 'info'}>{answers.sentence}</Notice>
      ) : (
        <p>
          <LinkButton onClick={onAsk}>Compare the model's replies too…</LinkButton>
        </p>
      )}
      {answers && <Replies cases={answers.cases} />}
    </>
  );
}
