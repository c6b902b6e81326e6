import type { PlacedProbe, ProbeBench } from '../replay/recall/recall';
import { createRenderer } from '../replay/render';
import type { Model } from '../providers/model';
import { costOf, sumKnown, totalUsd } from '../stepper/bill';
import {
  append,
  asNumber,
  asObject,
  type Block,
  type Call,
  withData,
  createTurns,
  hasBody,
  historyFold,
  historyMap,
  isThinking,
  longestPrefix,
  mapBlocks,
  NO_USAGE,
  partsOf,
  prefixOf,
  renderBody,
  textBlock,
  textOf,
  without,
} from '../transcript';
import { checkIsServed, type ApiCall, type Job, keyOfCall, type Subject } from './job';
import { holdsAnswer } from './score';
import { sendable } from './sendable';
import { THINKING_ALLOWANCE_TOKENS, writeJob } from './write';

const TYPICAL_ANSWER_TOKENS = 100;

/** What a question keeps of its request's settings. The API refuses others, or they would shape the answer. */
const KEPT_PARAMS = new Set([
  'max_tokens',
  'thinking',
  'tool_choice',
  'cache_control',
  'context_management',
  'mcp_servers',
  'inference_geo',
  'service_tier',
]);

export interface Answer {
  readonly probe: PlacedProbe;
  /** From 1: the turn in which the evidence was first said. */
  readonly turn: number;
  readonly text: string;
  readonly isRight: boolean;
}

interface Question {
  readonly probe: PlacedProbe;
  readonly model: Model;
  /** The request as the log shows it, with the question added. */
  readonly asked: Call;
  /** Of `asked`, and not of what is sent, so that a stored answer outlives a change in how that is cleaned. */
  readonly key: string;
}

/** Derived probes have no question to ask. */
function questionsOf({ traffic, policy, options, results }: Subject, { probes }: ProbeBench): Question[] {
  const render = createRenderer(traffic, policy, { ...options, written: results.texts, isLive: true });
  return probes
    .filter(({ isDerived }) => !isDerived)
    .map((probe) => {
      const { call, layout } = render(probe.request);
      const { request, model } = layout;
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
      const asked = { ...call, request: { ...request, model: model.id, params, history } };
      const key = keyOfCall('answer', { body: renderBody(asked.request), betas: request.betas });
      return { probe, model, asked, key };
    });
}

/** Leaves out our own stand-ins for what a log lacks, and the thinking that was signed for a prompt we do not have. */
function callOf(asked: Call): ApiCall {
  const { request } = asked;
  const { effort } = asObject(request.params.output_config);
  const params = {
    ...Object.fromEntries(Object.entries(request.params).filter(([name]) => KEPT_PARAMS.has(name))),
    ...(effort !== undefined && { output_config: { effort } }),
  };
  const selfContained = historyMap((message) => {
    const rest = mapBlocks(message, (block) => (isThinking(block) ? null : withToolsNamed(block)));
    return rest.blocks.length > 0 ? rest : null;
  });
  const system = request.system.filter(({ type }) => type !== 'opaque');
  const history = hasBody(asked) ? request.history : selfContained(request.history);
  return { body: renderBody({ ...request, params, system, history }), betas: request.betas };
}

/** A tool search answers with references, which the API refuses where the log lacks the tools' definitions. */
function withToolsNamed(block: Block): Block {
  const parts = partsOf(block.data);
  if (!parts.some(({ type }) => type === 'tool_reference')) return block;
  const content = parts.map((part) => (part.type === 'tool_reference' ? { type: 'text', text: part.tool_name } : part));
  return withData(block, { ...block.data, content });
}

/** Asks each of the user's probes of the prompt that the policy leaves, once its summaries are real. */
export function askJob(subject: Subject, bench: ProbeBench): Job {
  const { results, traffic } = subject;
  const unanswered = (): Question[] => {
    const byKey = new Map(questionsOf(subject, bench).map((question) => [question.key, question]));
    return [...byKey.values()].filter(({ key }) => !results.texts.has(key));
  };
  if (bench.probes.every(({ isDerived }) => isDerived))
    throw new Error(
      'There are no probes with a question. Add one with Add Probe from Selection, or write a .probes.json file beside the transcript.',
    );
  const writing = writeJob(subject);
  const planned = unanswered().map(({ asked, model }) => {
    checkIsServed(model, 'Choose a Claude model to ask the probes on that.');
    const { tokens } = sendable(callOf(asked), traffic.engine);
    return { tokens, costUsd: totalUsd(costOf(model, { ...NO_USAGE, input: tokens, output: TYPICAL_ANSWER_TOKENS })) };
  });
  return {
    what: `the trimmed conversation with each probe's question${writing.calls > 0 ? `, and ${writing.what},` : ''}`,
    calls: writing.calls + planned.length,
    tokens: planned.reduce((sum, { tokens }) => sum + tokens, writing.tokens),
    costUsd: sumKnown([writing.costUsd, ...planned.map(({ costUsd }) => costUsd)]),
    async run(api, onCall) {
      await writing.run(api, onCall);
      for (const { asked, key } of unanswered()) {
        // Another window may have paid for it meanwhile.
        if (!results.texts.has(key))
          results.save(key, (await api.complete(sendable(callOf(asked), traffic.engine).call)).text);
        onCall?.();
      }
    },
  };
}

/** The answers so far, by the turn of their evidence. One is right if it holds the expected words. */
export function answersOf(subject: Subject, bench: ProbeBench): Answer[] {
  const { results, traffic } = subject;
  if (![...results.texts.keys()].some((key) => key.startsWith('answer '))) return [];
  const answers = questionsOf(subject, bench).flatMap(({ probe, key }) => {
    const text = results.texts.get(key);
    if (text === undefined) return [];
    const history = traffic.untrimmed[probe.request]?.request.history ?? null;
    const holds = historyFold(
      false,
      (before, { message }) => before || message.blocks.some((block) => textOf(block).includes(probe.evidence)),
    );
    const turn = createTurns().count(prefixOf(history, longestPrefix(history, (prefix) => !holds(prefix)) + 1));
    return { probe, turn, text, isRight: holdsAnswer(text, probe.answer) };
  });
  return answers.sort((a, b) => a.turn - b.turn);
}
