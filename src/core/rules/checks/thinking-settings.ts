import type { Layout } from '../../providers/layout';
import { asNumber, asObject, type JsonPath, nameIn } from '../../transcript';
import { eachRequest, type Rule } from '../rule';

const LEAST_BUDGET_TOKENS = 1024;
// Opus 4.6 was seen to accept the pair; other models have not been seen either way.
const REJECT_ADAPTIVE_WHEN_FORCED = new Set(['claude-opus-4-8', 'claude-sonnet-4-6']);

export const thinkingSettings: Rule = {
  id: 'thinking-settings',
  title: 'Forbidden thinking setting',
  severity: 'error',
  check: eachRequest('unproven', (request) =>
    [...faultsOf(request.layout)].map(([path, message]) => ({ request, path, message })),
  ),
};

function* faultsOf({ request: { params, betas, model: named }, model }: Layout): Iterable<[JsonPath, string]> {
  const { type, budget_tokens: written } = asObject(params.thinking);
  const budget = type === 'enabled' ? asNumber(written) : undefined;
  const isInterleaved = betas.some((beta) => beta.startsWith('interleaved-thinking'));
  if (budget !== undefined && budget < LEAST_BUDGET_TOKENS)
    yield [['thinking', 'budget_tokens'], 'budget_tokens must be at least 1,024.'];
  else if (budget !== undefined && budget >= (asNumber(params.max_tokens) ?? Infinity) && !isInterleaved) {
    yield [['thinking', 'budget_tokens'], 'max_tokens must be greater than budget_tokens.'];
  }

  const isForced = ['any', 'tool'].includes(nameIn(asObject(params.tool_choice).type));
  const isKnown = named !== null && model.isListed;
  if (isForced && (type === 'enabled' || (type === 'adaptive' && REJECT_ADAPTIVE_WHEN_FORCED.has(model.id)))) {
    yield [['tool_choice'], 'tool_choice cannot force a tool while thinking is on.'];
  } else if (isForced && isKnown && model.supportsForcedToolChoice === false) {
    yield [['tool_choice'], `${model.name} does not take a forced tool_choice.`];
  }

  const isAllowed: Readonly<Record<string, boolean>> = {
    enabled: model.generation < 4.7 && model.generation >= 3.7,
    adaptive: model.generation >= 4.6,
    disabled: model.canDisableThinking !== false,
    between_tools: model.id === 'claude-sonnet-5-5',
  };
  if (isKnown && typeof type === 'string' && isAllowed[type] === false) {
    const allowed = Object.keys(isAllowed).filter((other) => isAllowed[other]);
    yield [['thinking', 'type'], `${model.name} does not take thinking "${type}". It takes: ${allowed.join(', ')}.`];
  }
}
