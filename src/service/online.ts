// The questions that only the API can answer.
import type { Connection } from '../anthropic';
import { ProbeBench } from '../core/replay/recall/recall';
import { lastMainIndex } from '../core/traffic/traffic';
import { createRenderer } from '../core/replay/render';
import { replay } from '../core/replay/replay';
import { type Answer, answersOf, askJob } from '../core/online/ask';
import { apiCountOf, countJob } from '../core/online/count';
import { consentText, type Job, type Subject } from '../core/online/job';
import type { Verification } from '../core/online/verify/verify';
import { writeJob } from '../core/online/write';
import type { SideCall } from '../core/policies/policy';
import type { Policy } from '../core/policies/spec';
import type { Scenario } from '../core/stepper/scenario';
import { countOf, formatCount } from '../core/wording';
import { messageOf } from './errors';
import { noteAskedRequests } from './earlier-answers';
import type { Host } from './host';
import { loadPolicies, loadSamples } from './samples';
import type { Watch } from './watch';
import type { Workspace } from './workspace';

/** A transcript under a policy, and the request that is meant: by default, the last of the main conversation. */
export interface OnlineSubject extends Subject {
  readonly bench: ProbeBench;
  readonly index?: number;
}

export interface OnlineQuestion<Result> {
  /** What would be sent, for the user to agree to; undefined if every answer is stored already. */
  describe(baseUrl: string): string | undefined;
  /** A failure says how much was done, and that it is kept. */
  send(connection: Connection, watch: Watch): Promise<void>;
  /** From the stored answers. */
  result(): Result;
  outcome(): Outcome;
}

/** A result in words. */
export interface Outcome {
  readonly sentence: string;
  /** What the model wrote, as plain text. A log that has grown since may no longer lead to it. */
  readonly answers?: string;
  readonly verification?: Verification;
}

export interface WrittenText {
  readonly request: number;
  readonly purpose: SideCall['purpose'];
  readonly text: string;
  readonly latencyMs: number | undefined;
}

export async function loadOnlineSubject(
  workspace: Workspace,
  { file, scenario, spec, index }: { file: string; scenario: Scenario; spec: string; index?: number },
): Promise<OnlineSubject> {
  const [{ traffic, bench }] = (await loadSamples(workspace, [file], scenario)).samples;
  const { policies, options } = await loadPolicies(workspace, [spec], file, scenario);
  return { traffic, bench, policy: policies[0] as Policy, options, results: workspace.host.results, index };
}

/** How many tokens does the API count in this request? */
export function countOnline(
  host: Host,
  { traffic, policy, options, results, index }: OnlineSubject,
): OnlineQuestion<{ tokens: number; offlineTokens: number }> {
  const { call, layout } = createRenderer(traffic, policy, options)(index ?? lastMainIndex(traffic));
  return questionOf(
    host,
    countJob({ call, layout }, results),
    () => ({ tokens: apiCountOf(layout, results) ?? 0, offlineTokens: layout.totalTokens }),
    ({ tokens, offlineTokens }) => ({
      sentence: `${formatCount(tokens)} tokens, counted by the API; ${formatCount(offlineTokens)} offline.`,
    }),
  );
}

/** What does a model write for this policy's summaries and state? */
export function writeOnline(host: Host, subject: OnlineSubject): OnlineQuestion<WrittenText[]> {
  const { traffic, policy, options, results } = subject;
  const writtenTexts = (): WrittenText[] =>
    replay(traffic, policy, { ...options, written: results.texts }).calls.flatMap(
      ({ call: { key, purpose }, requestIndex: request }) => {
        const text = results.texts.get(key);
        return text === undefined ? [] : { request, purpose, text, latencyMs: results.latenciesMs.get(key) };
      },
    );
  return questionOf(host, writeJob(subject), writtenTexts, ({ length }) => ({
    sentence:
      length === 0
        ? 'This policy needs no summary here. Choose one that writes some, such as summarize-middle or state-block.'
        : `This policy now has ${countOf(length, 'real text')} in place of placeholders.`,
  }));
}

/** Can a model still answer the probes from what this policy leaves? */
export function askOnline(host: Host, subject: OnlineSubject): OnlineQuestion<readonly Answer[]> {
  const answers = (): Answer[] => answersOf(subject, subject.bench);
  const question = questionOf(host, askJob(subject, subject.bench), answers, outcomeOfAnswers);
  return {
    ...question,
    send: (connection, watch) => question.send(connection, watch).finally(() => noteAskedRequests(subject, answers())),
  };
}

function outcomeOfAnswers(answers: readonly Answer[]): Outcome {
  const rightCount = answers.filter(({ isRight }) => isRight).length;
  const entries = answers.map(
    ({ probe, turn, text, isRight }) =>
      `${isRight ? 'Right' : 'Wrong'}, from turn ${turn}: ${probe.question}\nExpected: ${probe.answer}\nAnswered: ${text}\n`,
  );
  return {
    sentence: `The model answered ${rightCount} of ${countOf(answers.length, 'probe')} correctly.`,
    answers: entries.join('\n'),
  };
}

export function questionOf<Result>(
  host: Host,
  job: Job,
  result: () => Result,
  outcomeOf: (result: Result) => Outcome,
): OnlineQuestion<Result> {
  return {
    result,
    outcome: () => outcomeOf(result()),
    describe: (baseUrl) => (job.calls === 0 ? undefined : consentText(job, baseUrl)),
    send: (connection, watch) => runJob(host, job, connection, watch),
  };
}

async function runJob(host: Host, job: Job, connection: Connection, { onProgress, signal }: Watch): Promise<void> {
  let done = 0;
  const onWaiting = (seconds: number): void =>
    onProgress?.(done / job.calls, `call ${done + 1} of ${job.calls}, waiting for ${seconds} s`);
  try {
    await job.run(await host.connect({ ...connection, onWaiting }, signal), () => {
      done++;
      onProgress?.(done / job.calls, `${done} of ${countOf(job.calls, 'call')} done`);
    });
  } catch (error) {
    const kept = done === 0 ? '' : ` ${done} of ${countOf(job.calls, 'call')} finished; their results are kept.`;
    throw new Error(`${messageOf(error)}${kept}`, { cause: error });
  }
}
