import { hashValue } from '../../transcript';
import type { Step } from '../../stepper/step';
import { countOf } from '../../wording';
import { type Job, keyOfCall, type Subject } from '../job';
import {
  actsOtherwise,
  type AnswerCase,
  type AnswerComparison,
  compareAnswers,
  readingOf,
  shownReplyOf,
} from './answers';
import { agreementText, checkCall, type CheckedRun, type RunName, runOf, savingText } from './bills';
import { apiCallOf, labelled, withLeastOutput, withRoomToAnswer } from './bodies';
import type { Pair, Sample } from './sample';
import { forecastOf, receiptOf, type Send, sendingJob } from './sends';

export interface VerifyOptions {
  readonly withAnswers: boolean;
  /** Starts a new round, whose receipts then count in place of the earlier ones. */
  readonly sendsAgain?: boolean;
  /** What one address billed says nothing of another, so receipts are stored by address. */
  readonly baseUrl: string;
  /** Random, so that nothing that was sent before has warmed the cache. */
  readonly attempt: string;
}

export interface Verification {
  readonly agrees: boolean;
  /** The saving, and whether the bill agrees. */
  readonly sentences: readonly string[];
  readonly runs: readonly CheckedRun[];
  readonly answers: AnswerComparison | undefined;
  readonly untested: readonly string[];
}

interface BillSend extends Send {
  readonly run: RunName;
  readonly pair: Pair;
  readonly attempt: string;
}

interface Question {
  readonly pair: Pair;
  /** As it was, the control, and under the recipe. */
  readonly sends: readonly Send[];
}

/** The runs take turns, so that after an interruption both go on from the same place with a cold cache. */
function billSendsOf({ pairs, isChanged }: Sample, { traffic, results }: Subject, options: VerifyOptions): BillSend[] {
  const runs: RunName[] = isChanged ? ['before', 'after'] : ['before'];
  // What a call is billed depends on those before it, so its key holds them all.
  let earlier = options.baseUrl;
  return pairs.flatMap((pair) =>
    runs.map((run) => {
      const request = withLeastOutput(pair[run], traffic.engine);
      const key = keyOfCall(`bill ${hashValue(earlier).toString(36)}`, apiCallOf(request));
      const attempt = receiptOf(results, key)?.attempt ?? options.attempt;
      earlier = key;
      return { key, run, pair, attempt, request: labelled(request, `${attempt}_${runs.indexOf(run)}`) };
    }),
  );
}

/** These have no label, which could sway the model. They share no cache entry with the runs, which have one. */
function questionsOf({ pairs }: Sample, { baseUrl }: VerifyOptions): Question[] {
  const asked = pairs.filter(
    ({ before, after, hasPlaceholder }) => !hasPlaceholder && readingOf(before) !== readingOf(after),
  );
  return [...new Map(asked.map((pair) => [readingOf(pair.before), pair])).values()].map((pair) => ({
    pair,
    sends: [pair.before, pair.before, pair.after].map(withRoomToAnswer).map((request, place) => ({
      key: keyOfCall(`reply ${hashValue([baseUrl, readingOf(pair.before), place]).toString(36)}`, apiCallOf(request)),
      request,
    })),
  }));
}

function casesOf(questions: readonly Question[], { results }: Subject): AnswerCase[] {
  const cases = questions.flatMap(({ pair: { conversation, turn }, sends }) => {
    const [first, control, recipe] = sends
      .map(({ key }) => receiptOf(results, key))
      .map((receipt) => receipt && shownReplyOf(receipt.response));
    if (!first || !control || !recipe) return [];
    const [controlDiffers, recipeDiffers] = [actsOtherwise(first, control), actsOtherwise(first, recipe)];
    return { conversation, turn, first, control, recipe, controlDiffers, recipeDiffers };
  });
  return cases.sort((a, b) => a.conversation - b.conversation || a.turn - b.turn);
}

function runsOf(sends: readonly BillSend[], { traffic: { engine }, results }: Subject): CheckedRun[] {
  const steps = forecastOf(sends, engine);
  const calls = sends.flatMap(({ key, run, pair: { index, origin } }, place) => {
    const receipt = receiptOf(results, key);
    if (!receipt) return [];
    const checked = checkCall(steps[place] as Step, receipt.response, engine);
    return { run, call: { request: origin?.request ?? index, file: origin?.file, ...checked } };
  });
  return [...new Set(calls.map(({ run }) => run))].map((name) =>
    runOf(
      name,
      calls.flatMap(({ run, call }) => (run === name ? call : [])),
    ),
  );
}

/** Sends the sample as it was and under the recipe. `result` is for when the job has no call left. */
export function verifyJob(
  subject: Subject,
  sample: Sample,
  asked: VerifyOptions,
): { job: Job; result: () => Verification } {
  const { results } = subject;
  const roundKey = `round of ${billSendsOf(sample, subject, asked)[0]?.key}`;
  const round = asked.sendsAgain ? asked.attempt : results.texts.get(roundKey);
  // A round has receipts of its own, as another address has.
  const options = round === undefined ? asked : { ...asked, baseUrl: `${asked.baseUrl} ${round}` };
  const sends = billSendsOf(sample, subject, options);
  const questions = options.withAnswers ? questionsOf(sample, options) : [];
  const what = [
    `${countOf(sample.pairs.length, 'request')} from ${countOf(sample.conversations, 'conversation')},`,
    sample.isChanged ? 'as they were and under the recipe,' : 'which the recipe does not change,',
    ...(questions.length > 0
      ? [
          `and ${questions.length < sample.pairs.length ? questions.length : 'each'} of them three more times for whole replies,`,
        ]
      : []),
  ].join(' ');
  const all = [...sends, ...questions.flatMap((question) => question.sends)];
  const attempts = new Set(sends.map(({ attempt }) => attempt)).size;
  const resumed = `The calls were sent in ${attempts} goes, each from a cold cache. The forecast allows for that.`;
  const job = sendingJob(what, all, options.attempt, subject.traffic.engine, results);
  return {
    job: {
      ...job,
      run: (api, onCall) =>
        job.run(api, () => {
          // Until something of a new round is paid for, the last one stands.
          if (round !== undefined && results.texts.get(roundKey) !== round) results.save(roundKey, round);
          onCall?.();
        }),
    },
    result() {
      const runs = runsOf(sends, subject);
      return {
        agrees: runs.every(({ calls }) => calls.every(({ agrees }) => agrees)),
        sentences: [savingText(runs), agreementText(runs)],
        runs,
        answers: options.withAnswers ? compareAnswers(casesOf(questions, subject)) : undefined,
        untested: [...sample.untested, ...(attempts > 1 ? [resumed] : [])],
      };
    },
  };
}
