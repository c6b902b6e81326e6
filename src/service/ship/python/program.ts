import { createEngine } from '../../../core/engine';
import { BREAKPOINT_PLACES } from '../../../core/policies/breakpoints';
import type { OptionValues } from '../../../core/policies/policy';
import { createPolicyRun } from '../../../core/policies/run';
import type { PolicyStep } from '../../../core/policies/spec';
import { parsePatterns } from '../../../core/policies/volatile-patterns';
import { estimator } from '../../../core/providers/counters';
import { asArray, asObject, EMPTY_REQUEST, isObject, unsentCall } from '../../../core/transcript';
import { HISTORY_DEFINITIONS } from './history';
import { MARKER_DEFINITIONS } from './markers';
import { TEXT_DEFINITIONS } from './text';

const DEFINITIONS = { ...MARKER_DEFINITIONS, ...TEXT_DEFINITIONS, ...HISTORY_DEFINITIONS };

/** The call that applies each policy. Those that count tokens or need a model's text have none. */
const CALLS: Readonly<Record<string, (values: OptionValues, step: PolicyStep) => string>> = {
  'stable-tools': ({ keys }) => callOf('_stable_tools', { sort_keys: keys === 'sorted' }),
  'split-question': (values) => callOf('_split_question', values),
  'move-volatile': ({ perCall, perConversation }) =>
    callOf('_move_volatile', {
      per_call: parsePatterns(String(perCall)),
      per_conversation: parsePatterns(String(perConversation)),
    }),
  breakpoints(values) {
    const places = BREAKPOINT_PLACES.filter((place) => values[place] !== 'off').map((place) => [place, values[place]]);
    return callOf('_breakpoints', {
      ...(places.length > 0 ? Object.fromEntries(places) : { system: '5m', last: '5m' }),
      ...(values.shared !== 'off' && { shared_blocks: values.sharedBlocks }),
      ...(values.opening !== 'off' && { opening_blocks: values.openingBlocks }),
    });
  },
  lifetime: (values) => callOf('_lifetime', values),
  'sliding-window': (values) => callOf('_sliding_window', values),
  'clear-tool-uses': (_, step) => {
    const run = createPolicyRun({ spec: '', steps: [step] }, createEngine(estimator), { isLive: true });
    const { params, betas } = run(unsentCall(EMPTY_REQUEST)).request;
    return callOf('_server_edit', { edit: asArray(asObject(params.context_management).edits)[0], betas });
  },
};

export function hasPython({ definition }: PolicyStep): boolean {
  return Object.hasOwn(CALLS, definition.name);
}

/** A module with `apply_recipe`, and only the helpers that these steps need. It uses the standard library alone. */
export function pythonProgramOf(steps: readonly PolicyStep[]): string {
  const calls = steps.flatMap((step) => CALLS[step.definition.name]?.(step.values, step) ?? []);
  const main = `def apply_recipe(**request):
    """client.messages.create(**apply_recipe(model=..., max_tokens=..., system=..., messages=...))"""
    try:
        body = _read(request)
${calls.map((call) => `        ${call}`).join('\n')}
        body.pop("_moved", None)
        return {**{key: value for key, value in request.items() if key not in _PARTS},
                **{key: value for key, value in body.items() if value}}
    except Exception as error:
        warnings.warn(f"The recipe could not be applied, so the request is sent as it came: {error!r}")
        return request


_PARTS = ("model", "tools", "system", "messages", "cache_control", "context_management", "betas")


def _read(request):
    """A copy of what the steps may change, with all content as lists of blocks."""
    given = {key: request[key] for key in _PARTS if request.get(key)}
    body = json.loads(json.dumps(given, default=lambda block: block.model_dump(
        mode="json", by_alias=True, exclude_unset=True, exclude=getattr(block, "__api_exclude__", None))))
    body["tools"], body["system"] = body.get("tools", []), _blocks(body.get("system", []))
    for message in body["messages"]:
        message["content"] = _blocks(message["content"])
        for block in message["content"]:
            for part in block["content"] if isinstance(block.get("content"), list) else []:
                if marker := part.pop("cache_control", None):
                    block["cache_control"] = block.get("cache_control") or marker
    for block in _all_blocks(body):
        if not block.get("cache_control"):
            block.pop("cache_control", None)
    return body`;
  const needed = namesUsedIn(main, new Set());
  const helpers = Object.entries(DEFINITIONS).flatMap(([name, code]) => (needed.has(name) ? code : []));
  const code = [main, ...helpers].join('\n\n\n');
  const modules = ['itertools', 'json', 're', 'warnings'].filter((name) => new RegExp(`\\b${name}\\.`).test(code));
  return `${modules.map((name) => `import ${name}\n`).join('')}\n\n${code}\n`;
}

function namesUsedIn(code: string, names: Set<string>): Set<string> {
  for (const [name] of code.matchAll(/\b_\w+/g)) {
    if (names.has(name) || !Object.hasOwn(DEFINITIONS, name)) continue;
    namesUsedIn(DEFINITIONS[name] ?? '', names.add(name));
  }
  return names;
}

function callOf(name: string, values: Readonly<Record<string, unknown>>): string {
  return `${name}(${['body', ...Object.entries(values).map(([key, value]) => `${key}=${literalOf(value)}`)].join(', ')})`;
}

/** Python reads JSON's strings and numbers as they are. */
function literalOf(value: unknown): string {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (Array.isArray(value)) return `[${value.map(literalOf).join(', ')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${literalOf(item)}`);
  return `{${entries.join(', ')}}`;
}
