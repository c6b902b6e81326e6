import type { VNode } from 'preact';
import { formatCount, formatUsd, writtenTokens } from '../src/core';
import type { PreviewScenario } from '../src/service/preview/questions';
import type { Verification } from '../src/service/verify';
import { Button, LinkButton } from './controls';
import { act, useSaved } from './host';
import { Notice, Stale } from './parts';
import { type Column, Table } from './table';

type Case = NonNullable<Verification['answers']>['cases'][number];
type Row = Verification['runs'][number]['billed'] & { readonly title: string };

/** "Verify with the API", and what it found. */
export function useVerification(place: string, scenario: PreviewScenario): { button: VNode; found: VNode | undefined } {
  const [saved, save] = useSaved<{ key: string; result: Verification } | undefined>(`verified ${place}`, undefined);
  const key = JSON.stringify(scenario);
  async function verify(withAnswers: boolean): Promise<void> {
    const result = await act('verify', { scenario, withAnswers });
    if (result) save({ key, result });
  }
  return {
    button: <Button onClick={() => verify(false)}>Verify with the API</Button>,
    found: saved && (
      <section class="shipping" aria-label="Verified with the API">
        {saved.key !== key && <Stale reason="this is for an earlier choice." onRefresh={() => void verify(false)} />}
        <Found result={saved.result} onAsk={() => verify(true)} onClose={() => save(undefined)} />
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

function Reply({ reply, differs }: { reply: Case['first']; differs?: boolean }): VNode {
  return (
    <div class="reply">
      <span class={differs ? 'dearer' : 'muted'}>
        {differs && 'Differs: '}
        {[reply.stopReason, ...reply.tools].join(' · ')}
      </span>
      <div tabIndex={0}>{reply.text}</div>
    </div>
  );
}

const REPLY_COLUMNS: Column<Case>[] = [
  { title: 'Conversation', cell: ({ conversation }) => conversation },
  { title: 'Turn', cell: ({ turn }) => turn },
  { title: 'As it was', cell: ({ first }) => <Reply reply={first} /> },
  { title: 'As it was, again', cell: (each) => <Reply reply={each.control} differs={each.controlDiffers} /> },
  { title: 'Under the recipe', cell: (each) => <Reply reply={each.recipe} differs={each.recipeDiffers} /> },
];

interface FoundProps {
  readonly result: Verification;
  readonly onAsk: () => unknown;
  readonly onClose: () => void;
}

function Found({ result: { agrees, sentences, runs, answers, untested }, onAsk, onClose }: FoundProps): VNode {
  const rows = runs.flatMap(({ title, forecast, billed }) => [
    { ...forecast, title: `${title}, forecast` },
    { ...billed, title: `${title}, billed` },
  ]);
  return (
    <>
      <Notice kind={agrees ? 'info' : 'warning'} action={<LinkButton onClick={onClose}>Close</LinkButton>}>
        {sentences.join(' ')}
      </Notice>
      <Table label="Forecast and bill" columns={BILL_COLUMNS} items={rows} />
      <p class="muted">{untested.join(' ')}</p>
      {answers ? (
        <Notice kind={answers.verdict === 'differs' ? 'warning' : 'info'}>{answers.sentence}</Notice>
      ) : (
        <p>
          <LinkButton onClick={onAsk}>Compare the model's replies too…</LinkButton>
        </p>
      )}
      {answers && answers.cases.length > 0 && <Table label="Replies" columns={REPLY_COLUMNS} items={answers.cases} />}
    </>
  );
}
