// The body of the function that builds one template's requests.
import { AS_IT_IS, type LayerPlan, planOfValues, type PlanValues } from '../../../core/policies/layers/plan';
import type { PolicyStep } from '../../../core/policies/policy';
import { keyOf } from '../../../core/templates/units';
import type { Ttl } from '../../../core/transcript';
import { BLOCKS_OF } from './apis';
import { arrangingLines } from './arranging';
import { BLANK, comment, type Lines, lines } from './lines';
import { lifetimeLines, markingLines } from './marking';
import type { Prompt } from './prompt';

const STEP_LINES: Readonly<Record<string, (step: PolicyStep, prompt: Prompt) => Lines[]>> = {
  layers(step, prompt) {
    const plan = planOf([step]);
    const places = plan.marks.map(({ place }) => place);
    return paragraphsOf([
      isArranged(plan) ? arrangingLines(plan, places, prompt) : [],
      places.length > 0 ? markingLines(plan, prompt) : [],
    ]);
  },
  'stable-tools': ({ values }, prompt) => toolOrderLines(values.keys === 'sorted', prompt),
  lifetime: ({ values }, prompt) => lifetimeLines(values.ttl as Ttl | 'off', prompt),
  'fixed-cache-key'(_, { api, fingerprint }) {
    const key = `prompt-${keyOf(fingerprint)}`;
    if (api === 'anthropic') return [];
    return [
      comment('Each key has a cache of its own, so all these requests share one.'),
      lines(
        `if ('prompt_cache_key' in body) body.prompt_cache_key = '${key}';`,
        `if "prompt_cache_key" in body:\n    body["prompt_cache_key"] = "${key}"`,
      ),
    ];
  },
};

export function hasCode({ definition }: PolicyStep): boolean {
  return Object.hasOwn(STEP_LINES, definition.name);
}

export function planOf(steps: readonly PolicyStep[]): LayerPlan {
  const values = steps.find(({ definition }) => definition.name === 'layers')?.values;
  return (values && planOfValues(values as unknown as PlanValues)) ?? { ...AS_IT_IS, marks: [] };
}

export function isArranged({ layers, late }: LayerPlan): boolean {
  return layers.length + late.length > 0;
}

export function builderLinesOf(steps: readonly PolicyStep[], prompt: Prompt): Lines[] {
  const has = (...names: string[]): boolean => steps.some(({ definition }) => names.includes(definition.name));
  const plan = planOf(steps);
  const isMarking = plan.marks.length > 0 || has('lifetime');
  const parts = [
    (has('stable-tools') || (isMarking && prompt.api === 'anthropic')) && TOOLS,
    (isMarking || isArranged(plan)) && promptPartOf(plan, prompt),
  ].filter((part) => part !== false);
  return paragraphsOf([
    [lines('const body: Json = { ...request };', 'body = dict(request)'), ...parts.flatMap(({ read }) => read)],
    ...steps.map((step) => STEP_LINES[step.definition.name]?.(step, prompt) ?? []),
    [...parts.flatMap(({ write }) => write), lines('return body as Body;', 'return body')],
  ]);
}

function paragraphsOf(paragraphs: readonly (readonly Lines[])[]): Lines[] {
  return paragraphs.filter(({ length }) => length > 0).flatMap((own, at) => (at > 0 ? [BLANK, ...own] : own));
}

/** A part of the request that is copied, changed and put back, so that the caller's own objects stay as they are. */
interface Part {
  readonly read: readonly Lines[];
  readonly write: readonly Lines[];
}

const COPY = lines(
  `/** Plain data, in which no two places share an object. */
function copyOf(list: unknown): Json[] {
  return JSON.parse(JSON.stringify(list));
}`,
  `def _copy(value):
    """New lists and dicts, also of the SDK's own objects. A file, a path or a date stays as it is."""
    if hasattr(value, "model_dump"):
        return value.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude=getattr(value, "__api_exclude__", None))
    if hasattr(value, "items"):
        return {key: _copy(item) for key, item in value.items()}
    if isinstance(value, (str, bytes)) or hasattr(value, "read") or not hasattr(value, "__iter__"):
        return value
    return [_copy(item) for item in value]`,
);

const TOOLS: Part = {
  read: [lines('const tools: Json[] = copyOf(body.tools ?? []);', 'tools = _copy(body.get("tools") or [])', COPY)],
  write: [lines('if (tools.length > 0) body.tools = tools;', 'if tools:\n    body["tools"] = tools')],
};

function promptPartOf(plan: LayerPlan, { api, spelling, sections, systemRole }: Prompt): Part {
  const { messagesField: field, markable, markableHelper } = spelling;
  const isBuilt = isArranged(plan) && sections.some(({ place }) => place === 'system');
  const messages =
    api === 'openai-responses'
      ? lines(
          `const messages: Json[] = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : copyOf(body.input ?? []);`,
          'given = body.get("input", [])\nmessages = [{"role": "user", "content": given}] if isinstance(given, str) else _copy(given)',
          COPY,
        )
      : lines(
          'const messages: Json[] = copyOf(body.messages ?? []);',
          'messages = _copy(body.get("messages", []))',
          COPY,
        );
  const empty = lines('const system: Json[] = [];', 'system = []');
  if (api === 'anthropic') {
    const given = lines(
      'const system = copyOf(blocksOf(body.system));',
      'system = _copy(_blocks(body.get("system")))',
      BLOCKS_OF,
    );
    return {
      read: [messages, isBuilt ? empty : given],
      write: [
        lines(
          'if (system.length > 0) body.system = system;\nbody.messages = messages;',
          'if system:\n    body["system"] = system\nbody["messages"] = messages',
        ),
      ],
    };
  }
  if (isBuilt)
    return {
      read: [messages, empty],
      write: [
        lines(
          `body.${field} = system.length > 0 ? [{ role: '${systemRole}', content: system }, ...messages] : messages;`,
          `body["${field}"] = [{"role": "${systemRole}", "content": system}, *messages] if system else messages`,
        ),
      ],
    };
  const marksInstructions = api === 'openai-responses' && plan.marks.some(({ place }) => place === 'system');
  const instructions = [
    comment('A message can carry a breakpoint, and "instructions" cannot.'),
    lines(
      `if (body.instructions && head.length === 0) {\n  head.push({ role: 'developer', content: body.instructions });\n  delete body.instructions;\n}`,
      'if body.get("instructions") and not head:\n    head.append({"role": "developer", "content": body.pop("instructions")})',
    ),
  ];
  return {
    read: [
      messages,
      lines(
        `const head: Json[] = [];\nwhile (['system', 'developer'].includes(messages[0]?.role)) head.push(messages.shift()!);`,
        'head = []\nwhile messages and messages[0].get("role") in ("system", "developer"):\n    head.append(messages.pop(0))',
      ),
      ...(marksInstructions ? instructions : []),
      lines(
        `const system = head.flatMap(${markable.typescript});`,
        `system = [part for message in head for part in ${markable.python}(message)]`,
        markableHelper,
      ),
    ],
    write: [lines(`body.${field} = [...head, ...messages];`, `body["${field}"] = head + messages`)],
  };
}

const SORTED_KEYS = lines(
  `function withSortedKeys(value: any): any {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (typeof value !== 'object' || !value) return value;
  return Object.fromEntries(Object.keys(value).sort().map((key) => [key, withSortedKeys(value[key])]));
}`,
  '',
);

function toolOrderLines(sortsKeys: boolean, { api, spelling: { schemaField: schema } }: Prompt): Lines[] {
  const [own, pythonOwn] =
    api === 'openai-chat'
      ? ['tool.function?.name', 'tool.get("function", {}).get("name")']
      : ['tool.name', 'tool.get("name")'];
  const [server, pythonServer] =
    api === 'anthropic' ? [' ?? tool.mcp_server_name', ' or tool.get("mcp_server_name")'] : ['', ''];
  const order = lines(
    `const nameOf = (tool: Json): string => ${own}${server} ?? tool.type;
tools.sort((a, b) => Number(nameOf(a) > nameOf(b)) - Number(nameOf(a) < nameOf(b)));`,
    `tools.sort(key=lambda tool: ${pythonOwn}${pythonServer} or tool["type"])`,
  );
  const keys = lines(
    api === 'openai-chat'
      ? `for (const { function: own } of tools) if (own?.${schema}) own.${schema} = withSortedKeys(own.${schema});`
      : `for (const tool of tools) if (tool.${schema}) tool.${schema} = withSortedKeys(tool.${schema});`,
    `for tool in ${api === 'openai-chat' ? '(tool.get("function", {}) for tool in tools)' : 'tools'}:\n    if tool.get("${schema}"):\n        tool["${schema}"] = json.loads(json.dumps(tool["${schema}"], sort_keys=True))`,
    SORTED_KEYS,
  );
  const keepingMarkers = [
    lines(
      'const toolMarks = tools.filter((tool) => !tool.defer_loading).map((tool) => tool.cache_control);',
      'tool_marks = [tool.pop("cache_control", None) for tool in tools if not tool.get("defer_loading")]',
    ),
    order,
    lines(
      'for (const tool of tools) if (!tool.defer_loading) tool.cache_control = toolMarks.shift();',
      'for tool, mark in zip((tool for tool in tools if not tool.get("defer_loading")), tool_marks):\n    tool.update({"cache_control": mark} if mark else {})',
    ),
  ];
  return [
    comment(
      `The tools go in the order of their names${api === 'anthropic' ? ', and a breakpoint keeps its position' : ''}.`,
    ),
    ...(api === 'anthropic' ? keepingMarkers : [order]),
    ...(sortsKeys ? [keys] : []),
  ];
}
