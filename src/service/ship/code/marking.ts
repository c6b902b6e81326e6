// The generated form of `policies/layers/marks.ts` and `policies/lifetime.ts`.
import type { LayerPlan, Mark, MarkPlace } from '../../../core/policies/layers/plan';
import type { Ttl } from '../../../core/transcript';
import { lateSectionsOf } from './arranging';
import { comment, type Lines, lines } from './lines';
import type { Prompt } from './prompt';

const TURN_PLACES: readonly MarkPlace[] = ['turn', 'beforeTurn', 'previousTurn', 'earlierTurn'];

function markerOf(ttl: Ttl, { spelling }: Prompt): Lines {
  const entries = Object.entries(spelling.markerOf(ttl));
  return lines(
    `{ ${entries.map(([key, value]) => `${key}: '${value}'`).join(', ')} }`,
    `{${entries.map(([key, value]) => `"${key}": "${value}"`).join(', ')}}`,
  );
}

/** Every block that can hold a breakpoint, in the order of the prompt. */
function allBlocksOf({ api, spelling: { markable, markableHelper } }: Prompt): Lines {
  const hasTools = api === 'anthropic';
  return lines(
    `[${hasTools ? '...tools, ' : ''}...system, ...messages.flatMap(${markable.typescript})]`,
    `[${hasTools ? '*tools, ' : ''}*system, *(block for message in messages for block in ${markable.python}(message))]`,
    markableHelper,
  );
}

/** A tool result may hold its breakpoint on a block inside it. */
function forEachBlock(prompt: Prompt, typescript: string, python: string): Lines {
  const all = allBlocksOf(prompt);
  if (prompt.api !== 'anthropic')
    return lines(
      `for (const block of ${all.typescript})\n  ${typescript}`,
      `for block in ${all.python}:\n    ${python}`,
      ...all.helpers,
    );
  return lines(
    `for (const outer of ${all.typescript})\n  for (const block of [outer, ...(Array.isArray(outer.content) ? outer.content : [])]) ${typescript}`,
    `for outer in ${all.python}:\n    for block in [outer, *(outer["content"] if isinstance(outer.get("content"), list) else [])]:\n        ${python}`,
    ...all.helpers,
  );
}

function unmarkingLines(prompt: Prompt): Lines[] {
  const field = prompt.spelling.markerField;
  return [
    forEachBlock(prompt, `delete block.${field};`, `block.pop("${field}", None)`),
    ...(prompt.api === 'anthropic' ? [lines('delete body.cache_control;', 'body.pop("cache_control", None)')] : []),
  ];
}

function optionsLine(typescript: string, python: string): Lines {
  return lines(
    `body.prompt_cache_options = { ...body.prompt_cache_options, ${typescript} };`,
    `body["prompt_cache_options"] = {**body.get("prompt_cache_options", {}), ${python}}`,
  );
}

export function lifetimeLines(ttl: Ttl | 'off', prompt: Prompt): Lines[] {
  const { api, spelling } = prompt;
  if (ttl === 'off') {
    const explicit = api === 'anthropic' ? [] : [optionsLine(`mode: 'explicit'`, '"mode": "explicit"')];
    return [comment('Too little is read back to pay for caching.'), ...unmarkingLines(prompt), ...explicit];
  }
  const [field, { typescript, python }] = [spelling.markerField, markerOf(ttl, prompt)];
  const name = spelling.markerOf(ttl).ttl;
  return [
    comment('Every breakpoint has the same lifetime.'),
    forEachBlock(
      prompt,
      `if (block.${field}) block.${field} = ${typescript};`,
      `block.update({"${field}": ${python}} if block.get("${field}") else {})`,
    ),
    ...(api === 'openai-responses' ? [optionsLine(`ttl: '${name}'`, `"ttl": "${name}"`)] : []),
    ...(api === 'anthropic'
      ? [
          lines(
            `if (body.${field}) body.${field} = ${typescript};`,
            `if body.get("${field}"):\n    body["${field}"] = ${python}`,
          ),
        ]
      : []),
  ];
}

export function markingLines(plan: LayerPlan, prompt: Prompt): Lines[] {
  const { api, spelling } = prompt;
  const field = spelling.markerField;
  const isPossible = ({ place }: Mark): boolean =>
    place === 'tools' ? api === 'anthropic' : !(Number(place) > plan.layers.length);
  const marks = plan.marks.filter(isPossible);
  const hasLate = lateSectionsOf(plan, prompt).length > 0;
  // The longer lifetime is set last, so that it wins where two places are one block.
  const loops = (['5m', '1h'] as const).flatMap((ttl) => {
    const places = marks.filter((mark) => mark.ttl === ttl).map(({ place }) => blockAt(place, hasLate));
    const marker = markerOf(ttl, prompt);
    if (places.length === 0) return [];
    return lines(
      `for (const block of [${places.map(({ typescript }) => typescript).join(', ')}])\n  if (block) block.${field} = ${marker.typescript};`,
      `for block in filter(None, [${places.map(({ python }) => python).join(', ')}]):\n    block["${field}"] = ${marker.python}`,
      ...places.flatMap(({ helpers }) => helpers),
    );
  });
  return [
    comment('These breakpoints, and no others.'),
    ...unmarkingLines(prompt),
    ...placeLines(
      marks.map(({ place }) => place),
      hasLate,
      prompt,
    ),
    ...loops,
    ...(api !== 'openai-chat' && mayBeOutOfOrder(marks, plan, prompt) ? lengtheningLines(prompt) : []),
    ...(api === 'anthropic' ? [] : modeLines(prompt)),
  ];
}

const LAST = lines(
  '',
  `def _last(blocks, skipped=0):\n    return blocks[-1 - skipped] if len(blocks) > skipped else None`,
);

function blockAt(place: MarkPlace, hasLate: boolean): Lines {
  const upTo = (typescript: string, python = typescript): Lines =>
    lines(`upTo(${typescript}).at(-1)`, `_last(up_to(${python}))`, LAST);
  switch (place) {
    case 'tools':
      return lines(
        'tools.filter((tool) => !tool.defer_loading).at(-1)',
        '_last([tool for tool in tools if not tool.get("defer_loading")])',
        LAST,
      );
    case 'system':
      return lines('system.at(-1)', '_last(system)', LAST);
    case 'last':
      return upTo('');
    case 'beforeBlock':
      return lines('upTo().at(-2)', '_last(up_to(), 1)', LAST);
    case 'beforeMessage':
      return hasLate
        ? upTo(
            'messages.at(-1)?.content?.[0] === late ? -2 : -1',
            '-2 if messages[-1].get("content") == [late] else -1',
          )
        : upTo('-1');
    case 'turn':
      return upTo('turnEnds.at(-1)', 'turn_ends[-1]');
    case 'beforeTurn':
      return upTo('Math.max(turnEnds.at(-1)! - 1, 0)', 'max(turn_ends[-1] - 1, 0)');
    case 'previousTurn':
      return upTo('turnEnds.at(-2)', 'turn_ends[-2]');
    case 'earlierTurn':
      return upTo('turnEnds.at(-3)', 'turn_ends[-3]');
    case 'previous':
      return upTo('previousEnd', 'previous_end');
    default:
      return place.startsWith('opening')
        ? upTo(place.slice('opening'.length))
        : lines(`layer${place}`, `layer${place}`);
  }
}

/** Defines what `blockAt` refers to. */
function placeLines(places: readonly MarkPlace[], hasLate: boolean, { api, spelling }: Prompt): Lines[] {
  if (places.every((place) => /^(tools|system|\d+)$/.test(place))) return [];
  const { markable, isPrompt, isReply } = spelling;
  const items = api === 'openai-responses' ? 'items' : 'messages';
  return [
    items === 'items' &&
      lines(
        `const items = messages.filter(({ type }) => type !== 'reasoning');`,
        'items = [item for item in messages if item.get("type") != "reasoning"]',
      ),
    lines(
      `const upTo = (end?: number) => ${items}.slice(0, end).flatMap(${markable.typescript})${hasLate ? '.filter((block) => block !== late)' : ''};`,
      `\ndef up_to(end=None):\n    return [block for message in ${items}[:end] for block in ${markable.python}(message)${hasLate ? ' if block is not late' : ''}]\n`,
    ),
    places.some((place) => TURN_PLACES.includes(place)) &&
      lines(
        `const turnEnds = [0, 0, 0, ...${items}.flatMap((message, at) => (${isPrompt.typescript} ? [at + 1] : []))];`,
        `turn_ends = [0, 0, 0] + [at + 1 for at, message in enumerate(${items}) if ${isPrompt.python}]`,
        ...isPrompt.helpers,
      ),
    places.includes('previous') &&
      lines(
        `const isReply = ${items}.map((message) => ${isReply.typescript});\nconst previousEnd = isReply.map((is, at) => !is && isReply[at + 1]).lastIndexOf(true) + 1;`,
        `is_reply = [${isReply.python} for message in ${items}]\nprevious_end = max((at for at in range(1, len(is_reply)) if is_reply[at] and not is_reply[at - 1]), default=0)`,
      ),
  ].filter((each) => each !== false);
}

function mayBeOutOfOrder(marks: readonly Mark[], { layers }: LayerPlan, { sections }: Prompt): boolean {
  const rankOf = ({ place }: Mark): number => {
    if (place === 'tools' || place === 'system') return place === 'tools' ? 0 : layers.length + 1;
    return sections[layers[Number(place) - 1]?.[0] ?? -1]?.place === 'system' ? Number(place) : Infinity;
  };
  return marks.some(
    (short) => short.ttl === '5m' && marks.some((long) => long.ttl === '1h' && rankOf(short) <= rankOf(long)),
  );
}

function lengtheningLines(prompt: Prompt): Lines[] {
  const [all, field, long] = [allBlocksOf(prompt), prompt.spelling.markerField, prompt.spelling.markerOf('1h').ttl];
  return [
    comment('No longer lifetime may follow a shorter one.'),
    lines(
      `const marks = ${all.typescript}.flatMap((block) => block.${field} ?? []);
for (const mark of marks.slice(0, marks.map(({ ttl }) => ttl).lastIndexOf('${long}') + 1)) mark.ttl = '${long}';`,
      `marks = [block["${field}"] for block in ${all.python} if "${field}" in block]
for at, mark in enumerate(marks):
    if any(later.get("ttl") == "${long}" for later in marks[at:]):
        mark["ttl"] = "${long}"`,
    ),
  ];
}

function modeLines({ api, spelling: { markable, markerField: field } }: Prompt): Lines[] {
  const hasTtl = api === 'openai-responses';
  return [
    comment('Only implicit mode looks back from a breakpoint that moves with the last message.'),
    lines(
      `const moving = messages.slice(-1).flatMap(${markable.typescript}).filter((part) => part.${field}).at(-1)?.${field};
const mode = moving ? (body.prompt_cache_options?.mode ?? 'implicit') : 'explicit';`,
      `moving = _last([part["${field}"] for message in messages[-1:] for part in ${markable.python}(message) if "${field}" in part])
mode = body.get("prompt_cache_options", {}).get("mode", "implicit") if moving else "explicit"`,
      LAST,
    ),
    optionsLine(
      hasTtl ? `mode, ttl: moving?.ttl ?? '30m'` : 'mode',
      hasTtl ? '"mode": mode, "ttl": moving["ttl"] if moving else "30m"' : '"mode": mode',
    ),
  ];
}
