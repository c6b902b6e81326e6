import type { PlacedProbe, ProbeBench } from '../experiments/recall/recall';
import { createRenderer } from '../experiments/replay/render';
import { costOf, sumKnown, totalUsd } from '../traffic/bill';
import {
  append,
  asNumber,
  asObject,
  createTurns,
  historyFold,
  longestPrefix,
  NO_USAGE,
  prefixOf,
  renderBody,
  textBlock,
  textOf,
  without,
} from '../transcript';
import { type ApiCall, type Job, keyOfCall, type Subject } from './job';
import { THINKING_ALLOWANCE_TOKENS, writeJob } from './write';

const TYPICAL_ANSWER_TOKENS = 100;

export interface Answer {
  readonly probe: PlacedProbe;
  /** From 1: the turn in which the evidence was first said. */
  readonly turn: number;
  readonly text: string;
  readonly isRight: boolean;
}

interface Question {
  readonly probe: PlacedProbe;
  readonly call: ApiCall;
  readonly key: string;
  readonly tokens: number;
  readonly costUsd: number | null;
}

/** Derived probes have no question to ask. */
function questionsOf({ recording, policy, options, results }: Subject, { probes }: ProbeBench): Question[] {
  const render = createRenderer(recording, policy, { ...options, written: results.texts, isLive: true });
  return probes
    .filter(({ isDerived }) => !isDerived)
    .map((probe) => {
      const { request, model, totalTokens: tokens } = render(probe.request).layout;
      const question = textBlock(
        `Set the task aside and answer this briefly, from the conversation alone: ${probe.question}`,
      );
      const params = {
        ...without(request.params, 'stream', 'tool_choice', 'stop_sequences', 'output_format', 'metadata'),
        max_tokens: (asNumber(asObject(request.params.thinking).budget_tokens) ?? 0) + THINKING_ALLOWANCE_TOKENS,
        ...(request.tools.length > 0 && { tool_choice: { type: 'none' } }),
      };
      // A user message cannot follow a system message, so the question goes before any that close the request.
      let base = request.history;
      const closing = [];
      for (; base?.message.role === 'system'; base = base.parent) closing.unshift(base.message);
      const history = [{ role: 'user', blocks: [question] }, ...closing].reduce(append, base);
      const call = { body: renderBody({ ...request, model: model.id, params, history }), betas: request.betas };
      const costUsd = totalUsd(costOf(model, { ...NO_USAGE, input: tokens, output: TYPICAL_ANSWER_TOKENS }));
      return { probe, call, key: keyOfCall('answer', call), tokens, costUsd };
    });
}

/** Asks each of the user's probes of the prompt that the policy leaves, once its summaries are real. */
export function askJob(subject: Subject, bench: ProbeBench): Job {
  const { results } = subject;
  const unanswered = (): Question[] => questionsOf(subject, bench).filter(({ key }) => !results.texts.has(key));
  if (bench.probes.every(({ isDerived }) => isDerived))
    throw new Error('There are no probes with a question. Add one from a selection first.');
  const [writing, planned] = [writeJob(subject), unanswered()];
  return {
    what: `the trimmed conversation with each probe's question${writing.calls > 0 ? `, and ${writing.what},` : ''}`,
    calls: writing.calls + planned.length,
    tokens: planned.reduce((sum, { tokens }) => sum + tokens, writing.tokens),
    costUsd: sumKnown([writing.costUsd, ...planned.map(({ costUsd }) => costUsd)]),
    async run(api, onCall) {
      await writing.run(api, onCall);
      for (const { call, key } of unanswered()) {
        results.save(key, (await api.complete(call)).text);
        onCall?.();
      }
    },
  };
}

/** The answers so far, by the turn of their evidence. One is right if it holds the expected words. */
export function answersOf(subject: Subject, bench: ProbeBench): Answer[] {
  const { results, recording } = subject;
  if (![...results.texts.keys()].some((key) => key.startsWith('answer '))) return [];
  const plain = (text: string): string => text.toLowerCase().replace(/[*_`]/g, '').replace(/\s+/g, ' ').trim();
  const answers = questionsOf(subject, bench).flatMap(({ probe, key }) => {
    const text = results.texts.get(key);
    if (text === undefined) return [];
    const history = recording.untrimmed[probe.request]?.request.history ?? null;
    const holds = historyFold(
      false,
      (before, { message }) => before || message.blocks.some((block) => textOf(block).includes(probe.evidence)),
    );
    const turn = createTurns().count(prefixOf(history, longestPrefix(history, (prefix) => !holds(prefix)) + 1));
    return { probe, turn, text, isRight: plain(text).includes(plain(probe.answer)) };
  });
  return answers.sort((a, b) => a.turn - b.turn);
}
