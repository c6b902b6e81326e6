import type { Rejection, SentBody } from '../../rejection';
import { forcesTool } from '../exclusions';
import { KNOWN_MODELS } from '../../catalogue';
import type { Layout } from '../../layout';
import { asNumber, asObject, type JsonPath, nameIn } from '../../../transcript';

const LEAST_BUDGET_TOKENS = 1024;
const THINKING_TYPES = new Set(KNOWN_MODELS.flatMap(({ thinkingTypes }) => thinkingTypes ?? []));

export function thinkingRejections(request: SentBody): Rejection[] {
  return [...faultsOf(request.layout)].map(([path, message]) => ({ request, path, message }));
}

function* faultsOf({ request, model }: Layout): Iterable<[JsonPath, string]> {
  const { params, betas, model: named } = request;
  const { type, budget_tokens: written, block_binding: binding } = asObject(params.thinking);
  const budget = type === 'enabled' ? asNumber(written) : undefined;
  const isInterleaved = betas.some((beta) => beta.startsWith('interleaved-thinking'));
  if (budget !== undefined && budget < LEAST_BUDGET_TOKENS)
    yield [['thinking', 'budget_tokens'], 'budget_tokens must be at least 1,024.'];
  else if (budget !== undefined && budget >= (asNumber(params.max_tokens) ?? Infinity) && !isInterleaved) {
    yield [['thinking', 'budget_tokens'], 'max_tokens must be greater than budget_tokens.'];
  }

  if (type === 'disabled' && asObject(binding).prefix_mismatch_behavior)
    yield [['thinking', 'block_binding'], 'block_binding cannot be set while thinking is off.'];

  const isForced = forcesTool(request);
  if (isForced && type === 'enabled') yield [['tool_choice'], 'tool_choice cannot force a tool while thinking is on.'];
  // The rest depends on the model, and the default one is only a guess.
  if (named === null) return;
  if (isForced && type !== 'enabled' && model.supportsForcedToolChoice === false) {
    yield [['tool_choice'], `${model.name} does not take a forced tool_choice.`];
  } else if (isForced && type === 'adaptive' && model.rejectsForcedAdaptiveThinking) {
    yield [
      ['tool_choice'],
      `${model.name} has been seen to reject a forced tool_choice with adaptive thinking, though the documentation allows it.`,
    ];
  }

  if (typeof type !== 'string' || !THINKING_TYPES.has(type) || !model.thinkingTypes) return;
  const effort = nameIn(asObject(params.output_config).effort);
  if (!model.thinkingTypes.includes(type)) {
    const allowed = model.thinkingTypes.join(', ');
    yield [['thinking', 'type'], `${model.name} does not take thinking "${type}". It takes: ${allowed}.`];
  } else if (type !== 'adaptive' && model.effortsNeedingThinking?.includes(effort)) {
    yield [
      ['thinking', 'type'],
      `${model.name} does not take thinking "${type}" at ${effort} effort. Use "adaptive", or a lower effort.`,
    ];
  }
}
